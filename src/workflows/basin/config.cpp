#include "workflows/basin/config.hpp"

#include "assim/tables.hpp"
#include "core/text.hpp"
#include "io/file_part.hpp"
#include "io/input_file.hpp"
#include "io/setting.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows::basins {
namespace {

namespace fs = std::filesystem;
using io::Range;
using io::Setting;

constexpr Range positive_or_infinite{0, HUGE_VAL, true};

Range possible_range(const std::string& parameter) {
  const auto [low, high] = find_parameter(parameter)->possible;
  return {low, high};
}

std::optional<double> optional_number(const Setting& setting, Range range) {
  return setting ? std::optional(setting.number(range)) : std::nullopt;
}

void read_terrain_section(const Setting& section, Config& config) {
  section.with_keys({"dem", "dem_unit", "outline", "ice", "latitude", "longitude"});
  config.dem = section["dem"].path();
  if (section["dem_unit"]) config.dem_unit = section["dem_unit"].text();
  config.outline = section["outline"].path_or_empty();
  config.ice = section["ice"].path_or_empty();
  if (!section["latitude"] && !section["longitude"]) return;
  config.latitude = section["latitude"].number({-90, 90});
  config.longitude = section["longitude"].number({-180, 360});
}

void read_gauge_sections(const Setting& sections, Config& config) {
  const std::vector<Setting> all = sections.items();
  if (all.empty() || all.size() > max_gauges)
    sections.fail(fmt::format("must be given from 1 to {} times, as [[gauge]]", max_gauges));
  for (const Setting& section : all) {
    section.with_keys({"name", "x", "y", "file", "assimilate", "error_min", "error_relative"});
    Config::Gauge gauge{section["name"].text(), section["file"].path_or_empty()};
    if (section["x"] || section["y"] || config.outline.empty() || all.size() > 1) {
      gauge.x = section["x"].number();
      gauge.y = section["y"].number();
    }
    gauge.error = {section["error_min"].number_or(gauge.error.least, Range::above(0)),
                   section["error_relative"].number_or(gauge.error.relative, {0, 10}),
                   section["assimilate"].flag_or(true)};
    for (const Config::Gauge& other : config.gauges) {
      if (other.name == gauge.name) section["name"].fail("is that of another gauge");
    }
    config.gauges.push_back(gauge);
  }
}

void read_weather_section(const Setting& section, Config& config) {
  section.with_keys({"files", "elevation_m", "lapse_rate", "precipitation_gradient"});
  const Setting files = section["files"];
  for (const Setting& file : files.is_text() ? std::vector{files} : files.items())
    config.weather.push_back(file.path());
  if (const Setting heights = section["elevation_m"]) {
    const std::string form = "of a number, or of a list with one for each file";
    for (const Setting& height :
         heights.is_list() ? heights.items(config.weather.size(), form) : std::vector{heights})
      config.weather_elevations.push_back(
          height.number({possible_heights.low, possible_heights.high}));
  }
  config.lapse_rate =
      section["lapse_rate"].number_or(config.lapse_rate, possible_range("lapse_rate"));
  config.precipitation_gradient = section["precipitation_gradient"].number_or(
      config.precipitation_gradient, possible_range("precipitation_gradient"));
}

void read_parameter_section(const Setting& section, Config& config) {
  std::vector<std::string> names;
  for (const basin::ParameterInfo& info : basin::parameter_table()) names.emplace_back(info.name);
  section.with_keys(names);
  for (const std::string& name : names) {
    const Setting own = section[name];
    if (!own) continue;
    const std::vector<Setting> ends =
        own.is_list() ? own.items(2, "[low, high]") : std::vector{own, own};
    const double low = ends[0].number(possible_range(name));
    config.parameters[name] = {low, ends[1].number({low, possible_range(name).high})};
  }
}

void read_run_section(const Setting& section, Config& config) {
  section.with_keys({"start", "end", "step_hours", "utc_offset", "members", "seed", "output"});
  if (section["start"]) config.start = section["start"].stamp().time.day;
  if (section["end"]) config.end = section["end"].stamp().time.day;
  config.step_hours = section["step_hours"].integer_or(config.step_hours, 1, 12);
  if (24 % config.step_hours != 0) section["step_hours"].fail("must divide 24");
  config.utc_offset = optional_number(section["utc_offset"], {-14, 14});
  config.filter.members = section["members"].integer_or(config.filter.members, 1, 10000);
  if (section["seed"]) config.filter.seed = section["seed"].integer(0, INT64_MAX);
  config.output = section["output"] ? section["output"].path() : config.in_folder("out");
}

void read_perturb_section(const Setting& section, basin::Filter& filter) {
  constexpr int count = snow::detail::perturbed_count;
  const std::vector<std::string> names(snow::detail::perturbed_names.begin(),
                                       snow::detail::perturbed_names.end());
  std::vector<std::string> keys = {"length_km", "time_hours", "correlate"};
  keys.insert(keys.end(), names.begin(), names.end());
  section.with_keys(keys);
  filter.length_km = section["length_km"].number_or(filter.length_km, positive_or_infinite);
  filter.time_hours = section["time_hours"].number_or(filter.time_hours, {0, HUGE_VAL});
  constexpr snow::detail::Spreads usual = {1.5, 0.4, 0.2, 20, 0, 0};
  constexpr snow::detail::Spreads largest = {20, 10, 10, 200, 10, 10};
  const bool names_any =
      std::any_of(names.begin(), names.end(), [&](const auto& name) { return !!section[name]; });
  std::vector<double> correlations(count * count);
  for (int k = 0; k < count; ++k) {
    filter.spreads[k] = section[names[k]].number_or(names_any ? 0 : usual[k], {0, largest[k]});
    correlations[k * count + k] = 1;
  }
  const auto correlate = [&](int first, int second, double correlation) {
    correlations[first * count + second] = correlations[second * count + first] = correlation;
  };
  if (!names_any && !section["correlate"]) {  // of precipitation, shortwave and longwave
    correlate(1, 2, -0.8);
    correlate(1, 3, 0.5);
    correlate(2, 3, -0.5);
  }
  for (const Setting& pair : section["correlate"].items()) {
    const std::vector<Setting> parts =
        pair.items(3, R"([["precipitation", "shortwave", -0.8], ...])");
    if (parts[0].choice(names) == parts[1].choice(names)) pair.fail("pairs a variable with itself");
    correlate(parts[0].choice(names), parts[1].choice(names), parts[2].number({-1, 1}));
  }
  filter.mixing = assim::detail::cholesky_factor(correlations, count);
  if (filter.mixing.empty())
    section["correlate"].fail("is impossible: its pairs contradict each other");
}

void read_assimilate_section(const Setting& section, basin::Filter& filter) {
  section.with_keys({"method", "radius_km", "vertical_m", "inflation", "rtps", "reject_sigma"});
  if (section["method"]) {
    filter.method =
        static_cast<basin::Filter::Method>(section["method"].choice({"none", "letkf", "enkf"}));
  }
  filter.localisation = {
      section["radius_km"].number_or(2.5 * filter.length_km, positive_or_infinite),
      section["vertical_m"].number_or(HUGE_VAL, positive_or_infinite)};
  filter.spreading = {section["inflation"].number_or(1, {1, 100}),
                      section["rtps"].number_or(0.7, {0, 1})};
  filter.reject_sigma = section["reject_sigma"].number_or(HUGE_VAL, positive_or_infinite);
}

Config::Observe read_observe_section(const Setting& section, const Config& config) {
  using Kind = basin::SnowObservation::Kind;
  section.with_keys({"variable", "file", "error_min", "error_relative"});
  const auto kind = static_cast<Kind>(
      section["variable"] ? section["variable"].choice({"swe", "depth", "cover"}) : 0);
  if (!section["file"] && (config.stations.empty() || kind == Kind::cover))
    section["file"].fail("is missing, and no station's own file can stand for it");
  return {kind, section["file"].path_or_empty(),
          section["error_min"].number_or(kind == Kind::swe ? 10 : 0.1, Range::above(0)),
          section["error_relative"].number_or(kind == Kind::depth ? 0.25 : 0.1, {0, 10})};
}

/// As a TOML string. Throws InputError for what TOML cannot hold.
std::string toml_text(const std::string& text) {
  SKERRY_REQUIRE(io::printable(text) == text,
                 io::excerpt(text) << " has a control character or is not UTF-8; rename it");
  std::string quoted = "\"";
  for (const char c : text) quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return quoted + '"';
}

}  // namespace

