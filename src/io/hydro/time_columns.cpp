#include "io/hydro/time_columns.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/time_zone.hpp"

#include <skerry/core/require.hpp>

#include <utility>

namespace skerry::io::hydro {
namespace {

auto date_column(const CsvTable& table) {
  return table.find_any({"datetime", "date_time", "date/time", "timestamp", "date", "datetime_utc",
                         "timestamp_utc", "date_utc"});
}
auto time_column(const CsvTable& table) { return table.find_any({"time", "time_utc"}); }
auto year_column(const CsvTable& table) { return table.find_any({"year", "yr", "yyyy"}); }
auto month_column(const CsvTable& table) { return table.find_any({"month", "mnth", "mo", "mm"}); }
auto day_column(const CsvTable& table) { return table.find_any({"day", "dy", "dd"}); }
auto day_of_year_column(const CsvTable& table) { return table.find_any({"yday", "doy"}); }

bool has_date_in_parts(const CsvTable& table) {
  return year_column(table) &&
         ((month_column(table) && day_column(table)) || day_of_year_column(table));
}

bool is_date(const std::string& text) {
  return parse_stamp(text, DayOrder::day_first) || parse_stamp(text, DayOrder::month_first);
}

double bounded(const CsvTable& table, std::size_t column, double least, double most) {
  const double value = table.number(column);
  SKERRY_REQUIRE(value >= least && value <= most,
                 table.place() << ": " << table.headings()[column] << " is " << value
                               << ", but must be from " << least << " to " << most);
  return value;
}

Stamp with_time_of_day(int day, const CsvTable& table, std::size_t column) {
  const auto stamp = parse_stamp("1970-01-01 " + table.text(column));
  SKERRY_REQUIRE(stamp, table.place()
                            << ": " << table.headings()[column] << " is "
                            << excerpt(table.text(column)) << ", not a time of day such as 06:15");
  return {{day + stamp->time.day, stamp->time.hour}, stamp->zone};
}

}  // namespace

UtcOffset zone_named(std::string_view label, const std::string& place) {
  if (const UtcOffset zone = parse_zone(label)) return zone;
  const std::string name = upper_case(trimmed(label));
  if (name.empty()) return std::nullopt;
  const bool is_abbreviation = name.size() <= 4 && name.back() == 'T' && name != "LST";
  const bool is_region =
      name.find('/') != std::string::npos && name.find("YY") == std::string::npos;
  SKERRY_REQUIRE(
      !is_abbreviation && !is_region,
      place << ": the zone " << excerpt(label) << " is unknown; write its offset, such as UTC+10");
  return std::nullopt;
}

bool TimeColumns::are_in(const CsvTable& table) {
  return date_column(table) || time_column(table) || has_date_in_parts(table);
}

TimeColumns::TimeColumns(const CsvTable& table)
    : table_(table),
      date_(date_column(table)),
      time_(time_column(table)),
      year_(has_date_in_parts(table) ? year_column(table) : Index{}),
      month_(month_column(table)),
      day_(day_column(table)),
      day_of_year_(day_of_year_column(table)),
      hour_(table.find_any({"hour", "hr", "hh"})),
      minute_(table.find_any({"minute", "minutes", "min", "mn", "mi"})),
      zone_(table.find_any({"tz_cd", "tz", "timezone", "time_zone"})) {
  if (!hour_ && !table.find_column("minute")) minute_.reset();  // "min" is then a minimum
  for (const Index& column : {date_, time_, hour_}) {
    if (!column || heading_zone_) continue;
    const bool is_utc = table.name(*column).find("_UTC") != std::string::npos;
    heading_zone_ = is_utc ? 0.0 : zone_named(table.unit(*column), table.place());
  }
  const auto has_only_midnights = [&] {
    for (CsvTable all = table; all.next_row();) {
      if (stamp_in(all).time.hour != 0) return false;
    }
    return true;
  };
  // Beside whole times, a column of hours repeats them or counts something else.
  const Index hour = std::exchange(hour_, Index{});
  const Index minute = std::exchange(minute_, Index{});
  holds_dates_ = has_only_midnights();
  minute_ = minute;
  if (!holds_dates_ || !(hour || minute)) return;
  hour_ = hour;
  holds_dates_ = has_only_midnights();
}

Stamp TimeColumns::date_in(const CsvTable& table) const {
  if (date_) return table.stamp(*date_);
  const auto part = [&](std::size_t column, int most) {
    return static_cast<int>(bounded(table, column, 1, most));
  };
  const auto year = static_cast<int>(bounded(table, *year_, 1000, 9999));
  if (!month_ || !day_) return {{day_number({year, 1, part(*day_of_year_, 366)}), 0}, {}};
  const Date date{year, part(*month_, 12), part(*day_, 31)};
  SKERRY_REQUIRE(is_valid(date), table.place()
                                     << ": month " << date.month << " has no day " << date.day);
  return {{day_number(date), 0}, {}};
}

Stamp TimeColumns::stamp_in(const CsvTable& table) const {
  const bool is_whole = time_ && (!(date_ || year_) || is_date(table.text(*time_)));
  Stamp stamp = is_whole ? table.stamp(*time_) : date_in(table);
  Time& time = stamp.time;
  // Further columns give only what the first leaves at 0, since they may merely repeat it.
  if (time_ && !is_whole && time.hour == 0) stamp = with_time_of_day(time.day, table, *time_);
  if (hour_) {
    time = table.text(*hour_).find(':') != std::string::npos
               ? with_time_of_day(time.day, table, *hour_).time
               : time_at(time.day, bounded(table, *hour_, 0, 24));
  }
  if (minute_ && time.hour == std::floor(time.hour))
    time = time_at(time.day, time.hour + bounded(table, *minute_, 0, 60) / 60);
  if (!stamp.zone && zone_) stamp.zone = zone_named(table.text(*zone_), table.place());
  if (!stamp.zone) stamp.zone = heading_zone_;
  return stamp;
}

Time TimeColumns::on(UtcOffset& clock) const {
  const Stamp written = stamp();
  if (!clock) clock = written.zone;
  return !clock || holds_dates_ ? written.time : on_clock(written, *clock);
}

}  // namespace skerry::io::hydro
