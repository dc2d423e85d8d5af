#pragma once

// Where cells lie, and the surfaces below and above them, as kernels see those.

#include "mesh/keys.hpp"
#include "mesh/water/case.hpp"
#include "mesh/workspace.hpp"

#include <skerry/mesh/topology.hpp>

namespace skerry::mesh::water {

using detail::Cell;

KOKKOS_FORCEINLINE_FUNCTION Cell cell_of(const Topology& topology, std::int64_t cell) {
  return {static_cast<std::uint32_t>(topology.i(cell)),
          static_cast<std::uint32_t>(topology.j(cell)), topology.level(cell)};
}

/// 2^level, without a conversion.
KOKKOS_FORCEINLINE_FUNCTION double parts_at(int level) {
  return detail::same_bits<double>(std::uint64_t{1023U + level} << 52);
}

struct Frame {
  double west, south, dx, dy;  ///< of the coarse cells
  std::int64_t nx, ny;

  static Frame of(const Case& setup) {
    const Box& box = setup.extent;
    const Domain& domain = setup.domain;
    return {box.west,
            box.south,
            (box.east - box.west) / static_cast<double>(domain.nx),
            (box.north - box.south) / static_cast<double>(domain.ny),
            domain.nx,
            domain.ny};
  }

  KOKKOS_FORCEINLINE_FUNCTION Box box(const Cell& c) const {
    const double width = dx * parts_at(-c.level);
    const double height = dy * parts_at(-c.level);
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

struct SurfaceView {
  const double* values;  ///< null if it is constant
  double constant;
  Nodes nodes;

  KOKKOS_INLINE_FUNCTION double at(const Box& cell) const {
    if (values == nullptr) return constant;
    const double x =
        clamped((cell.x() - nodes.x) / nodes.dx, 0.0, static_cast<double>(nodes.columns - 1));
    const double y =
        clamped((cell.y() - nodes.y) / nodes.dy, 0.0, static_cast<double>(nodes.rows - 1));
    const auto column = static_cast<std::int64_t>(x);
    const auto row = static_cast<std::int64_t>(y);
    const auto along = [&](std::int64_t in_row) {
      const double* own = values + smaller(in_row, nodes.rows - 1) * nodes.columns;
      return own[column] + (x - static_cast<double>(column)) *
                               (own[smaller(column + 1, nodes.columns - 1)] - own[column]);
    };
    return along(row) + (y - static_cast<double>(row)) * (along(row + 1) - along(row));
  }
};

/// The bed is sampled on the finest level alone. A coarser cell has the mean of its children, and
/// the extremes of its finest descendants.
struct Bed {
  Frame frame;
  int max_level;
  double constant;
  double *means, *lows, *highs;  ///< pyramids, or null if it is constant

  KOKKOS_FORCEINLINE_FUNCTION double mean(const Cell& c) const {
    return means != nullptr ? means[frame.in_pyramid(c)] : constant;
  }
  KOKKOS_FORCEINLINE_FUNCTION double lowest(const Cell& c) const {
    return means != nullptr && c.level < max_level ? lows[frame.in_pyramid(c)] : mean(c);
  }
  KOKKOS_FORCEINLINE_FUNCTION double highest(const Cell& c) const {
    return means != nullptr && c.level < max_level ? highs[frame.in_pyramid(c)] : mean(c);
  }
};

struct FillBed {
  Bed bed;
  SurfaceView surface;
  int level;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    const Cell c = bed.frame.in_grid(index, level);
    const std::int64_t at = bed.frame.in_pyramid(c);
    if (level == bed.max_level) {
      bed.means[at] = surface.at(bed.frame.box(c));
      return;
    }
    const Cell children[4] = {c.child(0, 0), c.child(1, 1), c.child(1, 0), c.child(0, 1)};
    bed.means[at] = ((bed.mean(children[0]) + bed.mean(children[1])) +
                     (bed.mean(children[2]) + bed.mean(children[3]))) /
                    4;
    bed.lows[at] = bed.highs[at] = bed.means[at];
    for (const Cell& child : children) {
      bed.lows[at] = smaller(bed.lows[at], bed.lowest(child));
      bed.highs[at] = larger(bed.highs[at], bed.highest(child));
    }
  }
};

struct Conserved {
  double h, qx, qy;
};

/// The water at the start.
struct Initial {
  SurfaceView level, u, v;
  const Patch* patches;
  int patch_count;

