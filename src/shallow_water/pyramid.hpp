#pragma once

// Surfaces as cells of any level see them. A cell has the mean of its children and the extremes of
// its descendants, so nothing narrow is missed between the centres of coarse cells.

#include "shallow_water/geometry.hpp"

namespace skerry::shallow_water {

/// Stored down to the finest level, so that splitting and merging keep the volume below a level.
struct Bed {
  Geometry geometry;
  int max_level;
  double constant;
  Span<double> means, lows, highs;  ///< pyramids, or empty if it is constant
  Span<const double> crests;        ///< from find_crests()

  KOKKOS_FORCEINLINE_FUNCTION bool varies() const { return means.size() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_crests() const { return crests.size() > 0; }

  KOKKOS_FORCEINLINE_FUNCTION double mean(const Cell& c) const {
    return varies() ? means[geometry.in_pyramid(c)] : constant;
  }
  KOKKOS_FORCEINLINE_FUNCTION double lowest(const Cell& c) const {
    return varies() && c.level < max_level ? lows[geometry.in_pyramid(c)] : mean(c);
  }
  KOKKOS_FORCEINLINE_FUNCTION double highest(const Cell& c) const {
    return varies() && c.level < max_level ? highs[geometry.in_pyramid(c)] : mean(c);
  }

  /// Of a face between two finest cells. There must be crests.
  KOKKOS_FORCEINLINE_FUNCTION double crest(const Cell& c, int side) const {
    const std::int64_t columns = geometry.nx << max_level;
    const std::int64_t before = side == left ? 1 : side == bottom ? columns : 0;
    return crests[2 * (c.j * columns + c.i - before) + side / 2];
  }

  /// What a cell adds to its parent's highest(). A crest counts at twice its height, since it holds
  /// back the water over it until that is about as deep.
  KOKKOS_INLINE_FUNCTION double barrier_height(const Cell& c) const {
    double height = highest(c);
    for (int side = 0; side < 4 && has_crests() && c.level == max_level; ++side) {
      if ((side != left || c.i > 0) && (side != bottom || c.j > 0))
        height = max(height, 2 * crest(c, side) - mean(c));
    }
    return height;
  }
};

/// A Surface, for kernels.
struct SurfaceView {
  Span<const double> values;  ///< empty if it is constant
  double constant;
  Nodes nodes;

  KOKKOS_FORCEINLINE_FUNCTION bool varies() const { return values.size() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION double at(double x, double y) const {
    return varies() ? interpolate(values, nodes, (x - nodes.x) / nodes.dx, (y - nodes.y) / nodes.dy)
                    : constant;
  }
};

struct SampleBed {
  Bed bed;
  SurfaceView surface;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    const Cell c = bed.geometry.in_grid(index, bed.max_level);
    const Box box = bed.geometry.box(c);
    bed.means[bed.geometry.in_pyramid(c)] = surface.at(box.x(), box.y());
  }
};

/// Any other surface. Only the levels that are coarser than its nodes are stored.
struct Pyramid {
  Geometry geometry;
  SurfaceView surface;
  int levels;
  Span<double> means, lows, highs;

  KOKKOS_FORCEINLINE_FUNCTION double at_centre(const Cell& c) const {
    const Box box = geometry.box(c);
    return surface.at(box.x(), box.y());
  }
  KOKKOS_FORCEINLINE_FUNCTION double mean(const Cell& c) const { return from(means, c); }
  KOKKOS_FORCEINLINE_FUNCTION double lowest(const Cell& c) const { return from(lows, c); }
  KOKKOS_FORCEINLINE_FUNCTION double barrier_height(const Cell& c) const { return from(highs, c); }

  KOKKOS_FORCEINLINE_FUNCTION double from(const Span<double>& stored, const Cell& c) const {
    return c.level < levels ? stored[geometry.in_pyramid(c)] : at_centre(c);
  }
};

/// Of a Bed or a Pyramid, from the next finer level.
template <class Layers>
struct FillLevel {
  Layers of;
  int level;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    const Cell c = of.geometry.in_grid(index, level);
    const std::int64_t at = of.geometry.in_pyramid(c);
    const Cell children[4] = {c.child(0, 0), c.child(1, 1), c.child(1, 0), c.child(0, 1)};
    of.means[at] = ((of.mean(children[0]) + of.mean(children[1])) +
                    (of.mean(children[2]) + of.mean(children[3]))) /
                   4;
    of.lows[at] = of.highs[at] = of.means[at];
    for (const Cell& child : children) {
      of.lows[at] = min(of.lows[at], of.lowest(child));
      of.highs[at] = max(of.highs[at], of.barrier_height(child));
    }
  }
};

}  // namespace skerry::shallow_water
