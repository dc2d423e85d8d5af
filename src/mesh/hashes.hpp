#pragma once

// Neighbours by hashing, for cells in any order (Nicholaeff, Davis, Trujillo & Robey 2012; Tumblin,
// Ahrens, Hartse & Robey 2015). Both tables are keyed by a cell's own level, i and j, so the usual
// neighbour, of the same level, is the first read.

#include "mesh/curve.hpp"
#include "mesh/functors.hpp"

namespace skerry::mesh::detail {

struct CellList {
  Span<const std::int32_t> i, j, level;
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

  Span<std::int32_t> entries;
  std::uint64_t width = nx | 1;  ///< of the coarse grid; odd, so that rows fall in other cache sets
  std::uint64_t area = width * ny;

  /// Of all levels before this one, in whole fours.
  static double entries_before(const Domain& domain, int level) {
    return 4 * std::ceil(static_cast<double>(domain.nx | 1) * static_cast<double>(domain.ny) *
                         (std::ldexp(1.0, 2 * level) - 1) / 12);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t& entry(const Cell& c) const {
    return entries[area * (x_bits & ((std::uint64_t{1} << 2 * c.level) - 1)) +
                   c.j * (width << c.level) + c.i];
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto own = static_cast<std::int32_t>(index);
    const Cell c = cell(own);
    entry(c) = own;
    if (c.level > 0) entry(c.parent()) = split;
    if (c.level == max_level) return;
    SKERRY_UNROLL
    for (int k = 0; k < 4; ++k) entry(c.child(k % 2, k / 2)) = own;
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

/// A PerfectTable without its finest level, which is three quarters of it. The finest cells come in
/// fours. Where those lie together in Morton order, their parent's entry can hold the first.
struct FoldedTable : CellList {
  PerfectTable coarser;  ///< with one level less
  Span<int> is_scattered;

  /// Between a first child's index and its parent's entry, in either direction.
  KOKKOS_FORCEINLINE_FUNCTION static std::int32_t folded(std::int32_t first) {
    return PerfectTable::split - 1 - first;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto own = static_cast<std::int32_t>(index);
    const Cell c = cell(own);
    if (c.level < max_level) return coarser(index);
    const std::int32_t first = own - static_cast<std::int32_t>(c.i % 2 + c.j % 2 * 2);
    const Cell first_child = cell(positive_part(first));
    if (first < 0 || first_child.level != c.level || first_child.i != (c.i & ~1U) ||
        first_child.j != (c.j & ~1U))
      raise_flag(is_scattered);
    if (first == own) coarser.entry(c.parent()) = folded(own);
  }

  /// For a cell that is not of the finest level.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t neighbour(const Cell& c, int side,
                                                     std::int64_t& probes) const {
    const std::int32_t found = coarser.neighbour(c, side, probes);
    return found >= outside ? found : folded(found) + (side == left ? 1 : side == bottom ? 2 : 0);
  }

  /// Of a finest cell, in a parent beside its own, as the child with that `place`.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t cousin(const Cell& parent, std::int32_t place) const {
    if (!holds(parent)) return outside;
    const std::int32_t found = coarser.entry(parent);
    return found >= 0 ? found : folded(found) + place;
  }
};

/// A slot holds an index alone, and the key is checked against the cell itself. The cells of a tile
/// get neighbouring slots, so that a warp touches few cache lines.
struct CompactTable : CellList {
  static constexpr std::int32_t empty = absent;
  static constexpr std::uint32_t stride = 17;  ///< odd, so a search meets every slot; past a tile

  Span<std::int32_t> slots;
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
