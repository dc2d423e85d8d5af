#pragma once

// Neighbours by hashing, for cells in any order (Nicholaeff, Davis, Trujillo & Robey 2012; Tumblin,
// Ahrens, Hartse & Robey 2015). The tables are keyed by a cell's own level, i and j, so the usual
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

  /// Whether a finest cell lies at its place after the first of its four.
  KOKKOS_FORCEINLINE_FUNCTION bool follows_sibling(std::int32_t own, const Cell& c) const {
    const std::int32_t first = own - static_cast<std::int32_t>(c.i % 2 + c.j % 2 * 2);
    const Cell first_child = cell(positive_part(first));
    return first >= 0 && first_child.level == c.level && first_child.i == (c.i & ~1U) &&
           first_child.j == (c.j & ~1U);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto own = static_cast<std::int32_t>(index);
    const Cell c = cell(own);
    if (c.level < max_level) {
      if (is_scattered[0] == 0) coarser(index);
    } else if ((c.i | c.j) % 2 == 0) {
      if (is_scattered[0] == 0) coarser.entry(c.parent()) = folded(own);
    } else if (!follows_sibling(own, c)) {
      raise_flag(is_scattered);
    }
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

/// For a table that holds nothing but each cell itself: the neighbour, once a search on the cell's
/// own level has `found` it, or nothing.
template <class Table>
KOKKOS_FORCEINLINE_FUNCTION std::int32_t on_any_level(const Table& table, const Cell& c, int side,
                                                      std::int32_t found, std::int64_t& probes) {
  if (found != absent) return found;
  const Cell beyond = c.across(side);
  const bool is_sibling = beyond.i / 2 == c.i / 2 && beyond.j / 2 == c.j / 2;
  if (c.level > 0 && !is_sibling) found = table.find(beyond.parent(), probes);
  if (found == absent && c.level < table.max_level)
    found = table.find(beyond.child_facing(side), probes);
  return found;
}

/// A grid for each level, of which only the pages that have cells are stored. A cache holds the
/// directory of the pages, and a cache line a tile of 4 x 4, so cells in any order cost few misses.
struct PagedTable : CellList {
  static constexpr int page_side = 16;
  static constexpr int page_entries = page_side * page_side;

  Span<std::int32_t> directory;  ///< each page's number; page 0 stands for all empty ones
  Span<std::int32_t> entries = {};

  /// In whole fours.
  static double directory_size(const Domain& domain) {
    const auto small = static_cast<double>(ceil_div(domain.nx, 2) * ceil_div(domain.ny, 2));
    const double grids = (std::ldexp(4.0, 2 * (domain.max_level - 4)) - 1) / 3;
    return 4 * (small +
                std::ceil(static_cast<double>(domain.nx * domain.ny) * positive_part(grids) / 4));
  }

  /// From level 4 on, a page is a cell four levels up. The levels before get the room of level 3.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t& page_of(const Cell& c) const {
    const int above = positive_part(c.level - 4);
    const std::uint64_t half = (nx + 1) / 2;
    const std::uint64_t first = min(c.level, 4) * half * ((ny + 1) / 2) +
                                (x_bits & ((std::uint64_t{1} << 2 * above) - 1)) * nx * ny;
    const std::uint64_t width = c.level < 4 ? half : std::uint64_t{nx} << above;
    return directory[first + c.j / page_side * width + c.i / page_side];
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t& entry(const Cell& c) const {
    return entries[std::int64_t{page_of(c)} * page_entries + (c.j & 12) * 16 + (c.i & 12) * 4 +
                   c.in_tile()];
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const Cell c = cell(static_cast<std::int32_t>(index));
    entry(c) = static_cast<std::int32_t>(index);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t find(const Cell& c, std::int64_t& probes) const {
    ++probes;
    return entry(c);
  }
};

/// The first cell to reach a page gives it the next number.
struct NumberPages {
  PagedTable table;
  Span<std::int32_t> pages;  ///< one element: the next number

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    std::int32_t& page = table.page_of(table.cell(static_cast<std::int32_t>(index)));
    if (static_cast<volatile std::int32_t&>(page) == 0 &&
        Kokkos::atomic_compare_exchange(&page, 0, -1) == 0)
      Kokkos::atomic_exchange(&page, Kokkos::atomic_fetch_add(&pages[0], 1));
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
    return holds(beyond) ? on_any_level(*this, c, side, find(beyond, probes), probes) : outside;
  }
};

}  // namespace skerry::mesh::detail
