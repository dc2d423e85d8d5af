#pragma once

// The catchment below the snow. It lives on rank 0.

#include "workflows/ensemble/oudin.hpp"
#include "workflows/runoff/gauge.hpp"

namespace skerry::workflows {

/// What [runoff] names, read and checked.
struct RiverCase {
  /// Throws InputError.
  explicit RiverCase(const Scene& scene);

  ensemble::CatchmentSetup setup;
  std::int64_t steps;            ///< of the snow in one of its own
  std::optional<Demand> demand;  ///< else Oudin's
  Gauge gauge;                   ///< by interval of output
  Warnings warnings;
};

class River {
 public:
  /// Particle j is fed by member j modulo their number. The demand is that of climate j modulo
  /// theirs.
  River(Backend backend, const Communicator& ranks, const Scene& scene, const RiverCase& river_case,
        const ensemble::CatchmentSetup& setup, const std::vector<Climate>& climates);

  /// Takes the step of its own that ends at this step of the snow. Collective.
  void advance(const Population& snow, std::int64_t step);

  // The rest is for rank 0.

  /// By particle, the mean since the last call, which was an interval of output ago [m^3/s].
  std::vector<double> take_discharge();

  GaugePairing& pairing() { return pairing_; }
  ensemble::ParticleFilter& filter() { return *filter_; }
  std::vector<ensemble::Table> state();

 private:
  const Communicator& ranks_;
  const Scene& scene_;
  const RiverCase& case_;
  std::vector<snow::detail::Timeline> timelines_;  ///< by climate
  std::vector<OudinDemand> estimates_;             ///< the same, if no demand is given
  std::optional<ensemble::ParticleFilter> filter_;
  std::vector<double> sums_;
  GaugePairing pairing_;
};

}  // namespace skerry::workflows
