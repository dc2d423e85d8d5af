#pragma once

#include "mesh/functors.hpp"

namespace skerry::mesh::detail {

/// Where a search writes each cell's neighbours.
struct NeighbourArrays {
  Span<std::int32_t> by_side[4];

  static NeighbourArrays in(const Span<std::int32_t>& all, std::int64_t stride) {
    return {{span(all, 0, stride), span(all, stride, stride), span(all, 2 * stride, stride),
             span(all, 3 * stride, stride)}};
  }
};

/// A table with a shorter way overloads this.
template <class Table>
KOKKOS_FORCEINLINE_FUNCTION void look_up(const Table& table, std::int32_t index,
                                         std::int32_t (&neighbours)[4], std::int64_t& probes) {
  const auto cell = table.cell(index);
  SKERRY_UNROLL
  for (int side = 0; side < 4; ++side) neighbours[side] = table.neighbour(cell, side, probes);
}

template <class Table>
struct Query {
  Table table;
  NeighbourArrays found;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    std::int64_t uncounted = 0;
    (*this)(index, uncounted);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& probes) const {
    std::int32_t neighbours[4];
    look_up(table, static_cast<std::int32_t>(index), neighbours, probes);
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) found.by_side[side][index] = neighbours[side];
  }
};

/// Returns the mean probes for a neighbour if it `counts` them, which fences, and else 0.
template <class Exec, class Table>
double query(const char* label, const Exec& exec, std::int64_t cells, const Table& table,
             const NeighbourArrays& found, bool counts) {
  std::int64_t probes = 0;
  if (counts) {
    par_reduce(label, exec, cells, Query<Table>{table, found}, Kokkos::Sum<std::int64_t>(probes));
  } else {
    par_for(label, exec, cells, Query<Table>{table, found});
  }
  return static_cast<double>(probes) / static_cast<double>(4 * max<std::int64_t>(cells, 1));
}

}  // namespace skerry::mesh::detail
