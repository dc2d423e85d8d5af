#pragma once

#include "assim/scores.hpp"
#include "run/checkpoint.hpp"
#include "workflows/ensemble/ensemble.hpp"
#include "workflows/ensemble/observations.hpp"
#include "workflows/ensemble/output_files.hpp"

namespace skerry::workflows {

using assim::detail::Distribution;

/// The four estimates of each station that outputs hold. The last needs runs that leave one out.
enum Estimate { open_loop, prior, analysis, leave_one_out };
inline const std::vector<std::string> estimate_names = {"open_loop", "prior", "analysis",
                                                        "leave_one_out"};

/// The stations' members at one boundary.
struct Estimates {
  const EnsembleCase& inputs;
  const StationSwe& before;
  const StationSwe& after;

  static int count(const EnsembleCase& inputs) {
    return inputs.config.assimilate.leaves_one_out ? 4 : 3;
  }

  /// SWE [mm]. The main run leaves out a station that is not assimilated.
  const double* members(int estimate, int station) const;
};

/// Scores and rank histograms against the observations.
class Verification {
 public:
  Verification(const EnsembleCase& inputs, const Observations& observations);

  void add_snow(std::int64_t step, const Estimates& estimates);
  void add_discharge(std::int64_t step, const Distribution& particles, double observed);

  /// Lines for the end of a run.
  std::vector<std::string> summary() const;

  /// scores.csv and ranks.csv.
  void write(OutputSet& files) const;

  void save(CheckpointWriter& checkpoint);
  void restore(const CheckpointReader& restart);

 private:
  static constexpr int discharge = 3;  ///< follows the Observed
  static constexpr int pooled = std::numeric_limits<int>::max();

  void add_pooled(int estimate, int variable, const Distribution& members, double observed,
                  Counter ties);
  bool is_scored(std::int64_t step) const {
    return case_.config.is_scored[date_of(case_.time(step).day).month - 1];
  }

  const EnsembleCase& case_;
  const Observations& observations_;
  bool pools_all_;  ///< else only the stations that are assimilated
  std::map<std::array<int, 3>, assim::detail::Score> scores_;  ///< by variable, estimate, station
  std::map<std::array<int, 2>, std::vector<std::int64_t>> ranks_;  ///< by variable and estimate
};

}  // namespace skerry::workflows
