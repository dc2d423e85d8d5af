#pragma once

#include "shallow_water/boundaries.hpp"

namespace skerry::shallow_water {

/// What all kernels of a step share.
struct StepParameters {
  Topology topology;
  Bed bed;
  Constants constants;
  Pyramid manning;
  FarField far_field;
  BoundaryState boundaries[4];
  double per_dx, per_dy;  ///< of the coarse cells [1/m]

  KOKKOS_FORCEINLINE_FUNCTION bool has_friction() const {
    return manning.surface.varies() || manning.surface.constant > 0;
  }

  /// As manning_drag(), in a cell that is wet.
  KOKKOS_FORCEINLINE_FUNCTION double drag(std::int64_t cell, double h) const {
    return manning_drag(
        h,
        manning.surface.varies() ? manning.mean(cell_of(topology, cell)) : manning.surface.constant,
        constants.gravity);
  }

  /// Of the face toward a neighbour of the same level, or minus infinity.
  KOKKOS_FORCEINLINE_FUNCTION double crest(std::int64_t cell, int level, int side) const {
    return bed.has_crests() && level == bed.max_level ? bed.crest(cell_of(topology, cell), side)
                                                      : -HUGE_VAL;
  }

  /// Beyond a side of a cell at the domain's edge. u is along that side's axis, in and out.
  KOKKOS_FORCEINLINE_FUNCTION Primitive ghost_state(std::int64_t cell, int side,
                                                    Primitive inner) const {
    if (boundaries[side].kind == BoundaryKind::wall) return {inner.h, inner.eta, -inner.u, inner.v};
    const double inward = side % 2 == 0 ? 1 : -1;
    const Primitive first = far_field.at(cell_of(topology, cell), side);
    const Primitive far{first.h, first.eta, inward * (side < bottom ? first.u : first.v),
                        side < bottom ? first.v : first.u};
    inner.u *= inward;
    Primitive outer = characteristic_state(inner, far, boundaries[side], constants.gravity);
    outer.u *= inward;
    return outer;
  }
};

}  // namespace skerry::shallow_water
