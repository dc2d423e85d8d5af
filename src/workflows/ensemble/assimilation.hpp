#pragma once

// Turns observations into analyses of an ensemble, by a filter or by a smoother.

#include "workflows/ensemble/ensemble.hpp"

namespace skerry::workflows {

class Assimilation {
 public:
  /// Takes the steps of a smoother's window, and calls `visit` at each boundary that has
  /// observations or outputs.
  using Pass = std::function<void(const std::function<void(std::int64_t)>& visit)>;

  Assimilation(const EnsembleCase& inputs, Ensemble& snow) : case_(inputs), ensemble_(snow) {}

  /// A filter's analyses at this boundary, and any method's insertion of missed snow. Returns the
  /// stations' SWE, with an Estimate in place of each run [mm].
  ByStation analyse(std::int64_t step);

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
  /// Those that a run assimilates at this boundary. `is_counted` adds them to the counts.
  std::vector<SnowObservation> accepted(int run, std::int64_t step, const ByStation& swe,
                                        bool is_counted);

  const EnsembleCase& case_;
  Ensemble& ensemble_;
  std::map<std::int64_t, ByStation> priors_;  ///< of the last smooth(), before any analysis
};

}  // namespace skerry::workflows
