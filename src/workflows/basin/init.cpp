#include "io/file_part.hpp"
#include "run/session.hpp"
#include "workflows/basin/case.hpp"
#include "workflows/basin/report.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace basins {
namespace {

void check_init_options(const BasinInitOptions& options) {
  require_option(!options.folder.empty(), "DIR: the name is empty");
  if (options.dem.empty()) {
    require_option(options.outlets.empty() && options.gauges.empty() && options.outline.empty() &&
                       options.ice.empty() && options.latlon.empty() && options.weather.empty() &&
                       options.weather_elevations.empty() && options.dem_unit.empty() &&
                       !options.lapse_rate && !options.precipitation_gradient,
                   "--dem is required; without it, basin.toml stands for all the options");
    return;
  }
  const std::size_t outlets = options.outlets.size() / 2;
  require_option(options.outlets.size() % 2 == 0 && outlets <= max_gauges &&
                     std::all_of(options.outlets.begin(), options.outlets.end(),
                                 [](double value) { return std::isfinite(value); }),
                 fmt::format("--outlet takes X,Y, up to {} times", max_gauges));
  require_option(outlets > 0 || !options.outline.empty(), "--outlet or --outline is required");
  require_option(options.gauges.empty() || options.gauges.size() == max<std::size_t>(outlets, 1),
                 "give --gauge once for each --outlet, in the same order");
  require_option(
      options.latlon.empty() || (options.latlon.size() == 2 && std::fabs(options.latlon[0]) <= 90 &&
                                 options.latlon[1] >= -180 && options.latlon[1] <= 360),
      "--latlon takes LAT,LON in degrees, with the latitude from -90 to 90");
  require_option(options.weather_elevations.size() <= min<std::size_t>(options.weather.size(), 1) ||
                     options.weather_elevations.size() == options.weather.size(),
                 "give --weather-elevation once, or once for each --weather");
  for (const double height : options.weather_elevations)
    require_within("--weather-elevation", height, possible_heights.low, possible_heights.high);
  const basin::Interval lapse = find_parameter("lapse_rate")->possible;
  const basin::Interval gradient = find_parameter("precipitation_gradient")->possible;
  require_within("--lapse-rate", options.lapse_rate, lapse.low, lapse.high);
  require_within("--precipitation-gradient", options.precipitation_gradient, gradient.low,
                 gradient.high);
}

Config config_of(const BasinInitOptions& options) {
  Config config;
  config.folder = options.folder;
  config.path = config.in_folder("basin.toml");
  config.dem = options.dem;
  config.dem_unit = options.dem_unit;
  config.outline = options.outline;
  config.ice = options.ice;
  if (!options.latlon.empty()) {
    config.latitude = options.latlon[0];
    config.longitude = options.latlon[1];
  }
  for (std::size_t k = 0; k < max<std::size_t>(options.outlets.size() / 2, 1); ++k) {
    Config::Gauge gauge{"", options.gauges.empty() ? "" : options.gauges[k]};
    const io::FilePart file(gauge.file);
    const std::string stem = file.path.empty() ? "outlet"
                             : !file.part.empty()
                                 ? file.part
                                 : std::filesystem::path(file.path).stem().string();
    const auto is_taken = [&](const Config::Gauge& other) { return other.name == gauge.name; };
    gauge.name = stem;
    for (int count = 2; std::any_of(config.gauges.begin(), config.gauges.end(), is_taken); ++count)
      gauge.name = fmt::format("{}-{}", stem, count);
    if (!options.outlets.empty()) {
      gauge.x = options.outlets[2 * k];
      gauge.y = options.outlets[2 * k + 1];
    }
    config.gauges.push_back(gauge);
  }
  config.weather = options.weather;
  config.weather_elevations = options.weather_elevations;
  config.lapse_rate = options.lapse_rate.value_or(config.lapse_rate);
  config.precipitation_gradient =
      options.precipitation_gradient.value_or(config.precipitation_gradient);
  return config;
}

void tell_terrain(const Session& session, const Config& config, const Terrain& terrain) {
  double ice = 0;
  for (const basin::UnitTerrain& unit : terrain.units) ice += unit.is_ice ? unit.area_km2 : 0;
  session.say(fmt::format(
      "Basin     {:.1f} km2 in {} units, at {:.0f} m on average, around {:.2f},{:.2f}{}",
      terrain.area_km2(), terrain.units.size(), terrain.mean_elevation(), terrain.latitude,
      terrain.longitude, ice > 0 ? fmt::format(", with {:.1f} km2 of ice", ice) : ""));
  for (std::size_t k = 0; k < terrain.gauges.size(); ++k) {
    const Terrain::Gauge& gauge = terrain.gauges[k];
    session.say(fmt::format("Outlet    {} at {:.9g},{:.9g} drains {:.1f} km2",
                            config.gauges[k].name, gauge.x, gauge.y, gauge.area_km2));
  }
}

/// Sets the gauges' runoff beside the precipitation, which shows a wrong area or unit at once.
void tell_records(const Session& session, const Case& basin) {
  const Forcing& forcing = basin.forcing;
  for (const Forcing::Gap& gap : forcing.gaps)
    session.warn(forcing.describe(gap) + "; no run can cross those days");
  double water = 0;
  double warmth = 0;
  double area = 0;
  for (std::size_t k = 0; k < forcing.values.size(); ++k) {
    const basin::Weather& day = forcing.values[k];
    if (std::isnan(day.precipitation + day.temperature)) continue;
    const double own = basin.terrain.units[k % basin.terrain.units.size()].area_km2;
    water += own * day.precipitation;
    warmth += own * day.temperature;
    area += own;
  }
  const double precipitation = 365.25 * water / area;
  session.say(fmt::format("Record    {} to {}, with {:.0f} mm a year and {:.1f} C",
                          day_text(forcing.period.first), day_text(forcing.period.end - 1),
                          precipitation, warmth / area));
  for (std::size_t k = 0; k < basin.discharge.size(); ++k) {
    const Discharge& gauge = basin.discharge[k];
    double mean = 0;
    double days = 0;
    for (const double flow : gauge.values) mean += flow >= 0 ? (flow - mean) / ++days : 0;
    if (days == 0) continue;
    const double runoff = mean * 86.4 * 365.25 / basin.terrain.gauges[k].area_km2;
    const Config::Gauge& own = basin.config.gauges[k];
    session.say(fmt::format("Gauge     {}: {} days from {} to {}, with {:.0f} mm a year", own.name,
                            days, day_text(gauge.period.first), day_text(gauge.period.end - 1),
                            runoff));
    if (days >= 365 && runoff > 2 * precipitation)
      session.warn(own.file +
                   ": its runoff is over twice the precipitation; check the outlet and the units");
  }
}

/// What a user may have edited or waited for is kept, in a new folder `earlier-N`.
void set_aside_earlier(const Session& session, const Config& config,
                       const std::vector<std::string>& names) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::string folder;
  for (const std::string& name : names) {
    if (!fs::exists(config.in_folder(name), error)) continue;
    for (int number = 1; folder.empty() || (number > 1 && fs::exists(folder, error)); ++number)
      folder = config.in_folder(fmt::format("earlier-{}", number));
    io::make_folder(folder);
    fs::rename(config.in_folder(name), fs::path(folder) / name, error);
    if (error)
      throw Error(config.in_folder(name) + ": cannot move it to " + folder + ": " +
                  error.message());
    session.say(fmt::format("Moved     the earlier {} to {}", name, folder));
  }
}

