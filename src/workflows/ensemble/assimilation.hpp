#pragma once

// Turns observations into analyses of an ensemble, by a filter or by a smoother.

#include "workflows/ensemble/map_analysis.hpp"

namespace skerry::workflows {

/// A pixel of a map's sample, with its cell's members before and after the analysis.
struct MapEstimate {
  SnowObservation observed;
  std::vector<double> prior, analysis;
};

struct Estimates {
  StationSnow stations;  ///< with an Estimate in place of each run
  std::vector<MapEstimate> maps;
};

class Assimilation {
 public:
  /// Takes the steps of a smoother's window, and calls `visit` at each boundary that has
  /// observations or outputs.
  using Pass = std::function<void(const std::function<void(std::int64_t)>& visit)>;

  /// Throws Error if a smoother's maps would not fit in the host's memory.
  Assimilation(const EnsembleCase& inputs, Ensemble& snow);

  /// A filter's analyses at this boundary, and any method's insertion of missed snow. Collective.
  Estimates analyse(std::int64_t step);

  /// A smoother's trial runs from `first` to `last`. They leave the ensemble at `first`, with the
  /// noise that suits the observations.
  void smooth(std::int64_t first, std::int64_t last, const Pass& pass);

  /// The main run's observations.
  struct {
    std::int64_t used = 0;
    std::int64_t rejected = 0;  ///< as too far from the ensemble
    std::int64_t inserted = 0;  ///< of those used, as snow that the members lacked
    std::string first_rejected;
  } counts;

 private:
  /// The observations of one analysis of a run.
  struct Update {
    ensemble::Analysis shared;
    std::vector<int> series = {};           ///< by observation of that
    std::vector<OwnObservations> own = {};  ///< by the rank's cell; empty if none has any
  };

  /// Those that a run assimilates at this boundary. `is_counted` adds them to the counts.
  std::vector<SnowObservation> accepted(int run, std::int64_t step, const StationSnow& snow,
                                        bool is_counted);
  bool is_near(const SnowObservation& observation, const std::vector<double>& predicted) const;

  void add(const SnowObservation& observation, assim::Position position,
           std::vector<double> predicted, std::int64_t step, Update& update) const;
  void add_maps(const MapComparison& maps, std::int64_t step, Update& update) const;
  void count_pixels(const MapComparison& maps, std::int64_t step);
  bool insert_mapped_snow(const MapComparison& maps, std::int64_t step);

  /// Analyses SWE from the observations that each run `used`. Returns whether stations may have
  /// moved.
  bool filter(std::int64_t step, const StationSnow& snow, const MapComparison& maps,
              const std::vector<std::vector<SnowObservation>>& used) const;
  void analyse_noise(int run, Update update) const;

  const EnsembleCase& case_;
  Ensemble& ensemble_;
  // Of the last smooth(), before any analysis.
  std::map<std::int64_t, StationSnow> priors_;
  std::map<std::int64_t, std::vector<CellObservation>> map_priors_;
};

}  // namespace skerry::workflows
