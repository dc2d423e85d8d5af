#pragma once

// The module's calls on host vectors, so that the tests themselves need no Kokkos.

#include "assim/statistics.hpp"

#include <skerry/assim/observation.hpp>
#include <skerry/core/backend.hpp>

namespace skerry::testing {

struct FilterProblem {
  int members = 0;
  std::vector<double> state;  ///< [row][member]
  std::vector<assim::Position> positions;
  std::vector<assim::Observation> observations;
  assim::Localisation localisation;
  assim::Spreading spreading;
};

std::vector<double> letkf(Backend backend, const FilterProblem& problem);

/// With these in place of the problem's observations.
std::vector<double> letkf_by_block(Backend backend, const FilterProblem& problem,
                                   const std::vector<std::vector<assim::Observation>>& blocks);
std::vector<double> enkf(Backend backend, const FilterProblem& problem,
                         const std::vector<double>& normals);

struct Resampled {
  std::vector<double> weights;
  std::vector<int> parents;
};

/// The state holds the prior weights.
Resampled weigh_and_resample(Backend backend, const FilterProblem& problem, double offset);

/// [step][place][field][member], drawn `batch` steps at a time.
template <class Real>
std::vector<double> noise(Backend backend, const assim::detail::NoiseModel& law,
                          const std::vector<assim::Position>& places, int steps, int batch);

/// The uniform pair, then the normal one.
std::vector<double> random_numbers(Backend backend, std::uint64_t seed, Counter counter);

}  // namespace skerry::testing
