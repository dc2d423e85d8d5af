#pragma once

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>
#include <string>

namespace skerry::workflows {

/// The arguments of `skerry mesh run`.
struct FloodOptions {
  std::string config;             ///< the case, a TOML file
  std::string folder;             ///< of the outputs; empty for arrays, and no files
  std::string plot;               ///< a PNG file of the last surface and mesh
  std::string restart;            ///< a checkpoint to continue from
  std::optional<double> stop_at;  ///< [s] ends the run after the step that reaches this time
  double minutes_between_checkpoints = 10;
};

/// Runs a flood or a tsunami. The result's attributes are `time`, `steps`, `cell_updates`, and
/// `first_volume`, `inflow` and `volume` in m^3. Without a folder it holds the outputs too:
/// - the frames `eta`, `h`, `bed`, `u`, `v` and `level` (time, y, x);
/// - the maps `max_depth`, `arrival_time` and `mean_bed` (y, x);
/// - `gauge_eta` and so on (gauge_time, gauge);
/// - the last mesh, as `cell_x`, `cell_y`, `cell_level`, `cell_h`, `cell_qx`, `cell_qy` and
///   `cell_bed` (cell).
///
/// Collective. Throws InputError for a wrong case, and Error if the flow is unstable or the run is
/// interrupted.
Result run_flood(Session& session, const FloodOptions& options);

/// Makes up a tsunami that runs up an island, and writes its files. Returns the case's path.
std::string write_example_tsunami(const std::string& folder);

}  // namespace skerry::workflows
