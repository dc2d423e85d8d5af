#pragma once

// Boundaries, inflows, structures and sections as tables for kernels. The cells that they touch are
// held at the finest level, so the tables serve on any mesh and any rank.

#include "shallow_water/boundaries.hpp"
#include "shallow_water/metrics.hpp"
#include "shallow_water/structures.hpp"

namespace skerry::shallow_water {

using mesh::detail::Key;

enum class Role : std::uint8_t {
  pin,      ///< only holds its cell at the finest level
  weir,     ///< a face; `weight` is the coefficient for each metre of it, `height` the crest
  section,  ///< a face; `weight` is its length, negated if flow along its axis counts against
  inlet,    ///< a face with a given discharge; `weight` is 1 / n, `height` its bed over the lowest
  inflow,
  culvert,  ///< `index` is twice the culvert's, plus 1 at its second end
  probe     ///< reports its cell's depth
};

/// Something in a finest cell.
struct Fixture {
  Key key;
  Role role;
  std::int32_t index = 0;  ///< among those of its role
  int side = -1;
  double weight = 0, height = 0;
};

struct Row {
  double time, value;
};

/// How a discharge would stand on its faces at one depth over the lowest.
struct Stage {
  double depth;
  double critical;    ///< the discharge of critical flow
  double conveyance;  ///< the sum of length * h^(5/3) / n
};

/// A side, a stretch or an inflow.
struct Forcing {
  static constexpr int stages = 200;

  BoundaryKind kind;
  int side;                 ///< -1 for an inflow
  std::int64_t first, end;  ///< of the finest faces along the side
  std::int32_t first_row, rows;
  double slope;
  double highest;    ///< of its rows' values
  double per_width;  ///< 1 / dx + 1 / dy of its finest cells, at the most
  double area = 0;   ///< of an inflow
  std::int32_t first_stage = 0, probe = 0;
};

/// A cell whose depth all ranks know.
struct Probe {
  double bed, area;
};

struct CulvertEnds {
  Barrel barrel;
  double invert;
  double most_taken;       ///< of an end's water in one step, as a share
  std::int32_t probes[3];  ///< where those of each end start, and the end of all
};

template <template <class> class Table>
struct FixtureTables {
  Table<Fixture> fixtures;  ///< by rising key
  Table<Forcing> forcings;  ///< the four sides, the stretches, then the inflows
  Table<Row> rows;
  Table<Stage> stages;
  Table<Probe> probes;
  Table<CulvertEnds> culverts;
};

template <class T>
using HostTable = std::vector<T>;
template <class T>
using KernelTable = Span<const T>;

/// The four sides, and then the case's own stretches.
std::vector<Stretch> stretches_of(const Case& setup);

/// Of one of those, for a message.
std::string boundary_name(int index);

/// The bed of a finest cell, NaN if it is solid, and its Manning's n.
struct FinestGround {
  double bed, manning;
};

/// Throws InputError for a source or a structure that has no ground to stand on.
FixtureTables<HostTable> lay_out_fixtures(
    const Case& setup,
    const std::function<std::vector<FinestGround>(const std::vector<Cell>&)>& ground_of);

/// The rows of one Forcing.
struct SeriesView {
  Span<const Row> rows;

  /// The first row after a time, searched from `from` on. Cheap if that is the one.
  KOKKOS_FORCEINLINE_FUNCTION int row_after(double time, int from = 0) const {
    const int count = rows.extent_int(0);
    if (from == count || rows[from].time > time) return from;
    return partition_point(from + 1, count, [&](int row) { return rows[row].time <= time; });
  }

  /// `after` is row_after(time).
  KOKKOS_FORCEINLINE_FUNCTION double at(double time, int after) const {
    if (after == 0 || after == rows.extent_int(0)) return rows[max(after - 1, 0)].value;
    const Row& a = rows[after - 1];
    const Row& b = rows[after];
    return a.value + (b.value - a.value) * ((time - a.time) / (b.time - a.time));
  }

  struct Summary {
    double mean, highest;
  };

  /// Of the `length` of time from `time` on. `after` is row_after(time).
  KOKKOS_INLINE_FUNCTION Summary over(double time, double length, int after) const {
    Row last{time, at(time, after)};
    Summary summary{0, last.value};
    double left_over = 1;
    for (; after < rows.extent_int(0) && rows[after].time < time + length; last = rows[after++]) {
      const double share = (rows[after].time - last.time) / length;
      summary = {summary.mean + share * (last.value + rows[after].value) / 2,
                 max(summary.highest, rows[after].value)};
      left_over -= share;
    }
    const double end = at(time + length, after);
    return {summary.mean + positive_part(left_over) * (last.value + end) / 2,
            max(summary.highest, end)};
  }
};

struct Fixtures : FixtureTables<KernelTable> {
  int boundaries;  ///< how many of the forcings
  int max_level;

  KOKKOS_FORCEINLINE_FUNCTION SeriesView series(const Forcing& forcing) const {
    return {span(rows, forcing.first_row, forcing.rows)};
  }

  /// The index of the forcing at a side of a cell on the domain's edge.
  KOKKOS_FORCEINLINE_FUNCTION int boundary_of(const Cell& c, int side) const {
    const std::int64_t along = std::int64_t{side < bottom ? c.j : c.i} << (max_level - c.level);
    for (int k = boundaries - 1; k >= 4; --k) {
      if (forcings[k].side == side && along >= forcings[k].first && along < forcings[k].end)
        return k;
    }
    return side;
  }

  /// `from` is a row that is not after the time.
  KOKKOS_INLINE_FUNCTION BoundaryState boundary_at(int index, double time, int from = 0) const {
    const Forcing& forcing = forcings[index];
    if (!BoundaryState{forcing.kind, 0}.has_level()) return {forcing.kind, 0};
    const SeriesView levels = series(forcing);
    if (forcing.rows > 1 && time > levels.rows[forcing.rows - 1].time)
      return {BoundaryKind::open, 0};
    return {forcing.kind, levels.at(time, levels.row_after(time, from))};
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t first_from(Key key) const {
    return partition_point(0, fixtures.extent_int(0), [&](int k) { return fixtures[k].key < key; });
  }

  /// Calls visit(fixture) for all those of the cell whose first is given.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(std::int32_t first, const Visit& visit) const {
    for (int k = first; k < fixtures.extent_int(0) && fixtures[k].key == fixtures[first].key; ++k)
      visit(fixtures[k]);
  }
};

/// The first key of a cell.
KOKKOS_FORCEINLINE_FUNCTION Key key_of(const Cell& c, int max_level) {
  return mesh::detail::first_key(mesh::detail::id_of(c.i, c.j, max_level - c.level));
}

}  // namespace skerry::shallow_water
