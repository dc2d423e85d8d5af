#pragma once

// Which cells to split and merge. In a partly wet cell no remap keeps both the volume and a flat
// surface, so the shoreline is held at the finest level.

#include "shallow_water/boundaries.hpp"

namespace skerry::shallow_water {

/// What each cell's distance from its first level asks of it and of those around it.
struct MarkWaves {
  Topology topology;
  Initial initial;
  Constants constants;
  Fields state;
  double tolerance;
  Span<Flag> marks;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const double h = state.h[cell];
    const double height =
        constants.is_dry(h) ? 0 : math::fabs(h - initial.at(cell_of(topology, cell)).h);
    marks[cell] = height > tolerance ? refine : height > tolerance / 2 ? keep : coarsen;
  }
};

/// At the start nothing merges, and a cell also splits for water that its mean does not show.
template <bool IsStart>
struct FlagCells {
  Topology topology;
  Initial initial;
  Constants constants;
  Fields state;
  Criterion criterion;
  double tolerance;
  Span<const Flag> marks;  ///< or empty
  Span<const RefinementRegion> regions;
  double time;
  Span<Flag> flags;
  BoundaryState boundaries[4] = {};
  double highest_given[4] = {};  ///< level of each side at any time

  struct Requests {
    Flag flow;   ///< for accuracy
    Flag shore;  ///< so that no partly wet cell is remapped
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Bed& bed = initial.bed;
    const bool needs_place = IsStart || bed.varies() || regions.size() > 0;
    const Cell c = needs_place ? cell_of(topology, cell) : Cell{0, 0, topology.level(cell)};
    Requests requests = constants.is_dry(state.h[cell]) ? of_dry(cell, c) : of_wet(cell, c);
    if constexpr (IsStart) {
      const Interval levels = initial.levels_in(c);
      if (levels.highest > bed.lowest(c)) {
        const double unit = criterion == Criterion::relative_depth ? state.h[cell] : 1;
        if (levels.lowest <= bed.highest(c)) requests.shore = refine;
        if (levels.highest - levels.lowest > unit * tolerance) requests.flow = refine;
      }
    }
    const Flag flag = within_regions(c, requests);
    flags[cell] = IsStart && flag == coarsen ? keep : flag;
  }

  KOKKOS_FORCEINLINE_FUNCTION Requests of_dry(std::int64_t cell, const Cell& c) const {
    Requests requests{coarsen, coarsen};
    const auto meets = [&](double level) {
      const bool floods = level > initial.bed.lowest(c);
      requests = {max(requests.flow, floods ? refine : keep),
                  max(requests.shore, floods && level < initial.bed.highest(c) ? refine : keep)};
    };
    topology.for_each_neighbour(cell, [&](std::int32_t other, int) {
      if (!constants.is_dry(state.h[other])) meets(state.h[other] + state.b[other]);
    });
    // While all is dry a step can be long, so a side's cells are split before its level rises.
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      if (boundaries[side].has_level() && topology.neighbour(cell, side) == outside &&
          highest_given[side] > initial.bed.lowest(c.level > 0 ? c.parent() : c))
        meets(highest_given[side]);
    }
    return requests;
  }

  KOKKOS_FORCEINLINE_FUNCTION Requests of_wet(std::int64_t cell, const Cell& c) const {
    const double h = state.h[cell];
    const double eta = h + state.b[cell];
    if (eta < initial.bed.highest(c)) return {refine, refine};
    const bool is_relative = criterion == Criterion::relative_depth;
    double jump = 0;
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      const std::int32_t first = topology.neighbour(cell, side);
      if (first < 0) {
        // A given level stands at the face, which is half as far as a neighbour.
        if (boundaries[side].has_level())
          jump = max(jump, 2 * math::fabs(boundaries[side].level - eta));
        continue;
      }
      const std::int32_t second =
          topology.level(first) > c.level ? topology.beside(first, side) : first;
      const auto step_to = [&](std::int32_t other) {
        return constants.is_dry(state.h[other]) ? 0
                                                : math::fabs(state.h[other] + state.b[other] - eta);
      };
      jump = max(jump, is_relative ? math::fabs((state.h[first] + state.h[second]) / 2 - h)
                                   : max(step_to(first), step_to(second)));
    }
    const Flag flow = jump > (is_relative ? h : 1) * tolerance          ? refine
                      : jump < (is_relative ? h / 2 : 0.25) * tolerance ? coarsen
                                                                        : keep;
    return {marks.size() > 0 ? max(flow, mark_near(cell)) : flow,
            c.level > 0 && eta > initial.bed.highest(c.parent()) ? coarsen : keep};
  }

  /// The greatest within two faces.
  KOKKOS_INLINE_FUNCTION Flag mark_near(std::int64_t cell) const {
    Flag mark = marks[cell];
    topology.for_each_neighbour(cell, [&](std::int32_t near, int) {
      if (mark == refine) return;
      mark = max(mark, marks[near]);
      topology.for_each_neighbour(near,
                                  [&](std::int32_t far, int) { mark = max(mark, marks[far]); });
    });
    return mark;
  }

  /// A min_level holds for any cell that overlaps its box, and wins. A max_level goes by
  /// centres. It holds the shore back only if no region will start or end there, since that would
  /// remap partly wet cells.
  KOKKOS_FORCEINLINE_FUNCTION Flag within_regions(const Cell& c, Requests requests) const {
    const Geometry& geometry = initial.bed.geometry;
    Flag lowest = coarsen;
    bool is_always_capped = false;
    bool is_split_later = false;
    for (int k = 0; k < regions.extent_int(0); ++k) {
      const RefinementRegion& region = regions[k];
      const Box own = geometry.box(c);
      // The balance of levels carries a split up to one cell beyond the box.
      const Box around{2 * own.west - own.east, 2 * own.east - own.west, 2 * own.south - own.north,
                       2 * own.north - own.south};
      if (region.is_timed() && c.level < region.min_level && region.box.fraction_of(around) > 0)
        is_split_later = true;
      if (time < region.from || time > region.until) continue;
      if (c.level >= region.max_level && region.box.contains(own.x(), own.y())) {
        requests.flow = min(requests.flow, c.level > region.max_level ? coarsen : keep);
        is_always_capped = is_always_capped || !region.is_timed();
      }
      constexpr double touch = 1e-9;  // an overlap that may be rounding
      if (c.level < region.min_level && region.box.fraction_of(own) > touch) lowest = refine;
      if (c.level <= region.min_level && c.level > 0 &&
          region.box.fraction_of(geometry.box(c.parent())) > touch)
        lowest = max(lowest, keep);
    }
    if (is_always_capped && !is_split_later) requests.shore = min(requests.shore, keep);
    return max(max(requests.flow, requests.shore), lowest);
  }
};

