#pragma once

// Where cells lie.

#include "mesh/forest.hpp"
#include "shallow_water/subgrid.hpp"

namespace skerry::shallow_water {

using mesh::bottom, mesh::left, mesh::outside, mesh::right, mesh::top;
using mesh::coarsen, mesh::Flag, mesh::keep, mesh::refine;
using mesh::Domain, mesh::Topology, mesh::Zone;
using mesh::detail::Cell, mesh::detail::Forest, mesh::detail::Key, mesh::detail::Word;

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
    const Domain& domain = setup.domain;
    return {box.west,
            box.south,
            (box.east - box.west) / static_cast<double>(domain.nx),
            (box.north - box.south) / static_cast<double>(domain.ny),
            domain.nx,
            domain.ny};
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

}  // namespace skerry::shallow_water
