#pragma once

// The soil and the channels that the members' outflow feeds. They live on rank 0.

#include "workflows/ensemble/ensemble.hpp"

namespace skerry::workflows {

class RunoffEnsemble {
 public:
  /// The potential evapotranspiration of the soil's step that ends at a step of the snow [mm].
  using Pet = std::function<double(std::int64_t)>;

  /// Particle j is fed by member j modulo their number. The demand is that of scenario j modulo
  /// theirs.
  RunoffEnsemble(Backend backend, const Communicator& ranks, const EnsembleCase& inputs,
                 const ensemble::CatchmentSetup& setup, const std::vector<Scenario>& scenarios);

  /// Takes the step of the soil that ends at this step of the snow. Collective.
  void advance(const Ensemble& snow, std::int64_t step);

  // The rest is for rank 0.

  /// By particle, the mean since the last call, which was an interval of output ago [m^3/s].
  std::vector<double> take_discharge();

  std::vector<ensemble::Table> state();

  std::optional<ensemble::ParticleFilter> filter;
  GaugePairing pairing;

 private:
  const Communicator& ranks_;
  const EnsembleCase& case_;
  std::vector<Pet> pet_;  ///< by scenario
  std::vector<double> sums_;
};

}  // namespace skerry::workflows
