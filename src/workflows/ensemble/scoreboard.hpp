#pragma once

#include "assim/scores.hpp"
#include "io/csv_writer.hpp"
#include "workflows/ensemble/observations.hpp"
#include "workflows/ensemble/population.hpp"

namespace skerry::workflows {

/// The four estimates of each station that outputs hold. The last needs runs that leave one out.
enum Estimate { open_loop, prior, analysis, leave_one_out };
inline const std::vector<std::string> estimate_names = {"open_loop", "prior", "analysis",
                                                        "leave_one_out"};

/// The stations' members at one boundary.
struct Estimates {
  const Scene& scene;
  const StationSwe& before;
  const StationSwe& after;

  static int count(const Scene& scene) { return scene.config.assimilate.leaves_one_out ? 4 : 3; }

  /// SWE [mm]. The main run leaves out a station that is not assimilated.
  const double* members(int estimate, int station) const;
};

/// scores.csv and ranks.csv.
class Scoreboard {
 public:
  Scoreboard(const Scene& scene, const Observations& observations);

  void add_snow(std::int64_t step, const Estimates& estimates);
  void add_discharge(std::int64_t step, const assim::detail::Distribution& particles,
                     double observed);

  /// Lines for the end of a run.
  std::vector<std::string> summary() const;
  void commit();

 private:
  static constexpr int discharge = 3;  ///< follows the Observed
  static constexpr int pooled = std::numeric_limits<int>::max();

  void add_pooled(int estimate, int variable, const assim::detail::Distribution& members,
                  double observed, Counter ties);
  bool is_scored(std::int64_t step) const {
    return scene_.config.is_scored[date_of(scene_.time(step).day).month - 1];
  }

  const Scene& scene_;
  const Observations& observations_;
  bool pools_all_;  ///< else only the stations that are assimilated
  std::map<std::array<int, 3>, assim::detail::Score>
      scores_;  ///< by variable, estimate and station
  std::map<std::array<int, 2>, std::vector<std::int64_t>> ranks_;  ///< by variable and estimate
  io::CsvWriter score_table_, rank_table_;
};

}  // namespace skerry::workflows
