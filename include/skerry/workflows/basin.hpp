#pragma once

// From a DEM, daily weather and a gauge to a calibrated forecast of streamflow. Every job is
// collective, rank 0 does the work, and all throw InputError for bad options or data. A date is
// text such as "2010-10-01", and `to` is never included.

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

#include <optional>

namespace skerry::workflows {

/// The arguments of `skerry basin init`. Without a DEM, the folder's basin.toml stands for all.
struct BasinInitOptions {
  std::string folder;
  std::string plot;  ///< PNG

  std::string dem;
  std::string dem_unit;             ///< of its heights, such as "ft", if it does not say
  std::vector<double> outlets;      ///< x and y of each in turn, in the DEM's coordinates
  std::vector<std::string> gauges;  ///< a record of discharge for each outlet, or none
  std::string outline, ice;         ///< polygons
  std::vector<double> latlon;       ///< of the basin's middle, if the DEM does not tell

  std::vector<std::string> weather;
  std::vector<double> weather_elevations;        ///< one for all files, or one for each [m]
  std::optional<double> lapse_rate;              ///< [K/km]
  std::optional<double> precipitation_gradient;  ///< of its logarithm [1/km]
};

/// Delineates the basin, checks its weather and gauges, and writes the folder that the other jobs
/// take. Returns the columns of units.csv and gauges.csv, such as `units_area_km2`.
Result run_basin_init(Session& session, const BasinInitOptions& options);

/// What the other jobs have alike. Without a folder for their tables, they return each column after
/// its table's name, such as `flow_simulated_m3s`.
struct BasinOptions {
  std::string basin;  ///< the folder of run_basin_init(), or its basin.toml
  std::string output_dir;
  bool uses_config_output = false;  ///< an empty `output_dir` then means the configuration's
  std::string plot;                 ///< PNG
};

/// The arguments of `skerry basin run`.
struct BasinRunOptions : BasinOptions {
  std::string from, to;  ///< by default all of the weather
};

/// Simulates snow, soil and flow, with the calibrated parameters if there are any.
Result run_basin(Session& session, const BasinRunOptions& options);

/// The arguments of `skerry basin calibrate`.
struct BasinCalibrateOptions : BasinOptions {
  std::string from, to;               ///< by default the first two thirds of the gauges' record
  std::string objective = "kge";      ///< or "nse"
  int population = 64;                ///< candidates side by side
  int generations = 100;              ///< of them
  std::optional<std::uint64_t> seed;  ///< by default the configuration's
};

/// Fits the parameters to the gauges, writes calibrated.csv into the basin's folder, and simulates
/// the whole record.
Result run_basin_calibrate(Session& session, const BasinCalibrateOptions& options);

/// The arguments of `skerry basin forecast`.
struct BasinForecastOptions : BasinOptions {
  std::string issue;  ///< the first day; by default that after the weather's last
  int days = 90;
  std::vector<std::string> weather;  ///< a forecast for each trace, in place of the other years
  std::vector<double> thresholds;    ///< a flow for each gauge, to give the chance of [m^3/s]
};

/// Assimilates flow and snow up to the issue, and continues with each other year's weather.
Result run_basin_forecast(Session& session, const BasinForecastOptions& options);

/// The arguments of `skerry basin hindcast`.
struct BasinHindcastOptions : BasinOptions {
  std::string from;  ///< the first issue
  std::string to;    ///< by default the end of the weather
  int days = 90;
  std::optional<int> every;  ///< days from one issue to the next; by default a year
};

/// Repeats the forecast for past issues, and scores it beside persistence and climatology.
Result run_basin_hindcast(Session& session, const BasinHindcastOptions& options);

/// Writes a made-up valley's DEM, weather and gauge into the folder `inputs`. Returns the options
/// that read them, without a folder.
BasinInitOptions write_example_basin(const Session& session, const std::string& inputs);

}  // namespace skerry::workflows
