#pragma once

// Finding a table's columns by the names in use, with their units and zones.

#include "io/csv_table.hpp"

namespace skerry::io {

struct Column {
  std::size_t index;
  std::string unit;  ///< into which it converts
  Conversion convert;
};

/// A column holds a quantity if it has one of the `names`. The unit follows in brackets, as in
/// "flow (cfs)", or else after an underscore, as in "flow_cfs".
struct Quantity {
  std::vector<std::string> names;
  std::vector<std::string> units;  ///< of which it must convert to one
  bool needs_unit = true;          ///< else a column without one is in the first

  bool is_in(const CsvTable& table) const;

  /// Of several columns, that with the earliest of `units`, and then of `names`. Throws InputError
  /// if two are alike, or if the unit is missing or does not convert.
  std::optional<Column> find(const CsvTable& table) const;
};

/// From the unit that the present row has in a column `unit`, if it has one. Throws InputError.
std::optional<Conversion> row_conversion(const CsvTable& table, const std::string& wanted);

/// Throws InputError if a column looks like a misspelling of one of `known` that the table lacks.
void refuse_misspelt(const CsvTable& table, std::size_t column,
                     const std::vector<std::string>& known);

/// The time of a table's rows. It is in one column, or in several: a date or year, month and day,
/// then a time of day or hour and minute. Its zone may stand in the heading or in a column.
class TimeColumns {
 public:
  static bool are_in(const CsvTable& table);

  /// Before the table's first row is read. Throws InputError for a row without a valid time.
  explicit TimeColumns(const CsvTable& table);

  /// The present row's time. One that names its zone is moved to the `clock`, which takes that zone
  /// if it has none. A table of nothing but midnights holds dates, and those stay.
  Time on(UtcOffset& clock);

  /// The present row's time as it is written.
  Stamp stamp();

 private:
  using Index = std::optional<std::size_t>;

  Stamp stamp_in(const CsvTable& table) const;
  Stamp date_in(const CsvTable& table) const;

  const CsvTable& table_;
  Index date_, time_, year_, month_, day_, day_of_year_, hour_, minute_, zone_;
  TimeZone heading_zone_;
  std::map<std::string, TimeZone> row_zones_;
  bool holds_dates_ = true;
};

}  // namespace skerry::io
