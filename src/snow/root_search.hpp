#pragma once

// UEB's own search for the temperatures that balance the heat, for one cell. It is slow but sure:
// it takes UEB's steps from UEB's start, and so ends at UEB's root where there are several.

#include "snow/energy_balance.hpp"

namespace skerry::snow::detail {

inline constexpr int max_newton_steps = 20;

/// The limits of a search for a root [K].
template <class Real>
struct RootSearch {
  Real tolerance;
  Real drop;  ///< Newton's method gives up this far below the air's temperature
  Real bisection_tolerance;
  bool is_original_ueb;  ///< where the first bracket holds no root
};

/// Moves the bracket towards the root until the sign changes. A surface that has no root within 90
/// K exchanges no heat, and takes the air's temperature.
///
/// UEB tries one wide bracket instead, which reaches beyond the range of its vapour pressures and
/// so can miss the root. It then takes 0 C, which is counted in `failures`.
template <class Real, class Balance>
KOKKOS_FORCEINLINE_FUNCTION Real bisect(const Balance& balance, Real air,
                                        const RootSearch<Real>& search, int& failures) {
  constexpr Real stride = 7.5;  // a quarter of the first bracket, so it ends as narrow
  constexpr int max_moves = 11;
  Real low = air - 20;
  Real high = air + 10;
  SKERRY_KEEP_LOOP
  for (int moves = 0;; ++moves) {
    const Real at_low = balance(low);
    if (!(at_low * balance(high) > 0)) break;
    if (moves == max_moves) return air;
    if (!search.is_original_ueb) {
      low = at_low > 0 ? high : low - stride;
      high = low + stride;
    } else if (moves == 0) {
      low = air - 150;
      high = air + 100;
    } else {
      ++failures;
      return 0;
    }
  }
  Real middle = 0;
  for (Real width = (high - low) / 2; width >= search.bisection_tolerance; width /= 2) {
    middle = (low + high) / 2;
    if (balance(middle) > 0) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return middle;
}

/// Newton's method with a backward difference, then bisection if that fails.
template <class Real, class Balance>
KOKKOS_FORCEINLINE_FUNCTION Real find_root(const Balance& balance, Real start, Real air,
                                           const RootSearch<Real>& search, int& failures) {
  Real t = start;
  SKERRY_KEEP_LOOP
  for (int count = 0; count < max_newton_steps; ++count) {
    const Real difference = (t + Real(kelvin)) * (search.tolerance / 273);
    const Real here = balance(t);
    const Real below = balance(t - difference);
    if (here == below) break;
    const Real step = difference * here / (here - below);
    t -= step;
    if (!(t >= air - search.drop)) break;
    if (math::fabs(step) <= search.tolerance) return t;
  }
  return bisect(balance, air, search, failures);
}

template <bool Forest, class Real>
struct BalanceSearch {
  const EnergyBalance<Forest, Real>& heat;
  bool is_original_ueb;

  KOKKOS_FORCEINLINE_FUNCTION SurfaceTemperatures<Real> solve(int& failures) const {
    const Real air = heat.exchange.air_temperature();
    SurfaceTemperatures<Real> temperatures{air, Forest ? air : 0, 0, 0, 0};
    if constexpr (Forest) {
      if (!solve_together(temperatures)) {
        temperatures.surface = temperatures.canopy = air;
      } else if (heat.swe > 0 && temperatures.surface > 0) {
        temperatures.surface = 0;
      } else if (heat.canopy_swe > 0 && temperatures.canopy > 0) {
        temperatures.canopy = 0;
      } else {
        temperatures.bare_branches = temperatures.canopy;
        return temperatures;
      }
      alternate(temperatures, failures);
    } else {
      solve_surface(SurfaceState<Real>{}, temperatures, failures);
    }
    return temperatures;
  }

 private:
  struct Change {
    Real surface, canopy;
  };

  KOKKOS_FORCEINLINE_FUNCTION void solve_surface(const SurfaceState<Real>& k,
                                                 SurfaceTemperatures<Real>& temperatures,
                                                 int& failures) const {
    const auto balance = [&](Real t) { return heat.residual(heat.surface(t), k).surface; };
    const Real t =
        find_root(balance, temperatures.surface, heat.exchange.air_temperature(),
                  RootSearch<Real>{Real(0.005), 50, Real(0.005), is_original_ueb}, failures);
    const bool melts = heat.swe > 0 && t > 0;
    temperatures.surface = melts ? 0 : t;
    temperatures.surface_melting = melts ? balance(Real(0)) : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve_canopy(const SurfaceState<Real>& s,
                                                SurfaceTemperatures<Real>& temperatures,
                                                int& failures) const {
    const auto balance = [&](Real t) { return heat.residual(s, heat.canopy(t)).canopy; };
    const Real t =
        find_root(balance, temperatures.canopy, heat.exchange.air_temperature(),
                  RootSearch<Real>{Real(0.05), 20, Real(0.001), is_original_ueb}, failures);
    const bool melts = heat.canopy_swe > 0 && t > 0;
    temperatures.canopy = melts ? (1 - heat.snowy_share) * t : t;
    temperatures.canopy_melting = melts ? balance(Real(0)) : 0;
    temperatures.bare_branches = t;
  }

  KOKKOS_FORCEINLINE_FUNCTION void alternate(SurfaceTemperatures<Real>& temperatures,
                                             int& failures) const {
    SKERRY_KEEP_LOOP
    for (int round = 0; round < 21; ++round) {
      const Real before = temperatures.canopy;
      solve_canopy(heat.surface(temperatures.surface), temperatures, failures);
      solve_surface(heat.canopy(temperatures.bare_branches), temperatures, failures);
      if (math::fabs(temperatures.canopy - before) <= Real(0.005)) break;
    }
  }

  /// Newton's method on both, with forward differences. Returns whether it converged.
  KOKKOS_FORCEINLINE_FUNCTION bool solve_together(SurfaceTemperatures<Real>& temperatures) const {
    constexpr Real difference = Real(0.01);
    SKERRY_KEEP_LOOP
    for (int count = 0; count < max_newton_steps; ++count) {
      const SurfaceState<Real> s = heat.surface(temperatures.surface);
      const SurfaceState<Real> k = heat.canopy(temperatures.canopy);
      const Residual<Real> here = heat.residual(s, k);
      const auto change = [&](const Residual<Real>& there) {
        return Change{there.surface - here.surface, there.canopy - here.canopy};
      };
      const Change by_surface =
          change(heat.residual(heat.surface(temperatures.surface + difference), k));
      const Change by_canopy =
          change(heat.residual(s, heat.canopy(temperatures.canopy + difference)));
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
      temperatures.surface += surface_step;
      temperatures.canopy += canopy_step;
      if (math::fabs(surface_step) <= Real(0.001) && math::fabs(canopy_step) <= Real(0.001)) {
        return true;
      }
    }
    return false;
  }
};

}  // namespace skerry::snow::detail
