#pragma once

#include "grid/streaming_gridder.hpp"
#include "io/sky/observation.hpp"
#include "io/sky/targets.hpp"
#include "run/session.hpp"

#include <skerry/grid/kernel.hpp>
#include <skerry/grid/targets.hpp>
#include <skerry/workflows/cube.hpp>

#include <optional>

namespace skerry::workflows {

/// Full widths at half maximum and a bearing, all in degrees.
struct Beam {
  double major, minor, angle;
  double peak = 1;  ///< what the map shows of a point source that the telescope sees as 1
};

/// The options with their files opened and every choice made.
struct CubeSetup {
  /// Throws InputError.
  explicit CubeSetup(const CubeOptions& options);

  std::optional<io::sky::SkyMap> map;
  io::sky::Observation observation;
  io::sky::SightLines sight_lines;  ///< if there is no map
  std::optional<grid::Kernel> kernel;
  std::optional<Beam> map_beam;
  double scale = 1;  ///< from a unit per telescope beam to one per map beam
  std::optional<grid::detail::Measurements> measurements;  ///< for moments or noise
  std::string cube_file, weight_file;  ///< the latter only if the weights have one of their own
  std::string stale_weight_file;       ///< which would pass for the weights of a cube that has none
  std::vector<std::string> choices;    ///< a line for each, for the user
  std::vector<std::string> warnings;

  std::int64_t target_count() const;
  std::int64_t row_length() const { return map ? map->width : 0; }
  std::int64_t channels() const { return observation.channels().count; }

  /// A piece of a map that is not whole rows is treated as sight lines.
  grid::Targets targets(std::int64_t first, std::int64_t count) const;

 private:
  void choose_map_beam(const CubeOptions& options, double beam);
  void choose_targets(const CubeOptions& options);
  void choose_measurements(const CubeOptions& options);
  void choose_files(const CubeOptions& options);
};

}  // namespace skerry::workflows
