#pragma once

// The rules of a mesh, checked exactly. Each check throws InputError on every rank.

#include "mesh/curve.hpp"
#include "mesh/hashes.hpp"
#include "mesh/partition.hpp"

#include <optional>

namespace skerry::mesh::detail {

inline constexpr Word no_fault = ~Word{0};

/// Leaves the first index for which `is_wrong` holds.
template <class Test>
struct FindFault {
  Test is_wrong;
  Span<Word> first;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    if (is_wrong(index)) lower_to(&first[0], static_cast<Word>(index));
  }
};

template <class Exec, class Test>
std::optional<std::int64_t> first_fault(const Exec& exec, std::int64_t count,
                                        const Test& is_wrong) {
  DeviceScalar<Word, Exec> first;
  par_for("skerry::mesh::find_fault", exec, count,
          FindFault<Test>{is_wrong, first.reset(exec, no_fault)});
  const Word found = first.read(exec);
  return found == no_fault ? std::nullopt : std::optional(static_cast<std::int64_t>(found));
}

/// Gives each cell its id, if it has one.
struct IsOutOfRange {
  CellList cells;
  Span<Id> ids;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const {
    const Cell c = cells.cell(static_cast<std::int32_t>(index));
    if (c.level < 0 || c.level > cells.max_level || !cells.holds(c)) return true;
    ids[index] = id_of(c.i, c.j, cells.max_level - c.level);
    return false;
  }
};

template <class Exec>
void identify_in_range(const Exec& exec, const CellList& cells, Partition<Exec>& partition) {
  grow(exec, partition.ids.now, "skerry::mesh::column", partition.owned);
  const auto index = first_fault(exec, partition.owned, IsOutOfRange{cells, partition.ids.now});
  const auto counts = partition.ranks.gather_all(std::vector{partition.owned});
  partition.ranks.together([&] {
    if (!index) return;
    std::int64_t number = *index;
    for (int rank = 0; rank < partition.ranks.rank(); ++rank) number += counts[rank][0];
    const auto at = [&](const Span<const std::int32_t>& column) {
      return download(exec, Vector<const std::int32_t, Exec>(column.data() + *index, 1))[0];
    };
    throw InputError("cell " + std::to_string(number) + " " +
                     describe(at(cells.i), at(cells.j), at(cells.level)) +
                     " is out of range: level must be from 0 to " +
                     std::to_string(cells.max_level) + ", i from 0 to below " +
                     std::to_string(cells.nx) + " * 2^level, and j to below " +
                     std::to_string(cells.ny) + " * 2^level");
  });
}

/// Where the cell after this one must start. The id 0 stands before the first cell.
KOKKOS_FORCEINLINE_FUNCTION Key key_after(const Grid& grid, Id id) {
  return grid.next_held(first_key(id) + area_of(id));
}

struct IsMisplaced {
  Grid grid;
  Span<const Id> ids;
  Id before;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const {
    return first_key(ids[index]) != key_after(grid, index > 0 ? ids[index - 1] : before);
  }
};

/// For cells in order.
template <class Exec>
void require_tiling(const Exec& exec, const Grid& grid, const Partition<Exec>& partition) {
  Id before = 0;
  const auto lasts = partition.ranks.gather_all(
      std::vector{partition.owned > 0 ? partition.id_at(exec, partition.owned - 1) : 0});
  for (int rank = 0; rank < partition.ranks.rank(); ++rank)
    before = lasts[rank][0] != 0 ? lasts[rank][0] : before;
  const auto index =
      first_fault(exec, partition.owned, IsMisplaced{grid, partition.ids.now, before});
  partition.ranks.together([&] {
    if (!index && partition.ranks.rank() + 1 < partition.ranks.size()) return;
    const std::int64_t place = index.value_or(partition.owned);
    if (place > 0) before = partition.id_at(exec, place - 1);
    const Key expected = key_after(grid, before);
    const Key found = index ? first_key(partition.id_at(exec, place)) : end_of_keys;
    SKERRY_REQUIRE(found >= expected, "the cells " << grid.describe(before) << " and "
                                                   << grid.describe(partition.id_at(exec, place))
                                                   << " overlap");
    SKERRY_REQUIRE(found == expected,
                   "there is a gap: no cell covers "
                       << grid.describe(2 * expected + 1)
                       << (before == 0 ? "" : ", after the cell " + grid.describe(before)));
  });
}

/// The finer cell of a pair always sees it.
struct IsUnbalanced {
  Curve curve;
  Span<Id> coarse = {};

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const {
    std::int64_t uncounted = 0;
    const Curve::Own own = curve.cell(static_cast<std::int32_t>(index));
    for (int side = 0; side < 4; ++side) {
      const std::int32_t other = curve.neighbour(own, side, uncounted);
      if (other < 0 || area_of(curve.ids[other]) / 4 <= area_of(own.id)) continue;
      if (coarse.size() != 0) coarse[0] = curve.ids[other];
      return true;
    }
    return false;
  }
};

struct NameCoarse {
  IsUnbalanced test;
  std::int64_t index;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t /*only*/) const { test(index); }
};

/// The curve must have its inner ghosts.
template <class Exec>
void require_balance(const Exec& exec, const Curve& curve, const Partition<Exec>& partition) {
  const auto index = first_fault(exec, curve.size, IsUnbalanced{curve});
  partition.ranks.together([&] {
    if (!index) return;
    DeviceScalar<Id, Exec> coarse;
    par_for("skerry::mesh::name_coarse", exec, 1, NameCoarse{{curve, coarse.reset(exec)}, *index});
    throw InputError(
        "the cells " + curve.grid.describe(partition.id_at(exec, *index)) + " and " +
        curve.grid.describe(coarse.read(exec)) +
        " share a face but differ by more than one level, which breaks the 2:1 balance");
  });
}

}  // namespace skerry::mesh::detail