Result initialise(Session& session, const BasinInitOptions& options) {
  session.use_backend(host_backend());
  const bool is_new = !options.dem.empty();
  const Config config = is_new ? config_of(options) : Config::read(options.folder);
  const std::string text = is_new ? config.text() : "";
  io::require_distinct({config.in_folder("basin.nc"), config.in_folder("units.csv"),
                        config.in_folder("gauges.csv"), options.plot},
                       config.inputs());
  const Delineation basin(session, config);
  const Terrain& terrain = basin.terrain;
  tell_terrain(session, config, terrain);
  session.end_phase("delineate");
  if (config.weather.empty()) {
    read_gauges(session, config, terrain);
  } else {
    tell_records(session, Case(session, config, terrain));
  }
  session.end_phase("read");

  Table units("units", {"unit", "gauge", "area_km2", "elevation_m", "slope", "aspect", "ice"});
  double number = 0;
  for (const basin::UnitTerrain& unit : terrain.units) {
    units << ++number << config.gauges[unit.gauge].name << unit.area_km2 << unit.elevation
          << unit.slope << unit.aspect << (unit.is_ice ? 1.0 : 0.0);
  }
  Table gauges("gauges", {"gauge", "x", "y", "area_km2"});
  for (std::size_t k = 0; k < terrain.gauges.size(); ++k)
    gauges << config.gauges[k].name << terrain.gauges[k].x << terrain.gauges[k].y
           << terrain.gauges[k].area_km2;

  io::make_folder(config.folder);
  std::optional<io::OutputFile> picture;
  if (!options.plot.empty()) picture.emplace(options.plot);
  basin.write(config.in_folder("basin.nc"), session, config);
  set_aside_earlier(session, config, {calibration_file, is_new ? "basin.toml" : calibration_file});
  Result result;
  for (const Table& table : {units, gauges}) {
    table.write(config.in_folder(table.file_name()));
    table.add_to(result);
  }
  if (is_new) io::write_file(config.path, text);
  session.say(fmt::format("Wrote     {}basin.nc, units.csv, gauges.csv in {}",
                          is_new ? "basin.toml, " : "", config.folder));
  if (picture) {
    basin.draw().write_png(*picture, session.origin());
    picture->commit();
    session.say("Wrote     " + options.plot);
  }
  session.end_phase("write");
  return result;
}

}  // namespace
}  // namespace basins

Result run_basin_init(Session& session, const BasinInitOptions& options) {
  basins::check_init_options(options);
  return basins::on_root(session, [&] { return basins::initialise(session, options); });
}

}  // namespace skerry::workflows