  KOKKOS_INLINE_FUNCTION Conserved at(const Box& cell, double bed) const {
    const double h = positive_part(level.at(cell) - bed);
    Conserved water{h, h * u.at(cell), h * v.at(cell)};
    for (int k = 0; k < patch_count; ++k) {
      const Patch& patch = patches[k];
      const double share = share_within(patch, cell);
      const double own = share * positive_part(patch.level - bed);
      water = {(1 - share) * water.h + own, (1 - share) * water.qx + own * patch.u,
               (1 - share) * water.qy + own * patch.v};
    }
    return water;
  }

  KOKKOS_INLINE_FUNCTION static double share_within(const Patch& patch, const Box& cell) {
    const double of_box = patch.box.share_of(cell);
    if (!patch.is_round || of_box == 0) return of_box;
    const double radius = (patch.box.east - patch.box.west) / 2;
    const double x = math::fabs(cell.x() - patch.box.x());
    const double y = math::fabs(cell.y() - patch.box.y());
    const double half_x = (cell.east - cell.west) / 2;
    const double half_y = (cell.north - cell.south) / 2;
    if (squared(x + half_x) + squared(y + half_y) <= squared(radius)) return 1;
    if (squared(positive_part(x - half_x)) + squared(positive_part(y - half_y)) >= squared(radius))
      return 0;
    constexpr int samples = 16;  // along each side of a cell that the circle cuts
    int within = 0;
    for (int a = 1 - samples; a < samples; a += 2) {
      for (int b = 1 - samples; b < samples; b += 2)
        within +=
            squared(x + half_x * a / samples) + squared(y + half_y * b / samples) < squared(radius)
                ? 1
                : 0;
    }
    return within / squared(double{samples});
  }
};

/// Holds a case's surfaces in the memory of `Exec`.
template <class Exec>
class Terrain {
 public:
  /// Fences.
  Terrain(const Exec& exec, const Case& setup)
      : frame(Frame::of(setup)), patches_(upload(exec, "skerry::mesh::patches", setup.patches)) {
    manning = keep(exec, setup.manning);
    initial = {keep(exec, setup.level), keep(exec, setup.u), keep(exec, setup.v), patches_.data(),
               static_cast<int>(setup.patches.size())};
    const int finest = setup.domain.max_level;
    bed = {frame, finest, setup.bed.values[0], nullptr, nullptr, nullptr};
    if (setup.bed.is_constant()) return;
    const std::int64_t coarser = frame.cells_before(finest);
    bed.lows = held_
                   .emplace_back(uninitialized<Vector<double, Exec>>(
                       "skerry::mesh::bed", 2 * coarser + frame.cells_before(finest + 1)))
                   .data();
    bed.highs = bed.lows + coarser;
    bed.means = bed.highs + coarser;
    const SurfaceView surface = keep(exec, setup.bed);
    for (int level = finest; level >= 0; --level) {
      Kokkos::parallel_for("skerry::mesh::fill_bed", range(exec, frame.nx * frame.ny << 2 * level),
                           FillBed{bed, surface, level});
    }
    exec.fence();
    held_.pop_back();
  }

  Frame frame;
  Bed bed = {};
  SurfaceView manning = {};
  Initial initial = {};

 private:
  SurfaceView keep(const Exec& exec, const Surface& surface) {
    return {surface.is_constant()
                ? nullptr
                : held_.emplace_back(upload(exec, "skerry::mesh::surface", surface.values)).data(),
            surface.values[0], surface.nodes};
  }

  Vector<Patch, Exec> patches_;
  std::vector<Vector<double, Exec>> held_;
};

/// The fields of a Forest.
struct State {
  double *h, *qx, *qy, *b;

  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Conserved& water,
                                       double bed) const {
    h[cell] = water.h;
    qx[cell] = water.qx;
    qy[cell] = water.qy;
    b[cell] = bed;
  }
};

}  // namespace skerry::mesh::water
