#pragma once

// A FITS file's HDUs, its columns as CFITSIO lays them out, and the values in them.

#include "io/fits/header.hpp"
#include "io/input_file.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io::fits {

/// Where the elements of a column, or of an image taken as rows, lie and what they mean.
struct Field {
  std::string name;
  std::string unit;
  int number = 0;             ///< of the column, from 1
  char type = ' ';            ///< TFORM's letter
  std::int64_t elements = 0;  ///< in a row
  std::int64_t bits = 0;      ///< in a row, for the type X, whose elements are whole bytes
  std::int64_t element_bytes = 0;
  std::int64_t table_offset = 0;  ///< of the first row in the file
  std::int64_t row_bytes = 0;
  std::int64_t offset_in_row = 0;
  std::int64_t plane_bytes = 0;  ///< if not 0, each element has rows of its own, this far apart
  double scale = 1;
  double zero = 0;
  std::optional<std::int64_t> null = {};

  bool is_numeric() const { return std::string_view("BIJKED").find(type) != std::string::npos; }
};

struct Hdu {
  enum class Kind { image, binary_table, other };

  Kind kind = Kind::other;
  Header header;
  std::int64_t data_offset = 0;
  std::vector<std::int64_t> axes;  ///< NAXIS1, NAXIS2, ...
  std::vector<Field> columns;
  Field pixels;  ///< of an image, one a row

  /// `name` is in upper case; the file's may be in any. Null if there is no such column.
  const Field* column(const std::string& name) const;
  std::int64_t pixel_count() const;
};

struct File {
  /// Throws InputError if it is not FITS, or any part of it is truncated or damaged.
  explicit File(const std::string& path);

  InputFile bytes;
  std::vector<Hdu> hdus;
};

/// One thread's view of a run of rows. Where whole rows are read, all their fields share the read.
/// CFITSIO reads one column at a time on one thread, which would keep a GPU waiting.
class Rows {
 public:
  Rows(const InputFile& file, std::int64_t first, std::int64_t count)
      : file_(file), first_(first), count_(count) {}

  /// Rows of this length that make a run which fits in a core's cache.
  static std::int64_t run_length(std::int64_t row_bytes);

  std::int64_t first() const { return first_; }
  std::int64_t count() const { return count_; }

  /// Fills to[row][element] with `elements` elements of a numeric field, scaled, and with NaN for
  /// nulls. Throws InputError for a finite value that Real cannot hold.
  template <class Real>
  void read(const Field& field, std::int64_t first_element, std::int64_t elements, Real* to);

  /// The same for a numeric, logical or bit field: 1 where it is true or not 0, else 0.
  void read(const Field& field, std::int64_t first_element, std::int64_t elements,
            std::uint8_t* to);

  /// All elements of a numeric field.
  std::vector<double> numbers(const Field& field);

  /// Of a character field, up to any NUL and without padding. Only one if all rows are alike.
  std::vector<std::string> read_text(const Field& field);

 private:
  struct Bytes {
    const char* start;
    std::int64_t stride;
  };

  /// The same bytes of every row, of a table whose rows are too long to read whole.
  struct Window {
    std::int64_t table_offset, offset_in_row, length;
    std::unique_ptr<char[]> bytes;
  };

  /// `length` bytes of each row from the field's `first_byte` on, valid until the next call.
  Bytes fetch(const Field& field, std::int64_t first_byte, std::int64_t length,
              std::int64_t plane = 0);

  const InputFile& file_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t held_table_ = -1;  ///< the offset of the table whose whole rows are in `buffer_`
  std::unique_ptr<char[]> buffer_;
  std::int64_t capacity_ = 0;
  std::vector<Window> windows_;
};

}  // namespace skerry::io::fits
