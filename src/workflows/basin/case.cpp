#include "workflows/basin/case.hpp"

#include "io/csv_table.hpp"
#include "workflows/runoff/inputs.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>

namespace skerry::workflows::basins {
namespace {

/// Splits each gauge's units into soil zones of about equal area, by height, and links each zone to
/// the gauges below it.
void lay_out_zones(const Terrain& terrain, basin::Setup& setup) {
  const int zones_a_gauge = clamp(6 / setup.gauges, 1, 3);
  std::vector<std::size_t> rising(terrain.units.size());
  std::iota(rising.begin(), rising.end(), 0);
  std::stable_sort(rising.begin(), rising.end(), [&](std::size_t a, std::size_t b) {
    return terrain.units[a].elevation < terrain.units[b].elevation;
  });
  for (int gauge = 0; gauge < setup.gauges; ++gauge) {
    double area = 0;
    for (const basin::UnitTerrain& unit : terrain.units)
      area += unit.gauge == gauge ? unit.area_km2 : 0;
    std::map<int, basin::Link> zones;
    double below = 0;
    for (const std::size_t k : rising) {
      const basin::UnitTerrain& unit = terrain.units[k];
      if (unit.gauge != gauge) continue;
      const auto part = static_cast<int>(zones_a_gauge * (below + unit.area_km2 / 2) / area);
      const auto [entry, is_new] = zones.emplace(part, basin::Link{setup.zones, gauge, 0, 0});
      setup.zones += is_new ? 1 : 0;
      basin::Link& link = entry->second;
      link.area_km2 += unit.area_km2;
      link.distance_km += unit.area_km2 / link.area_km2 * (unit.distance_km - link.distance_km);
      setup.units[k].zone = link.zone;
      below += unit.area_km2;
    }
    for (auto [part, link] : zones) {
      for (; link.gauge >= 0; link.gauge = terrain.gauges[link.gauge].downstream) {
        setup.links.push_back(link);
        link.distance_km += terrain.gauges[link.gauge].reach_km;
      }
    }
  }
}

/// From a number such as 20101001.
int day_of_digits(const io::CsvTable& table, double digits) {
  const int whole = digits > 0 && digits < 1e8 ? static_cast<int>(digits) : 0;
  const Date date{whole / 10000, whole / 100 % 100, whole % 100};
  SKERRY_REQUIRE(is_valid(date), table.place()
                                     << ": " << digits << " is not a date such as 20101001");
  return day_number(date);
}

void hold_parameters(const Config& config, basin::Parameters& parameters) {
  for (const auto& [name, range] : config.parameters) {
    double& value = parameters.*find_parameter(name)->member;
    value = clamp(value, range.low, range.high);
  }
}

}  // namespace

double Discharge::volume(Period days) const {
  double sum = 0;
  for (int day = days.first; day < days.end; ++day) sum += 86400 * on(day);
  return sum;
}

double utc_offset_of(const Config& config, const Terrain& terrain) {
  return config.utc_offset.value_or(std::round(terrain.longitude / 15));
}

std::vector<Discharge> read_gauges(const Session& session, const Config& config,
                                   const Terrain& terrain) {
  constexpr Period any = {day_number({1800, 1, 1}), day_number({2200, 1, 1})};
  std::vector<Discharge> all(config.gauges.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    const std::string& file = config.gauges[k].file;
    if (file.empty()) continue;
    Warnings warnings;
    const workflows::Gauge gauge(file,
                                 {utc_offset_of(config, terrain), {any.first, 0}, 24, any.days()},
                                 terrain.gauges[k].area_km2, warnings);
    for (const std::string& warning : warnings) session.warn(warning);
    SKERRY_REQUIRE(gauge.longest() == 1,
                   file << ": it has monthly means, but a basin needs daily ones");
    Period& period = all[k].period = any;
    while (period.days() > 0 && std::isnan(gauge[period.first - any.first])) ++period.first;
    while (period.days() > 0 && std::isnan(gauge[period.end - 1 - any.first])) --period.end;
    for (int day = period.first; day < period.end; ++day)
      all[k].values.push_back(gauge[day - any.first]);
  }
  return all;
}

Case::Case(const Session& session, Config configuration, Terrain ground, std::vector<int> issues)
    : config(std::move(configuration)),
      terrain(std::move(ground)),
      context{terrain, utc_offset_of(config, terrain), std::move(issues)},
      forcing(session, config, config.weather, context),
      discharge(read_gauges(session, config, terrain)),
      parameters(basin::usual_parameters()) {
  setup.steps_per_day = 24 / config.step_hours;
  setup.latitude = terrain.latitude;
  setup.gauges = static_cast<int>(terrain.gauges.size());
  setup.keeps_total = forcing.keeps_total;
  for (const Config::Observe& source : config.observe)
    setup.tracks_depth = setup.tracks_depth || source.kind == basin::SnowObservation::Kind::depth;
  for (std::size_t k = 0; k < terrain.units.size(); ++k) {
    const basin::UnitTerrain& unit = terrain.units[k];
    setup.units.push_back({unit.gauge, 0, unit.area_km2, unit.elevation,
                           (unit.elevation - forcing.heights.precipitation[k]) / 1000,
                           (unit.elevation - forcing.heights.temperature[k]) / 1000, unit.sky_view,
                           unit.is_ice});
    setup.illumination.insert(setup.illumination.end(), unit.illumination.begin(),
                              unit.illumination.end());
  }
  lay_out_zones(terrain, setup);
  add_weather(forcing);
  parameters.lapse_rate = config.lapse_rate;
  parameters.precipitation_gradient = config.precipitation_gradient;
  hold_parameters(config, parameters);
}

int Case::add_weather(const Forcing& more) {
  const auto first_row = static_cast<int>(setup.day_of_year.size());
  setup.weather.insert(setup.weather.end(), more.values.begin(), more.values.end());
  for (int day = more.period.first; day < more.period.end; ++day)
    setup.day_of_year.push_back(day_of_year(day));
  return first_row;
}

void Case::read_calibration(const Session& session) {
  const std::string path = config.in_folder(calibration_file);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    session.say("Model     not calibrated; skerry basin calibrate fits it to the gauge");
    return;
  }
  io::CsvTable table(path, {"name", "value"});
  std::set<std::string> seen;
  std::map<std::string, int> ends;
  while (table.next_row()) {
    const std::string name = table.text(table.column("name"));
    const double value = table.number(table.column("value"));
    const basin::ParameterInfo* info = find_parameter(name);
    SKERRY_REQUIRE(seen.insert(info ? info->name : name).second,
                   table.place() << ": " << name << " comes twice");
    if (name == "from" || name == "to") {
      ends[name] = day_of_digits(table, value);
      continue;
    }
    SKERRY_REQUIRE(info, table.place() << ": " << io::excerpt(name) << " is an unknown parameter");
    SKERRY_REQUIRE(value >= info->possible.low && value <= info->possible.high,
                   table.place() << ": " << name << " is " << value << ", but must be from "
                                 << info->possible.low << " to " << info->possible.high);
    parameters.*info->member = value;
  }
  hold_parameters(config, parameters);
  if (ends.size() == 2) calibrated = {ends["from"], ends["to"]};
  session.say("Model     " + path +
              (calibrated ? ", fitted from " + day_text(calibrated->first) + " to " +
                                day_text(calibrated->end)
                          : ""));
}

std::vector<double> Case::observed(Period days) const {
  std::vector<double> flow;
  flow.reserve(days.days() * discharge.size());
  for (int day = days.first; day < days.end; ++day) {
    for (const Discharge& gauge : discharge) flow.push_back(gauge.on(day));
  }
  return flow;
}

Result on_root(const Session& session, const std::function<Result()>& work) {
  Result result;
  session.on_root([&] { result = work(); });
  return result;
}

}  // namespace skerry::workflows::basins
