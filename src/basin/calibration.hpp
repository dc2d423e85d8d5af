#pragma once

#include "basin/objective.hpp"

#include <functional>

namespace skerry::basin {

struct CalibrationProblem {
  Parameters start;
  std::vector<Interval> ranges;  ///< in the order of parameter_table(); one value holds a parameter
  int first_row = 0, days = 0;   ///< with the warm-up
  std::vector<double> observed;  ///< [day][gauge] [m^3/s]; NaN where it does not count
  Objective objective = Objective::kge;
  int population = 64, generations = 100;
  std::uint64_t seed = 1;
  std::function<void(double share)> on_progress;  ///< gets the share of the work just done
};

/// Sets whose objective is within this of the best fit the gauge about as well.
inline constexpr double behavioural_margin = 0.01;

struct Calibration {
  Parameters best;
  double objective;                     ///< the mean over the gauges whose flow varies
  std::vector<Parameters> behavioural;  ///< the best, and the most extreme of those sets
  std::int64_t soil_runs = 0, snow_runs = 0;
};

/// Maximises the objective. At least one gauge's flow must vary, and one parameter be free.
Calibration calibrate(Model& model, const Setup& setup, const CalibrationProblem& problem);

}  // namespace skerry::basin
