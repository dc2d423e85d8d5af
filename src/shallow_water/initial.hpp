#pragma once

// The water at the start, in a cell of any level.

#include "shallow_water/bed.hpp"
#include "shallow_water/scheme.hpp"

namespace skerry::shallow_water {

/// A Patch, for kernels.
struct PatchView {
  ShapeView shape;
  double level, u, v;
};

template <class Exec>
std::vector<PatchView> patch_views(const Exec& exec, const Case& setup, Terrain<Exec>& terrain) {
  std::vector<PatchView> views;
  views.reserve(setup.patches.size());
  for (const auto& [shape, level, u, v] : setup.patches)
    views.push_back({terrain.view_of(exec, shape), level, u, v});
  return views;
}

struct Interval {
  double lowest, highest;
};

/// Its depths are those over the bed before any movement, and they stay as the bed moves.
struct Initial {
  Bed bed;
  Pyramid level, u, v;
  Span<const PatchView> patches;

  KOKKOS_INLINE_FUNCTION Conserved at(const Cell& c) const {
    const double ground = bed.ground.mean(c);
    if (!is_finite(ground)) return {0, 0, 0};
    // Files mark dry land with levels far below it, and a mean with those is no level.
    const bool has_marks = c.level < level.levels && level.lowest(c) < bed.ground.lowest(c);
    const double h = positive_part((has_marks ? level.at_centre(c) : level.mean(c)) - ground);
    Conserved water{h, h * u.mean(c), h * v.mean(c)};
    for (int k = 0; k < patches.extent_int(0); ++k) {
      const PatchView& patch = patches[k];
      const double share = patch.shape.share_of(bed.geometry, c);
      const double own = share * positive_part(patch.level - ground);
      water = {(1 - share) * water.h + own, (1 - share) * water.qx + own * patch.u,
               (1 - share) * water.qy + own * patch.v};
    }
    return water;
  }

  KOKKOS_INLINE_FUNCTION Primitive water(const Cell& c, const Constants& constants) const {
    const Conserved w = at(c);
    return constants.primitive(w.h, w.qx, w.qy, bed.mean(c));
  }

  /// Of the surface before any movement, or of the present bed where that was dry.
  KOKKOS_INLINE_FUNCTION double first_level(const Cell& c) const {
    const double h = at(c).h;
    return h > 0 ? h + bed.ground.mean(c) : bed.mean(c);
  }

  /// Of the levels anywhere in the cell.
  KOKKOS_INLINE_FUNCTION Interval levels_in(const Cell& c) const {
    Interval span{level.lowest(c), level.highest(c)};
    for (int k = 0; k < patches.extent_int(0); ++k) {
      const double own = patches[k].level;
      const Cover cover = patches[k].shape.cover_of(bed.geometry, c);
      if (cover == Cover::whole) span = {own, own};
      if (cover == Cover::part) span = {min(span.lowest, own), max(span.highest, own)};
    }
    return {bed.moved(span.lowest, [&](const Tiles& tiles) { return tiles.lowest(c); }),
            bed.moved(span.highest, [&](const Tiles& tiles) { return tiles.highest(c); })};
  }

  Initial over(const Bed& other) const { return {other, level, u, v, patches}; }
};

enum Field { depth, discharge_x, discharge_y, bed, infiltrated };

/// What a cell's field holds of the bed. A solid cell is too high for any water.
KOKKOS_FORCEINLINE_FUNCTION double bed_height(const Bed& bed, const Cell& c) {
  const double mean = bed.mean(c);
  return is_finite(mean) ? mean : 2 * Case::highest;
}

/// The fields of a Forest.
struct Fields {
  Span<double> h, qx, qy, b;
  Span<double> lost;  ///< by infiltration [m], or empty

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Conserved& water,
                                       double height) const {
    h[cell] = water.h;
    qx[cell] = water.qx;
    qy[cell] = water.qy;
    b[cell] = height;
  }
};

template <class Exec>
Fields fields_of(const Forest<Exec>& forest) {
  return {
      forest.field(depth), forest.field(discharge_x), forest.field(discharge_y), forest.field(bed),
      forest.partition.fields.size() > infiltrated ? forest.field(infiltrated) : Span<double>()};
}

/// Sets the bed, and the water unless it `keeps_water`.
template <class Exec>
static void set_initial(const Exec& exec, const Forest<Exec>& forest, const Initial& initial,
                        const Constants& constants, bool keeps_water) {
  const Topology topology = forest.topology();
  const Fields state = fields_of(forest);
  par_for(
      "skerry::shallow_water::set_initial", exec, forest.owned(), KOKKOS_LAMBDA(std::int64_t cell) {
        const Cell c = cell_of(topology, cell);
        state.b[cell] = bed_height(initial.bed, c);
        if (keeps_water) return;
        const Conserved water = initial.at(c);
        state.set(cell, constants.is_dry(water.h) ? Conserved{water.h, 0, 0} : water,
                  state.b[cell]);
      });
}

}  // namespace skerry::shallow_water