/// Along each row and column of one level, the greatest relief within an unbroken stretch of
/// water. So two still lakes at different heights have none.
struct FindRelief {
  Initial initial;
  Constants constants;
  int level;
  bool of_velocity;  ///< as the height of a wave that has it, and not of the surface

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t line, double& relief) const {
    const std::int64_t columns = initial.bed.geometry.nx << level;
    const std::int64_t rows = initial.bed.geometry.ny << level;
    const bool is_row = line < rows;
    const auto across = static_cast<std::uint32_t>(is_row ? line : line - rows);
    Interval span{HUGE_VAL, -HUGE_VAL};
    for (std::uint32_t k = 0; k < (is_row ? columns : rows); ++k) {
      const Primitive w =
          initial.water({is_row ? k : across, is_row ? across : k, level}, constants);
      if (constants.is_dry(w.h)) {
        span = {HUGE_VAL, -HUGE_VAL};
        continue;
      }
      const double height =
          of_velocity ? math::sqrt((squared(w.u) + squared(w.v)) * w.h / constants.gravity) : w.eta;
      span = {min(span.lowest, height), max(span.highest, height)};
      relief = max(relief, span.highest - span.lowest);
    }
  }
};

/// By default a share of the height of the case's waves. The same on every rank. Fences.
template <class Exec>
static double tolerance_of(const Exec& exec, const Case& setup, const Initial& initial,
                           const Constants& constants, const FarField& far) {
  if (setup.tolerance) return *setup.tolerance;
  if (setup.criterion == Criterion::relative_depth) return 0.1;  // CLAMR's
  constexpr double most = 0.01;                                  // [m]
  if (setup.domain.max_level == 0) return most;
  const double share = setup.criterion == Criterion::wave ? 0.05 : 0.005;
  double tolerance = most;
  const auto follows = [&](double height) {
    if (height > setup.dry_depth) tolerance = min(tolerance, share * height);
    return height > setup.dry_depth;
  };
  const auto greatest = [&](std::int64_t count, const auto& search) {
    double found = 0;
    par_reduce("skerry::shallow_water::wave_height", exec, count, search,
               Kokkos::Max<double>(found));
    return found;
  };

  const int level = setup.finest_level_within(0x1p22);
  const std::int64_t lines = (setup.domain.nx + setup.domain.ny) << level;
  for (const bool of_velocity : {false, true}) {
    if (follows(greatest(lines, FindRelief{initial, constants, level, of_velocity}))) break;
  }

  for (int side = 0; side < 4; ++side) {
    const std::vector<double>& levels = setup.boundaries[side].levels;
    if (levels.empty()) continue;
    const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
    if (follows(*high - *low)) continue;
    // The greatest distance of the one level from the water that lies along the side at the start.
    const double held = *low;
    const std::int64_t first = far.faces_before(side);
    const auto find_step = KOKKOS_LAMBDA(std::int64_t face, double& step) {
      const double eta = far.faces[first + face].eta;
      if (is_finite(eta)) step = max(step, math::fabs(held - eta));
    };
    follows(greatest(far.faces_before(side + 1) - first, find_step));
  }
  return tolerance;
}

}  // namespace skerry::shallow_water
