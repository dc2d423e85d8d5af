#include "assim/tables.hpp"
#include "ensemble/catchment.hpp"
#include "ensemble/snow_kernels.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/require.hpp>

namespace skerry::ensemble {

assim::detail::NoiseLaw Perturbation::law() const {
  assim::detail::NoiseLaw law{seed, members, waves, length_km, memory, {}, {}};
  for (std::uint32_t k = 0; k < spreads.size(); ++k) {
    if (spreads[k] > 0) law.streams.push_back(k);
  }
  std::vector<double> among;
  for (const std::uint32_t i : law.streams) {
    for (const std::uint32_t j : law.streams) among.push_back(i == j ? 1 : correlations[i][j]);
  }
  law.mixing = assim::detail::cholesky_factor(among, law.fields());
  SKERRY_REQUIRE(
      law.mixing.size() == among.size(),
      "the correlations contradict each other: their matrix is not positive semidefinite");
  return law;
}

double bytes_of(const Perturbation& perturbation, const CellSet& cells) {
  const int fields = perturbation.law().fields();
  const int columns = snow::detail::state_columns(cells.clock.steps_per_day) + ledger_columns;
  const double doubles =
      2 + (perturbation.is_held ? 2 * columns + 2 * fields : columns + most_steps * fields / 2.0);
  double records = 0;
  for (const auto& shape : cells.inputs)
    records += shape && shape->by_cell ? static_cast<double>(shape->most_records(most_steps)) : 0;
  const double bytes_a_cell =
      (perturbation.members * doubles + snow::detail::site_columns + cells.weathers * records) *
          sizeof(double) +
      (fields > 0 ? 2.0 * perturbation.waves * sizeof(float) : 0);
  return static_cast<double>(cells.positions.size()) * bytes_a_cell;
}

std::unique_ptr<SnowEnsemble> make_snow_ensemble(Backend backend,
                                                 const Perturbation& perturbation) {
  return with_backend_type(backend, [&](auto tag) {
    return make_snow_ensemble_on<typename decltype(tag)::type>(perturbation);
  });
}

std::unique_ptr<Catchment> make_catchment(Backend backend, const CatchmentSetup& setup) {
  return with_backend_type(
      backend, [&](auto tag) { return make_catchment_on<typename decltype(tag)::type>(setup); });
}

}  // namespace skerry::ensemble
