#pragma once

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <string>

namespace skerry::workflows {

/// The arguments of `skerry snow ensemble`.
struct EnsembleOptions {
  std::string config;               ///< a TOML file
  std::string output_dir;           ///< empty for arrays, and no files
  bool uses_config_output = false;  ///< an empty `output_dir` then means the file's `output`
  std::string plot;                 ///< PNG
  std::string restart;              ///< takes the place of the file's `restart`
  bool allow_changes = false;       ///< continue although parameters differ from the restart's
  double restart_every = 10;        ///< [minutes]
};

/// Runs a snow ensemble, assimilates observations and forecasts streamflow. Without a folder the
/// result holds the variables of snow.nc, and those of the other outputs after their file's stem,
/// such as `stations_swe`, `scores_rmse` and `forecast_discharge`. Collective. Throws InputError
/// for a wrong input, and Error if a member's state is not finite or the run is interrupted.
Result run_ensemble(Session& session, const EnsembleOptions& options);

/// The arguments of `skerry snow fit`.
struct FitOptions {
  std::string config;    ///< that of the ensemble
  std::string from, to;  ///< dates of the calibration period; empty for the run's own
  std::string output;    ///< the table of stations with the fitted values; may be empty
};

/// Calibrates the stations' weather. Returns `precipitation_factor`, `temperature_offset` [K],
/// `rmse_before` and `rmse_after` [mm] by `station`. Collective. Throws InputError.
Result run_fit(Session& session, const FitOptions& options);

/// Makes up a basin, its weather of several years, a true winter with its stations and its gauge,
/// and a configuration that forecasts from those. Collective. Returns that file's path.
std::string write_example_ensemble(Session& session, const std::string& to);

}  // namespace skerry::workflows
