#pragma once

// Turns observations into analyses of a population, by a filter or by a smoother.

#include "workflows/ensemble/observations.hpp"
#include "workflows/ensemble/population.hpp"

namespace skerry::workflows {

class Assimilation {
 public:
  /// Of the main run.
  struct Tally {
    std::int64_t used = 0;
    std::int64_t rejected = 0;  ///< as too far from the ensemble
    std::int64_t inserted = 0;  ///< of those used, as snow that the members lacked
    std::string first_rejected;
  };

  /// Takes the steps from the present one up to `last`, and calls `visit` at each boundary that has
  /// observations or outputs. Returns false if it was stopped.
  using Pass =
      std::function<bool(std::int64_t last, const std::function<void(std::int64_t)>& visit)>;

  Assimilation(const Scene& scene, const Observations& observations, Population& population)
      : scene_(scene), observations_(observations), population_(population) {}

  /// A filter's analyses at this boundary, and any method's insertion of missed snow. Returns the
  /// stations' SWE after them.
  StationSwe analyse(std::int64_t step, const StationSwe& present);

  /// A smoother's trial runs from `first` to `last`. They leave the population at `first`, with the
  /// noise that suits the observations unless a pass was stopped, which returns false.
  bool smooth(std::int64_t first, std::int64_t last, const Pass& pass);

  /// Of the last smooth(), before any analysis; null if it had none.
  const StationSwe* smoother_prior(std::int64_t step) const;

  const Tally& tally() const { return tally_; }

 private:
  /// Those that a run assimilates at this boundary. The main run's are tallied if `counts`.
  std::vector<Sighting> accepted(int run, std::int64_t step, const StationSwe& prior, bool counts);

  void add(const Sighting& sighting, const double* swe, std::int64_t step,
           ensemble::Analysis& analysis) const;

  /// Gives a smoother's observations their errors for this iteration. `series` is by observation.
  void temper(const std::vector<std::size_t>& series, int iteration,
              ensemble::Analysis& analysis) const;

  std::size_t series_of(const Sighting& sighting) const {
    return sighting.source * scene_.stations.size() + sighting.station;
  }
  int iterations() const;
  ensemble::Analysis blank(std::int64_t step) const;

  const Scene& scene_;
  const Observations& observations_;
  Population& population_;
  std::map<std::int64_t, StationSwe> priors_;
  Tally tally_;
};

}  // namespace skerry::workflows
