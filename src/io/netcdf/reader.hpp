#pragma once

#include "io/input_file.hpp"
#include "io/units.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::netcdf {

struct Dimension {
  std::string name;
  std::int64_t length;
};

struct Variable {
  int id;
  std::string name;
  std::vector<Dimension> dimensions;
  std::string units;
  Conversion conversion = {};  ///< applied by every read
};

/// Such as "(y = 4, x = 5)".
std::string shape_of(const Variable& variable);

/// A hyperslab: a start and a count along each dimension of a variable.
struct Box {
  std::vector<std::size_t> start, count;

  std::int64_t size() const {
    std::int64_t values = 1;
    for (const std::size_t length : count) values *= static_cast<std::int64_t>(length);
    return values;
  }
};

/// Of a file in a classic format, in bytes.
struct ClassicLayout {
  double least_size;
  std::vector<double> offsets;  ///< of each variable's values
};

/// None if the file's header is damaged.
std::optional<ClassicLayout> classic_layout(const InputFile& file);

/// The block in which the library reads and writes a classic file. Its own is 8 kB.
inline constexpr std::size_t block_bytes = 1 << 16;

/// A NetCDF file of any format. The library allows one thread at a time, so only reading
/// values and closing may go on beside a Writer.
class Reader {
 public:
  /// Throws InputError if the file is not NetCDF, or is truncated.
  explicit Reader(const std::string& path);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  const std::string& path() const { return file_.path(); }

  std::optional<Variable> find(const std::string& name) const;

  std::vector<std::string> names() const;  ///< of all variables

  /// An attribute that holds a number: of a variable, or a global one.
  std::optional<double> number(const Variable& variable, const std::string& name) const;
  std::optional<double> number(const std::string& name) const { return number(global(), name); }

  /// Throws InputError, listing those that there are, if no variable has the name in any letter
  /// case.
  Variable require(const std::string& name) const;

  /// An attribute of a variable, or a global one. Empty if it is absent or not text.
  std::string text(const Variable& variable, const std::string& name) const;
  std::string text(const std::string& name) const { return text(global(), name); }

  /// The lengths of the blocks in which a variable is packed, or ones if any part can be read
  /// alone.
  std::vector<std::size_t> chunk_of(const Variable& variable) const;

  /// All of the variable, as below.
  std::vector<double> read(const Variable& variable) const;

  /// A box of the variable, in the file's order and unpacked, with NaN for fill values.
  std::vector<double> read(const Variable& variable, const std::vector<std::size_t>& start,
                           const std::vector<std::size_t>& count) const;

  /// One row of a two-dimensional variable of characters, such as WRF's Times. Empty if the
  /// variable is of another kind or has no such row.
  std::string read_characters(const Variable& variable, std::int64_t row) const;

  using Take = std::function<void(std::int64_t first, std::int64_t count, const double* values)>;

  /// The same in pieces, on several threads at once. Rethrows what the earliest piece threw.
  void scan(const Variable& variable, const Box& box, const Take& take) const;

 private:
  friend class Writer;

  Variable describe(int id, const std::string& name) const;
  static Variable global() { return {-1, "", {}, ""}; }  ///< NC_GLOBAL
  std::vector<double> numbers(const Variable& variable, const std::string& name) const;
  void check(int status, const std::string& what) const;

  InputFile file_;
  std::shared_ptr<void> image_;
  int id_ = -1;
};

/// A global attribute. Throws InputError unless it is there and within these bounds.
double stored_number(const Reader& file, const std::string& name, double lowest, double highest);

/// The attributes `format` and `format_version` of a file that later releases must open too.
struct StoredFormat {
  const char* name;
  int version;

  /// Throws InputError for another kind of file, or a newer version.
  void require(const Reader& file) const;
};

}  // namespace skerry::io::netcdf
