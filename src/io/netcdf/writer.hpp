#pragma once

#include "io/netcdf/reader.hpp"
#include "io/output_file.hpp"

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace skerry::io::netcdf {

/// Names and texts. Empty texts are left out.
using Attributes = std::vector<std::pair<std::string, std::string>>;

/// A global attribute, stored as a double unless it `is_integer`.
struct Number {
  template <class T>
  Number(std::string key, T number, bool as_integer = false)
      : name(std::move(key)), value(static_cast<double>(number)), is_integer(as_integer) {}

  std::string name;
  double value;
  bool is_integer;
};
using Numbers = std::vector<Number>;

/// A text is a pointer to a C string, and needs NetCDF-4.
enum class Type { float32, float64, int32, int8, text };

struct Definition {
  std::string name;
  std::vector<Dimension> dimensions;  ///< one of length 0 is unlimited
  Type type;
  Attributes attributes;
  std::optional<double> fill = {};
  std::vector<std::size_t> chunks = {};              ///< in NetCDF-4; contiguous without them
  std::pair<const Reader*, int> attributes_of = {};  ///< a variable whose attributes are copied
};

/// Asks for that format, and says what to take over from another file.
struct Netcdf4 {
  const Reader* source = nullptr;
  std::string grid_mapping = {};  ///< copied without its data
  /// The global ones. An own attribute of the same name then gets the prefix skerry_.
  bool copies_attributes = true;
};

/// A NetCDF file that appears on commit(). The same calls give the same bytes. Unless NetCDF-4 is
/// asked for it is classic, with 64-bit offsets, or CDF-5 if a variable passes 4 GB. Several
/// threads may write at once.
class Writer {
 public:
  /// Throws if the file cannot be written or the disk is too small.
  Writer(const std::string& path, const std::vector<Definition>& variables, const Attributes& texts,
         const Numbers& numbers, const std::optional<Netcdf4>& netcdf4 = {});
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// Fills `count` indices of a variable's dimension `axis` from `first` on. `values` have the
  /// variable's own type and order.
  void write(const std::string& name, std::int64_t first, std::int64_t count, const void* values,
             int axis = 0);

  /// Fills a part of one row of a variable with two dimensions.
  void write_in_row(const std::string& name, std::int64_t row, std::int64_t first,
                    std::int64_t count, const void* values);

  /// Makes what is written so far readable under OutputFile::partial_name().
  void keep_partial();

  void commit();

 private:
  /// A variable of a classic file without records. The library would read each block before it
  /// writes it, and takes one thread at a time, so it writes only the header of such a file.
  struct Placed {
    std::int64_t offset;
    int value_bytes;
    std::vector<Dimension> dimensions;

    /// The product of the lengths from this dimension on.
    std::int64_t values_from(std::size_t axis) const;
  };

  void place(const std::vector<Definition>& variables);
  void write_placed(const Placed& variable, std::int64_t first, std::int64_t count,
                    const void* values) const;
  void create(const std::vector<Definition>& variables, bool is_netcdf4);
  int dimension_id(const Dimension& dimension) const;
  void define(const Definition& variable, bool is_netcdf4) const;
  void copy_attributes(const Reader& source, int from, int to) const;
  void put(int variable, const Attributes& texts) const;
  std::string free_name(int variable, const std::string& name) const;
  void check(int status) const;
  int variable_id(const std::string& name) const;
  void write_box(int variable, const Box& box, const void* values) const;

  OutputFile file_;
  int id_ = -1;
  std::map<std::string, Placed> placed_;
};

}  // namespace skerry::io::netcdf
