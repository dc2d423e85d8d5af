#pragma once

// Turns observations into analyses of an ensemble, by a filter or by a smoother.

#include "workflows/ensemble/ensemble.hpp"
#include "workflows/ensemble/observations.hpp"

namespace skerry::workflows {

class Assimilation {
 public:
  /// The main run's observations.
  struct Counts {
    std::int64_t used = 0;
    std::int64_t rejected = 0;  ///< as too far from the ensemble
    std::int64_t inserted = 0;  ///< of those used, as snow that the members lacked
    std::string first_rejected;
  };

  /// Takes the steps of a smoother's window, and calls `visit` at each boundary that has
  /// observations or outputs.
  using Pass = std::function<void(const std::function<void(std::int64_t)>& visit)>;

  Assimilation(const EnsembleCase& inputs, const Observations& observations, Ensemble& snow)
      : case_(inputs), observations_(observations), ensemble_(snow) {}

  /// A filter's analyses at this boundary, and any method's insertion of missed snow. Returns the
  /// stations' SWE after them.
  StationSwe analyse(std::int64_t step, const StationSwe& present);

  /// A smoother's trial runs from `first` to `last`. They leave the ensemble at `first`, with the
  /// noise that suits the observations.
  void smooth(std::int64_t first, std::int64_t last, const Pass& pass);

  /// Of the last smooth(), before any analysis; null if it had none.
  const StationSwe* smoother_prior(std::int64_t step) const;

  const Counts& counts() const { return counts_; }

 private:
  /// Those that a run assimilates at this boundary. `is_counted` adds the main run's to counts().
  std::vector<SnowObservation> accepted(int run, std::int64_t step, const StationSwe& prior,
                                        bool is_counted);

  /// Direct insertion of snow that stations show where a run's members are bare. Such members have
  /// no spread, so no analysis can move them. Returns how many of `used` added snow.
  int insert_missed_snow(const std::vector<SnowObservation>& used, const StationSwe& swe,
                         std::int64_t step, int run);

  void add(const SnowObservation& observation, const double* swe, std::int64_t step,
           ensemble::Analysis& analysis) const;

  /// Gives a smoother's observations their errors for this iteration. `series` is by observation.
  void temper(const std::vector<std::size_t>& series, int iteration,
              ensemble::Analysis& analysis) const;

  std::size_t series_of(const SnowObservation& observation) const {
    return observation.source * case_.stations.size() + observation.station;
  }
  int iterations() const;
  ensemble::Analysis empty_analysis(std::int64_t step) const;

  const EnsembleCase& case_;
  const Observations& observations_;
  Ensemble& ensemble_;
  std::map<std::int64_t, StationSwe> priors_;
  Counts counts_;
};

}  // namespace skerry::workflows
