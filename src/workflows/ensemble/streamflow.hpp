#pragma once

// The soil and the channels that the members' outflow feeds. They live on rank 0.

#include "workflows/ensemble/ensemble.hpp"
#include "workflows/runoff/inputs.hpp"

namespace skerry::workflows {

/// What [runoff] names, read and checked.
struct CatchmentCase {
  /// Throws InputError.
  CatchmentCase(const EnsembleCase& inputs, Warnings& warnings);

  ensemble::CatchmentSetup setup;
  std::int64_t steps;            ///< of the snow in one of the soil
  std::optional<Demand> demand;  ///< else Oudin's
  Gauge gauge;                   ///< by interval of output
};

class RunoffEnsemble {
 public:
  /// Particle j is fed by member j modulo their number. The demand is that of scenario j modulo
  /// theirs.
  RunoffEnsemble(Backend backend, const Communicator& ranks, const EnsembleCase& inputs,
                 const CatchmentCase& catchment, const ensemble::CatchmentSetup& setup,
                 const std::vector<Scenario>& scenarios);

  /// Takes the step of the soil that ends at this step of the snow. Collective.
  void advance(const Ensemble& snow, std::int64_t step);

  // The rest is for rank 0.

  /// By particle, the mean since the last call, which was an interval of output ago [m^3/s].
  std::vector<double> take_discharge();

  GaugePairing& pairing() { return pairing_; }
  ensemble::ParticleFilter& filter() { return *filter_; }
  std::vector<ensemble::Table> state();

 private:
  const Communicator& ranks_;
  const EnsembleCase& case_;
  const CatchmentCase& catchment_;
  /// By scenario, the potential evapotranspiration of the soil's step that ends at a step [mm].
  std::vector<std::function<double(std::int64_t)>> pet_;
  std::optional<ensemble::ParticleFilter> filter_;
  std::vector<double> sums_;
  GaugePairing pairing_;
};

}  // namespace skerry::workflows
