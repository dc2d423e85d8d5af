#pragma once

// The models' members. CMake compiles this file once for each SKERRY_EXEC.

#include "runoff/checks.hpp"
#include "runoff/routing.hpp"
#include "runoff/sacramento.hpp"

#include <skerry/core/columns.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/runoff/models.hpp>

namespace skerry::runoff {
namespace detail {

struct AdvanceSoil {
  Shape shape;
  const SoilParameters* parameters;
  bool is_uniform;
  double days;
  Columns<double> state;
  Input water, demand;
  Output fast, slow, evaporation, deep_loss, created, stores;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    auto own = state.load<Stores>(item);
    SKERRY_KEEP_LOOP
    for (std::int64_t step = 0; step < shape.steps; ++step) advance(own, item, step);
    state.store(item, own);
  }

  SKERRY_SHARED_FUNCTION void advance(Stores& own, std::int64_t item, std::int64_t step) const {
    const std::int64_t cell = item / shape.members;
    const auto member = static_cast<int>(item % shape.members);
    const Yield yield = soil_step(own, parameters[is_uniform ? 0 : cell], water(step, cell, member),
                                  demand(step, cell, member), days);
    fast.set(step, cell, member, yield.fast);
    slow.set(step, cell, member, yield.slow);
    evaporation.set(step, cell, member, yield.evaporation);
    deep_loss.set(step, cell, member, yield.deep_loss);
    created.set(step, cell, member, yield.created);
    if (stores.data != nullptr) Columns<double>{&stores(step, 0, 0), state.stride}.store(item, own);
  }
};

struct Convolve {
  Shape shape;
  const double* ordinates;
  int length;
  Columns<double> pending;  ///< its last column stays 0
  Input fast, slow;
  Output flow;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t cell = item / shape.members;
    const auto member = static_cast<int>(item % shape.members);
    for (std::int64_t step = 0; step < shape.steps; ++step) {
      const double runoff = fast(step, cell, member) + slow(step, cell, member);
      flow.set(step, cell, member, pending(item, 0) + ordinates[0] * runoff);
      for (int k = 1; k < length; ++k)
        pending(item, k - 1) = pending(item, k) + ordinates[k] * runoff;
    }
  }
};

template <class Exec>
State<Exec> empty_state(const Exec& exec, const char* label, std::int64_t rows, int members) {
  auto state = uninitialized<State<Exec>>(label, rows, members);
  fill_with_zeros(exec, state);
  return state;
}

}  // namespace detail

template <class Exec>
Soil<Exec>::Soil(const Exec& exec, const std::vector<SoilParameters>& parameters,
                 const std::vector<Stores>& initial, std::int64_t cells, int members,
                 double step_hours)
    : days_(step_hours / 24) {
  detail::require_run(cells, members, step_hours);
  for (const std::size_t count : {parameters.size(), initial.size()}) {
    SKERRY_REQUIRE(
        count == 1 || count == static_cast<std::size_t>(cells),
        "there are " << count << " sets of parameters or stores for " << cells << " cells");
  }
  std::vector<double> stores(store_count * cells * members);
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    const SoilParameters& soil = parameters[parameters.size() == 1 ? 0 : cell];
    const Stores& own = initial[initial.size() == 1 ? 0 : cell];
    auto fault = detail::fault_of(soil);
    if (!fault) fault = detail::fault_of(own, soil);
    SKERRY_REQUIRE(!fault, "cell " << cell << ": " << fault->cause);
    for (int j = 0; j < members; ++j)
      Columns<double>{stores.data(), cells * members}.store(cell * members + j, own);
  }
  parameters_ = upload(exec, "skerry::runoff::parameters", parameters);
  stores_ = uninitialized<State<Exec>>("skerry::runoff::stores", store_count * cells, members);
  overwrite(exec, flat(stores_), stores.data());
}

