#pragma once

// The members of a run's cells: a rank's partition of the grid, and on every rank all station
// cells.

#include "run/backend_choice.hpp"
#include "workflows/ensemble/case.hpp"

namespace skerry::workflows {

using ensemble::CellRange;
using ensemble::Snowpacks;

using ByStation = std::vector<std::vector<std::vector<double>>>;  ///< [run][station][member]

/// The members of the stations, by run or by Estimate.
struct StationSnow {
  ByStation swe;
  ByStation depth;  ///< empty unless some is observed

  MemberSnow at(int run, int station) const {
    return {swe[run][station], depth.empty() ? std::vector<double>{} : depth[run][station]};
  }

  /// What a run's members would show at the observation's station.
  std::vector<double> predicted(int run, const SnowObservation& observation) const {
    const int station = observation.station;
    return depth.empty() ? observation.predicted(swe[run][station], {})
                         : observation.predicted(swe[run][station], depth[run][station]);
  }
};

/// The estimates of each station that outputs hold. The last needs runs that leave one out.
enum Estimate { open_loop, prior, analysis, leave_one_out };
inline const std::vector<std::string> estimate_names = {"open_loop", "prior", "analysis",
                                                        "leave_one_out"};

class Ensemble {
 public:
  /// Cells that take the same kinds of input.
  struct Group {
    std::string name;
    std::vector<int> stations;  ///< none on the grid; a cell is run * their count + an index
    std::int64_t cells;
    ensemble::CellSet set;
    std::vector<EnsembleForcing> forcings = {};  ///< by scenario
    std::unique_ptr<Snowpacks> packs = {};

    bool is_grid() const { return stations.empty(); }
    int station(std::int64_t cell) const { return stations[cell % stations.size()]; }
  };

  struct Layout {
    ensemble::Perturbation perturbation;
    bool has_grid;
    int runs;  ///< of the stations; the last up to the main one counts as that
    std::vector<Scenario> scenarios;  ///< member j takes number j modulo their count
  };

  /// Reads and checks the weather. Throws InputError. start() must follow.
  Ensemble(const EnsembleCase& inputs, const Communicator& ranks, Layout layout,
           Warnings& warnings);

  /// Takes the backend's memory. Collective.
  void start(Backend backend);

  std::vector<Group>& groups() { return groups_; }
  ensemble::SnowEnsemble& noise() { return *noise_; }
  Snowpacks* grid() const { return layout_.has_grid ? groups_[0].packs.get() : nullptr; }
  const Communicator& ranks() const { return ranks_; }
  CellRange own_cells() const { return own_; }  ///< among the simulated ones

  /// The most steps from this one that one batch may take, so that it ends where the snow settles.
  std::int64_t longest_batch(std::int64_t step) const {
    const int day = case_.clock.steps_per_day;
    return min<std::int64_t>(layout_.perturbation.longest_batch(), day - step % day);
  }

  /// Reads the weather of the next batch, which may be while a GPU takes the one before.
  void prepare(std::int64_t first, int count);

  /// Takes those steps. Returns before a GPU is done.
  void advance(int count);

  /// Of this ensemble through some steps, with the drawing of its noise.
  JobSize size(std::int64_t steps) const;

  /// Calls `work` with the cells of a run in each group. The grid belongs to the main run.
  void for_run(int run, const std::function<void(Snowpacks&, CellRange)>& work) const;

  /// The same for all runs of the stations from the main one on.
  void for_filtered_stations(const std::function<void(Snowpacks&, CellRange)>& work) const;

  /// A station's values are those that `read` gives for its cell, by default its SWE [mm].
  ByStation by_station(std::vector<double> (Snowpacks::*read)() const = &Snowpacks::swe) const;

  StationSnow station_snow() const {
    return {by_station(), case_.observes_depth() ? by_station(&Snowpacks::depth) : ByStation{}};
  }

  // The calls below are collective.

  /// Throws Error, naming the cell, if a state has ceased to be finite. Returns the largest error
  /// so far in a member's balance of water [m].
  double check_health() const;

  /// By member, over the grid or else the stations [mm]. The outflow is that since the last call.
  std::vector<double> take_mean_outflow() const { return mean(&Snowpacks::take_outflow_sums); }
  std::vector<double> mean_swe() const { return mean(&Snowpacks::swe_sums); }

 private:
  std::int64_t cells(int ranks) const;  ///< the most that one of so many ranks has
  void add_grid();
  void add_stations(bool with_reports);
  std::vector<double> mean(std::vector<ExactSum> (Snowpacks::*sums)(CellRange)) const;
  const std::vector<Station>& stations() const { return layout_.scenarios[0].stations; }

  const EnsembleCase& case_;
  const Communicator& ranks_;
  Layout layout_;
  CellRange own_;
  std::unique_ptr<ensemble::SnowEnsemble> noise_;
  std::vector<Group> groups_;
};

}  // namespace skerry::workflows
