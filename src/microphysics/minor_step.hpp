#pragma once

#include "microphysics/coefficients.hpp"
#include "microphysics/team.hpp"

namespace skerry::microphysics {

/// What the two kernels of a minor step share: the Fall, and then the Conversion.
template <class Real>
struct MinorStep {
  TileViews<Real> tile;
  Coefficients<Real> c;
  /// For a call's later minor steps: its first temperature and vapour, and the frozen part of its
  /// precipitation so far. A column has them one above another.
  Span<Real> carried;
  bool is_first = true;  ///< of the call's minor steps
  bool is_last = true;

  KOKKOS_FORCEINLINE_FUNCTION int levels() const { return static_cast<int>(tile.nz); }
  KOKKOS_FORCEINLINE_FUNCTION Strides carried_strides() const {
    return {1, tile.nx, tile.nx * (2 * tile.nz + 1)};
  }
};

}  // namespace skerry::microphysics
