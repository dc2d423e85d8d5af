#pragma once

#include "io/fits/file.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace skerry::io::fits {

/// One thread's view of a run of rows. Where whole rows are read, all their fields share the read.
/// CFITSIO reads one column at a time on one thread, which would keep a GPU waiting.
class Rows {
 public:
  Rows(const InputFile& file, std::int64_t first, std::int64_t count);

  /// Rows of this length that make a run which fits in a core's cache.
  static std::int64_t run_length(std::int64_t row_bytes);

  std::int64_t first() const { return first_; }
  std::int64_t count() const { return count_; }

  /// Fills to[row][element] with `elements` elements of a numeric field, scaled, and with NaN for
  /// nulls. Throws InputError for a finite value that Real cannot hold.
  template <class Real>
  void read(const Field& field, std::int64_t first_element, std::int64_t elements, Real* to);

  /// The same for a numeric, logical or bit field: 1 where it is true or not 0, else 0.
  void read_flags(const Field& field, std::int64_t first_element, std::int64_t elements,
                  std::uint8_t* to);

  /// Of a character field, up to any NUL and without padding.
  std::vector<std::string> read_text(const Field& field);

 private:
  struct Bytes {
    const char* start;
    std::int64_t stride;
  };

  /// `length` bytes of each row, valid until the next call.
  Bytes fetch(std::int64_t table_offset, std::int64_t row_bytes, std::int64_t offset_in_row,
              std::int64_t length);

  /// The same bytes of every row, of a table whose rows are too long to read whole.
  struct Window {
    std::int64_t table_offset, offset_in_row, length;
    std::unique_ptr<char[]> bytes;
  };

  const Window& window_around(std::int64_t table_offset, std::int64_t row_bytes,
                              std::int64_t offset_in_row, std::int64_t length);

  const InputFile& file_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t held_table_ = -1;  ///< the offset of the table whose whole rows are in `buffer_`
  std::unique_ptr<char[]> buffer_;
  std::int64_t capacity_ = 0;
  std::vector<Window> windows_;
};

}  // namespace skerry::io::fits
