#pragma once

// The rules of a mesh, checked exactly. Each check throws InputError on every rank.

#include "mesh/curve.hpp"
#include "mesh/hashes.hpp"
#include "mesh/share.hpp"

#include <optional>

namespace skerry::mesh::detail {

inline constexpr Word no_fault = ~Word{0};

/// Leaves the first index for which `is_wrong` holds.
template <class Test>
struct FindFault {
  Test is_wrong;
  Word* first;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    if (is_wrong(index)) lower_to(first, static_cast<Word>(index));
  }
};

template <class Exec, class Test>
std::optional<std::int64_t> first_fault(const Exec& exec, std::int64_t count,
                                        const Test& is_wrong) {
  Mailbox<Word, Exec> first;
  Kokkos::parallel_for("skerry::mesh::find_fault", range(exec, count),
                       FindFault<Test>{is_wrong, first.reset(exec, no_fault)});
  const Word found = first.read(exec);
  return found == no_fault ? std::nullopt : std::optional(static_cast<std::int64_t>(found));
}

/// Gives each cell its id, if it has one.
struct IsOutOfRange {
  CellList cells;
  Id* ids;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const {
    const Cell c = cells.cell(static_cast<std::int32_t>(index));
    if (c.level < 0 || c.level > cells.max_level || !cells.holds(c)) return true;
    ids[index] = id_of(c.i, c.j, cells.max_level - c.level);
    return false;
  }
};

template <class Exec>
void identify_in_range(const Exec& exec, const CellList& cells, Share<Exec>& share) {
  grow(exec, share.ids.now, "skerry::mesh::column", share.owned);
  const auto index = first_fault(exec, share.owned, IsOutOfRange{cells, share.ids.now.data()});
  const auto counts = share.ranks.gather_all(std::vector{share.owned});
  share.ranks.together([&] {
    if (!index) return;
    std::int64_t number = *index;
    for (int rank = 0; rank < share.ranks.rank(); ++rank) number += counts[rank][0];
    const auto at = [&](const std::int32_t* column) {
      return download(exec, Vector<const std::int32_t, Exec>(column + *index, 1))[0];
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
  const Id* ids;
  Id before;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const {
    return first_key(ids[index]) != key_after(grid, index > 0 ? ids[index - 1] : before);
  }
};

/// For cells in order.
template <class Exec>
void require_tiling(const Exec& exec, const Grid& grid, const Share<Exec>& share) {
  Id before = 0;
  const auto lasts =
      share.ranks.gather_all(std::vector{share.owned > 0 ? share.id_at(exec, share.owned - 1) : 0});
  for (int rank = 0; rank < share.ranks.rank(); ++rank)
    before = lasts[rank][0] != 0 ? lasts[rank][0] : before;
  const auto index =
      first_fault(exec, share.owned, IsMisplaced{grid, share.ids.now.data(), before});
  share.ranks.together([&] {
    if (!index && share.ranks.rank() + 1 < share.ranks.size()) return;
    const std::int64_t place = index.value_or(share.owned);
    if (place > 0) before = share.id_at(exec, place - 1);
    const Key expected = key_after(grid, before);
    const Key found = index ? first_key(share.id_at(exec, place)) : end_of_keys;
    SKERRY_REQUIRE(found >= expected, "the cells " << grid.describe(before) << " and "
                                                   << grid.describe(share.id_at(exec, place))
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
  Id* coarse = nullptr;

  KOKKOS_INLINE_FUNCTION bool operator()(std::int64_t index) const {
    std::int64_t uncounted = 0;
    const Curve::Own own = curve.cell(static_cast<std::int32_t>(index));
    for (int side = 0; side < 4; ++side) {
      const std::int32_t other = curve.neighbour(own, side, uncounted);
      if (other < 0 || area_of(curve.ids[other]) / 4 <= area_of(own.id)) continue;
      if (coarse != nullptr) *coarse = curve.ids[other];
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
void require_balance(const Exec& exec, const Curve& curve, const Share<Exec>& share) {
  const auto index = first_fault(exec, curve.size, IsUnbalanced{curve});
  share.ranks.together([&] {
    if (!index) return;
    Mailbox<Id, Exec> coarse;
    Kokkos::parallel_for("skerry::mesh::name_coarse", range(exec, 1),
                         NameCoarse{{curve, coarse.reset(exec)}, *index});
    throw InputError(
        "the cells " + curve.grid.describe(share.id_at(exec, *index)) + " and " +
        curve.grid.describe(coarse.read(exec)) +
        " share a face but differ by more than one level, which breaks the 2:1 balance");
  });
}

}  // namespace skerry::mesh::detail
