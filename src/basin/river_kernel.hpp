#pragma once

// From the water that leaves the snow to the flow at the gauges, and its fit.

#include "basin/snow_kernel.hpp"
#include "runoff/sacramento.hpp"

#include <skerry/core/columns.hpp>

namespace skerry::basin {

/// Takes one member of one zone through some days. `river` is River::values with a further row of
/// outflow for each of those days.
struct DrainZones {
  int member_count, zone_count, snow_members, terms;
  int first_day, days, past_days;
  Span<const Parameters> members;
  Span<const BlendTerm> blend;  ///< without terms, each member has its own snow
  Span<const Supply> supply;
  Columns<double> river;
  Span<SoilDay> history;

  struct State {
    runoff::Stores soil;
    double reservoir;
  };

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const Parameters p = members[item % member_count];
    auto state = river.load<State>(item);
    const double kept = math::exp(-1 / p.attenuation);
    SKERRY_KEEP_LOOP
    for (int day = 0; day < days; ++day) take_day(state, p, kept, item, day);
    river.store(item, state);
  }

  SKERRY_SHARED_FUNCTION void take_day(State& state, const Parameters& p, double kept,
                                       std::int64_t item, int day) const {
    const Supply given = supply_of(item, day);
    const runoff::detail::SoilFluxes fluxes =
        runoff::detail::soil_step(state.soil, p, given.water, p.pet_factor * given.demand, 1);
    // A linear reservoir, solved exactly for a steady inflow.
    const double inflow = fluxes.fast + fluxes.slow;
    const double held = kept * state.reservoir + (1 - kept) * p.attenuation * inflow;
    const double outflow = positive_part(inflow + state.reservoir - held);
    state.reservoir = held;
    river(item, River::store_rows + past_days + day) = outflow;
    if (history.size() == 0) return;
    const runoff::Stores& s = state.soil;
    const double pervious = s.uztwc + s.uzfwc + s.lztwc + s.lzfsc + s.lzfpc;
    // What SAC-SMA adds to adimc makes up for evaporation that was taken twice.
    history[std::int64_t{day} * zone_count * member_count + item] = {
        fluxes.evaporation - fluxes.created, fluxes.deep_loss, outflow,
        (1 - p.pctim - p.adimp) * pervious + p.adimp * s.adimc + held};
  }

  KOKKOS_FORCEINLINE_FUNCTION Supply supply_of(std::int64_t item, int day) const {
    const int zone = static_cast<int>(item) / member_count;
    const int member = static_cast<int>(item) - zone * member_count;
    const std::int64_t first = (std::int64_t{first_day + day} * zone_count + zone) * snow_members;
    if (terms == 0) return supply[first + min(member, snow_members - 1)];
    const Supply base = supply[first];
    Supply sum = base;
    for (int k = 0; k < terms; ++k) {
      const BlendTerm term = blend[k * member_count + member];
      const Supply other = supply[first + term.member];
      sum.water += term.weight * (other.water - base.water);
      sum.demand += term.weight * (other.demand - base.demand);
    }
    return {positive_part(sum.water), positive_part(sum.demand)};
  }
};

/// The flow at the gauges, from the outflows that DrainZones left.
struct Channels {
  int member_count, gauge_count, past_days;
  Span<const Link> links;        ///< by gauge
  Span<const int> first_links;   ///< of each gauge, and the end
  Span<const Arrival> arrivals;  ///< [link][member]
  Columns<double> river;

  /// [m^3/s]
  KOKKOS_FORCEINLINE_FUNCTION double flow(int day, int gauge, int member) const {
    double sum = 0;
    for (int k = first_links[gauge]; k < first_links[gauge + 1]; ++k) {
      const Arrival arrival = arrivals[k * member_count + member];
      const std::int64_t item = links[k].zone * member_count + member;
      const int row = River::store_rows + past_days + day - arrival.days;
      sum += links[k].area_km2 *
             ((1 - arrival.late) * river(item, row) + arrival.late * river(item, row - 1));
    }
    return sum * (1 / 86.4);
  }
};

/// An item is (day, gauge, member).
struct RouteFlow {
  Channels channels;
  Span<double> flow;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t row = item / channels.member_count;
    flow[item] = channels.flow(static_cast<int>(row / channels.gauge_count),
                               static_cast<int>(row % channels.gauge_count),
                               static_cast<int>(item % channels.member_count));
  }
};

/// An item is (block of days, gauge, member). The host adds the blocks, in their order.
struct SumFlow {
  static constexpr int block = 128;

  Channels channels;
  int days;
  Span<const double> observed;
  Span<FlowSums> sums;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const int member = static_cast<int>(item % channels.member_count);
    const int row = static_cast<int>(item / channels.member_count);
    const int gauge = row % channels.gauge_count, first = row / channels.gauge_count * block;
    FlowSums sum;
    for (int day = first; day < min(first + int{block}, days); ++day) {
      const double seen = observed[std::int64_t{day} * channels.gauge_count + gauge];
      if (seen >= 0) sum.add(channels.flow(day, gauge, member), seen);
    }
    sums[item] = sum;
  }
};

}  // namespace skerry::basin
