#pragma once

// From flags to a new mesh: the 2:1 balance, merging, the new cells and their fields.

#include "mesh/forest.hpp"

namespace skerry::mesh::detail {

/// What becomes of a cell. Of four siblings that merge, the first makes the parent.
enum class Change : std::uint8_t { vanishes, stays, merges, splits };

/// A refined cell makes its coarser neighbours refine, and those theirs. The result does not depend
/// on the order, since a cell is followed up by whoever flags it.
struct SpreadRefinement {
  Topology topology;
  std::int64_t owned;
  Span<Flag> flags;
  Span<int> has_changed;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t start) const {
    if (flags[start] != refine || topology.level(start) == 0 ||
        topology.zone(start) == Zone::outer_ghost)
      return;
    std::int32_t pending[most_levels + 2];  // each step down leaves at most one behind
    int count = 0;
    for (pending[count++] = static_cast<std::int32_t>(start); count > 0;) {
      const std::int32_t cell = pending[--count];
      for (int side = 0; side < 4; ++side) {
        const std::int32_t other = topology.neighbour(cell, side);
        if (other < 0 || other >= owned || topology.level(other) >= topology.level(cell) ||
            flags[other] == refine)
          continue;
        flags[other] = refine;
        pending[count++] = other;
        if (has_changed.size() != 0) has_changed[0] = 1;
      }
    }
  }
};

struct DropImpossible {
  Topology topology;
  int max_level;
  Span<Flag> flags;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Flag flag = flags[cell];
    flags[cell] = flag > 0 && topology.level(cell) < max_level ? refine
                  : flag < 0 && topology.level(cell) > 0       ? coarsen
                                                               : keep;
  }
};

/// No cell may merge beside one that will be finer than it is now.
struct DropBlocked {
  Topology topology;
  Span<Flag> flags;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    if (flags[cell] != coarsen) return;
    for (int side = 0; side < 4; ++side) {
      const std::int32_t other = topology.neighbour(cell, side);
      if (other >= 0 &&
          topology.level(other) + (flags[other] == refine ? 1 : 0) > topology.level(cell))
        flags[cell] = keep;
    }
  }
};

struct Siblings {
  std::int32_t cell[4];
};

/// This cell, those beside it in x and in y, and the fourth; so in Morton order, for the first
/// child. The last three are its siblings only where they have its level.
KOKKOS_FORCEINLINE_FUNCTION Siblings siblings_of(const Topology& topology, std::int64_t cell) {
  const Key place = TopologyAccess::place(topology, cell);
  const int in_y = (place & 2) != 0 ? bottom : top;
  const std::int32_t beside = topology.neighbour(cell, (place & 1) != 0 ? left : right);
  return {{static_cast<std::int32_t>(cell), beside, topology.neighbour(cell, in_y),
           topology.neighbour(beside, in_y)}};
}

struct Decide {
  Topology topology;
  Span<const Flag> flags;
  Span<Change> changes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    bool is_merged = flags[cell] == coarsen;
    if (is_merged) {
      for (const std::int32_t other : siblings_of(topology, cell).cell)
        is_merged =
            is_merged && flags[other] == coarsen && topology.level(other) == topology.level(cell);
    }
    changes[cell] = flags[cell] == refine                              ? Change::splits
                    : !is_merged                                       ? Change::stays
                    : (TopologyAccess::place(topology, cell) & 3) == 0 ? Change::merges
                                                                       : Change::vanishes;
  }
};

/// The low bits count new cells, and those above them changes, which only need to be told from
/// none.
struct CountNewCells {
  static constexpr int low_bits = 33;

  Span<const Change> changes;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t cell) const {
    const Change change = changes[cell];
    constexpr std::int64_t changed = std::int64_t{1} << low_bits;
    return change == Change::stays      ? 1
           : change == Change::vanishes ? 0
                                        : changed + (change == Change::splits ? 4 : 1);
  }
};

/// Calls the rule's stay(from, to), split(from, to) or merge(siblings, to) for each old cell.
template <class Rule>
struct Remapping {
  Topology topology;
  Span<const Change> changes;
  Span<const std::uint32_t> places;
  Rule rule;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Change change = changes[cell];
    if (change == Change::stays) rule.stay(cell, places[cell]);
    if (change == Change::splits) rule.split(cell, places[cell]);
    if (change == Change::merges) rule.merge(siblings_of(topology, cell), places[cell]);
  }
};

struct IdRule {
  Span<const Id> old;
  Span<Id> next;

  KOKKOS_FORCEINLINE_FUNCTION void stay(std::int64_t from, std::int64_t to) const {
    next[to] = old[from];
  }

  KOKKOS_FORCEINLINE_FUNCTION void split(std::int64_t from, std::int64_t to) const {
    const Key quarter = area_of(old[from]) / 4;
    for (int k = 0; k < 4; ++k) next[to + k] = 2 * (first_key(old[from]) + k * quarter) + quarter;
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const Siblings& from, std::int64_t to) const {
    next[to] = old[from.cell[0]] + 3 * area_of(old[from.cell[0]]);
  }
};

