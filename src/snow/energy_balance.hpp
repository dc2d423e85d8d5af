#pragma once

// The heat that the snow's surface and the canopy gain at given temperatures. Neither stores heat,
// so each is where its fluxes balance, unless that is above 0 C under snow: the surplus then melts
// it.

#include "snow/conduction.hpp"
#include "snow/exchange.hpp"

namespace skerry::snow::detail {

template <class Real>
struct SurfaceTemperatures {
  Real surface, canopy;                  ///< [C]
  Real bare_branches;                    ///< which snow on the others does not hold to 0 C
  Real surface_melting, canopy_melting;  ///< [kJ/m^2/h]
};

/// The heat gained [kJ/m^2/h].
template <class Real>
struct Residual {
  Real surface, canopy;
  Gradient<Real> surface_gradient, canopy_gradient;
};

/// It holds only Reals, so that a lane can be taken out.
template <bool Forest, class Real>
struct EnergyBalance {
  Exchange<Forest, Real> exchange;
  Real snowy_share;                ///< of the canopy
  Real surface_heat, canopy_heat;  ///< from precipitation
  Conduction<Real> conduction;
  Real swe, canopy_swe;  ///< [m]

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> surface(Real t) const {
    return exchange.surface(t, saturation(t));
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> canopy(Real t) const {
    return exchange.canopy(t, saturation(t));
  }

  KOKKOS_FORCEINLINE_FUNCTION Residual<Real> residual(const SurfaceState<Real>& s,
                                                      const SurfaceState<Real>& k) const {
    const BothFluxes<Real> f = exchange.fluxes(s, k, snowy_share);
    return {
        (surface_heat - conduction.offset) - conduction.slope * s.temperature + f.surface.total(),
        canopy_heat + f.canopy.total(),
        {f.surface_gradient.by_surface - conduction.slope, f.surface_gradient.by_canopy},
        f.canopy_gradient};
  }
};

}  // namespace skerry::snow::detail
