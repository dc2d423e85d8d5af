#pragma once

// Shapes, and surfaces other than the bed, as cells of any level see them. A cell has the mean of
// its children and the extremes of its descendants, so nothing narrow is missed between the centres
// of coarse cells.

#include "shallow_water/shape_map.hpp"
#include "shallow_water/tile_store.hpp"

namespace skerry::shallow_water {

using mesh::bottom, mesh::left, mesh::outside, mesh::right, mesh::top;
using mesh::coarsen, mesh::Flag, mesh::keep, mesh::refine;
using mesh::Zone;
using mesh::detail::Forest, mesh::detail::Phase;
using Word = std::uint64_t;

/// 2^level, without a conversion.
KOKKOS_FORCEINLINE_FUNCTION double power_of_two(int level) {
  return same_bits<double>(std::uint64_t{1023U + level} << 52);
}

struct Geometry {
  double west, south, dx, dy;  ///< of the coarse cells
  std::int64_t nx, ny;

  static Geometry of(const Case& setup) {
    const Box& box = setup.extent;
    const double dx = (box.east - box.west) / static_cast<double>(setup.domain.nx);
    const double dy = (box.north - box.south) / static_cast<double>(setup.domain.ny);
    return {box.west, box.south, dx, dy, setup.domain.nx, setup.domain.ny};
  }

  KOKKOS_FORCEINLINE_FUNCTION Box box(const Cell& c) const {
    const double width = dx * power_of_two(-c.level);
    const double height = dy * power_of_two(-c.level);
    return {west + c.i * width, west + (c.i + 1.0) * width, south + c.j * height,
            south + (c.j + 1.0) * height};
  }

  // A pyramid holds a whole grid for each level, row by row, the coarsest first.

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t cells_before(int level) const {
    return nx * ny * (((std::int64_t{1} << 2 * level) - 1) / 3);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t in_pyramid(const Cell& c) const {
    return cells_before(c.level) + c.j * (nx << c.level) + c.i;
  }

  KOKKOS_FORCEINLINE_FUNCTION Cell in_grid(std::int64_t index, int level) const {
    return {static_cast<std::uint32_t>(index % (nx << level)),
            static_cast<std::uint32_t>(index / (nx << level)), level};
  }
};

/// A Surface, for kernels.
struct SurfaceView {
  Span<const double> values;  ///< empty if it is constant
  double constant;
  Nodes nodes;
  bool is_stepwise;

  KOKKOS_FORCEINLINE_FUNCTION bool varies() const { return values.size() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION double at(double x, double y) const {
    if (!varies()) return constant;
    const double column = (x - nodes.x) / nodes.dx;
    const double row = (y - nodes.y) / nodes.dy;
    constexpr double half = 0.5 + node_rounding;
    return interpolate(values, nodes, is_stepwise ? math::floor(column + half) : column,
                       is_stepwise ? math::floor(row + half) : row);
  }
};

/// Only the levels that are coarser than the surface's nodes are stored.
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
  KOKKOS_FORCEINLINE_FUNCTION double highest(const Cell& c) const { return from(highs, c); }

  KOKKOS_FORCEINLINE_FUNCTION double from(const Span<double>& stored, const Cell& c) const {
    return c.level < levels ? stored[geometry.in_pyramid(c)] : at_centre(c);
  }
};

/// From the next finer level.
struct FillLevel {
  Pyramid of;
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
      of.highs[at] = max(of.highs[at], of.highest(child));
    }
  }
};

/// A ShapeMap, for kernels.
struct ShapeMapView {
  Span<const std::int64_t> index;  ///< empty if there is no map
  Span<const CoverRun> runs;

  KOKKOS_FORCEINLINE_FUNCTION bool exists() const { return index.size() > 0; }
  KOKKOS_INLINE_FUNCTION ShapeCover at(const Cell& c) const {
    return cover_in(index, runs, c.i, c.j, c.level);
  }
};

enum class Cover { none, part, whole };

/// A Shape, for kernels. A box and a circle cut cells; polygons hold whole finest cells.
struct ShapeView {
  Box box;
  bool is_round;
  ShapeMapView polygons;

  KOKKOS_INLINE_FUNCTION Cover cover_of(const Geometry& geometry, const Cell& c) const {
    const Box cell = geometry.box(c);
    if (!is_round || box.fraction_of(cell) == 0) {
      const double share = share_of(geometry, c);
      return share == 0 ? Cover::none : share == 1 ? Cover::whole : Cover::part;
    }
    const double x = math::fabs(cell.x() - box.x());
    const double y = math::fabs(cell.y() - box.y());
    const double half_x = (cell.east - cell.west) / 2;
    const double half_y = (cell.north - cell.south) / 2;
    return circle_holds(x + half_x, y + half_y)                                 ? Cover::whole
           : circle_holds(positive_part(x - half_x), positive_part(y - half_y)) ? Cover::part
                                                                                : Cover::none;
  }

