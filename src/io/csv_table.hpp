#pragma once

#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "io/units.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io {

/// Whether a spreadsheet would run the text as a formula, but for any apostrophes at its start.
bool looks_like_formula(std::string_view text);

/// A text table with a header, read row by row. Fields are parted by commas, semicolons, tabs, bars
/// or spaces, and may be quoted. Lines above the header, blank rows and lines that start with "# "
/// are skipped.
class CsvTable {
 public:
  /// The header is the first line, with any of the separators, that `is_header` accepts.
  /// Throws InputError, which says that a line naming `wanted` is missing, if there is none.
  CsvTable(const std::string& path, const std::function<bool(const CsvTable&)>& is_header,
           const std::string& wanted);

  /// The header is the first line that has all of these columns.
  CsvTable(const std::string& path, const std::vector<std::string>& columns);

  /// The header's fields as they are written.
  const std::vector<std::string>& headings() const { return headings_; }

  /// The index of a column that the header is known to have.
  std::size_t column(const std::string& name) const { return find_column(name).value(); }

  /// Names match in any letter case, with blanks for underscores, and without a unit in brackets:
  /// "Lon (deg)" is "LON". Throws InputError if two columns have the name.
  std::optional<std::size_t> find_column(const std::string& name) const;

  /// The first of these names that a column has.
  std::optional<std::size_t> find_any(std::initializer_list<const char*> names) const;

  /// A column's name as it is matched: in capitals, with underscores, and without the unit.
  const std::string& name(std::size_t column) const { return names_[column]; }

  /// What follows the column's name in brackets, or stands below it in a row of units.
  const std::string& unit(std::size_t column) const { return units_[column]; }

  /// From that unit, if there is one. Throws InputError if it does not convert.
  Conversion conversion_to(const std::string& wanted, std::size_t column) const {
    return unit(column).empty()
               ? Conversion{}
               : conversion(unit(column), wanted, place() + ": " + headings_[column]);
  }

  /// False at the end. Throws InputError for a row with more values than the header has names.
  bool next_row();

  /// A number in the present row. A decimal comma is allowed. Throws InputError unless the value is
  /// finite, or if the other numbers suggest that its mark parts thousands.
  double number(std::size_t column) const;

  /// The same, but NaN for an empty field, NA, N/A, NaN, null or NOAA's M.
  double number_or_nan(std::size_t column) const;

  /// Empty if the row ends sooner. Valid until the next row.
  std::string_view field(std::size_t column) const {
    return column < fields_.size() ? std::string_view(fields_[column]) : "";
  }

  /// The same for a text that is kept, such as a name. Throws InputError if it was not UTF-8.
  std::string text(std::size_t column) const;

  /// The column's other dates tell the order of day and month. Throws InputError unless
  /// parse_stamp() then takes it.
  Stamp stamp(std::size_t column) const;

  std::int64_t line() const { return line_; }

  /// The file and the present line, to start a message with.
  std::string place() const;

 private:
  void split_fields(std::string_view line, bool quotes_span_lines);
  bool read_fields(bool quotes_span_lines);
  bool numbers_follow() const;
  void take_fields_as_names();
  void take_row_of_units();
  bool parts_thousands(char mark) const;
  DayOrder day_order(std::size_t column) const;

  LineReader lines_, header_;  ///< at the present row's last line, and at the header
  char separator_ = ',';
  mutable std::optional<std::string> decimal_marks_;  ///< that some number surely has
  mutable std::map<std::size_t, DayOrder> day_orders_;
  std::int64_t line_ = 0;
  std::vector<std::string> fields_, headings_, names_, units_;
};

}  // namespace skerry::io
