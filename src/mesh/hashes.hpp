#pragma once

// Neighbours by hashing, for cells in any order (Nicholaeff, Davis, Trujillo & Robey 2012; Tumblin,
// Ahrens, Hartse & Robey 2015). Both tables are keyed by a cell's own level, i and j, so the usual
// neighbour, of the same level, is the first read. Both keep small tiles of cells together.

#include "mesh/keys.hpp"
#include "mesh/probes.hpp"

namespace skerry::mesh::detail {

struct CellList {
  const std::int32_t *i, *j, *level;
  std::uint32_t nx, ny;
  int max_level;

  KOKKOS_FORCEINLINE_FUNCTION Cell cell(std::int32_t index) const {
    return {static_cast<std::uint32_t>(i[index]), static_cast<std::uint32_t>(j[index]),
            level[index]};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool holds(const Cell& c) const {
    return c.i >> c.level < nx && c.j >> c.level < ny;
  }
};

/// A grid for each level. A cell writes its index to its own entry and to those of its children,
/// and marks its parent's. That covers all that a 2:1 neighbour asks, so a whole mesh needs no
/// clearing.
struct PerfectTable : CellList {
  static constexpr std::int32_t split = -3;

  std::int32_t* entries;

  /// Of all levels before this one, if the coarse grid is padded to whole tiles.
  static double entries_before(const Domain& domain, int level) {
    return static_cast<double>(ceil_div(domain.nx, 4)) *
           static_cast<double>(ceil_div(domain.ny, 4)) * 16 * (std::ldexp(1.0, 2 * level) - 1) / 3;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t& entry(const Cell& c) const {
    const std::uint32_t across = (nx + 3) / 4;
    const std::uint64_t before = std::uint64_t{across} * ((ny + 3) / 4) *
                                 (0x5555555555555555U & ((std::uint64_t{1} << 2 * c.level) - 1));
    return entries[16 * (before + std::uint64_t{c.j / 4} * (across << c.level) + c.i / 4) +
                   c.in_tile()];
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto own = static_cast<std::int32_t>(index);
    const Cell c = cell(own);
    entry(c) = own;
    if (c.level > 0) entry(c.parent()) = split;
    if (c.level == max_level) return;
    std::int32_t* children = &entry(c.child(0, 0));
    for (int k = 0; k < 4; ++k) children[k] = own;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t neighbour(const Cell& c, int side,
                                                     std::int64_t& probes) const {
    const Cell beyond = c.across(side);
    if (!holds(beyond)) return outside;
    const std::int32_t found = entry(beyond);
    probes += found == split ? 2 : 1;
    return found == split && c.level < max_level ? entry(beyond.child_facing(side)) : found;
  }
};

/// A slot holds an index alone, and the key is checked against the cell itself.
struct CompactTable : CellList {
  static constexpr std::int32_t empty = absent;
  static constexpr std::uint32_t stride = 17;  ///< odd, so a search meets every slot; past a tile

  std::int32_t* slots;
  std::uint32_t mask;

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t home(const Cell& c) const {
    std::uint32_t hash =
        (c.i / 4 * 0x9e3779b1U) ^
        (c.j / 4 * 0x85ebca77U + static_cast<std::uint32_t>(c.level) * 0xc2b2ae3dU);
    hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
    hash = (hash ^ hash >> 12) * 0x297a2d39U;
    return (hash ^ hash >> 15 ^ c.in_tile()) & mask;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto own = static_cast<std::int32_t>(index);
    std::uint32_t slot = home(cell(own));
    while (Kokkos::atomic_compare_exchange(&slots[slot], +empty, own) != empty)
      slot = (slot + stride) & mask;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t find(const Cell& c, std::int64_t& probes) const {
    for (std::uint32_t slot = home(c);; slot = (slot + stride) & mask) {
      ++probes;
      const std::int32_t found = slots[slot];
      if (found == empty) return found;
      if (static_cast<std::uint32_t>(i[found]) == c.i &&
          static_cast<std::uint32_t>(j[found]) == c.j && level[found] == c.level)
        return found;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t neighbour(const Cell& c, int side,
                                                     std::int64_t& probes) const {
    const Cell beyond = c.across(side);
    if (!holds(beyond)) return outside;
    std::int32_t found = find(beyond, probes);
    const bool is_sibling = beyond.i / 2 == c.i / 2 && beyond.j / 2 == c.j / 2;
    if (found == empty && c.level > 0 && !is_sibling) found = find(beyond.parent(), probes);
    if (found == empty && c.level < max_level) found = find(beyond.child_facing(side), probes);
    return found;
  }
};

}  // namespace skerry::mesh::detail
