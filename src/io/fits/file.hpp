#pragma once

// A FITS file's HDUs, and its columns as CFITSIO lays them out. Rows reads the values there.

#include "io/fits/header.hpp"
#include "io/input_file.hpp"

#include <cstdint>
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

  /// As opposed to a header that is kept as text, or alone.
  static bool is_fits(const std::string& path);

  InputFile bytes;
  std::vector<Hdu> hdus;
};

}  // namespace skerry::io::fits