template <class View>
KOKKOS_FORCEINLINE_FUNCTION double mean_of(const View& values, const Siblings& of) {
  return ((values[of.cell[0]] + values[of.cell[3]]) + (values[of.cell[1]] + values[of.cell[2]])) /
         4;
}

/// The one nearer to 0 if they have the same sign, else 0. For numbers or vectors of them.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T minmod(T a, T b) {
  return max(min(a, b), min(max(a, b), T{}));
}

/// The conservative remap of a plain field.
struct FieldRule {
  Topology topology;
  bool is_linear;
  Span<const double> old;
  Span<double> next;

  KOKKOS_FORCEINLINE_FUNCTION void stay(std::int64_t from, std::int64_t to) const {
    next[to] = old[from];
  }
  KOKKOS_FORCEINLINE_FUNCTION void merge(const Siblings& from, std::int64_t to) const {
    next[to] = mean_of(old, from);
  }

  KOKKOS_FORCEINLINE_FUNCTION void split(std::int64_t from, std::int64_t to) const {
    const double in_x =
        is_linear ? minmod(-slope_toward(from, left), slope_toward(from, right)) / 4 : 0;
    const double in_y =
        is_linear ? minmod(-slope_toward(from, bottom), slope_toward(from, top)) / 4 : 0;
    for (int k = 0; k < 4; ++k)
      next[to + k] = old[from] + ((k % 2 == 0 ? -in_x : in_x) + (k < 2 ? -in_y : in_y));
  }

  /// The difference toward a side, over one width of the cell.
  KOKKOS_FORCEINLINE_FUNCTION double slope_toward(std::int64_t cell, int side) const {
    const std::int32_t other = topology.neighbour(cell, side);
    if (other < 0) return 0;
    const int finer = topology.level(other) - topology.level(cell);
    const double value =
        finer > 0 ? (old[other] + old[topology.beside(other, side)]) / 2 : old[other];
    return (value - old[cell]) / (finer > 0 ? 0.75 : finer < 0 ? 1.5 : 1);
  }
};

template <class Exec>
class Adapter {
 public:
  bool rebalances = true;  ///< by count of cells

  /// Acts on the forest's flags. If anything changes it returns true, and first calls
  /// fill(new count, remap). That must fill each field's spare, by calls of remap(rule).
  template <class FillFields>
  bool adapt(const Exec& exec, Forest<Exec>& forest, const FillFields& fill) {
    std::int64_t totals = 0;
    forest.timers.time(exec, Phase::balance, [&] { totals = decide(exec, forest); });
    const std::int64_t count = totals & ((std::int64_t{1} << CountNewCells::low_bits) - 1);
    if (forest.ranks().sum(totals != count ? 1 : 0) == 0) return false;
    Partition<Exec>& partition = forest.partition;
    partition.require_room(count);
    forest.timers.time(exec, Phase::remap, [&] {
      const auto remap = [&](const auto& rule) {
        using Rule = std::decay_t<decltype(rule)>;
        par_for("skerry::mesh::remap", exec, partition.owned,
                Remapping<Rule>{forest.topology(), changes_, places_, rule});
      };
      remap(IdRule{partition.ids.now, partition.ids.spare(exec, count)});
      fill(count, remap);
      partition.replace(count, [](auto&) {});
    });
    forest.connect(exec, rebalances);
    return true;
  }

 private:
  std::int64_t decide(const Exec& exec, Forest<Exec>& forest) {
    const Topology topology = forest.topology();
    const std::vector<Span<Flag>> flags = {forest.flags()};
    par_for("skerry::mesh::drop_impossible", exec, forest.owned(),
            DropImpossible{topology, forest.domain().max_level, flags[0]});
    const bool is_alone = forest.ranks().size() == 1;
    do {
      forest.exchange(exec, flags);
      par_for("skerry::mesh::spread_refinement", exec, forest.size(),
              SpreadRefinement{topology, forest.owned(), flags[0],
                               is_alone ? Span<int>() : has_changed_.reset(exec)});
    } while (!is_alone && forest.ranks().sum(has_changed_.read(exec)) > 0);
    par_for("skerry::mesh::drop_blocked", exec, forest.owned(), DropBlocked{topology, flags[0]});
    forest.exchange(exec, flags);
    grow(exec, changes_, "skerry::mesh::changes", forest.owned());
    grow(exec, places_, "skerry::mesh::places", forest.owned());
    par_for("skerry::mesh::decide", exec, forest.owned(), Decide{topology, flags[0], changes_});
    return scan("skerry::mesh::place_new_cells", exec, forest.owned(), total_,
                CountNewCells{changes_}, Keep<std::uint32_t>{places_});
  }

  Vector<Change, Exec> changes_;
  Vector<std::uint32_t, Exec> places_;
  DeviceScalar<int, Exec> has_changed_;
  DeviceScalar<std::int64_t, Exec> total_;
};

}  // namespace skerry::mesh::detail
