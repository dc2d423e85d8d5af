#pragma once

// The water at the start, in a cell of any level.

#include "shallow_water/scheme.hpp"
#include "shallow_water/terrain.hpp"

namespace skerry::shallow_water {

/// A Patch, for kernels.
struct PatchView {
  Box box;
  bool is_round;
  double level, u, v;
};

inline std::vector<PatchView> patch_views(const Case& setup) {
  std::vector<PatchView> views;
  for (const auto& [shape, level, u, v] : setup.patches)
    views.push_back({shape.box, shape.is_round, level, u, v});
  return views;
}

enum class Cover { none, part, whole };

KOKKOS_INLINE_FUNCTION Cover cover_of(const PatchView& patch, const Box& cell) {
  const double of_box = patch.box.fraction_of(cell);
  if (of_box == 0) return Cover::none;
  if (!patch.is_round) return of_box == 1 ? Cover::whole : Cover::part;
  const double radius = (patch.box.east - patch.box.west) / 2;
  const double x = math::fabs(cell.x() - patch.box.x());
  const double y = math::fabs(cell.y() - patch.box.y());
  const double half_x = (cell.east - cell.west) / 2;
  const double half_y = (cell.north - cell.south) / 2;
  if (squared(x + half_x) + squared(y + half_y) <= squared(radius)) return Cover::whole;
  return squared(positive_part(x - half_x)) + squared(positive_part(y - half_y)) < squared(radius)
             ? Cover::part
             : Cover::none;
}

/// The fraction of the cell's area that the patch covers.
KOKKOS_INLINE_FUNCTION double covered_fraction(const PatchView& patch, const Box& cell) {
  if (!patch.is_round) return patch.box.fraction_of(cell);
  const Cover cover = cover_of(patch, cell);
  if (cover != Cover::part) return cover == Cover::whole ? 1 : 0;
  // The samples lie within the circle's box, so that a circle far smaller than the cell is found.
  const Box both{max(cell.west, patch.box.west), min(cell.east, patch.box.east),
                 max(cell.south, patch.box.south), min(cell.north, patch.box.north)};
  const double radius = (patch.box.east - patch.box.west) / 2;
  const double x = math::fabs(both.x() - patch.box.x());
  const double y = math::fabs(both.y() - patch.box.y());
  const double half_x = (both.east - both.west) / 2;
  const double half_y = (both.north - both.south) / 2;
  constexpr int samples = 16;  // along each side
  int within = 0;
  for (int a = 1 - samples; a < samples; a += 2) {
    for (int b = 1 - samples; b < samples; b += 2)
      within +=
          squared(x + half_x * a / samples) + squared(y + half_y * b / samples) < squared(radius)
              ? 1
              : 0;
  }
  return patch.box.fraction_of(cell) * within / squared(double{samples});
}

struct Interval {
  double lowest, highest;
};

struct Initial {
  Bed bed;
  Pyramid level, u, v;
  Span<const PatchView> patches;

  KOKKOS_INLINE_FUNCTION Conserved at(const Cell& c) const {
    // Files mark dry land with levels far below it, and a mean with those is no level.
    const bool has_marks = c.level < level.levels && level.lowest(c) < bed.lowest(c);
    const double ground = bed.mean(c);
    const double h = positive_part((has_marks ? level.at_centre(c) : level.mean(c)) - ground);
    Conserved water{h, h * u.mean(c), h * v.mean(c)};
    for (int k = 0; k < patches.extent_int(0); ++k) {
      const PatchView& patch = patches[k];
      const double share = covered_fraction(patch, bed.geometry.box(c));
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

  /// Of the surface, or of the bed where that is dry.
  KOKKOS_INLINE_FUNCTION double first_level(const Cell& c) const { return at(c).h + bed.mean(c); }

  /// Of the levels anywhere in the cell.
  KOKKOS_INLINE_FUNCTION Interval levels_in(const Cell& c) const {
    Interval span{level.lowest(c), level.barrier_height(c)};
    for (int k = 0; k < patches.extent_int(0); ++k) {
      const double own = patches[k].level;
      const Cover cover = cover_of(patches[k], bed.geometry.box(c));
      if (cover == Cover::whole) span = {own, own};
      if (cover == Cover::part) span = {min(span.lowest, own), max(span.highest, own)};
    }
    return span;
  }
};

enum Field { depth, discharge_x, discharge_y, bed, infiltrated };

/// What a cell's field holds of the bed. A solid cell is too high for any water.
KOKKOS_FORCEINLINE_FUNCTION double bed_height(const Bed& bed, const Cell& c) {
  return bed.has_solids() && bed.is_solid(c) ? 2 * Case::highest : bed.mean(c);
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
        const Conserved water = state.b[cell] > Case::highest ? Conserved{} : initial.at(c);
        state.set(cell, constants.is_dry(water.h) ? Conserved{water.h, 0, 0} : water,
                  state.b[cell]);
      });
}

}  // namespace skerry::shallow_water
