#pragma once

// The mesh "rings": 256 x 256 coarse cells, split up to six times near five circles.

#include "mesh/neighbour_query.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/mesh/detail/morton.hpp>

namespace skerry::perf {

inline mesh::Domain rings_domain(int copies) { return {256 * copies, 256, 6}; }

inline void add_rings(mesh::detail::HostCells& cells, int i, int j, int level, int deepest) {
  const std::int64_t side = 64 >> level;
  const std::int64_t square =
      squared(i * side % (256 * 64) + side / 2 - 8100) + squared(j * side + side / 2 - 8300);
  const std::int64_t reach = 9 + 16 * side;
  for (std::int64_t radius = 1500; radius <= 7500 && level < deepest; radius += 1500) {
    if (square <= squared(radius - reach) || square >= squared(radius + reach)) continue;
    for (int k = 0; k < 4; ++k) add_rings(cells, 2 * i + k % 2, 2 * j + k / 2, level + 1, deepest);
    return;
  }
  cells.i.push_back(i);
  cells.j.push_back(j);
  cells.level.push_back(level);
}

/// In Morton order. With all six levels each copy has 15,919,336 cells. They lie from west to east.
inline mesh::detail::HostCells rings(int deepest, int copies) {
  mesh::detail::HostCells cells;
  for (int copy = 0; copy < copies; ++copy) {
    for (mesh::detail::Key key = 0; key < 256 * 256; ++key) {
      add_rings(cells, 256 * copy + static_cast<int>(mesh::detail::gathered(key)),
                static_cast<int>(mesh::detail::gathered(key >> 1)), 0, deepest);
    }
  }
  return cells;
}

}  // namespace skerry::perf
