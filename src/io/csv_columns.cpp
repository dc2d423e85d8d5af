#include "io/csv_columns.hpp"

#include "core/text.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <tuple>

namespace skerry::io {
namespace {

struct Candidate {
  std::size_t unit_rank, name_rank, column;
  std::string written_unit;
};

/// The best first. One whose unit is of no use has the rank of the units' end.
std::vector<Candidate> candidates(const Quantity& quantity, const CsvTable& table) {
  const auto rank_of = [&](const std::string& unit) -> std::size_t {
    if (unit.empty() && !quantity.needs_unit) return 0;
    return std::find_if(quantity.units.begin(), quantity.units.end(),
                        [&](const std::string& to) { return find_conversion(unit, to); }) -
           quantity.units.begin();
  };
  std::vector<Candidate> all;
  for (std::size_t column = 0; column < table.headings().size(); ++column) {
    const std::string& own = table.name(column);
    for (std::size_t k = 0; k < quantity.names.size(); ++k) {
      const std::string stem = upper_case(quantity.names[k]) + "_";
      if ((own + "_").rfind(stem, 0) != 0) continue;
      std::string suffix = own.substr(min(stem.size(), own.size()));
      if (rank_of(suffix) == quantity.units.size())
        std::replace(suffix.begin(), suffix.end(), '_', '/');  // as in mm_day
      if (!suffix.empty() && rank_of(suffix) == quantity.units.size()) continue;
      const std::string unit = table.unit(column).empty() ? suffix : table.unit(column);
      all.push_back({rank_of(unit), k, column, unit});
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const Candidate& a, const Candidate& b) {
    return std::tie(a.unit_rank, a.name_rank) < std::tie(b.unit_rank, b.name_rank);
  });
  return all;
}

/// Whether at most `edits` letters are added, lost, changed or swapped.
bool is_within(std::string_view a, std::string_view b, int edits) {
  while (!a.empty() && !b.empty() && a[0] == b[0]) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty() || edits == 0) return static_cast<int>(a.size() + b.size()) <= edits;
  const bool is_swap = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return is_within(a.substr(1), b, edits - 1) || is_within(a, b.substr(1), edits - 1) ||
         is_within(a.substr(is_swap ? 2 : 1), b.substr(is_swap ? 2 : 1), edits - 1);
}

/// Such as P_FACTOR or PRECIP_FAC for PRECIPITATION_FACTOR, or ASSIM for ASSIMILATE.
bool abbreviates(std::string_view name, std::string_view whole) {
  const std::vector<std::string_view> parts = split(name, '_');
  const std::vector<std::string_view> words = split(whole, '_');
  if (name.size() < 5) return false;
  if (words.size() > 1 && name.size() >= words.back().size() &&
      name.substr(name.size() - words.back().size()) == words.back())
    return name[0] == whole[0] || name == words.back();
  return std::equal(parts.begin(), parts.end(), words.begin(), words.end(),
                    [](std::string_view part, std::string_view word) {
                      const std::size_t length = std::min<std::size_t>(part.size(), 5);
                      return part.substr(0, length) == word.substr(0, length);
                    });
}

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

bool Quantity::is_in(const CsvTable& table) const { return !candidates(*this, table).empty(); }

std::optional<Column> Quantity::find(const CsvTable& table) const {
  const std::vector<Candidate> all = candidates(*this, table);
  if (all.empty()) return std::nullopt;
  const Candidate& best = all[0];
  const std::string place = table.place() + ": " + table.headings()[best.column];
  SKERRY_REQUIRE(all.size() == 1 || all[1].name_rank != best.name_rank ||
                     all[1].written_unit != best.written_unit,
                 table.place() << ": two columns are named " << table.headings()[best.column]);
  if (best.written_unit.empty()) {
    SKERRY_REQUIRE(!needs_unit, place << " needs a unit in brackets, such as (" << units[0] << ")");
    return Column{best.column, units[0], {}};
  }
  const std::string& unit = units[best.unit_rank % units.size()];
  return Column{best.column, unit, conversion(best.written_unit, unit, place)};
}

std::optional<Conversion> row_conversion(const CsvTable& table, const std::string& wanted) {
  const auto column = table.find_any({"unit", "units"});
  if (!column || table.field(*column).empty()) return std::nullopt;
  return conversion(table.field(*column), wanted, table.place() + ": the value");
}

void refuse_misspelt(const CsvTable& table, std::size_t column,
                     const std::vector<std::string>& known) {
  const std::string& own = table.name(column);
  for (const std::string& name : known) {
    const std::string whole = upper_case(name);
    const int edits = whole.size() >= 8 ? 2 : whole.size() >= 4 ? 1 : 0;
    SKERRY_REQUIRE(
        table.find_column(name) || !(is_within(own, whole, edits) || abbreviates(own, whole)),
        table.place() << ": the column " << excerpt(table.headings()[column])
                      << " is unknown; name it " << name << " if it is that");
  }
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
    heading_zone_ = TimeZone::named(is_utc ? "UTC" : table.unit(*column), table.place());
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
  const bool is_whole = time_ && (!(date_ || year_) || is_date(table.field(*time_)));
  Stamp stamp = is_whole ? table.stamp(*time_) : date_in(table);
  Time& time = stamp.time;
  // Further columns give only what the first leaves at 0, since they may merely repeat it.
  if (time_ && !is_whole && time.hour == 0) stamp = with_time_of_day(time.day, table, *time_);
  if (hour_) {
    time = table.field(*hour_).find(':') != std::string::npos
               ? with_time_of_day(time.day, table, *hour_).time
               : time_at(time.day, bounded(table, *hour_, 0, 24));
  }
  if (minute_ && time.hour == std::floor(time.hour))
    time = time_at(time.day, time.hour + bounded(table, *minute_, 0, 60) / 60);
  return stamp;
}

Stamp TimeColumns::stamp() {
  Stamp stamp = stamp_in(table_);
  if (!stamp.zone && zone_) {
    const auto [entry, is_new] = row_zones_.try_emplace(std::string(table_.field(*zone_)));
    if (is_new) entry->second = TimeZone::named(entry->first, table_.place());
    stamp.zone = entry->second.offset_at(stamp.time);
  }
  if (!stamp.zone) stamp.zone = heading_zone_.offset_at(stamp.time);
  return stamp;
}

Time TimeColumns::on(UtcOffset& clock) {
  const Stamp written = stamp();
  if (!clock) clock = written.zone;
  return !clock || holds_dates_ ? written.time : on_clock(written, *clock);
}

}  // namespace skerry::io
