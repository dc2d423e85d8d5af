#pragma once

// The temperatures of the snow's surface and of the canopy. Neither stores heat, so each is where
// its fluxes balance, unless that is above 0 C under snow: the surplus then melts it.

#include "snow/conduction.hpp"
#include "snow/exchange.hpp"
#include "snow/roots.hpp"

namespace skerry::snow::detail {

template <class Real>
struct Skins {
  Real surface, canopy;                  ///< [C]
  Real surface_melting, canopy_melting;  ///< [kJ/m^2/h]
};

template <bool Forest, class Real>
struct SkinBalance {
  const Exchange<Forest, Real>& exchange;
  Real snowy_share;                ///< of the canopy
  Real surface_heat, canopy_heat;  ///< from precipitation
  Conduction<Real> conduction;
  bool snow_on_ground, snow_on_canopy;

  struct Surplus {
    Real surface, canopy;
  };

  KOKKOS_FORCEINLINE_FUNCTION Skin<Real> surface(Real t) const {
    return exchange.surface(t, saturation(t));
  }

  KOKKOS_FORCEINLINE_FUNCTION Skin<Real> canopy(Real t) const {
    return exchange.canopy(t, saturation(t));
  }

  KOKKOS_FORCEINLINE_FUNCTION Surplus surplus(const Skin<Real>& s, const Skin<Real>& k) const {
    const BothFluxes<Real> fluxes = exchange.fluxes(s, k, snowy_share);
    return {(surface_heat - conduction.offset) + fluxes.surface.total() -
                conduction.slope * s.temperature,
            canopy_heat + fluxes.canopy.total()};
  }

  KOKKOS_FORCEINLINE_FUNCTION Skins<Real> solve(int& failures) const {
    const Real air = exchange.air_temperature();
    Skins<Real> skins{air, Forest ? air : 0, 0, 0};
    if constexpr (Forest) {
      if (!solve_together(skins)) {
        skins.surface = skins.canopy = air;
      } else if (snow_on_ground && skins.surface > 0) {
        skins.surface = 0;
      } else if (snow_on_canopy && skins.canopy > 0) {
        skins.canopy = 0;
      } else {
        return skins;
      }
      alternate(skins, failures);
    } else {
      solve_surface(Skin<Real>{}, skins, failures);
    }
    return skins;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void solve_surface(const Skin<Real>& k, Skins<Real>& skins,
                                                 int& failures) const {
    const auto balance = [&](Real t) { return surplus(surface(t), k).surface; };
    const Real t =
        find_root(balance, skins.surface, exchange.air_temperature(),
                  Search<Real>{Real(0.005), 50, Real(0.005), exchange.is_uebs()}, failures);
    const bool melts = snow_on_ground && t > 0;
    skins.surface = melts ? 0 : t;
    skins.surface_melting = melts ? balance(Real(0)) : 0;
  }

  /// Returns the temperature of the branches that are bare of snow.
  KOKKOS_FORCEINLINE_FUNCTION Real solve_canopy(const Skin<Real>& s, Skins<Real>& skins,
                                                int& failures) const {
    const auto balance = [&](Real t) { return surplus(s, canopy(t)).canopy; };
    const Real t =
        find_root(balance, skins.canopy, exchange.air_temperature(),
                  Search<Real>{Real(0.05), 20, Real(0.001), exchange.is_uebs()}, failures);
    const bool melts = snow_on_canopy && t > 0;
    skins.canopy = melts ? (1 - snowy_share) * t : t;
    skins.canopy_melting = melts ? balance(Real(0)) : 0;
    return t;
  }

  KOKKOS_FORCEINLINE_FUNCTION void alternate(Skins<Real>& skins, int& failures) const {
    SKERRY_KEEP_LOOP
    for (int round = 0; round < 21; ++round) {
      const Real before = skins.canopy;
      const Real bare = solve_canopy(surface(skins.surface), skins, failures);
      solve_surface(canopy(bare), skins, failures);
      if (math::fabs(skins.canopy - before) <= Real(0.005)) break;
    }
  }

  /// Newton's method on both, with forward differences. Returns whether it converged.
  KOKKOS_FORCEINLINE_FUNCTION bool solve_together(Skins<Real>& skins) const {
    constexpr Real difference = Real(0.01);
    SKERRY_KEEP_LOOP
    for (int count = 0; count < most_newton_steps; ++count) {
      const Skin<Real> s = surface(skins.surface);
      const Skin<Real> k = canopy(skins.canopy);
      const Surplus here = surplus(s, k);
      const auto change = [&](const Surplus& there) {
        return Surplus{there.surface - here.surface, there.canopy - here.canopy};
      };
      const Surplus by_surface = change(surplus(surface(skins.surface + difference), k));
      const Surplus by_canopy = change(surplus(s, canopy(skins.canopy + difference)));
      const Real determinant =
          by_surface.surface * by_canopy.canopy - by_canopy.surface * by_surface.canopy;
      if (determinant == 0) return false;
      const Real scale = difference / determinant;
      const Real surface_step =
          clamp(scale * (by_canopy.surface * here.canopy - by_canopy.canopy * here.surface),
                Real(-5), Real(5));
      const Real canopy_step =
          clamp(scale * (by_surface.canopy * here.surface - by_surface.surface * here.canopy),
                Real(-5), Real(5));
      skins.surface += surface_step;
      skins.canopy += canopy_step;
      if (math::fabs(surface_step) <= Real(0.001) && math::fabs(canopy_step) <= Real(0.001)) {
        return true;
      }
    }
    return false;
  }
};

}  // namespace skerry::snow::detail
