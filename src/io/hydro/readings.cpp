#include "io/hydro/readings.hpp"

#include "io/csv_columns.hpp"
#include "io/hydro/gauges.hpp"
#include "io/text_series.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::io::hydro {
namespace {

/// Whether the first line, on which the file stands, starts with `count` numbers and is not the
/// title of a table, such as "09081600 Crystal River" or "2014".
bool starts_with_numbers(NumberLines file, std::size_t count) {
  if (file.count_numbers() != count) return false;
  const bool is_row = count > 4;  // of CAMELS, whose next line is like it
  bool is_title =
      !is_row && file.line().find_first_not_of("0123456789+-.eE \t") != std::string::npos;
  for (int line = 0; line < (is_row ? 1 : 4) && file.next_line(); ++line) {
    if (is_row ? file.count_numbers() == count : file.has_row()) return true;
    is_title = is_title || file.line().find_first_of(",;|\t") != std::string::npos;
  }
  return !is_title;
}

/// The rest of the file: a heading, then rows with `count` values. Those are in `unit`, unless the
/// heading names another in brackets, and are returned in it, row by row.
std::vector<Reading> read_series(NumberLines& file, const std::string& name, std::size_t count,
                                 const std::string& unit, double missing, UtcOffset clock) {
  file.require_line("the heading");
  NumberLines rows = file;  // follows the series, to quote a wrong row
  const TextSeries series(file, name, count, true);
  std::vector<Conversion> units;
  TimeZone zone = series.heading.zone();
  for (const Heading& heading : {series.title, series.heading}) {
    for (const std::string& label : heading.brackets()) {
      if (find_conversion(label, "h")) continue;  // the hour's own
      if (is_unit(label) || (label.find('/') != std::string::npos && !TimeZone(label))) {
        units.push_back(conversion(label, unit, series.heading_place + ": the heading"));
      } else if (!zone) {
        zone = TimeZone::named(label, series.heading_place);
      }
    }
  }
  if (units.empty() && name == "Q") {  // as in flow_cfs; a station's name may end like a length
    const auto suits = [&](const std::string& text) {
      return find_conversion(text, unit).has_value();
    };
    if (const auto convert =
            find_conversion(series.heading.unit(series.value_column, true, suits), unit))
      units.push_back(*convert);
  }
  SKERRY_REQUIRE(units.size() <= 1 || units.size() == count,
                 series.heading_place << ": the heading has " << units.size() << " units for "
                                      << count << " column(s) of values");
  if (!series.errors.empty()) throw InputError(series.errors.begin()->second);
  const bool holds_dates = std::all_of(series.rows.begin(), series.rows.end(), [](const auto& row) {
    return time_at(0, row.hours).hour == 0;
  });
  std::vector<Reading> readings;
  for (const TextSeries::Row& row : series.rows) {
    while (rows.line_number() < row.line) rows.next_line();
    if (row.width != series.value_column + count) {
      rows.require_numbers(
          series.value_column + count,
          fmt::format("{} for the time and {} for {}", series.value_column, count, name));
    }
    Time time = time_at(0, row.hours);
    if (clock && !holds_dates) time = on_clock({time, zone.offset_at(time)}, *clock);
    for (std::size_t k = 0; k < count; ++k) {
      const Conversion convert = units.empty() ? Conversion{} : units[k % units.size()];
      const double value = series.number(row, series.value_column + k);
      readings.push_back({time, value == missing ? NAN : convert(value), row.line});
    }
  }
  return readings;
}

SnowReadings read_original_snow(NumberLines& file, UtcOffset clock) {
  const double missing = file.number("the no-data value");
  const auto stations = static_cast<std::size_t>(file.integer("the count of stations", 1, 1000000));
  file.require_line("the stations' y and x");
  file.require_numbers(2 * stations, "y and x of each station");
  SnowReadings result;
  while (file.has_number()) result.points.push_back({file.number("y"), file.number("x")});
  result.readings = read_series(file, "SWE", stations, "m", missing, clock);
  for (std::size_t k = 0; k < result.readings.size(); ++k) {
    result.readings[k].value *= 1000;
    result.readings[k].station = std::to_string(k % stations + 1);
  }
  return result;
}

GaugeSeries read_camels_discharge(NumberLines& file) {
  GaugeSeries all;
  for (file.hold_line(); file.next_line();) {
    file.require_numbers(5, "gauge, year, month, day and cubic feet a second");
    const std::string gauge = fmt::format("{:08.0f}", file.number("the gauge"));
    const Time time = file.time("the date", false);
    const double flow = file.number("the discharge");
    all[{gauge, ""}].push_back({time, flow == -999 ? NAN : cubic_foot * flow, file.line_number()});
  }
  return all;
}

GaugeSeries read_gauges(const std::string& path, UtcOffset clock, double area_km2) {
  if (auto all = read_usgs(LineReader(path), clock)) return *all;
  NumberLines file(path);
  if (file.next_line() && starts_with_numbers(file, 5)) return read_camels_discharge(file);
  if (!starts_with_numbers(file, 1)) return read_discharge_table(path, clock, area_km2);
  const double missing = file.number("the no-data value");
  const std::vector<Reading> readings = read_series(file, "Q", 1, "m3/s", missing, clock);
  return readings.empty() ? GaugeSeries{} : GaugeSeries{{{"", ""}, readings}};
}

}  // namespace

