#pragma once

// What becomes of the water of cells that split and merge.

#include "shallow_water/initial.hpp"
#include "shallow_water/metrics.hpp"

namespace skerry::shallow_water {

/// The areas of a cell's southern and northern children, over their mean.
struct ChildWeights {
  double south, north;

  /// Of values in Morton order, four times their mean.
  KOKKOS_FORCEINLINE_FUNCTION double sum(double a, double b, double c, double d) const {
    return (south * a + north * d) + (south * b + north * c);
  }
};

/// The depths under one flat surface, over four beds, whose mean is `h`.
KOKKOS_INLINE_FUNCTION void level_depths(double h, const double (&beds)[4],
                                         const ChildWeights& weights, double (&depths)[4]) {
  bool is_under[4] = {true, true, true, true};
  const double lowest = min(min(beds[0], beds[3]), min(beds[1], beds[2]));
  for (bool is_settled = false; !is_settled;) {
    const auto height = [&](int k) { return is_under[k] ? beds[k] - lowest : 0; };
    const double deepest = (4 * h + weights.sum(height(0), height(1), height(2), height(3))) /
                           weights.sum(is_under[0], is_under[1], is_under[2], is_under[3]);
    is_settled = true;
    for (int k = 0; k < 4; ++k) {
      depths[k] = is_under[k] ? deepest - (beds[k] - lowest) : 0;
      if (depths[k] < 0) is_under[k] = is_settled = false;
    }
  }
}

struct ConservativeRemap {
  Topology topology;
  Bed bed;
  Metrics metrics;
  Constants constants;
  Fields old, next;

  KOKKOS_FORCEINLINE_FUNCTION void stay(std::int64_t from, std::int64_t to) const {
    next.set(to, {old.h[from], old.qx[from], old.qy[from]}, old.b[from]);
    if (old.lost.size() > 0) next.lost[to] = old.lost[from];
  }

  KOKKOS_FORCEINLINE_FUNCTION ChildWeights weights_in(const Cell& parent) const {
    const double south = metrics.area(parent.child(0, 0));
    const double north = metrics.area(parent.child(0, 1));
    return {2 * south / (south + north), 2 * north / (south + north)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const mesh::detail::Siblings& from,
                                         std::int64_t to) const {
    const Cell parent = cell_of(topology, from.cell[0]).parent();
    const ChildWeights weights = weights_in(parent);
    const auto mean = [&](const Span<double>& field) {
      const std::int32_t* cells = from.cell;
      return weights.sum(field[cells[0]], field[cells[1]], field[cells[2]], field[cells[3]]) / 4;
    };
    set(to, {mean(old.h), mean(old.qx), mean(old.qy)}, bed_height(bed, parent));
    if (old.lost.size() > 0) next.lost[to] = mean(old.lost);
  }

  KOKKOS_FORCEINLINE_FUNCTION Primitive water_in(std::int64_t cell) const {
    return constants.primitive(old.h[cell], old.qx[cell], old.qy[cell], old.b[cell]);
  }

  /// Toward a side, over one width of the cell; 0 at a shore or the domain's edge.
  KOKKOS_INLINE_FUNCTION Values difference_toward(std::int64_t cell, const Primitive& own,
                                                  int side) const {
    const std::int32_t first = topology.neighbour(cell, side);
    if (first < 0) return Values::all(0);
    const int finer = topology.level(first) - topology.level(cell);
    const Primitive one = water_in(first);
    const Primitive two = finer > 0 ? water_in(topology.beside(first, side)) : one;
    const double widths = finer > 0 ? 0.75 : finer < 0 ? 1.5 : 1;
    const double factor = constants.is_dry(min(one.h, two.h)) ? 0 : 1 / widths;
    return Values::map([=](auto a, auto b, auto here) { return ((a + b) / 2 - here) * factor; },
                       values_of(one), values_of(two), values_of(own));
  }

  /// From a cell's middle to that of its higher children, along the axis of the side `low`.
  KOKKOS_INLINE_FUNCTION Values child_offset(std::int64_t cell, const Primitive& own,
                                             int low) const {
    return Values::map([](auto a, auto c) { return minmod(-a, c) / 4; },
                       difference_toward(cell, own, low), difference_toward(cell, own, low + 1));
  }

  /// The children of a submerged cell keep the slopes of its surface and velocity.
  KOKKOS_INLINE_FUNCTION void split(std::int64_t from, std::int64_t to) const {
    const Cell parent = cell_of(topology, from);
    const Primitive water = water_in(from);
    const bool is_submerged = !constants.is_dry(water.h) && water.eta > bed.highest(parent);
    const Values x = is_submerged ? child_offset(from, water, left) : Values::all(0);
    const Values y = is_submerged ? child_offset(from, water, bottom) : Values::all(0);
    const auto offset = [&](int k, int lane) {
      return (k % 2 == 0 ? -x[lane] : x[lane]) + (k < 2 ? -y[lane] : y[lane]);
    };
    double beds[4];
    double below_surface[4];
    double depths[4];
    SKERRY_UNROLL
    for (int k = 0; k < 4; ++k) {
      beds[k] = bed_height(bed, parent.child(k % 2, k / 2));
      below_surface[k] = beds[k] - offset(k, 1);
    }
    level_depths(water.h, below_surface, weights_in(parent), depths);
    // One depth for all four keeps the momentum, and the least cannot speed up a shallow child.
    const double least = min(min(depths[0], depths[3]), min(depths[1], depths[2]));
    SKERRY_UNROLL
    for (int k = 0; k < 4; ++k) {
      set(to + k,
          {depths[k], depths[k] * water.u + least * offset(k, 2),
           depths[k] * water.v + least * offset(k, 3)},
          beds[k]);
      if (old.lost.size() > 0) next.lost[to + k] = old.lost[from];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Conserved& water,
                                       double height) const {
    next.set(cell, constants.is_dry(water.h) ? Conserved{water.h, 0, 0} : water, height);
  }
};

}  // namespace skerry::shallow_water
