#pragma once

#include "io/csv_table.hpp"

namespace skerry::io::hydro {

/// Of a label such as "UTC", "GMT-7", "+01:00" or "PST". None for one that names no zone, such as
/// "local" or "dd/mm/yyyy". Throws InputError, which starts with `place`, for an unknown zone.
UtcOffset zone_named(std::string_view label, const std::string& place);

/// The time of a table's rows. It is in one column, or in several: a date or year, month and day,
/// then a time of day or hour and minute. Its zone may stand in the heading or in a column.
class TimeColumns {
 public:
  static bool are_in(const CsvTable& table);

  /// Before the table's first row is read. Throws InputError for a row without a valid time.
  explicit TimeColumns(const CsvTable& table);

  /// Of the present row. A time that names its zone is moved to the `clock`, which takes that zone
  /// if it has none. A table of nothing but midnights holds dates, and those stay.
  Time on(UtcOffset& clock) const;

  /// Of the present row, as it is written.
  Stamp stamp() const { return stamp_in(table_); }

 private:
  using Index = std::optional<std::size_t>;

  Stamp stamp_in(const CsvTable& table) const;
  Stamp date_in(const CsvTable& table) const;

  const CsvTable& table_;
  Index date_, time_, year_, month_, day_, day_of_year_, hour_, minute_, zone_;
  UtcOffset heading_zone_;
  bool holds_dates_ = true;
};

}  // namespace skerry::io::hydro
