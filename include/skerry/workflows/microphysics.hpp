#pragma once

#include <skerry/core/precision.hpp>
#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace skerry::workflows {

enum class MicrophysicsScheme { wsm5, wsm6 };

/// The flags of `skerry wsm5` and `skerry wsm6`.
struct MicrophysicsOptions {
  std::string input;   ///< a wrfout or wrfinput file, or the scheme's own fields
  std::string output;  ///< NetCDF; empty to return the arrays
  std::string plot;    ///< PNG of the precipitation
  std::optional<std::int64_t> time_index;  ///< from 0; by default the first, unless it is cloudless
  bool as_is = false;        ///< take the fields as stored, and lose water at the top as WRF does
  std::optional<double> dt;  ///< [s]; by default the file's DT
  std::int64_t steps = 1;
  Precision precision = Precision::float32;
  bool without_reflectivity = false;
  bool without_radii = false;
  std::string command;  ///< for the output's history
  MicrophysicsScheme scheme = MicrophysicsScheme::wsm5;
  /// WSM6's sixth class: 0 for graupel, 1 for hail. By default the file's attribute, or else 0.
  std::optional<int> hail_opt;
};

/// Steps WRF's WSM5 or WSM6 on a file's columns. Without an output, returns what that would hold,
/// by (south_north, bottom_top, west_east). Collective. Throws InputError for bad options or data.
Result run_microphysics(Session& session, const MicrophysicsOptions& options);

/// Writes a small map of synthetic weather in the plain layout.
void write_demo_weather(const std::string& path);

}  // namespace skerry::workflows
