#pragma once

// basin.toml. docs/basins.md describes its keys.

#include "basin/forecaster.hpp"

#include <map>
#include <optional>
#include <string>

namespace skerry::workflows::basins {

/// Days since 1970, without `end`.
struct Period {
  int first, end;

  int days() const { return end - first; }
  bool holds(int day) const { return day >= first && day < end; }
};

/// Such as "2010-04-01".
std::string day_text(int day);

/// The day of an option, if it is set. Throws InputError unless it is a date.
std::optional<int> day_of_option(const char* flag, const std::string& text);

/// Paths are as the program opens them.
struct Config {
  struct Gauge {
    std::string name, file;
    double x = NAN, y = NAN;  ///< unknown for the outlet of an outline
    basin::GaugeError error = {};
  };

  struct Observe {
    basin::SnowObservation::Kind kind;
    std::string file;  ///< empty for the stations' own
    double error_min, error_relative;
  };

  /// From the file, or from the folder that holds it. Throws InputError, naming line and key.
  static Config read(const std::string& basin);

  /// A file in `folder` that lists every key. It has this one's terrain, gauges and weather.
  std::string text() const;

  /// What basin.nc depends on.
  std::string terrain_settings() const;

  /// The files that it names, and itself.
  std::vector<std::string> inputs() const;

  std::string in_folder(const std::string& name) const;

  std::string folder, path, output;

  std::string dem, dem_unit, outline, ice;
  std::optional<double> latitude, longitude;
  std::vector<Gauge> gauges;

  std::vector<std::string> weather;
  std::vector<double> weather_elevations;  ///< none, one for all, or one for each
  double lapse_rate = basin::usual_parameters().lapse_rate;
  double precipitation_gradient = basin::usual_parameters().precipitation_gradient;

  std::map<std::string, basin::Interval> parameters;
  std::optional<int> start, end;
  std::optional<double> utc_offset;
  int step_hours = 6;

  basin::Filter filter;  ///< without the basin's places and observations
  std::string stations;
  std::vector<Observe> observe;
};

/// Of parameter_table(); null if there is none.
const basin::ParameterInfo* find_parameter(const std::string& name);

inline constexpr std::size_t max_gauges = 200;
inline constexpr basin::Interval possible_heights = {-500, 9000};  ///< [m]

}  // namespace skerry::workflows::basins