std::string day_text(int day) { return io::format_time({day, 0}).substr(0, 10); }

std::optional<int> day_of_option(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto stamp = io::parse_stamp(text);
  SKERRY_REQUIRE(stamp && stamp->time.hour == 0,
                 flag << ": " << io::excerpt(text) << " is not a date such as 2010-10-01");
  return stamp->time.day;
}

const basin::ParameterInfo* find_parameter(const std::string& name) {
  for (const basin::ParameterInfo& info : basin::parameter_table()) {
    if (upper_case(info.name) == upper_case(name)) return &info;
  }
  return nullptr;
}

Config Config::read(const std::string& basin) {
  Config config;
  std::error_code ignored;
  config.path =
      fs::is_directory(basin, ignored) ? (fs::path(basin) / "basin.toml").string() : basin;
  SKERRY_REQUIRE(fs::exists(config.path, ignored),
                 config.path << " does not exist; skerry basin init makes a basin's folder");
  config.folder = io::folder_of(config.path);
  const Setting file = Setting::read(config.path);
  file.with_keys({"terrain", "gauge", "weather", "parameters", "run", "perturb", "stations",
                  "observe", "assimilate"});
  read_terrain_section(file["terrain"], config);
  read_gauge_sections(file["gauge"], config);
  read_weather_section(file["weather"], config);
  read_parameter_section(file["parameters"], config);
  read_run_section(file["run"], config);
  read_perturb_section(file["perturb"], config.filter);
  read_assimilate_section(file["assimilate"], config.filter);
  if (file["stations"]) config.stations = file["stations"].with_keys({"table"})["table"].path();
  for (const Setting& section : file["observe"].items())
    config.observe.push_back(read_observe_section(section, config));
  return config;
}

