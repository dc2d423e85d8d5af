#pragma once

// The members of a run's cells: a rank's partition of the grid, and on every rank all station
// cells.

#include "workflows/ensemble/case.hpp"

namespace skerry::workflows {

/// A weather scenario. Of several, member j takes number j modulo their count.
struct Scenario {
  const SnowCase* deck;
  const std::vector<Station>* stations;  ///< those of the Ensemble, with this scenario's reports
  Period period;
};

/// [run][station][member] [mm].
struct StationSwe {
  std::vector<double> values;
  std::int64_t stations = 0, members = 0;

  const double* at(int run, int station) const {
    return &values[(run * stations + station) * members];
  }
};

class Ensemble {
 public:
  /// Cells that take the same kinds of input.
  struct Group {
    std::string name;
    std::vector<int> stations;  ///< none on the grid; a cell is run * their count + an index
    std::int64_t cells;
    std::vector<std::unique_ptr<EnsembleForcing>> forcings;
    std::unique_ptr<ensemble::Snowpacks> packs;

    bool is_grid() const { return stations.empty(); }
  };

  struct Layout {
    ensemble::Perturbation perturbation;
    bool has_grid;
    int runs;  ///< of the stations; the last up to the main one counts as that
    std::vector<Scenario> scenarios;
  };

  /// Reads and checks the weather. Throws InputError. start() must follow.
  Ensemble(const EnsembleCase& inputs, const Communicator& ranks, const Layout& layout,
           Warnings& warnings);

  /// Takes the backend's memory. Collective.
  void start(Backend backend);

  const std::vector<Scenario>& scenarios() const { return layout_.scenarios; }
  std::vector<Group>& groups() { return groups_; }
  ensemble::SnowEnsemble& noise() { return *noise_; }
  ensemble::Snowpacks* grid() const { return layout_.has_grid ? groups_[0].packs.get() : nullptr; }
  ensemble::CellRange own_cells() const { return own_; }  ///< among the simulated ones

  /// At most ensemble::max_steps. Returns before a GPU is done.
  void advance(std::int64_t first, int count);

  /// Calls `work` with the cells of a run in each group. The grid belongs to the main run.
  void for_run(int run,
               const std::function<void(ensemble::Snowpacks&, ensemble::CellRange)>& work) const;

  StationSwe station_swe() const;
  std::vector<double> station_ground_temperatures() const;  ///< [run][station]

  // The calls below are collective.

  /// Throws Error, naming the cell, if a state has ceased to be finite. Returns the largest error
  /// so far in a member's balance of water [m].
  double check_health() const;

  /// By member, over the grid or else the stations [mm]. The outflow is that since the last call.
  std::vector<double> take_mean_outflow() const;
  std::vector<double> mean_swe() const;

 private:
  void add_grid();
  void add_stations(bool with_reports);
  void add(Group group, ensemble::CellSet set);
  std::vector<double> by_station(std::vector<double> (ensemble::Snowpacks::*read)() const,
                                 int width) const;
  std::vector<double> mean(
      std::vector<ExactSum> (ensemble::Snowpacks::*sums)(ensemble::CellRange)) const;
  int forcing_sets() const {
    return layout_.scenarios.size() > 1 ? layout_.perturbation.members : 1;
  }
  const std::vector<Station>& stations() const { return *layout_.scenarios[0].stations; }

  const EnsembleCase& case_;
  const Communicator& ranks_;
  Layout layout_;
  ensemble::CellRange own_;
  std::vector<ensemble::CellSet> sets_;
  std::unique_ptr<ensemble::SnowEnsemble> noise_;
  std::vector<Group> groups_;
};

}  // namespace skerry::workflows
