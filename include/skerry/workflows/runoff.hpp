#pragma once

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>

namespace skerry::workflows {

/// The arguments of `skerry runoff`.
struct RunoffOptions {
  std::string forcing;  ///< a table of time, water_input_mm and pet_mm
  std::string params;   ///< a table of name and value, or NOAA's FILE or FILE:ZONE
  std::string output;   ///< CSV; empty to return the arrays
  std::string plot;     ///< PNG

  std::optional<double> area;  ///< of a lumped basin [km^2]
  std::string network;         ///< or else a D8 grid to route on
  std::string d8;              ///< whose codes that has: "esri", "whitebox" or "taudem"

  std::string discharge;   ///< a gauge's FILE or FILE:SITE
  std::string score_from;  ///< a date
  int particles = 0;       ///< that assimilate the gauge; with none it is only scored against
  double input_noise = 0.3, soil_noise = 0.1;  ///< relative, on each step's water and on the stores
  double error_relative = 0.1, error_min = 0.01;  ///< of the gauge; the second in m^3/s
  std::uint64_t seed = 1;
  std::string command;  ///< for the plot's comment

  std::string dem;             ///< a raster of the network's elevations
  std::vector<double> outlet;  ///< x and y of the gauge on the network; may be empty
  int leads = 10;  ///< the filter's forecasts are scored up to this many of the gauge's intervals
};

/// Turns melt and rain into streamflow by SAC-SMA. Without an output, returns the table's columns
/// along `time`. With a gauge, the attributes are `nse`, `kge`, `rmse` and `crps`; with particles,
/// `lead_nse` and `lead_persistence_nse` lie along `lead` [h]. Collective; rank 0 does the work.
/// Throws InputError for bad options or data.
Result run_runoff(Session& session, const RunoffOptions& options);

}  // namespace skerry::workflows