template <class Exec>
void Soil<Exec>::advance(const Exec& exec, const Field<Exec, const double>& water,
                         const Field<Exec, const double>& demand, const Fluxes<Exec>& fluxes) {
  const detail::Shape shape{detail::shape_of(water).steps,
                            static_cast<std::int64_t>(stores_.extent(0)) / store_count,
                            stores_.extent_int(1)};
  const std::int64_t items = shape.cells * shape.members;
  Kokkos::parallel_for(
      "skerry::runoff::soil", range(exec, items),
      detail::AdvanceSoil{
          shape,
          parameters_.data(),
          parameters_.size() == 1,
          days_,
          {stores_.data(), items},
          input_of("water", water, shape),
          input_of("demand", demand, shape),
          output_of("fast", fluxes.fast, shape),
          output_of("slow", fluxes.slow, shape),
          output_of("evaporation", fluxes.evaporation, shape),
          output_of("deep_loss", fluxes.deep_loss, shape),
          output_of("created", fluxes.created, shape),
          detail::output_of("stores", fluxes.stores,
                            {shape.steps, store_count * shape.cells, shape.members})});
}

template <class Exec>
UnitHydrograph<Exec>::UnitHydrograph(const Exec& exec, const Gamma& gamma, std::int64_t cells,
                                     int members, double step_hours) {
  detail::require_run(cells, members, step_hours);
  ordinates_ = upload(exec, "skerry::runoff::ordinates", detail::unit_ordinates(gamma, step_hours));
  pending_ =
      detail::empty_state(exec, "skerry::runoff::pending", ordinates_.size() * cells, members);
  exec.fence();
}

template <class Exec>
void UnitHydrograph<Exec>::advance(const Exec& exec, const Field<Exec, const double>& fast,
                                   const Field<Exec, const double>& slow, const Field<Exec>& flow) {
  const detail::Shape shape{detail::shape_of(fast).steps,
                            static_cast<std::int64_t>(pending_.extent(0) / ordinates_.size()),
                            pending_.extent_int(1)};
  const std::int64_t items = shape.cells * shape.members;
  Kokkos::parallel_for("skerry::runoff::unit_hydrograph", range(exec, items),
                       detail::Convolve{shape,
                                        ordinates_.data(),
                                        ordinates_.extent_int(0),
                                        {pending_.data(), items},
                                        input_of("fast", fast, shape),
                                        input_of("slow", slow, shape),
                                        output_of("flow", flow, shape)});
}

template <class Exec>
Routing<Exec>::Routing(const Exec& exec, const Network& network,
                       const std::vector<std::int64_t>& gauges, int members, double step_hours) {
  const detail::Channels channels = detail::channels_of(network, gauges);
  const auto cells = static_cast<std::int64_t>(channels.by_level.size());
  detail::require_run(cells, members, step_hours);
  const auto substeps =
      static_cast<int>(std::ceil(3600 * step_hours / network.substep * (1 - 1e-12)));
  volumes_ =
      detail::empty_state(exec, "skerry::runoff::volumes", (1 + network.reaches) * cells, members);
  const auto leaving = zeros<double>(exec, "skerry::runoff::leaving", 2 * cells * members);
  const auto by_level = upload(exec, "skerry::runoff::channels", channels.by_level);
  sweep_ = std::make_shared<detail::Sweep<Exec>>(
      detail::Sweep<Exec>{by_level,
                          channels.level_start,
                          leaving,
                          static_cast<std::int64_t>(gauges.size()),
                          {by_level.data(),
                           cells,
                           members,
                           network.reaches,
                           substeps,
                           3600 * step_hours / substeps,
                           channels.cell_area / 1000 / substeps,
                           {},
                           {},
                           {},
                           volumes_.data(),
                           leaving.data()}});
}

template <class Exec>
void Routing<Exec>::advance(const Exec& exec, const Field<Exec, const double>& fast,
                            const Field<Exec, const double>& slow, const Field<Exec>& discharge) {
  auto route = sweep_->route;
  const detail::Shape shape{detail::shape_of(fast).steps, route.cells, route.members};
  route.fast = input_of("fast", fast, shape);
  route.slow = input_of("slow", slow, shape);
  route.discharge =
      detail::output_of("discharge", discharge, {shape.steps, sweep_->gauges, shape.members});
  const Region region("skerry::runoff::route");
  sweep_->run(exec, route, shape.steps);
}

template class Soil<SKERRY_EXEC>;
template class UnitHydrograph<SKERRY_EXEC>;
template class Routing<SKERRY_EXEC>;

}  // namespace skerry::runoff
