#include "io/hydro/readings.hpp"

#include "io/hydro/columns.hpp"
#include "io/hydro/number_lines.hpp"
#include "io/hydro/time_columns.hpp"

#include <skerry/core/require.hpp>

namespace skerry::io::hydro {
namespace {

constexpr double cubic_foot = 0.028316846592;  // [m^3]

SnowReadings read_original_snow(const std::string& path, UtcOffset clock) {
  NumberLines file(path);
  const std::vector<double> first = file.next(2, "the no-data value and the count of stations");
  SKERRY_REQUIRE(first[1] >= 1 && first[1] < 1e6 && first[1] == std::floor(first[1]),
                 file.place() << ": there cannot be " << first[1] << " stations");
  const auto stations = static_cast<std::size_t>(first[1]);
  const std::vector<double> points = file.next(2 * stations, "y and x of each station");
  SKERRY_REQUIRE(!points.empty(), file.place() << ": the file ends before the stations' y and x");
  SnowReadings result{file.series(stations, "m", first[0], clock, "each station's SWE"), {}};
  for (std::size_t k = 0; k < stations; ++k)
    result.points.push_back({points[2 * k], points[2 * k + 1]});
  for (std::size_t k = 0; k < result.readings.size(); ++k) {
    result.readings[k].value *= 1000;
    result.readings[k].station = std::to_string(k % stations + 1);
  }
  return result;
}

std::vector<Reading> read_camels_discharge(const std::string& path) {
  NumberLines file(path);
  std::vector<Reading> readings;
  std::optional<double> gauge;
  for (std::vector<double> row;
       !(row = file.next(5, "gauge, year, month, day and cubic feet a second")).empty();) {
    SKERRY_REQUIRE(row[0] == gauge.value_or(row[0]),
                   file.place() << ": another gauge starts here, but the file must be of one");
    gauge = row[0];
    readings.push_back({file.time(row[1], row[2], row[3], 0),
                        row[4] == -999 ? NAN : cubic_foot * row[4], file.line()});
  }
  return readings;
}

/// Nines are the fill values that no river's bounds would reveal.
bool is_fill_value(double value) {
  const double whole = std::floor(value);
  return (whole == 9999 || whole == 99999 || whole == 999999) &&
         (value == whole || value - whole > 0.89);
}

std::vector<Reading> read_discharge_table(const std::string& path, UtcOffset clock,
                                          double area_km2) {
  Quantity discharge{
      {"discharge", "discharge_vol", "discharge_spec", "streamflow", "flow", "q", "qobs"},
      {"m3/s", "mm/s"}};
  CsvTable table(
      path, [&](const CsvTable& t) { return TimeColumns::are_in(t) && discharge.is_in(t); },
      "time, discharge_m3s");
  discharge.needs_unit = !table.find_any({"unit", "units"});
  const Column column = discharge.find(table).value();
  const double scale = column.unit == "m3/s" ? 1 : 1000 * area_km2;
  const auto site =
      table.find_any({"site_no", "site", "station", "station_id", "gauge", "gauge_id"});
  const TimeColumns times(table);
  std::vector<Reading> readings;
  while (table.next_row()) {
    const double value = table.number_or_nan(column.index);
    const Conversion convert = row_conversion(table, column.unit).value_or(column.convert);
    readings.push_back({times.on(clock), is_fill_value(value) ? NAN : scale * convert(value),
                        table.line(), site ? table.text(*site) : ""});
    SKERRY_REQUIRE(readings.back().station == readings[0].station,
                   table.place() << ": the gauge " << excerpt(readings.back().station)
                                 << " follows " << excerpt(readings[0].station)
                                 << ", but the file must be of one");
  }
  return readings;
}

}  // namespace

SnowReadings read_snow_readings(const std::string& path, const std::string& unit, UtcOffset clock) {
  if (leading_numbers(path) == 2) return read_original_snow(path, clock);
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
  const TimeColumns times(table);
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

std::vector<Reading> read_discharge(const std::string& path, UtcOffset clock, double area_km2) {
  const int numbers = leading_numbers(path);
  if (numbers == 5) return read_camels_discharge(path);
  if (numbers != 1) return read_discharge_table(path, clock, area_km2);
  NumberLines file(path);
  const double missing = file.next(1, "the no-data value")[0];
  return file.series(1, "m3/s", missing, clock, "discharge");
}

}  // namespace skerry::io::hydro
