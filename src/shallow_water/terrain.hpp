#pragma once

// Surfaces as cells of any level see them. A cell has the mean of its children and the extremes of
// its descendants, so nothing narrow is missed between the centres of coarse cells.

#include "mesh/forest.hpp"
#include "shallow_water/subgrid.hpp"

namespace skerry::shallow_water {

using mesh::bottom, mesh::left, mesh::outside, mesh::right, mesh::top;
using mesh::coarsen, mesh::Flag, mesh::keep, mesh::refine;
using mesh::Topology, mesh::Zone;
using mesh::detail::Cell, mesh::detail::Forest, mesh::detail::Phase;
using Word = std::uint64_t;

KOKKOS_FORCEINLINE_FUNCTION Cell cell_of(const Topology& topology, std::int64_t cell) {
  return {static_cast<std::uint32_t>(topology.i(cell)),
          static_cast<std::uint32_t>(topology.j(cell)), topology.level(cell)};
}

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

/// Stored down to the finest level, so that splitting and merging keep the volume below a level.
struct Bed {
  Geometry geometry;
  int max_level;
  double constant;
  Span<double> means, lows, highs;  ///< pyramids, or empty if it is constant
  Span<const double> crests;        ///< from average_surfaces()

  KOKKOS_FORCEINLINE_FUNCTION bool varies() const { return means.size() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_crests() const { return crests.size() > 0; }
  KOKKOS_FORCEINLINE_FUNCTION static bool has_solids() { return false; }
  KOKKOS_FORCEINLINE_FUNCTION static bool is_solid(const Cell&) { return false; }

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

/// Fills the finest level.
template <class Exec>
static void sample_bed(const Exec& exec, const Bed& bed, const SurfaceView& surface) {
  const std::int64_t cells = bed.geometry.nx * bed.geometry.ny << 2 * bed.max_level;
  par_for(
      "skerry::shallow_water::sample_bed", exec, cells, KOKKOS_LAMBDA(std::int64_t index) {
        const Cell c = bed.geometry.in_grid(index, bed.max_level);
        const Box box = bed.geometry.box(c);
        bed.means[bed.geometry.in_pyramid(c)] = surface.at(box.x(), box.y());
      });
}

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

/// Holds a case's surfaces in the memory of `Exec`. Every call fences.
template <class Exec>
class Terrain {
 public:
  explicit Terrain(const Case& setup)
      : geometry_(Geometry::of(setup)), max_level_(setup.domain.max_level) {}

  Bed bed_of(const Exec& exec, const Surface& surface, const std::vector<double>& crests) {
    Bed made{geometry_, max_level_, surface.values[0], {}, {}, {}, {}};
    if (surface.is_constant()) return made;
    made.crests = hold(exec, crests);
    allocate(made, max_level_, 1);
    sample_bed(exec, made, hold(exec, surface));
    fill(exec, made, max_level_);
    held_.pop_back();
    return made;
  }

  Pyramid pyramid_of(const Exec& exec, const Surface& surface) {
    Pyramid made{geometry_, hold(exec, surface), 0, {}, {}, {}};
    const double nodes_per_cell =
        max(geometry_.dx / surface.nodes.dx, geometry_.dy / surface.nodes.dy);
    while (!surface.is_constant() && made.levels < max_level_ &&
           nodes_per_cell > 1.001 * power_of_two(made.levels))
      ++made.levels;
    allocate(made, made.levels, 0);
    fill(exec, made, made.levels);
    return made;
  }

 private:
  Span<const double> hold(const Exec& exec, const std::vector<double>& values) {
    return held_.emplace_back(upload(exec, "skerry::shallow_water::surface", values));
  }

  SurfaceView hold(const Exec& exec, const Surface& surface) {
    return {surface.is_constant() ? Span<const double>() : hold(exec, surface.values),
            surface.values[0], surface.nodes};
  }

  /// Room for the extremes of `levels` levels, and for the means of those and `more`.
  template <class Layers>
  void allocate(Layers& layers, int levels, int more) {
    const auto room = [&](int count) {
      return span(held_.emplace_back(uninitialized<Vector<double, Exec>>(
          "skerry::shallow_water::pyramid", geometry_.cells_before(count))));
    };
    layers.lows = room(levels);
    layers.highs = room(levels);
    layers.means = room(levels + more);
  }

  template <class Layers>
  void fill(const Exec& exec, const Layers& layers, int levels) const {
    for (int level = levels - 1; level >= 0; --level) {
      par_for("skerry::shallow_water::fill_level", exec, geometry_.nx * geometry_.ny << 2 * level,
              FillLevel<Layers>{layers, level});
    }
    exec.fence();
  }

  Geometry geometry_;
  int max_level_;
  std::vector<Vector<double, Exec>> held_;
};

}  // namespace skerry::shallow_water
