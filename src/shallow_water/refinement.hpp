#pragma once

// Which cells to split and merge. In a partly wet cell no remap keeps both the volume and a flat
// surface, so the shoreline is held at the finest level. The mesh then serves for many steps, so
// fine cells also lie as far ahead of waves and fronts as those can travel meanwhile.

#include "shallow_water/sites.hpp"

namespace skerry::shallow_water {

/// A RefinementRegion, for kernels.
struct RegionView {
  ShapeView shape;
  int min_level, max_level;
  double from, until;

  KOKKOS_FORCEINLINE_FUNCTION bool is_timed() const { return from > 0 || until < HUGE_VAL; }
};

template <class Exec>
std::vector<RegionView> region_views(const Exec& exec, const Case& setup, Terrain<Exec>& terrain) {
  std::vector<RegionView> views;
  views.reserve(setup.regions.size());
  for (const auto& [shape, least, most, from, until] : setup.regions)
    views.push_back({terrain.view_of(exec, shape), least, most, from, until});
  return views;
}

/// A level that a cell asks for over `reach` widths of that level beyond itself. The next coarser
/// one is then asked for over `tail` of its own, so that one split keeps the fine cells ahead.
struct Want {
  std::uint16_t bits;  ///< level, reach and tail, so the greater wish has the greater bits

  KOKKOS_FORCEINLINE_FUNCTION static Want of(int level, int reach, int tail) {
    if (reach <= 0) {
      --level;
      reach = tail;
      tail /= 2;
    }
    return {
        static_cast<std::uint16_t>(level > 0 && reach > 0 ? level << 8 | reach << 4 | tail : 0)};
  }
  KOKKOS_FORCEINLINE_FUNCTION int level() const { return bits >> 8; }
  KOKKOS_FORCEINLINE_FUNCTION Want or_greater(Want other) const { return {max(bits, other.bits)}; }

  /// What is left of this beyond a cell of the level `own`.
  KOKKOS_FORCEINLINE_FUNCTION Want across(int own) const {
    return of(level(), (bits >> 4 & 15) - (1 << clamp(level() - own, 0, 4)), bits & 15);
  }
};

struct alignas(4) Mark {
  Want flow;
  Want shore;  ///< passes through dry cells alone
};

/// The level that the flow asks of a cell.
struct Wish {
  std::uint8_t level;
  bool is_dry;
};

struct SeedMarks {
  Sites sites;
  Constants constants;
  Fixtures fixtures;
  PrimitiveField water;
  Criterion criterion;
  double tolerance;
  double time, horizon;  ///< the mesh is to serve for so many seconds
  int most_reach;
  Span<Mark> marks = {};
  Span<Wish> wishes = {};

  /// The cells that water of some depth sends its waves over within the horizon.
  KOKKOS_FORCEINLINE_FUNCTION double cells_reached(const Primitive& w, double h,
                                                   const CellMetric& metric) const {
    const double c = math::sqrt(constants.gravity * h);
    return horizon * (math::fabs(w.u) * metric.per_x + math::fabs(w.v) * metric.per_y() +
                      c * max(metric.per_x, metric.per_y()));
  }

  /// `cells` are of the level `own`.
  KOKKOS_FORCEINLINE_FUNCTION Want want(int level, int own, double cells, int least) const {
    const auto reach =
        static_cast<int>(min<double>(math::ceil(cells * power_of_two(level - own)), most_reach));
    return Want::of(level, max(reach, least), reach / 2);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = sites.stencils[cell];
    const Primitive own = water[cell];
    constants.is_dry(own.h) ? mark_dry(cell, stencil, own) : mark_wet(cell, stencil, own);
  }

