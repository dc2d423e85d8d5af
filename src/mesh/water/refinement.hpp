#pragma once

// Which cells to split and merge, and what becomes of their water. In a partly wet cell no remap
// keeps both the volume and a flat surface, so the shoreline is held at the finest level.

#include "mesh/adaptation.hpp"
#include "mesh/water/scheme.hpp"
#include "mesh/water/terrain.hpp"

namespace skerry::mesh::water {

struct SetFlags {
  Topology topology;
  Bed bed;
  Constants constants;
  State state;
  Criterion criterion;
  double tolerance;
  const LevelLimit* limits;
  int limit_count;
  double time;
  bool may_coarsen;
  Flag* flags;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const bool needs_place = bed.means != nullptr || limit_count > 0;
    const Cell c = needs_place ? cell_of(topology, cell) : Cell{0, 0, topology.level(cell)};
    const Flag flag =
        within_limits(c, constants.is_dry(state.h[cell]) ? of_dry(cell, c) : of_wet(cell, c));
    flags[cell] = flag == coarsen && !may_coarsen ? keep : flag;
  }

  KOKKOS_FORCEINLINE_FUNCTION Flag of_dry(std::int64_t cell, const Cell& c) const {
    Flag flag = coarsen;
    topology.for_each_neighbour(cell, [&](std::int32_t other, int) {
      if (!constants.is_dry(state.h[other]))
        flag = larger(flag, state.h[other] + state.b[other] > bed.lowest(c) ? refine : keep);
    });
    return flag;
  }

  KOKKOS_FORCEINLINE_FUNCTION Flag of_wet(std::int64_t cell, const Cell& c) const {
    const double h = state.h[cell];
    const double eta = h + state.b[cell];
    if (eta < bed.highest(c)) return refine;
    const bool is_relative = criterion == Criterion::relative_depth;
    double jump = 0;
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      const std::int32_t first = topology.neighbour(cell, side);
      if (first < 0) continue;
      const std::int32_t second =
          topology.level(first) > c.level ? topology.beside(first, side) : first;
      const auto step_to = [&](std::int32_t other) {
        return constants.is_dry(state.h[other]) ? 0
                                                : math::fabs(state.h[other] + state.b[other] - eta);
      };
      jump = larger(jump, is_relative ? math::fabs((state.h[first] + state.h[second]) / 2 - h)
                                      : larger(step_to(first), step_to(second)));
    }
    if (jump > (is_relative ? h : 1) * tolerance) return refine;
    return jump < (is_relative ? h / 2 : 0.25) * tolerance && c.level > 0 &&
                   eta > bed.highest(c.parent())
               ? coarsen
               : keep;
  }

  /// A least level holds for any cell that overlaps its box, and wins. A most level goes by
  /// centres.
  KOKKOS_FORCEINLINE_FUNCTION Flag within_limits(const Cell& c, Flag flag) const {
    Flag lowest = coarsen;
    for (int k = 0; k < limit_count; ++k) {
      const LevelLimit& limit = limits[k];
      if (time < limit.from || time > limit.until) continue;
      const Box own = bed.frame.box(c);
      if (c.level >= limit.most && limit.box.holds(own.x(), own.y()))
        flag = smaller(flag, c.level > limit.most ? coarsen : keep);
      constexpr double touch = 1e-9;  // an overlap that may be rounding
      if (c.level < limit.least && limit.box.share_of(own) > touch) lowest = refine;
      if (c.level <= limit.least && c.level > 0 &&
          limit.box.share_of(bed.frame.box(c.parent())) > touch)
        lowest = larger(lowest, keep);
    }
    return larger(flag, lowest);
  }
};

/// The depths under one flat surface, over four beds, whose mean is `h`.
KOKKOS_INLINE_FUNCTION void pour(double h, const double (&beds)[4], double (&depths)[4]) {
  bool is_under[4] = {true, true, true, true};
  const double lowest = smaller(smaller(beds[0], beds[3]), smaller(beds[1], beds[2]));
  for (bool is_settled = false; !is_settled;) {
    const auto height = [&](int k) { return is_under[k] ? beds[k] - lowest : 0; };
    const double deepest = (4 * h + ((height(0) + height(3)) + (height(1) + height(2)))) /
                           (is_under[0] + is_under[1] + is_under[2] + is_under[3]);
    is_settled = true;
    for (int k = 0; k < 4; ++k) {
      depths[k] = is_under[k] ? deepest - (beds[k] - lowest) : 0;
      if (depths[k] < 0) is_under[k] = is_settled = false;
    }
  }
}

struct WaterRule {
  Topology topology;
  Bed bed;
  Constants constants;
  State old, next;

  KOKKOS_FORCEINLINE_FUNCTION void stay(std::int64_t from, std::int64_t to) const {
    next.set(to, {old.h[from], old.qx[from], old.qy[from]}, old.b[from]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const detail::Siblings& from, std::int64_t to) const {
    set(to, {mean_of(old.h, from), mean_of(old.qx, from), mean_of(old.qy, from)},
        bed.mean(cell_of(topology, from.cell[0]).parent()));
  }

  /// The children keep the parent's velocity.
  KOKKOS_INLINE_FUNCTION void split(std::int64_t from, std::int64_t to) const {
    const Cell parent = cell_of(topology, from);
    const Water water = constants.water(old.h[from], old.qx[from], old.qy[from], 0);
    double beds[4];
    double depths[4];
    for (int k = 0; k < 4; ++k) beds[k] = bed.mean(parent.child(k % 2, k / 2));
    pour(water.h, beds, depths);
    for (int k = 0; k < 4; ++k)
      set(to + k, {depths[k], depths[k] * water.u, depths[k] * water.v}, beds[k]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Conserved& water,
                                       double height) const {
    next.set(cell, constants.is_dry(water.h) ? Conserved{water.h, 0, 0} : water, height);
  }
};

struct SetInitial {
  Topology topology;
  Bed bed;
  Initial initial;
  Constants constants;
  State state;
  bool keeps_water;  ///< and sets the bed alone

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Cell c = cell_of(topology, cell);
    state.b[cell] = bed.mean(c);
    if (keeps_water) return;
    const Conserved water = initial.at(bed.frame.box(c), state.b[cell]);
    state.set(cell, constants.is_dry(water.h) ? Conserved{water.h, 0, 0} : water, state.b[cell]);
  }
};

}  // namespace skerry::mesh::water
