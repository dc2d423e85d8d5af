#include "io/hydro/gauges.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::io::hydro {
namespace {

/// Nines are the fill values that no river's bounds would reveal.
bool is_fill_value(double value) {
  const double whole = std::floor(value);
  return value == -999999 || ((whole == 9999 || whole == 99999 || whole == 999999) &&
                              (value == whole || value - whole > 0.89));
}

const Quantity named_discharge{{"discharge", "discharge_vol", "discharge_vol_obs", "discharge_spec",
                                "streamflow", "flow", "q", "qobs"},
                               {"m3/s", "mm/s"}};

/// Of the Water Data APIs, whose rows say what they hold.
bool has_parameter_rows(const CsvTable& table) {
  return table.find_column("parameter_code") && table.find_column("value");
}

/// The columns that have the USGS's code for discharge.
std::vector<Column> coded_columns(const CsvTable& table) {
  std::vector<Column> columns;
  for (std::size_t k = 0; k < table.headings().size(); ++k) {
    if (names_usgs_discharge(table.name(k)) ||
        (has_parameter_rows(table) && table.name(k) == "VALUE"))
      columns.push_back({k, "m3/s", {cubic_foot}});
  }
  return columns;
}

Column named_column(const CsvTable& table) {
  // The CAMELS data sets that write no units have this column in m3/s.
  const auto volume = table.find_any({"discharge_vol", "discharge_vol_obs"});
  if (volume && table.unit(*volume).empty()) return {*volume, "m3/s", {}};
  Quantity discharge = named_discharge;
  discharge.needs_unit = !table.find_any({"unit", "units"});
  return discharge.find(table).value();
}

/// Without the agency, and the zeros that spreadsheets drop.
std::string site_key(std::string_view site) {
  std::string key = upper_case(site);
  if (key.rfind("USGS-", 0) == 0) key.erase(0, 5);
  return key.erase(0, key.find_first_not_of('0'));
}

std::string first_of(std::vector<std::string> names) {
  constexpr std::size_t most = 10;
  if (names.size() > most) names.resize(most), names.emplace_back("...");
  return printable(fmt::format("{}", fmt::join(names, ", ")));
}

}  // namespace

GaugeSeries read_discharge_table(const std::string& path, UtcOffset clock, double area_km2) {
  CsvTable table(
      path,
      [](const CsvTable& t) {
        return TimeColumns::are_in(t) && (named_discharge.is_in(t) || !coded_columns(t).empty());
      },
      "time, discharge_m3s");
  const bool is_coded = !named_discharge.is_in(table);
  const auto columns = is_coded ? coded_columns(table) : std::vector{named_column(table)};
  const auto site = table.find_any(
      {"site_no", "site", "station", "station_id", "gauge", "gauge_id", "monitoring_location_id"});
  const auto series = table.find_column("time_series_id");
  const auto parameter = table.find_column("parameter_code");
  const auto statistic = table.find_column("statistic_id");
  const auto field = [&](std::optional<std::size_t> k) { return k ? table.field(*k) : ""; };
  TimeColumns times(table);
  GaugeSeries all;
  while (table.next_row()) {
    if (is_coded && parameter && !is_usgs_discharge(field(parameter), field(statistic))) continue;
    const Time time = times.on(clock);
    for (const Column& column : columns) {
      const bool is_remark = is_coded && is_usgs_remark(table.field(column.index));
      const double value = is_remark ? NAN : table.number_or_nan(column.index);
      const double scale = column.unit == "m3/s" ? 1 : 1000 * area_km2;
      const Conversion convert = row_conversion(table, column.unit).value_or(column.convert);
      all[{std::string(field(site)),
           series ? std::string(field(series)) : table.headings()[column.index]}]
          .push_back({time, is_fill_value(value) ? NAN : scale * convert(value), table.line()});
    }
  }
  return all;
}

std::vector<Reading> choose_gauge(const GaugeSeries& all, const FilePart& name) {
  std::vector<const GaugeSeries::value_type*> chosen;
  std::vector<std::string> sites;
  for (const auto& series : all) {
    const auto& [site, id] = series.first;
    if (sites.empty() || sites.back() != site) sites.push_back(site);
    if (name.part.empty() || id == name.part ||
        (!site.empty() && site_key(site) == site_key(name.part)))
      chosen.push_back(&series);
  }
  SKERRY_REQUIRE(!chosen.empty() || name.part.empty(),
                 name.path << ": it has no gauge " << excerpt(name.part)
                           << (first_of(sites).empty() ? "" : ", only ") << first_of(sites));
  std::stable_sort(chosen.begin(), chosen.end(), [](const auto* a, const auto* b) {
    return a->second[0].line < b->second[0].line;
  });
  std::vector<Reading> readings;
  std::map<double, const GaugeSeries::value_type*> series_at;  // by hour
  for (const auto* series : chosen) {
    const std::int64_t line = series->second[0].line;
    SKERRY_REQUIRE(series->first.first == chosen[0]->first.first,
                   name.path << (line > 0 ? fmt::format(", line {}", line) : "") << ": the gauge "
                             << excerpt(series->first.first) << " follows "
                             << excerpt(chosen[0]->first.first) << "; pick one of "
                             << first_of(sites) << " as FILE:SITE");
    // One sensor may follow another. Two at once may measure different channels.
    for (const Reading& reading : series->second) {
      if (chosen.size() > 1 && std::isnan(reading.value)) continue;
      readings.push_back(reading);
      if (chosen.size() == 1) continue;
      const auto* other = series_at.emplace(hours_between({}, reading.time), series).first->second;
      SKERRY_REQUIRE(other == series, name.path << ": the series " << excerpt(other->first.second)
                                                << " and " << excerpt(series->first.second)
                                                << " both have " << format_time(reading.time)
                                                << "; pick one as FILE:SERIES");
    }
  }
  return readings;
}

}  // namespace skerry::io::hydro