  KOKKOS_FORCEINLINE_FUNCTION void mark_dry(std::int64_t cell, Stencil stencil,
                                            const Primitive& own) const {
    double cells = 0;
    sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
      const Primitive near = water[other];
      if (!constants.is_dry(near.h))
        cells = max(cells, cells_reached(near, clamp(near.eta - own.eta, 0.0, near.h),
                                         sites.metric(cell, stencil.level())));
    });
    const int wanted = cells > 1e-6 ? fixtures.max_level : 0;
    wishes[cell] = {static_cast<std::uint8_t>(wanted), true};
    marks[cell] = {{0}, wanted > 0 ? want(wanted, stencil.level(), cells, 2) : Want{0}};
  }

  KOKKOS_FORCEINLINE_FUNCTION void mark_wet(std::int64_t cell, Stencil stencil,
                                            const Primitive& own) const {
    const bool is_relative = criterion == Criterion::relative_depth;
    double jump = 0;
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      if (stencil.beyond(side) >= Beyond::wall) continue;
      const std::int32_t first = sites.topology.neighbour(cell, side);
      const Primitive one = water[first];
      const Primitive two =
          stencil.beyond(side) == Beyond::finer ? water[sites.topology.beside(first, side)] : one;
      const auto step_to = [&](const Primitive& near) {
        return constants.is_dry(near.h) ? clamp(own.eta - near.eta, 0.0, own.h)
                                        : math::fabs(near.eta - own.eta);
      };
      jump = max(jump, is_relative ? math::fabs((one.h + two.h) / 2 - own.h)
                                   : max(step_to(one), step_to(two)));
    }
    SKERRY_KEEP_LOOP
    for (int side = 0; side < 4 && stencil.has(Stencil::special); ++side) {
      if (stencil.beyond(side) != Beyond::edge) continue;
      const int index = fixtures.boundary_of(cell_of(sites.topology, cell), side);
      for (int end = 0; end < 2; ++end) {
        // A given level stands at the face, which is half as far as a neighbour.
        const BoundaryState boundary = fixtures.boundary_at(index, time + end * horizon);
        if (boundary.has_level()) jump = max(jump, 2 * math::fabs(boundary.level - own.eta));
      }
    }
    const double share = jump / ((is_relative ? own.h : 1) * tolerance);
    const double height = criterion == Criterion::wave
                              ? math::fabs(own.eta - sites.first_level[cell]) / tolerance
                              : 0;
    const int level = stencil.level();
    const int wanted = height > 1  ? fixtures.max_level
                       : share > 1 ? min(level + 1, fixtures.max_level)
                       : height > 0.5 || share >= (is_relative ? 0.5 : 0.25) ? level
                                                                             : 0;
    // In a coarser cell the jump would be twice as high.
    const double cells =
        max(height, share) > 0.5 ? cells_reached(own, own.h, sites.metric(cell, level)) : 0;
    wishes[cell] = {static_cast<std::uint8_t>(wanted), false};
    marks[cell] = {want(wanted, level, cells, height > 0.5 ? 2 : 0), {0}};
  }
};

struct SpreadMarks {
  Sites sites;
  Span<const Mark> marks;
  Span<Mark> next;
  Span<Wish> wishes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = sites.stencils[cell];
    Mark around{};
    sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
      const Mark near = marks[other];
      around = {around.flow.or_greater(near.flow), around.shore.or_greater(near.shore)};
    });
    Mark own = marks[cell];
    Wish& wish = wishes[cell];
    const auto take = [&](Want& kept, Want offered) {
      if (offered.bits <= kept.bits) return;
      wish.level = max<std::uint8_t>(wish.level, offered.level());
      kept = kept.or_greater(offered.across(stencil.level()));
    };
    take(own.flow, around.flow);
    if (wish.is_dry) take(own.shore, around.shore);
    next[cell] = own;
  }
};

/// At the start nothing merges, and a cell also splits for water that its mean does not show.
struct FlagCells {
  Sites sites;
  Initial initial;
  Constants constants;
  Fixtures fixtures;
  PrimitiveField water;
  Span<const RegionView> regions;
  bool is_start;
  Criterion criterion;
  double tolerance, time;
  Span<const Wish> wishes = {};
  Span<Flag> flags = {};
  Span<int> is_urgent = {};  ///< one; set if a cell must be split again before the next step

  struct Requests {
    Flag flow;   ///< for accuracy
    Flag shore;  ///< so that no partly wet cell is remapped
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = sites.stencils[cell];
    const int level = stencil.level();
    const int wanted = wishes[cell].level;
    const Flag flow = wanted > level ? refine : wanted == level ? keep : coarsen;
    Requests requests = wishes[cell].is_dry ? of_dry(cell, stencil) : of_wet(cell);
    requests.flow = max(requests.flow, flow);
    Flag flag = max(requests.flow, requests.shore);
    if (is_start || regions.size() > 0) {
      const Cell c = cell_of(sites.topology, cell);
      if (is_start && !stencil.has(Stencil::solid)) add_first_water(cell, c, requests);
      flag = within_regions(cell, c, requests);
    }
    if (stencil.has(Stencil::pinned)) flag = requests.shore = refine;
    // A wet shore and the buffer can wait for the next adaptation, unless that is far behind.
    const bool cannot_wait =
        requests.shore == refine &&
        (wishes[cell].is_dry || stencil.has(Stencil::pinned) || regions.size() > 0);
    if (flag == refine && level + 1 < (cannot_wait ? fixtures.max_level : wanted - 1))
      is_urgent[0] = 1;
    flags[cell] = is_start && flag == coarsen ? keep : flag;
  }

  KOKKOS_INLINE_FUNCTION void add_first_water(std::int64_t cell, const Cell& c,
                                              Requests& requests) const {
    const Interval levels = initial.levels_in(c);
    if (levels.highest <= sites.lowest[cell]) return;
    const double unit = criterion == Criterion::relative_depth ? water[cell].h : 1;
    if (levels.lowest <= sites.highest[cell]) requests.shore = refine;
    if (levels.highest - levels.lowest > unit * tolerance) requests.flow = refine;
  }

