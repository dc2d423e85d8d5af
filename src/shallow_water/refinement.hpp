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

/// What the flow asks of a cell and of those around it.
struct alignas(4) Mark {
  std::uint8_t reach, level;  ///< this level, for so many cells further
  std::uint8_t shore_reach;   ///< the finest, for one less than so many dry cells further
  bool is_dry;

  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return level << 8 | reach; }
};

struct SeedMarks {
  Sites sites;
  Constants constants;
  Fixtures fixtures;
  Span<const Primitive> water;
  Span<const double> rates;
  Criterion criterion;
  double tolerance;
  double time, horizon;  ///< the mesh is to serve for so many seconds
  int most_reach;
  Span<Mark> marks;

  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t reach_of(double cells) const {
    return static_cast<std::uint8_t>(min<double>(math::ceil(cells), most_reach));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = sites.stencils[cell];
    const Primitive own = water[cell];
    marks[cell] = constants.is_dry(own.h) ? of_dry(cell, stencil, own) : of_wet(cell, stencil, own);
  }

  KOKKOS_FORCEINLINE_FUNCTION Mark of_dry(std::int64_t cell, Stencil stencil,
                                          const Primitive& own) const {
    const CellMetric metric = sites.metric(cell, stencil.level());
    Mark mark{0, 0, 0, true};
    sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
      const Primitive near = water[other];
      if (constants.is_dry(near.h)) return;
      const double c = math::sqrt(constants.gravity * clamp(near.eta - own.eta, 0.0, near.h));
      const double cells = horizon * ((math::fabs(near.u) + c) * metric.per_x +
                                      (math::fabs(near.v) + c) * metric.per_y());
      if (cells > 1e-6)
        mark.shore_reach = max<std::uint8_t>(mark.shore_reach, 1 + reach_of(1 + cells));
    });
    return mark;
  }

  KOKKOS_FORCEINLINE_FUNCTION Mark of_wet(std::int64_t cell, Stencil stencil,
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
        return constants.is_dry(near.h) ? 0 : math::fabs(near.eta - own.eta);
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
    const double cells = max(height, share) > 0.5 ? rates[cell] * horizon / 2 : 0;
    return {reach_of(height > 0.5 ? max(cells, 2.0) : cells), static_cast<std::uint8_t>(wanted), 0,
            false};
  }
};

struct SpreadMarks {
  Sites sites;
  Span<const Mark> marks;
  Span<Mark> next;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    Mark own = marks[cell];
    int rank = own.rank();
    int shore_reach = own.shore_reach;
    sites.for_each_neighbour(cell, sites.stencils[cell], [&](std::int32_t other) {
      const Mark near = marks[other];
      rank = max(rank, near.reach > 0 ? near.rank() - 1 : 0);
      shore_reach = max(shore_reach, near.shore_reach - 1);
    });
    next[cell] = {static_cast<std::uint8_t>(rank), static_cast<std::uint8_t>(rank >> 8),
                  static_cast<std::uint8_t>(own.is_dry ? shore_reach : 0), own.is_dry};
  }
};

/// At the start nothing merges, and a cell also splits for water that its mean does not show.
struct FlagCells {
  Sites sites;
  Initial initial;
  Constants constants;
  Fixtures fixtures;
  Span<const Primitive> water;
  Span<const Mark> marks;
  Span<const RegionView> regions;
  bool is_start;
  Criterion criterion;
  double tolerance, time;
  Span<Flag> flags;
  Span<int> is_urgent;  ///< one; set if a cell must be split again before the next step

  struct Requests {
    Flag flow;   ///< for accuracy
    Flag shore;  ///< so that no partly wet cell is remapped
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Stencil stencil = sites.stencils[cell];
    const int level = stencil.level();
    const Mark mark = marks[cell];
    const int wanted = mark.shore_reach > 0 ? fixtures.max_level : mark.level;
    const Flag flow = wanted > level ? refine : wanted == level ? keep : coarsen;
    Requests requests = mark.is_dry ? of_dry(cell, stencil) : of_wet(cell);
    requests.flow = max(requests.flow, flow);
    Flag flag = max(requests.flow, requests.shore);
    if (is_start || regions.size() > 0) {
      const Cell c = cell_of(sites.topology, cell);
      if (is_start && !stencil.has(Stencil::solid)) add_first_water(cell, c, requests);
      flag = within_regions(c, requests);
    }
    if (stencil.has(Stencil::pinned)) flag = requests.shore = refine;
    if (requests.shore == refine && level + 1 < fixtures.max_level) is_urgent[0] = 1;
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
  KOKKOS_FORCEINLINE_FUNCTION Flag within_regions(const Cell& c, Requests& requests) const {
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
    if (is_always_capped && !is_split_later) requests.shore = min(requests.shore, keep);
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
    seed.marks = marks_[0];
    par_for("skerry::shallow_water::seed_marks", exec, forest.owned(), seed);
    for (int pass = 0; pass < seed.most_reach; ++pass) {
      forest.exchange(exec, std::vector{span(marks_[0])});
      par_for("skerry::shallow_water::spread_marks", exec, forest.owned(),
              SpreadMarks{seed.sites, marks_[0], marks_[1]});
      std::swap(marks_[0], marks_[1]);
    }
    is_urgent_[0] = 0;
    flag.marks = marks_[0];
    flag.flags = forest.flags();
    flag.is_urgent = span(is_urgent_);
    par_for("skerry::shallow_water::flag_cells", exec, forest.owned(), flag);
  }

  /// On this rank, after a fence.
  bool is_urgent() const { return is_urgent_[0] != 0; }

 private:
  std::array<Vector<Mark, Exec>, 2> marks_;
  Kokkos::View<int*, HostVisibleSpace<Exec>> is_urgent_ =
      uninitialized<Kokkos::View<int*, HostVisibleSpace<Exec>>>("skerry::shallow_water::urgent", 1);
};

}  // namespace skerry::shallow_water
