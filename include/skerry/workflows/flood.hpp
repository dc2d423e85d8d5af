#pragma once

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>
#include <string>

namespace skerry::workflows {

/// The arguments of `skerry mesh run`.
struct FloodOptions {
  std::string config;             ///< the case, a TOML file
  std::string output_dir;         ///< of the outputs; empty for arrays, and no files
  std::string plot;               ///< a PNG file of the last water and mesh
  std::string restart;            ///< a checkpoint to continue from
  std::optional<double> stop_at;  ///< [s] ends the run within 16 steps of this time
  double restart_every = 10;      ///< minutes between checkpoints
};

/// Runs a flood or a tsunami. The result's attributes are `time`, `steps` and `cell_updates`; in
/// m^3, `first_volume`, `volume`, the net gain `inflow`, and the terms of balance.csv, such as
/// `rain_m3`; and `start` if the case has a date. Without an `output_dir` it holds the outputs too,
/// whose axes on the sphere are lat and lon:
/// - the frames `eta`, `h`, `bed`, `u`, `v` and `level` (time, y, x);
/// - the maps, such as `max_depth` and `hazard`, and `mean_bed` (y, x);
/// - `gauge_eta` and so on (gauge_time, gauge), and `gauge_rms_error` (gauge);
/// - `section_discharge` and `section_volume` (gauge_time, section), and `section_rms_error`;
/// - `balance_volume`, `balance_rain` and so on (balance_time);
/// - the last mesh, as `cell_x`, `cell_y`, `cell_level`, `cell_h`, `cell_qx`, `cell_qy` and
///   `cell_bed` (cell).
///
/// Collective. Throws InputError for a wrong case, and Error if the flow is unstable or the run is
/// interrupted.
Result run_flood(Session& session, const FloodOptions& options);

/// Makes up a river's flood over a valley with houses, as a GeoTIFF, a hydrograph and GeoJSON, and
/// writes its files. Returns the case's path.
std::string write_example_river(const std::string& folder);

/// Makes up a tsunami that runs up an island, and writes its files. Returns the case's path.
std::string write_example_tsunami(const std::string& folder);

}  // namespace skerry::workflows
