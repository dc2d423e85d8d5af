#include "io/hydro/station_report.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <map>

namespace skerry::io::hydro {
namespace {

/// A variable of the record.
struct Element {
  double StationDay::*member;
  std::string nrcs_name;
  Quantity plain;
  bool is_instant;  ///< else it is of the whole day
};

const std::vector<Element> elements = {
    {&StationDay::swe, "Snow Water Equivalent", {{"swe", "wteq"}, {"mm"}}, true},
    {&StationDay::depth, "Snow Depth", {{"snow_depth", "snwd"}, {"mm"}}, true},
    {&StationDay::accumulation, "Precipitation Accumulation", {{}, {"mm"}}, true},
    {&StationDay::precipitation,
     "Precipitation Increment",
     {{"precipitation", "precipitation_sum", "precip", "prcp", "prec", "ppt", "pr", "tp", "p"},
      {"mm", "mm/day"}},
     false},
    {&StationDay::highest,
     "Air Temperature Maximum",
     {{"tmax", "t_max", "tasmax", "tx", "temp_max", "max_temp", "temperature_max",
       "temperature_2m_max"},
      {"degC"}},
     false},
    {&StationDay::lowest,
     "Air Temperature Minimum",
     {{"tmin", "t_min", "tasmin", "tn", "temp_min", "min_temp", "temperature_min",
       "temperature_2m_min"},
      {"degC"}},
     false}};

/// Of a heading such as "Mt Rose (652) Snow Depth (in) Start of Day Values".
std::optional<Column> nrcs_column(const CsvTable& table, const Element& element) {
  const std::string& name = element.nrcs_name;
  const std::string& wanted = element.plain.units[0];
  std::optional<Column> column;
  for (std::size_t k = 0; k < table.headings().size(); ++k) {
    const std::string& heading = table.headings()[k];
    const std::string upper = upper_case(heading);
    const std::size_t at = upper.find(upper_case(name) + " (");
    const auto mentions = [&](const char* word) {
      return upper.find(word, at > 20 ? at - 20 : 0) != std::string::npos;
    };
    if (at == std::string::npos || mentions("CHANGE IN") || mentions("MEDIAN") ||
        mentions("AVERAGE") || mentions("NORMAL") || mentions("FLAG"))
      continue;
    SKERRY_REQUIRE(!column, table.place() << ": two columns hold " << name
                                          << "; a report must be of one station");
    const std::size_t unit = at + name.size() + 2;
    column = {k, wanted,
              conversion(heading.substr(unit, heading.find(')', unit) - unit), wanted,
                         table.place() + ": " + name)};
  }
  return column;
}

struct Source {
  double StationDay::*member;
  Column column;
  bool is_end_of_day;
};

std::vector<Source> sources_in(const CsvTable& table) {
  // These columns mark the tables of Daymet and CAMELS, whose snow is a model's.
  const bool has_modelled_snow = table.find_any({"dayl", "yday"}).has_value();
  std::vector<Source> sources;
  for (const Element& element : elements) {
    if (element.is_instant && has_modelled_snow) continue;
    std::optional<Column> column = nrcs_column(table, element);
    if (!column) column = element.plain.find(table);
    if (!column) continue;
    const bool is_end =
        upper_case(table.headings()[column->index]).find("END OF DAY") != std::string::npos;
    sources.push_back({element.member, *column, element.is_instant && is_end});
  }
  return sources;
}

/// A day that starts at local midnight may be stamped in UTC, on the evening before.
int day_of(const Stamp& stamp, double longitude) {
  const auto [day, hour] = stamp.time;
  if (!stamp.zone || hour == 0 || hour != std::floor(hour)) return day;
  const double solar_hour = hour - *stamp.zone + std::remainder(longitude, 360) / 15;
  return std::fabs(solar_hour - 24) < 3 && *stamp.zone == 0 ? day + 1 : day;
}

void find_weather_days(StationReport& report) {
  const auto has_weather = [](const StationDay& day) {
    return day.has_temperatures() && (day.has_precipitation() || !std::isnan(day.accumulation));
  };
  const auto begin = report.days.begin();
  const auto end = begin + (report.last_day - report.first_day + 1);
  const auto lacking = [&](auto from, auto to) {
    const auto found = std::find_if(from, to, has_weather);
    return found == to || found - from <= short_gap ? 0 : static_cast<int>(found - from);
  };
  report.first_weather_day = report.first_day + lacking(begin, end);
  report.last_weather_day =
      report.last_day - lacking(std::make_reverse_iterator(end), std::make_reverse_iterator(begin));
}

}  // namespace

StationReport read_station_report(const std::string& path, double longitude) {
  CsvTable table(
      path, [](const CsvTable& t) { return TimeColumns::are_in(t) && t.headings().size() > 2; },
      "date, precipitation (mm), tmin (degC), tmax (degC), or those of an NRCS report");
  const std::vector<Source> sources = sources_in(table);
  const auto has = [&](double StationDay::*member) {
    return std::any_of(sources.begin(), sources.end(),
                       [&](const Source& source) { return source.member == member; });
  };
  SKERRY_REQUIRE(has(&StationDay::highest) && has(&StationDay::lowest),
                 table.place() << ": the columns tmax and tmin, or Air Temperature Maximum and Air "
                                  "Temperature Minimum, are needed, with a unit in brackets");
  SKERRY_REQUIRE(has(&StationDay::precipitation) || has(&StationDay::accumulation),
                 table.place() << ": the column precipitation, Precipitation Increment or "
                                  "Precipitation Accumulation is needed, with a unit in brackets");

  TimeColumns times(table);
  std::map<int, std::int64_t> lines;
  std::map<int, StationDay> days;
  while (table.next_row()) {
    const int number = day_of(times.stamp(), longitude);
    const auto earlier = lines.emplace_hint(lines.end(), number, table.line());
    SKERRY_REQUIRE(earlier->second == table.line(),
                   table.place() << ": the day " << format_time({number, 0}).substr(0, 10)
                                 << " has a row already, in line " << earlier->second
                                 << "; a report must be daily");
    for (const Source& source : sources) {
      const int own = number + (source.is_end_of_day ? 1 : 0);
      const bool is_last = !days.empty() && days.rbegin()->first == own;
      StationDay& day = is_last ? days.rbegin()->second : days.try_emplace(days.end(), own)->second;
      const bool is_trace = table.field(source.column.index) == "T" && source.column.unit != "degC";
      const double value = is_trace ? 0 : table.number_or_nan(source.column.index);
      const bool is_gap = value <= -99 || value == 9999 || value == 999.9;  // such as -99.9
      day.*source.member = is_gap ? NAN : source.column.convert(value);
      if (&source == &sources[0]) day.line = table.line();
    }
  }
  SKERRY_REQUIRE(!lines.empty(), table.place() << ": there are no rows below the header");

  StationReport report{path, lines.begin()->first,  lines.rbegin()->first,
                       {},   has(&StationDay::swe), has(&StationDay::depth)};
  report.days.resize(days.rbegin()->first - report.first_day + 1);
  for (const auto& [number, day] : days) report.days[number - report.first_day] = day;
  find_weather_days(report);
  return report;
}

}  // namespace skerry::io::hydro
