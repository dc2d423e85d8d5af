#pragma once

// A basin's folder, read and ready to run.

#include "run/backend_choice.hpp"
#include "workflows/basin/forcing.hpp"

#include <skerry/workflows/basin.hpp>

namespace skerry::workflows::basins {

/// A gauge's daily means [m^3/s].
struct Discharge {
  /// NaN if it is missing.
  double on(int day) const { return period.holds(day) ? values[day - period.first] : NAN; }

  /// [m^3]; NaN if a day is missing.
  double volume(Period days) const;

  Period period = {0, 0};  ///< from the first day with a value to the last
  std::vector<double> values;
};

struct Case {
  /// Nothing before one of the `issues` will depend on that day or later ones. Throws InputError.
  Case(const Session& session, Config configuration, Terrain ground, std::vector<int> issues = {});
  Case(const Session& session, const Config& configuration, const std::vector<int>& issues = {})
      : Case(session, configuration, Terrain::read(configuration), issues) {}
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  /// Takes the parameters of calibrated.csv, if there is one, and says which it has.
  void read_calibration(const Session& session);

  /// Adds a forecast's weather to the setup, and returns the row of its first day.
  int add_weather(const Forcing& more);

  /// Of so many members of the snow and of the soil, through `days`.
  std::vector<JobSize> size(double snow_members, double soil_members, double days) const {
    return {{Work::basin_snow, snow_members * static_cast<double>(setup.units.size()),
             days * setup.steps_per_day},
            {Work::basin_soil, soil_members * setup.zones, days}};
  }

  int row_of(int day) const { return day - forcing.period.first; }

  /// As [day][gauge].
  std::vector<double> observed(Period days) const;

  Config config;
  Terrain terrain;
  RecordContext context;
  Forcing forcing;
  std::vector<Discharge> discharge;  ///< by gauge
  basin::Setup setup;
  basin::Parameters parameters;
  std::optional<Period> calibrated;
};

/// The clock of the days, in hours ahead of UTC.
double utc_offset_of(const Config& config, const Terrain& terrain);

/// Of each gauge; empty for one without a file. Throws InputError.
std::vector<Discharge> read_gauges(const Session& session, const Config& config,
                                   const Terrain& terrain);

inline constexpr const char* calibration_file = "calibrated.csv";

/// Those of [[observe]], by row. Throws InputError.
std::vector<basin::SnowObservation> read_snow_observations(const Session& session,
                                                           const Case& basin);

/// Runs `work` on rank 0.
Result on_root(const Session& session, const std::function<Result()>& work);

}  // namespace skerry::workflows::basins
