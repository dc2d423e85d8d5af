#pragma once

// The soil and the unit hydrograph of many items, through the steps of a call.

#include "runoff/fields.hpp"
#include "runoff/sacramento.hpp"

#include <skerry/core/columns.hpp>

namespace skerry::runoff::detail {

struct Shape {
  std::int64_t steps, cells;
  int members;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t items() const { return cells * members; }
};

/// A thread takes as many items as `Real` has lanes. Spare lanes repeat the last item.
template <class Real>
struct AdvanceSoil {
  static constexpr int lanes = lane_count<Real>;

  Shape shape;
  Span<const SoilParameters> parameters;
  bool is_uniform;
  double days;
  Columns<double> state;
  Input water, demand;
  Output fast, slow, evaporation, deep_loss, created;
  Columns<double> stores;  ///< `store_count` columns for each step; empty if not wanted

  struct Group {
    std::int64_t first;
    int filled;
    Item item[lanes];

    /// On a GPU it is a constant, so that arrays of lanes stay in registers.
    KOKKOS_FORCEINLINE_FUNCTION int size() const { return lanes == 1 ? 1 : filled; }
  };

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const FloatingPointTrapGuard guard;
    Group group;
    group.first = thread * lanes;
    group.filled = static_cast<int>(min<std::int64_t>(+lanes, shape.items() - group.first));
    StoresOf<Real> own;
    ParametersOf<Real> soil;
    Item item = Item::numbered(group.first, shape.members);
    for (int lane = 0; lane < lanes; ++lane) {
      group.item[lane] = item;
      set_lane<Real>(soil, lane, parameters[is_uniform ? 0 : item.cell]);
      set_lane<Real>(own, lane, state.load<Stores>(group.first + min(lane, group.size() - 1)));
      if (lane + 1 < group.size()) item = item.next(shape.members);
    }
    const SoilTerms<Real> terms = soil_terms<Real>(soil, days);
    SKERRY_KEEP_LOOP
    for (std::int64_t step = 0; step < shape.steps; ++step) advance(own, terms, group, step);
    for (int lane = 0; lane < group.size(); ++lane)
      state.store(group.first + lane, get_lane<Real, Stores>(own, lane));
  }

  SKERRY_SHARED_FUNCTION void advance(StoresOf<Real>& own, const SoilTerms<Real>& terms,
                                      const Group& group, std::int64_t step) const {
    const auto input = [&](const Input& field) {
      return from_lanes<Real>([&](int lane) {
        return read(field, step, group.item[lane].cell, group.item[lane].member);
      });
    };
    const auto output = [&](const Output& field, Real value) {
      if (field.data() == nullptr) return;
      const Span<double> row = span(field, step * shape.items() + group.first, group.size());
      for (int lane = 0; lane < lanes; ++lane) {
        if (lane < group.size()) row[lane] = lane_of(value, lane);
      }
    };
    StoresOf<Real> now = own;  // which nothing aliases
    const SoilFluxes<Real> fluxes = soil_step(now, terms, input(water), input(demand));
    own = now;
    output(fast, fluxes.fast);
    output(slow, fluxes.slow);
    output(evaporation, fluxes.evaporation);
    output(deep_loss, fluxes.deep_loss);
    output(created, fluxes.created);
    for (int lane = 0; lane < group.size() && !stores.empty(); ++lane)
      stores.store(group.first + lane, get_lane<Real, Stores>(own, lane), step * store_count);
  }
};

/// A thread takes up to `Count` items, side by side.
template <int Count>
struct Convolve {
  Shape shape;
  Span<const double> ordinates;
  Columns<double> pending;  ///< its last column stays 0
  Input fast, slow;
  Output flow;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t first = thread * Count;
    const int size =
        Count == 1 ? 1 : static_cast<int>(min<std::int64_t>(Count, shape.items() - first));
    const Item start = Item::numbered(first, shape.members);
    for (std::int64_t step = 0; step < shape.steps; ++step) {
      double runoff[Count];
      Item item = start;
      for (int l = 0; l < size; ++l, item = item.next(shape.members)) {
        runoff[l] =
            read(fast, step, item.cell, item.member) + read(slow, step, item.cell, item.member);
        write(flow, step, item.cell, item.member, pending(first + l, 0) + ordinates[0] * runoff[l]);
      }
      for (int k = 1; k < ordinates.extent_int(0); ++k) {
        const double share = ordinates[k];
        SKERRY_VECTORISE
        for (int l = 0; l < size; ++l)
          pending(first + l, k - 1) = pending(first + l, k) + share * runoff[l];
      }
    }
  }
};

}  // namespace skerry::runoff::detail
