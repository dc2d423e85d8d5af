#pragma once

#include "shallow_water/boundaries.hpp"

namespace skerry::mesh::water {

/// What all kernels of a step share.
struct StepParameters {
  Topology topology;
  Bed bed;
  Constants constants;
  Pyramid manning;
  FarField far_field;
  EdgeNow edges[4];
  double per_dx, per_dy;  ///< of the coarse cells [1/m]

  KOKKOS_FORCEINLINE_FUNCTION bool has_friction() const {
    return manning.surface.values != nullptr || manning.surface.constant > 0;
  }

  /// As drag_of(), in a cell that is wet.
  KOKKOS_FORCEINLINE_FUNCTION double drag(std::int64_t cell, double h) const {
    return drag_of(h,
                   manning.surface.values != nullptr ? manning.mean(cell_of(topology, cell))
                                                     : manning.surface.constant,
                   constants.gravity);
  }

  /// Of the face toward a neighbour of the same level, or minus infinity.
  KOKKOS_FORCEINLINE_FUNCTION double crest(std::int64_t cell, int level, int side) const {
    return bed.crests != nullptr && level == bed.max_level
               ? bed.crest(cell_of(topology, cell), side)
               : -HUGE_VAL;
  }

  /// Beyond a side of a cell at the domain's edge. u is along that side's axis, in and out.
  KOKKOS_FORCEINLINE_FUNCTION Water outside_of(std::int64_t cell, int side, Water inner) const {
    if (edges[side].kind == Edge::wall) return {inner.h, inner.eta, -inner.u, inner.v};
    const double inward = side % 2 == 0 ? 1 : -1;
    const Water first = far_field.at(cell_of(topology, cell), side);
    const Water far{first.h, first.eta, inward * (side < bottom ? first.u : first.v),
                    side < bottom ? first.v : first.u};
    inner.u *= inward;
    Water outer = outer_water(inner, far, edges[side], constants.gravity);
    outer.u *= inward;
    return outer;
  }
};

}  // namespace skerry::mesh::water