  /// Of the cell's area.
  KOKKOS_INLINE_FUNCTION double share_of(const Geometry& geometry, const Cell& c) const {
    const Box cell = geometry.box(c);
    const double of_box = box.fraction_of(cell);
    if (of_box == 0 || !is_round)
      return of_box > 0 && polygons.exists() ? polygons.at(c).share : of_box;
    // The samples lie within the circle's box, so that a circle far smaller than the cell is found.
    const Box both{max(cell.west, box.west), min(cell.east, box.east), max(cell.south, box.south),
                   min(cell.north, box.north)};
    const double x = math::fabs(both.x() - box.x());
    const double y = math::fabs(both.y() - box.y());
    const double half_x = (both.east - both.west) / 2;
    const double half_y = (both.north - both.south) / 2;
    if (circle_holds(x + half_x, y + half_y)) return of_box;
    if (!circle_holds(positive_part(x - half_x), positive_part(y - half_y))) return 0;
    constexpr int samples = 16;  // along each side
    int within = 0;
    for (int a = 1 - samples; a < samples; a += 2) {
      for (int b = 1 - samples; b < samples; b += 2)
        within += circle_holds(x + half_x * a / samples, y + half_y * b / samples) ? 1 : 0;
    }
    return of_box * within / squared(double{samples});
  }

  /// By more than rounding.
  KOKKOS_INLINE_FUNCTION bool overlaps(const Geometry& geometry, const Cell& c) const {
    return is_round || polygons.exists() ? cover_of(geometry, c) != Cover::none
                                         : box.fraction_of(geometry.box(c)) > 1e-9;
  }

  /// Its centre or, of polygons, half of it.
  KOKKOS_INLINE_FUNCTION bool holds(const Geometry& geometry, const Cell& c) const {
    if (polygons.exists()) return share_of(geometry, c) >= 0.5;
    const Box cell = geometry.box(c);
    return is_round ? circle_holds(cell.x() - box.x(), cell.y() - box.y())
                    : box.contains(cell.x(), cell.y());
  }

  /// From its centre.
  KOKKOS_FORCEINLINE_FUNCTION bool circle_holds(double x, double y) const {
    return squared(x) + squared(y) < squared((box.east - box.west) / 2);
  }
};

/// Manning's n: that of the zones, and elsewhere that of the case's surface.
struct Roughness {
  Geometry geometry;
  Pyramid base;
  ShapeMapView zones;

  bool varies() const { return base.surface.varies() || zones.exists(); }

  KOKKOS_INLINE_FUNCTION double mean(const Cell& c) const {
    if (!zones.exists()) return base.mean(c);
    const ShapeCover cover = zones.at(c);
    return (1 - cover.share) * base.mean(c) + cover.mean;
  }
};

/// Holds a case's surfaces and shapes in the memory of `Exec`. The case must outlive it. Every call
/// fences.
template <class Exec>
class Terrain {
 public:
  explicit Terrain(const Case& setup) : setup_(setup), geometry_(Geometry::of(setup)) {}

  Pyramid pyramid_of(const Exec& exec, const Surface& surface) {
    const SurfaceView view{
        surface.is_constant() ? Span<const double>() : hold(exec, surface.values, values_),
        surface.values[0], surface.nodes, surface.is_stepwise};
    Pyramid made{geometry_, view, 0, {}, {}, {}};
    const double nodes_per_cell =
        max(geometry_.dx / surface.nodes.dx, geometry_.dy / surface.nodes.dy);
    while (!surface.is_constant() && made.levels < setup_.domain.max_level &&
           nodes_per_cell > 1.001 * power_of_two(made.levels))
      ++made.levels;
    for (Span<double>* layer : {&made.means, &made.lows, &made.highs}) {
      *layer = values_.emplace_back(uninitialized<Vector<double, Exec>>(
          "skerry::shallow_water::pyramid", geometry_.cells_before(made.levels)));
    }
    for (int level = made.levels - 1; level >= 0; --level) {
      par_for("skerry::shallow_water::fill_level", exec, geometry_.nx * geometry_.ny << 2 * level,
              FillLevel{made, level});
    }
    exec.fence();
    return made;
  }

  Roughness roughness(const Exec& exec) {
    ShapeMap::Shapes zones;
    for (const GroundZone& zone : setup_.zones) {
      if (zone.manning) zones.emplace_back(&zone.shape, *zone.manning);
    }
    return {geometry_, pyramid_of(exec, setup_.manning), map_of(exec, zones)};
  }

  ShapeView view_of(const Exec& exec, const Shape& shape) {
    return {shape.box, shape.is_round,
            shape.polygons.empty() ? ShapeMapView{} : map_of(exec, {{&shape, 1}})};
  }

 private:
  template <class T>
  static Span<const T> hold(const Exec& exec, const std::vector<T>& values,
                            std::vector<Vector<T, Exec>>& held) {
    return held.emplace_back(upload(exec, "skerry::shallow_water::surface", values));
  }

  ShapeMapView map_of(const Exec& exec, const ShapeMap::Shapes& shapes) {
    const ShapeMap map(setup_, shapes, ShapeMap::Overlap::later_wins);
    return {hold(exec, map.index, indices_), hold(exec, map.runs, runs_)};
  }

  const Case& setup_;
  Geometry geometry_;
  std::vector<Vector<double, Exec>> values_;
  std::vector<Vector<std::int64_t, Exec>> indices_;
  std::vector<Vector<CoverRun, Exec>> runs_;
};

}  // namespace skerry::shallow_water
