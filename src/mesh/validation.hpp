#pragma once

// The rules of a mesh, checked exactly. Each check throws InputError on every rank.

#include "mesh/forest.hpp"

namespace skerry::mesh::detail {

/// Gives each cell its id.
template <class Exec>
static void identify_in_range(const Exec& exec, const CellList& cells, Partition<Exec>& partition) {
  grow(exec, partition.ids.now, "skerry::mesh::column", partition.owned);
  const Span<Id> ids = partition.ids.now;
  const auto index = first_fault(
      exec, partition.owned, KOKKOS_LAMBDA(std::int64_t k) {
        const Cell c = cells.cell(static_cast<std::int32_t>(k));
        if (c.level < 0 || c.level > cells.max_level || !cells.holds(c)) return true;
        ids[k] = id_of(c.i, c.j, cells.max_level - c.level);
        return false;
      });
  const std::int64_t first = sum_before(partition.ranks, partition.owned);
  partition.ranks.together([&] {
    const auto at = [&](const auto& column) { return element_of(exec, column, *index); };
    SKERRY_REQUIRE(!index, "cell " << first + *index << " "
                                   << describe(at(cells.i), at(cells.j), at(cells.level))
                                   << " is out of range: level must be from 0 to "
                                   << cells.max_level << ", i from 0 to below " << cells.nx
                                   << " * 2^level, and j to below " << cells.ny << " * 2^level");
  });
}

/// Where the cell after this one must start. The id 0 stands before the first cell.
KOKKOS_FORCEINLINE_FUNCTION Key key_after(const Grid& grid, Id id) {
  return grid.next_held(first_key(id) + area_of(id));
}

/// For cells in order.
template <class Exec>
static void require_tiling(const Exec& exec, const Grid& grid, const Partition<Exec>& partition) {
  const Span<const Id> ids = partition.ids.now;
  Id before = 0;
  const auto lasts = partition.ranks.gather_all(
      std::vector{partition.owned > 0 ? element_of(exec, ids, partition.owned - 1) : 0});
  for (int rank = 0; rank < partition.ranks.rank(); ++rank)
    before = lasts[rank][0] != 0 ? lasts[rank][0] : before;
  const auto index = first_fault(
      exec, partition.owned, KOKKOS_LAMBDA(std::int64_t k) {
        return first_key(ids[k]) != key_after(grid, k > 0 ? ids[k - 1] : before);
      });
  partition.ranks.together([&] {
    if (!index && partition.ranks.rank() + 1 < partition.ranks.size()) return;
    const std::int64_t place = index.value_or(partition.owned);
    if (place > 0) before = element_of(exec, ids, place - 1);
    const Key expected = key_after(grid, before);
    const Key found = index ? first_key(element_of(exec, ids, place)) : end_of_keys;
    SKERRY_REQUIRE(found >= expected, "the cells " << grid.describe(before) << " and "
                                                   << grid.describe(element_of(exec, ids, place))
                                                   << " overlap");
    SKERRY_REQUIRE(found == expected,
                   "there is a gap: no cell covers "
                       << grid.describe(2 * expected + 1)
                       << (before == 0 ? "" : ", after the cell " + grid.describe(before)));
  });
}

/// The forest must have its inner ghosts, and the neighbours that were `found` along its curve.
template <class Exec>
static void require_balance(const Exec& exec, const Forest<Exec>& forest,
                            const NeighbourArrays& found) {
  const Topology topology = forest.topology();
  const auto face = first_fault(
      exec, 4 * forest.size(), KOKKOS_LAMBDA(std::int64_t k) {
        // The finer cell of a pair always sees the other.
        const std::int32_t other = topology.neighbour(k / 4, static_cast<int>(k % 4));
        return other >= 0 && topology.level(other) < topology.level(k / 4) - 1;
      });
  const auto named = [&](std::int64_t cell) {
    return forest.curve().grid.describe(element_of(exec, forest.curve().ids, cell));
  };
  forest.ranks().together([&] {
    if (!face) return;
    const std::int32_t coarse = element_of(exec, found.by_side[*face % 4], *face / 4);
    throw InputError(
        "the cells " + named(*face / 4) + " and " + named(coarse) +
        " share a face but differ by more than one level, which breaks the 2:1 balance");
  });
}

}  // namespace skerry::mesh::detail