  KOKKOS_FORCEINLINE_FUNCTION Requests of_dry(std::int64_t cell, Stencil stencil) const {
    const double lowest = sites.lowest[cell];
    Requests requests{coarsen, coarsen};
    const auto meets = [&](double level) {
      const bool floods = level > lowest;
      requests = {max(requests.flow, floods ? refine : keep),
                  max(requests.shore, floods && level < sites.highest[cell] ? refine : keep)};
    };
    sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
      if (!constants.is_dry(water[other].h)) meets(water[other].eta);
    });
    // A solid cell beside water must not merge with dry ones, which that would open to it.
    if (stencil.has(Stencil::solid)) {
      sites.topology.for_each_neighbour(cell, [&](std::int32_t other, int) {
        if (!constants.is_dry(water[other].h)) meets(water[other].eta);
      });
    }
    // While all is dry a step can be long, so a side's cells are split before its level rises.
    SKERRY_KEEP_LOOP
    for (int side = 0; side < 4 && stencil.has(Stencil::special); ++side) {
      if (stencil.beyond(side) != Beyond::edge) continue;
      const Cell c = cell_of(sites.topology, cell);
      const int index = fixtures.boundary_of(c, side);
      const double highest = fixtures.forcings[index].highest;
      if (fixtures.boundary_at(index, time).has_level() &&
          highest > initial.bed.lowest(c.level > 0 ? c.parent() : c))
        meets(highest);
    }
    // Rain makes a shore of all uneven ground.
    if (sites.rain[cell] > 0 && sites.highest_around[cell] > lowest)
      requests.shore = max(requests.shore, sites.highest[cell] > lowest ? refine : keep);
    return requests;
  }

  KOKKOS_FORCEINLINE_FUNCTION Requests of_wet(std::int64_t cell) const {
    const double eta = water[cell].eta;
    if (eta < sites.highest[cell]) return {refine, refine};
    return {coarsen, eta > sites.highest_around[cell] ? coarsen : keep};
  }

  /// A min_level holds for any cell that overlaps its shape, and wins. A max_level goes by
  /// centres. It holds the shore back only if no region will start or end there, since that would
  /// remap partly wet cells. Leaves in `requests.shore` what cannot wait.
  KOKKOS_FORCEINLINE_FUNCTION Flag within_regions(std::int64_t cell, const Cell& c,
                                                  Requests& requests) const {
    const Geometry& geometry = initial.bed.geometry;
    Flag lowest = coarsen;
    bool is_always_capped = false;
    bool is_split_later = false;
    for (int k = 0; k < regions.extent_int(0); ++k) {
      const RegionView& region = regions[k];
      const Box own = geometry.box(c);
      // The balance of levels carries a split up to one cell beyond the box.
      const Box around{2 * own.west - own.east, 2 * own.east - own.west, 2 * own.south - own.north,
                       2 * own.north - own.south};
      if (region.is_timed() && c.level < region.min_level &&
          region.shape.box.fraction_of(around) > 0)
        is_split_later = true;
      if (time < region.from || time >= region.until) continue;
      if (c.level >= region.max_level && region.shape.holds(geometry, c)) {
        requests.flow = min(requests.flow, c.level > region.max_level ? coarsen : keep);
        is_always_capped = is_always_capped || !region.is_timed();
      }
      if (c.level < region.min_level && region.shape.overlaps(geometry, c)) lowest = refine;
      if (c.level <= region.min_level && c.level > 0 && region.shape.overlaps(geometry, c.parent()))
        lowest = max(lowest, keep);
    }
    // A cell that is solid in part would let water through its wall.
    if (is_always_capped && !is_split_later && is_finite(sites.highest[cell]))
      requests.shore = min(requests.shore, keep);
    requests.shore = max(requests.shore, lowest);
    return max(requests.flow, requests.shore);
  }
};

/// Sets a forest's flags.
template <class Exec>
class Flagger {
 public:
  /// `seed` and `flag` lack only their marks and results. Collective; does not fence on one rank.
  void flag(const Exec& exec, Forest<Exec>& forest, SeedMarks seed, FlagCells flag) {
    for (auto& marks : marks_) grow(exec, marks, "skerry::shallow_water::marks", forest.size());
    grow(exec, wishes_, "skerry::shallow_water::marks", forest.owned());
    seed.marks = marks_[0];
    flag.wishes = seed.wishes = wishes_;
    par_for("skerry::shallow_water::seed_marks", exec, forest.owned(), seed);
    for (int pass = 0; pass < seed.most_reach + seed.most_reach / 3; ++pass) {
      forest.exchange(exec, std::vector{span(marks_[0])});
      par_for("skerry::shallow_water::spread_marks", exec, forest.owned(),
              SpreadMarks{seed.sites, marks_[0], marks_[1], wishes_});
      std::swap(marks_[0], marks_[1]);
    }
    is_urgent_[0] = 0;

    flag.flags = forest.flags();
    flag.is_urgent = span(is_urgent_);
    par_for("skerry::shallow_water::flag_cells", exec, forest.owned(), flag);
  }

  /// On this rank, after a fence.
  bool is_urgent() const { return is_urgent_[0] != 0; }

 private:
  std::array<Vector<Mark, Exec>, 2> marks_;
  Vector<Wish, Exec> wishes_;
  Kokkos::View<int*, HostVisibleSpace<Exec>> is_urgent_ =
      uninitialized<Kokkos::View<int*, HostVisibleSpace<Exec>>>("skerry::shallow_water::urgent", 1);
};

}  // namespace skerry::shallow_water
