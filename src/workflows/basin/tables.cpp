// Weather in tables: plain ones, and those of CAMELS, CAMELS-CH, Daymet and the NRCS.

#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/hydro/station_report.hpp"
#include "workflows/basin/records.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <regex>

namespace skerry::workflows::basins {
namespace {

io::Quantity quantity_of(Element element) {
  return {info_of(element).names, info_of(element).units};
}

bool is_nrcs_report(const io::CsvTable& table) {
  return std::any_of(table.headings().begin(), table.headings().end(),
                     [](const std::string& heading) {
                       const std::string upper = upper_case(heading);
                       return upper.find("PRECIPITATION INCREMENT (") != std::string::npos ||
                              upper.find("PRECIPITATION ACCUMULATION (") != std::string::npos;
                     });
}

bool is_weather_header(const io::CsvTable& table) {
  if (!io::TimeColumns::are_in(table)) return false;
  for (int k = 0; k < weather_elements; ++k) {
    if (quantity_of(static_cast<Element>(k)).is_in(table)) return true;
  }
  return is_nrcs_report(table);
}

/// From the lines above the header: "Elevation: 1200 meters", the NRCS's "SNOTEL Site - 8801 ft",
/// or the three bare numbers of CAMELS, which are latitude, height and area.
void read_place(const std::string& path, std::int64_t header_line, Record& record) {
  static const std::regex height(
      R"((?:ELEV(?:ATION)?|ALTITUDE|SITE -)[ :=,;]*(-?[0-9]+(?:\.[0-9]+)?) *(M|METERS|METRES|FT|FEET)\b)");
  static const std::regex latitude(R"(\bLAT(?:ITUDE)?[ :=,;]*(-?[0-9]+\.?[0-9]*))");
  static const std::regex longitude(R"(\bLON(?:GITUDE)?[ :=,;]*(-?[0-9]+\.?[0-9]*))");
  static const std::regex three_numbers(R"(^(-?[0-9.]+),(-?[0-9.]+),(-?[0-9.]+))");
  std::vector<double> numbers;
  std::array<double, 2> position = {NAN, NAN};
  bool follows_names = false;  // Open-Meteo has a line of names, and one of their values
  for (io::LineReader lines(path); lines.next() && lines.number() < header_line;) {
    const std::string line = upper_case(trimmed(lines.line()).substr(0, 300));
    if (const auto number = io::parse_number(line)) numbers.push_back(*number);
    std::smatch match;
    const auto found = [&] { return io::parse_number(match.str(1)).value_or(NAN); };
    if (std::regex_search(line, match, height))
      record.heights = {found() * (match.str(2)[0] == 'F' ? 0.3048 : 1)};
    if (std::regex_search(line, match, longitude)) position[0] = found();
    if (std::regex_search(line, match, latitude)) position[1] = found();
    if (follows_names && std::regex_search(line, match, three_numbers)) {
      position = {io::parse_number(match.str(2)).value_or(NAN), found()};
      record.heights = {io::parse_number(match.str(3)).value_or(NAN)};
    }
    follows_names = line.rfind("LATITUDE,LONGITUDE,ELEVATION", 0) == 0;
  }
  if (numbers.size() == 3) record.heights = {numbers[1]};
  if (std::isfinite(position[0] + position[1])) record.position = position;
  record.has_own_height = !record.heights.empty();
  SKERRY_REQUIRE(record.heights.empty() || (record.heights[0] >= possible_heights.low &&
                                            record.heights[0] <= possible_heights.high),
                 path << ": its header has an elevation of " << record.heights[0] << " m");
}

/// The increments of an accumulation are fitted from one issue to the next, so that a later reading
/// changes none of them.
void read_nrcs_report(const RecordContext& context, Record& record) {
  namespace hydro = io::hydro;
  hydro::StationReport report = hydro::read_station_report(record.path, context.terrain.longitude);
  const int first = report.first_day;
  const int end = report.last_day + 1;
  report.days.resize(end - first + 1);
  Series precipitation{first, 1, {}, "Precipitation"};
  Series lowest{first, 1, {}, "Air Temperature Minimum"};
  Series highest{first, 1, {}, "Air Temperature Maximum"};
  for (int from = first; from < end;) {
    const auto issue = std::upper_bound(context.issues.begin(), context.issues.end(), from);
    const int to = issue == context.issues.end() ? end : min(*issue, end);
    std::vector<hydro::StationDay> days(report.days.begin() + (from - first),
                                        report.days.begin() + (to - first + 1));
    for (const hydro::KnownTotal& total : hydro::complete_increments(days, from)) {
      if (total.days.size() > hydro::short_gap) continue;
      for (const int day : total.days)
        days[day - from].precipitation = total.amount / static_cast<double>(total.days.size());
    }
    for (const hydro::StationDay& day : days) {
      precipitation.values.push_back(static_cast<float>(day.precipitation));
      lowest.values.push_back(static_cast<float>(day.has_temperatures() ? day.lowest : NAN));
      highest.values.push_back(static_cast<float>(day.has_temperatures() ? day.highest : NAN));
    }
    from = to;
  }
  record.series = {{Element::precipitation, precipitation},
                   {Element::lowest, lowest},
                   {Element::highest, highest}};
}

struct WeatherColumn {
  Element element;
  io::Column column;
  std::vector<double> values = {};
};

std::vector<WeatherColumn> weather_columns(const io::CsvTable& table, Record& record) {
  std::vector<WeatherColumn> columns;
  for (int k = 0; k < weather_elements; ++k) {
    auto element = static_cast<Element>(k);
    std::optional<io::Column> column;
    try {
      column = quantity_of(element).find(table);
    } catch (const InputError& error) {
      if (element <= Element::pet) throw;
      record.unused.emplace_back(error.what());
    }
    if (!column) continue;
    SKERRY_REQUIRE(table.name(column->index).rfind("RAIN", 0) != 0 ||
                       !table.find_any({"snowfall", "snowfall_sum", "snowf"}),
                   record.path << ": its rain leaves out the snowfall; give their sum in a column "
                                  "named precipitation");
    if (table.name(column->index) == "SRAD" && table.find_any({"dayl", "yday"}))
      element = Element::daylight_shortwave;
    columns.push_back({element, *column});
  }
  return columns;
}

double weather_value(const io::CsvTable& table, const WeatherColumn& own) {
  if (own.element == Element::precipitation && table.field(own.column.index) == "T")
    return 0;  // a trace
  const double value = table.number_or_nan(own.column.index);
  const bool is_negative_amount = info_of(own.element).is_amount && value <= -8;  // such as -9.9
  const bool is_fill =
      value <= -99 || value == 9999 || value == 999.9 || value == 9999.9 || value >= 99999;
  return is_fill || is_negative_amount ? NAN : own.column.convert(value);
}

/// On the days' clock. Daily records keep their dates, unless they are stamped in another zone with
/// the local midnight that starts the next.
std::vector<double> hours_of(const std::vector<io::Stamp>& stamps, double utc_offset,
                             const std::string& path) {
  std::vector<double> hours;
  hours.reserve(stamps.size());
  for (const io::Stamp& stamp : stamps)
    hours.push_back(hours_between({0, 0}, io::on_clock(stamp, utc_offset)));
  if (!DailyValues(hours, 1, path).is_daily()) return hours;
  for (std::size_t k = 0; k < hours.size(); ++k) {
    const double written = 24.0 * stamps[k].time.day;
    const bool is_moved = stamps[k].zone.value_or(utc_offset) != utc_offset;
    hours[k] = written + (is_moved && std::fabs(hours[k] - (written + 24)) <= 1 ? 24 : 0);
  }
  return hours;
}

}  // namespace

Record read_table(const std::string& path, const RecordContext& context) {
  Record record;
  record.path = path;
  io::CsvTable table(path, is_weather_header, "date, precip (mm/day), temp (degC)");
  read_place(path, table.line(), record);
  if (is_nrcs_report(table)) {
    read_nrcs_report(context, record);
    return record;
  }
  std::vector<WeatherColumn> columns = weather_columns(table, record);
  io::TimeColumns times(table);
  std::vector<io::Stamp> stamps;
  while (table.next_row()) {
    stamps.push_back(times.stamp());
    for (WeatherColumn& own : columns) own.values.push_back(weather_value(table, own));
  }
  const std::vector<double> hours = hours_of(stamps, context.utc_offset, path);
  const DailyValues none(hours, 1, path);
  for (const WeatherColumn& own : columns) {
    DailyValues days = none;
    for (std::size_t row = 0; row < hours.size(); ++row) days.add(row, &own.values[row]);
    days.put(own.element, own.column.unit != info_of(own.element).units[0],
             io::printable(table.headings()[own.column.index]), record);
  }
  return record;
}

}  // namespace skerry::workflows::basins
