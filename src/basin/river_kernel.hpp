#pragma once

// From the water that leaves the snow to the flow at the gauges, and its fit.

#include "basin/snow_kernel.hpp"
#include "runoff/sacramento.hpp"

#include <skerry/core/columns.hpp>

namespace skerry::basin {

/// Takes members of zones through some days, as many as `Real` has lanes. Spare lanes repeat the
/// last item. `river` is River::values with a further row of outflow for each of those days.
template <class Real>
struct DrainZones {
  static constexpr int lanes = lane_count<Real>;

  int member_count, zone_count, snow_members, terms;
  int first_day, days, past_days;
  Span<const Parameters> members;
  Span<const BlendTerm> blend;  ///< without terms, each member has its own snow
  Span<const Supply> supply;
  Columns<double> river;
  Span<SoilDay> history;

  /// What a thread holds through the days.
  struct Group {
    int zone[lanes], member[lanes];
    runoff::detail::SoilTerms<Real> terms;
    Real pet_factor, attenuation;
    Real kept;  ///< the share of the reservoir, in a day
    runoff::detail::StoresOf<Real> soil;
    Real reservoir;
  };

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const FloatingPointTrapGuard guard;
    Group group;
    runoff::detail::ParametersOf<Real> soil;
    for (int lane = 0; lane < lanes; ++lane) {
      const int item = min(static_cast<int>(thread) * lanes + lane, zone_count * member_count - 1);
      group.zone[lane] = item / member_count;
      group.member[lane] = item % member_count;
      const Parameters& p = members[group.member[lane]];
      set_lane<Real, runoff::SoilParameters>(soil, lane, p);
      set_lane<Real>(group.pet_factor, lane, p.pet_factor);
      set_lane<Real>(group.attenuation, lane, p.attenuation);
      set_lane<Real>(group.soil, lane, river.load<runoff::Stores>(item));
      set_lane<Real>(group.reservoir, lane, river(item, runoff::store_count));
    }
    group.terms = runoff::detail::soil_terms<Real>(soil, 1);
    group.kept = quick::exp(-1 / group.attenuation);
    SKERRY_KEEP_LOOP
    for (int day = 0; day < days; ++day) take_day(group, day);
    for (int lane = 0; lane < lanes; ++lane) {
      river.store(item_of(group, lane), get_lane<Real, runoff::Stores>(group.soil, lane));
      river(item_of(group, lane), runoff::store_count) = lane_of(group.reservoir, lane);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t item_of(const Group& group, int lane) const {
    return group.zone[lane] * member_count + group.member[lane];
  }

  SKERRY_SHARED_FUNCTION void take_day(Group& group, int day) const {
    Supply given[lanes];
    for (int lane = 0; lane < lanes; ++lane)
      given[lane] = supply_of(group.zone[lane], group.member[lane], day);
    const Real water = from_lanes<Real>([&](int lane) { return double{given[lane].water}; });
    const Real demand = from_lanes<Real>([&](int lane) { return double{given[lane].demand}; });
    const runoff::detail::SoilTerms<Real>& p = group.terms;
    runoff::detail::StoresOf<Real> s = group.soil;
    const auto fluxes = runoff::detail::soil_step(s, p, water, group.pet_factor * demand);
    // A linear reservoir, solved exactly for a steady inflow.
    const Real inflow = fluxes.fast + fluxes.slow;
    const Real held = group.kept * group.reservoir + (1 - group.kept) * group.attenuation * inflow;
    const Real outflow = positive_part(inflow + group.reservoir - held);
    group.soil = s;
    group.reservoir = held;
    for (int lane = 0; lane < lanes; ++lane)
      river(item_of(group, lane), River::store_rows + past_days + day) = lane_of(outflow, lane);
    if (history.size() == 0) return;
    const Real pervious = s.uztwc + s.uzfwc + s.lztwc + s.lzfsc + s.lzfpc;
    const Real storage = (1 - p.pctim - p.adimp) * pervious + p.adimp * s.adimc + held;
    for (int lane = 0; lane < lanes; ++lane) {
      // What SAC-SMA adds to adimc makes up for evaporation that was taken twice.
      history[std::int64_t{day} * zone_count * member_count + item_of(group, lane)] = {
          lane_of(fluxes.evaporation - fluxes.created, lane), lane_of(fluxes.deep_loss, lane),
          lane_of(outflow, lane), lane_of(storage, lane)};
    }
  }

  SKERRY_SHARED_FUNCTION Supply supply_of(int zone, int member, int day) const {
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
