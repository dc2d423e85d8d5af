#pragma once

#include "core/calendar.hpp"
#include "io/output_file.hpp"

#include <string_view>

namespace skerry::io {

/// A table that appears on commit().
class CsvWriter {
 public:
  /// Throws InputError if `path` cannot be written.
  CsvWriter(const std::string& path, const std::vector<std::string>& columns);

  // Each adds a field, and the last of a row ends it.

  /// With 12 digits. NaN is left empty.
  CsvWriter& operator<<(double value);

  /// In quotes if it must be, and after an apostrophe if a spreadsheet would run it as a formula.
  /// CsvTable takes that off again.
  CsvWriter& operator<<(const std::string& text);

  /// Puts the bytes of a table's first part in place of the header. Call it before any row.
  void start_with(std::string bytes) { pending_ = std::move(bytes); }

  void keep_partial();
  void commit();

 private:
  CsvWriter& add(std::string_view field);
  void flush();

  OutputFile file_;
  std::size_t columns_, fields_ = 0;
  std::string pending_;
  std::int64_t written_ = 0;
};

/// ISO 8601, and the date alone if all of a table's times are at midnight.
std::string table_time(Time time, bool is_daily);

}  // namespace skerry::io