SnowReadings read_snow_readings(const std::string& path, const std::string& unit, UtcOffset clock) {
  if (NumberLines file(path); file.next_line() && starts_with_numbers(file, 2))
    return read_original_snow(file, clock);
  const std::string wanted = unit.empty() ? "1" : unit;
  const Quantity values{{"value"}, {wanted}, false};
  CsvTable table(
      path,
      [&](const CsvTable& t) {
        return TimeColumns::are_in(t) && t.find_column("station") && values.is_in(t);
      },
      "time, station, value");
  const std::size_t station = table.column("station");
  const Column value = values.find(table).value();
  const auto sigma = Quantity{{"sigma"}, {wanted}, false}.find(table);
  for (std::size_t k = 0; !sigma && k < table.headings().size(); ++k)
    refuse_misspelt(table, k, {"sigma"});
  const bool has_own_unit =
      sigma && (table.name(sigma->index) != "SIGMA" || !table.unit(sigma->index).empty());
  TimeColumns times(table);
  SnowReadings result;
  while (table.next_row()) {
    const double factor = row_conversion(table, wanted).value_or(value.convert).factor;
    const double sigma_factor = has_own_unit ? sigma->convert.factor : factor;
    result.readings.push_back({times.on(clock), factor * table.number_or_nan(value.index),
                               table.line(), table.text(station),
                               sigma ? sigma_factor * table.number_or_nan(sigma->index) : NAN});
  }
  return result;
}

std::vector<Reading> read_discharge(const std::string& name, UtcOffset clock, double area_km2) {
  const FilePart file(name);
  return choose_gauge(read_gauges(file.path, clock, area_km2), file);
}

StepTotals read_step_totals(const std::string& path, const std::vector<std::string>& names,
                            UtcOffset clock) {
  constexpr double most = 5000;  // [mm]; more than has ever fallen in a day
  const auto depth = [](const std::string& name) { return Quantity{{name}, {"mm", "mm/h"}}; };
  CsvTable table(
      path,
      [&](const CsvTable& t) {
        return TimeColumns::are_in(t) &&
               std::all_of(names.begin(), names.end(),
                           [&](const std::string& name) { return depth(name).is_in(t); });
      },
      fmt::format("time, {}_mm", fmt::join(names, "_mm, ")));
  TimeColumns times(table);
  std::vector<Column> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(depth(name).find(table).value());

  StepTotals totals{clock, {}, 24, std::vector<std::vector<double>>(names.size())};
  for (std::int64_t step = 0; table.next_row(); ++step) {
    const Time time = times.on(totals.clock);
    if (step == 0) totals.start = time;
    const Time before = totals.time(step - 1);
    const double hours =
        std::round(3600 * hours_between(step == 1 ? totals.start : before, time)) / 3600;
    if (step == 1) totals.step_hours = hours;
    SKERRY_REQUIRE(step == 0 || hours > 0, table.place()
                                               << ": time " << format_time(time)
                                               << (hours == 0 ? " repeats the row before"
                                                              : " is earlier than the row before"));
    SKERRY_REQUIRE(totals.step_hours >= 1 && totals.step_hours <= 24,
                   table.place() << ": time has a step of " << hours << " h, but needs 1 to 24 h");
    SKERRY_REQUIRE(step == 0 || hours == totals.step_hours,
                   table.place() << ": time " << format_time(time)
                                 << " leaves a gap or an uneven step: it is " << hours
                                 << " h after the row before, not " << totals.step_hours);
    for (std::size_t k = 0; k < names.size(); ++k) {
      const double value = columns[k].convert(table.number(columns[k].index));
      SKERRY_REQUIRE(value >= 0 && value <= most,
                     table.place() << ": " << table.headings()[columns[k].index] << " is " << value
                                   << (value < 0 ? ", but must not be negative"
                                                 : ", which can only be a fill value"));
      totals.columns[k].push_back(value);
    }
  }
  SKERRY_REQUIRE(totals.steps() > 0, table.place() << ": there are no rows below the header");
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (columns[k].unit == "mm") continue;
    for (double& rate : totals.columns[k]) rate *= totals.step_hours;
  }
  return totals;
}

}  // namespace skerry::io::hydro