std::string Config::text() const {
  std::string text =
      "# A basin for `skerry basin`. Paths start from this folder. A key that is "
      "commented out shows its default, or an example.\n";
  const auto line = [&](bool is_set, const char* key, const auto& value, const char* comment) {
    text += fmt::format("{:<38}  # {}\n", fmt::format("{}{} = {}", is_set ? "" : "# ", key, value),
                        comment);
  };
  // A path that was given from here stays relative, so that the project can move as a whole.
  const auto place = [&](const std::string& file) {
    const fs::path own(file);
    if (own.is_absolute()) return toml_text(file);
    const fs::path from = fs::weakly_canonical(fs::absolute(folder));
    const fs::path to = fs::weakly_canonical(fs::absolute(own).parent_path()) / own.filename();
    return toml_text(to.lexically_relative(from));
  };
  const auto file = [&](const char* key, const std::string& own, const char* example,
                        const char* comment) {
    line(!own.empty(), key, own.empty() ? toml_text(example) : place(own), comment);
  };

  text +=
      "\n# After a change to [terrain] or to a gauge's place, run `skerry basin init` on this "
      "folder.\n[terrain]\n";
  file("dem", dem, "", "GeoTIFF, ESRI ASCII or NetCDF");
  line(!dem_unit.empty(), "dem_unit", toml_text(dem_unit.empty() ? "m" : dem_unit),
       "of its heights, unless it says");
  file("outline", outline, "outline.shp", "overrules the DEM's divide");
  file("ice", ice, "glaciers.geojson", "polygons of clean ice");
  line(latitude.has_value(), "latitude", latitude.value_or(47.3),
       "of the middle, unless the DEM tells");
  line(longitude.has_value(), "longitude", longitude.value_or(9.4), "east");
  for (const Gauge& gauge : gauges) {
    const bool has_place = !std::isnan(gauge.x);
    text += "\n[[gauge]]\n";
    line(true, "name", toml_text(gauge.name), "in the outputs");
    line(has_place, "x", has_place ? gauge.x : 0, "in the DEM's coordinates");
    line(has_place, "y", has_place ? gauge.y : 0, "without both, the outline's outlet");
    file("file", gauge.file, "discharge.csv", "daily or finer");
    line(false, "assimilate", true, "before a forecast");
    line(false, "error_min", gauge.error.least, "m3/s");
    line(false, "error_relative", gauge.error.relative, "the error is the larger of the two");
  }
  std::vector<std::string> files(weather.size());
  std::transform(weather.begin(), weather.end(), files.begin(), place);
  const std::string heights = fmt::format("{}", fmt::join(weather_elevations, ", "));
  text += "\n[weather]\n";
  line(true, "files", fmt::format("[{}]", fmt::join(files, ", ")), "tables or NetCDF grids");
  line(!heights.empty(), "elevation_m",
       heights.empty()                 ? "1500"
       : weather_elevations.size() > 1 ? "[" + heights + "]"
                                       : heights,
       "or one for each file; else its header's, or the basin's mean");
  line(true, "lapse_rate", lapse_rate, "K/km");
  line(true, "precipitation_gradient", precipitation_gradient,
       "of its logarithm, per km; calibration starts here");

  text +=
      "\n# A number holds a parameter, and [low, high] is the range that calibration "
      "searches.\n[parameters]\n";
  for (const basin::ParameterInfo& info : basin::parameter_table()) {
    const auto [low, high] = info.searched;
    line(false, info.name, low < high ? fmt::format("[{}, {}]", low, high) : fmt::format("{}", low),
         info.unit);
  }
  return text + R"(
[run]
# start = 2000-10-01                    # of the weather that is used; all of it
# end = 2020-10-01                      # not included
# step_hours = 6                        # of the snow; the soil's step is a day
# utc_offset = 1                        # of the days, for records finer than a day; by longitude
# members = 50                          # of a forecast
# seed = 1                              # of calibration and forecasts
# output = "out"                        # unless --output-dir names a folder

# The errors of the weather, by which a forecast's members differ. Set one, and the others are 0.
[perturb]
# temperature = 1.5                     # K
# precipitation = 0.4                   # relative
# shortwave = 0.2                       # relative
# longwave = 20                         # W/m2
# wind = 0                              # relative
# humidity = 0                          # relative
# time_hours = 72                       # of the correlation
# length_km = 100                       # of that between the gauges' sub-basins
# correlate = [["precipitation", "shortwave", -0.8], ["precipitation", "longwave", 0.5], ["shortwave", "longwave", -0.5]]

[assimilate]
# method = "letkf"                      # or "enkf", or "none"
# radius_km = 250                       # that an observation of snow reaches
# vertical_m = inf                      # the same in height
# inflation = 1                         # of the covariance
# rtps = 0.7                            # relaxation to the prior's spread
# reject_sigma = inf                    # standard deviations from the members' mean

# Observations of snow for a forecast.
# [stations]
# table = "stations.csv"                # id, elevation_m; perhaps latitude, longitude and file
# [[observe]]
# variable = "swe"                      # in mm; or "depth" in m, or "cover"
# file = "swe.nc"                       # maps, or a table of time, station and value; the stations' own
# error_min = 10                        # in the variable's unit
# error_relative = 0.1                  # the error is the larger of the two
)";
}

std::string Config::terrain_settings() const {
  const auto name = [](const std::string& file) { return fs::path(file).filename().string(); };
  std::string text =
      fmt::format("dem {} {}; outline {}; ice {}; middle {} {}; outlets", name(dem), dem_unit,
                  name(outline), name(ice), latitude.value_or(NAN), longitude.value_or(NAN));
  for (const Gauge& gauge : gauges) text += fmt::format(" {},{}", gauge.x, gauge.y);
  return text;
}

std::vector<std::string> Config::inputs() const {
  std::vector<std::string> all = weather;
  all.insert(all.end(), {path, dem, outline, ice, stations});
  for (const Gauge& gauge : gauges) all.push_back(io::FilePart(gauge.file).path);
  for (const Observe& source : observe) all.push_back(source.file);
  return all;
}

std::string Config::in_folder(const std::string& name) const { return fs::path(folder) / name; }

}  // namespace skerry::workflows::basins
