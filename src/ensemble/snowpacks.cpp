#include "ensemble/snowpacks.hpp"

#include "assim/tables.hpp"

#include <skerry/core/require.hpp>

namespace skerry::ensemble {

assim::detail::NoiseModel Perturbation::noise_model() const {
  assim::detail::NoiseModel model{seed, members, waves, length_km, memory, {}, {}};
  for (std::uint32_t k = 0; k < spreads.size(); ++k) {
    if (spreads[k] > 0) model.streams.push_back(k);
  }
  std::vector<double> among;
  for (const std::uint32_t i : model.streams) {
    for (const std::uint32_t j : model.streams) among.push_back(i == j ? 1 : correlations[i][j]);
  }
  model.mixing = assim::detail::cholesky_factor(among, model.fields());
  SKERRY_REQUIRE(
      model.mixing.size() == among.size(),
      "the correlations contradict each other: their matrix is not positive semidefinite");
  return model;
}

double bytes_of(const Perturbation& perturbation, const CellSet& cells) {
  const int fields = perturbation.noise_model().fields();
  const int columns = snow::detail::state_columns(cells.clock.steps_per_day) + budget_columns;
  const int steps = perturbation.longest_batch() * (perturbation.is_small ? 2 : 1);
  const double doubles = 2 + (perturbation.is_time_invariant ? 2 * columns + 2 * fields
                                                             : columns + steps * fields / 2.0);
  const auto records = static_cast<double>(values_per_cell(cells.inputs, steps));
  const double bytes_per_cell =
      (perturbation.members * doubles + snow::detail::site_columns + cells.forcing_sets * records) *
          sizeof(double) +
      (fields > 0 ? 2.0 * perturbation.waves * sizeof(float) : 0);
  return static_cast<double>(cells.positions.size()) * bytes_per_cell;
}

}  // namespace skerry::ensemble
