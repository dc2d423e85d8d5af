#pragma once

// The conservative remap of a plain field.

#include "mesh/adaptation.hpp"

namespace skerry::mesh::detail {

/// The one nearer to 0 if they have the same sign, else 0.
KOKKOS_FORCEINLINE_FUNCTION double minmod(double a, double b) {
  return a > 0 ? min(a, positive_part(b)) : max(a, min(b, 0.0));
}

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

}  // namespace skerry::mesh::detail
