#pragma once

// The members of a run's cells: a rank's share of the grid, and on every rank all station cells.

#include "workflows/ensemble/scene.hpp"

namespace skerry::workflows {

/// One course of the weather. Of several, member j takes number j modulo their count.
struct Climate {
  const SnowCase* deck;
  const std::vector<Station>* stations;  ///< those of the Population, with this course's reports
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

class Population {
 public:
  /// Cells that take the same kinds of input.
  struct Group {
    std::string name;
    std::vector<int>
        stations;  ///< a cell is run * their count + a place among them; none on the grid
    std::int64_t cells;
    std::vector<std::unique_ptr<Weather>> weathers;
    std::unique_ptr<ensemble::Snowpacks> packs;

    bool is_grid() const { return stations.empty(); }
  };

  struct Plan {
    ensemble::Perturbation perturbation;
    bool has_grid;
    int runs;  ///< of the stations; the last up to the main one counts as that
    std::vector<Climate> climates;
  };

  /// Reads and checks the weather. Throws InputError. start() must follow.
  Population(const Scene& scene, const Communicator& ranks, const Plan& plan);

  /// Takes the backend's memory. Collective.
  void start(Backend backend);

  std::vector<std::string> warnings() const;
  const std::vector<Climate>& climates() const { return plan_.climates; }
  std::vector<Group>& groups() { return groups_; }
  ensemble::SnowEnsemble& noise() { return *ensemble_; }
  ensemble::Snowpacks* grid() const { return plan_.has_grid ? groups_[0].packs.get() : nullptr; }
  ensemble::CellRange own_cells() const { return own_; }  ///< among the simulated ones

  /// At most ensemble::max_steps. Returns before a GPU is done.
  void advance(std::int64_t first, int count);

  /// Calls `work` with the cells of a run in each group. The grid belongs to the main run.
  void for_run(int run,
               const std::function<void(ensemble::Snowpacks&, ensemble::CellRange)>& work) const;

  StationSwe station_swe() const;
  std::vector<double> station_warmth()
      const;  ///< [run][station], as Snowpacks::ground_temperatures()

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
  int weather_sets() const { return plan_.climates.size() > 1 ? plan_.perturbation.members : 1; }
  const std::vector<Station>& stations() const { return *plan_.climates[0].stations; }

  const Scene& scene_;
  const Communicator& ranks_;
  Plan plan_;
  ensemble::CellRange own_;
  std::vector<ensemble::CellSet> sets_;
  std::unique_ptr<ensemble::SnowEnsemble> ensemble_;
  std::vector<Group> groups_;
};

}  // namespace skerry::workflows
