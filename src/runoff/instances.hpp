#pragma once

// The models' members. CMake compiles this file once for each SKERRY_EXEC.

#include "runoff/checks.hpp"
#include "runoff/kernels.hpp"
#include "runoff/routing.hpp"

#include <skerry/core/columns.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/require.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/runoff/models.hpp>

namespace skerry::runoff {
namespace detail {

inline Shape shape_of(const Input& view) {
  return {static_cast<std::int64_t>(view.extent(0)), static_cast<std::int64_t>(view.extent(1)),
          view.extent_int(2)};
}

inline std::ostream& operator<<(std::ostream& text, const Shape& shape) {
  return text << "(" << shape.steps << ", " << shape.cells << ", " << shape.members << ")";
}

inline Input input_of(const char* name, const Input& view, const Shape& wanted) {
  const Shape own = shape_of(view);
  SKERRY_REQUIRE(own.steps == wanted.steps && (own.cells == 1 || own.cells == wanted.cells) &&
                     own.members > 0 && wanted.members % own.members == 0 &&
                     view.span_is_contiguous(),
                 name << " has the extents " << own << ", which do not serve " << wanted);
  return view;
}

inline Output output_of(const char* name, const Output& view, const Shape& wanted) {
  const Shape own = shape_of(view);
  SKERRY_REQUIRE(view.size() == 0 || (own.steps >= wanted.steps && own.cells == wanted.cells &&
                                      own.members == wanted.members && view.span_is_contiguous()),
                 name << " has the extents " << own << ", but needs " << wanted);
  return view.size() == 0 ? Output() : view;
}

inline void require_run(std::int64_t cells, int members, double step_hours) {
  SKERRY_REQUIRE(cells >= 0 && members > 0,
                 "there cannot be " << cells << " cells of " << members << " members");
  SKERRY_REQUIRE(step_hours >= 1.0 / 3600 && step_hours <= 24,
                 "step_hours is " << step_hours << ", but must be from a second to 24");
}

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
  const Columns<double> columns{span_at(stores.data(), stores.size()), cells * members};
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    const SoilParameters& soil = parameters[parameters.size() == 1 ? 0 : cell];
    const Stores& own = initial[initial.size() == 1 ? 0 : cell];
    auto fault = detail::fault_of(soil);
    if (!fault) fault = detail::fault_of(own, soil);
    SKERRY_REQUIRE(!fault, "cell " << cell << ": " << fault->cause);
    for (int j = 0; j < members; ++j) columns.store(cell * members + j, own);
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
  const Columns<double> state{span(stores_), items};
  const auto output = [&](const char* name, const Field<Exec>& field, int rows_per_cell = 1) {
    return detail::output_of(name, field,
                             {shape.steps, rows_per_cell * shape.cells, shape.members});
  };
  using Lanes = SimdOn<Exec, double>;
  par_for("skerry::runoff::soil", exec, ceil_div(items, lane_count<Lanes>),
          detail::AdvanceSoil<Lanes>{
              shape, parameters_, parameters_.size() == 1, days_, state,
              input_of("water", water, shape), input_of("demand", demand, shape),
              output("fast", fluxes.fast), output("slow", fluxes.slow),
              output("evaporation", fluxes.evaporation), output("deep_loss", fluxes.deep_loss),
              output("created", fluxes.created),
              Columns<double>(span(output("stores", fluxes.stores, store_count)), items)});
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
  constexpr int count = tuning::Runoff<Exec>::hydrographs_per_thread;
  par_for("skerry::runoff::unit_hydrograph", exec, ceil_div(shape.items(), count),
          detail::Convolve<count>{shape,
                                  ordinates_,
                                  {span(pending_), shape.items()},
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
  const double seconds = 3600 * step_hours / substeps;
  const double cubic_metres = channels.cell_area / 1000 / substeps;
  volumes_ =
      detail::empty_state(exec, "skerry::runoff::volumes", (1 + network.reaches) * cells, members);
  const auto outflows = zeros<double>(exec, "skerry::runoff::outflows",
                                      2 * detail::substeps_per_launch * cells * members);
  const auto by_level = upload(exec, "skerry::runoff::channels", channels.by_level);
  detail::Sweep<Exec> sweep{
      by_level, channels.level_start, outflows, static_cast<std::int64_t>(gauges.size()), {}};
  sweep.route = {by_level,
                 cells,
                 members,
                 network.reaches,
                 substeps,
                 3600 * step_hours,
                 std::log2(seconds),
                 cubic_metres,
                 span(volumes_),
                 outflows};
  sweep_ = std::make_shared<detail::Sweep<Exec>>(std::move(sweep));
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
  const std::vector<std::int64_t>& level_start = sweep_->level_start;
  const auto levels = static_cast<std::int64_t>(level_start.size()) - 1;
  using Tuning = tuning::Runoff<Exec>;
  route.steps = shape.steps;
  const std::int64_t blocks = ceil_div(shape.steps * route.substeps, detail::substeps_per_launch);
  for (; route.launch < levels + blocks - 1; ++route.launch) {
    route.first_channel = level_start[positive_part(route.launch - blocks + 1)];
    route.items =
        (level_start[min(route.launch + 1, levels)] - route.first_channel) * route.members;
    par_for<typename Tuning::RoutingBounds>("skerry::runoff::route", exec,
                                            ceil_div(route.items, Tuning::items_per_thread), route);
  }
}

template class Soil<SKERRY_EXEC>;
template class UnitHydrograph<SKERRY_EXEC>;
template class Routing<SKERRY_EXEC>;

}  // namespace skerry::runoff
