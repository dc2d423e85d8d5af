#pragma once

// The temperatures of the snow's surface and of the canopy. Neither stores heat, so each is where
// its fluxes balance, unless that is above 0 C under snow: the surplus then melts it. A balance
// can have several roots, so the search takes UEB's steps from UEB's start, to end at UEB's root.

#include "snow/exchange.hpp"

namespace skerry::snow::detail {

// Heat that leaves the surface for the pack, after You, Tarboton & Luce (2014).

/// Temperatures before this step [C]. The means cover up to a day.
template <class Real>
struct PastTemperatures {
  Real last_surface, mean_surface, mean_bulk;
};

/// The layers that a wave reaches, in snow of a given depth and the soil below.
template <class Real>
struct Layers {
  Real depth;        ///< [m]
  Real conductance;  ///< [kJ/m^2/K/h]
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Layers<Real> layers_of(const ThermalWave<Real>& wave, Real snow_depth,
                                                   const Coefficients<Real>& c) {
  const Real snow = min(snow_depth, wave.reach_in_snow);
  const Real soil = (wave.reach_in_snow - snow) * wave.soil_per_snow;
  return {snow + soil, 1 / (snow * c.snow_resistivity + soil * c.soil_resistivity)};
}

/// The flux is slope * (the surface's temperature) + offset [kJ/m^2/h].
template <class Real>
struct Conduction {
  Real slope, offset;
};

/// Conduction in the modified force-restore form.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Conduction<Real> force_restore(Real snow_depth,
                                                           const PastTemperatures<Real>& past,
                                                           const Coefficients<Real>& c) {
  const Real daily = layers_of(c.daily, snow_depth, c).conductance;
  const Real slow = snow_depth >= c.slow.reach_in_soil
                        ? c.deep_conductance
                        : layers_of(c.slow, snow_depth, c).conductance;
  return {daily * (c.restoring + 1),
          c.damping_depths * slow * (past.mean_surface - past.mean_bulk) -
              daily * (c.restoring * past.last_surface + past.mean_surface)};
}

/// Conduction through a refrozen crust of this depth [m], to wet snow at 0 C.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Conduction<Real> through_crust(Real snow_depth, Real front,
                                                           const Coefficients<Real>& c) {
  const Layers<Real> daily = layers_of(c.daily, snow_depth, c);
  return {daily.conductance * daily.depth / front, 0};
}

/// The depth of the refreezing front a step later, when the surface receives the heat
/// at_zero - per_kelvin * (its temperature). Snow that holds no liquid has no front.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real advanced_front(Real front, Real at_zero, Real per_kelvin,
                                                const Coefficients<Real>& c) {
  if (at_zero > 0 || per_kelvin == 0 || c.freezing == 0) return 0;
  const Real square =
      squared(c.snow_conductivity + per_kelvin * front) - per_kelvin * at_zero * c.freezing;
  return square < 0 ? 0 : (math::sqrt(square) - c.snow_conductivity) / per_kelvin;
}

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

template <class Real>
struct SurfaceTemperatures {
  Real surface, canopy;                  ///< [C]
  Real surface_melting, canopy_melting;  ///< [kJ/m^2/h]
};

template <bool Forest, class Real>
struct EnergyBalance {
  const Exchange<Forest, Real>& exchange;
  Real snowy_share;                ///< of the canopy
  Real surface_heat, canopy_heat;  ///< from precipitation
  Conduction<Real> conduction;
  bool snow_on_ground, snow_on_canopy;

  struct Residual {
    Real surface, canopy;
  };

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> surface(Real t) const {
    return exchange.surface(t, saturation(t));
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> canopy(Real t) const {
    return exchange.canopy(t, saturation(t));
  }

  KOKKOS_FORCEINLINE_FUNCTION Residual residual(const SurfaceState<Real>& s,
                                                const SurfaceState<Real>& k) const {
    const BothFluxes<Real> fluxes = exchange.fluxes(s, k, snowy_share);
    return {(surface_heat - conduction.offset) + fluxes.surface.total() -
                conduction.slope * s.temperature,
            canopy_heat + fluxes.canopy.total()};
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceTemperatures<Real> solve(int& failures) const {
    const Real air = exchange.air_temperature();
    SurfaceTemperatures<Real> temperatures{air, Forest ? air : 0, 0, 0};
    if constexpr (Forest) {
      if (!solve_together(temperatures)) {
        temperatures.surface = temperatures.canopy = air;
      } else if (snow_on_ground && temperatures.surface > 0) {
        temperatures.surface = 0;
      } else if (snow_on_canopy && temperatures.canopy > 0) {
        temperatures.canopy = 0;
      } else {
        return temperatures;
      }
      alternate(temperatures, failures);
    } else {
      solve_surface(SurfaceState<Real>{}, temperatures, failures);
    }
    return temperatures;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void solve_surface(const SurfaceState<Real>& k,
                                                 SurfaceTemperatures<Real>& temperatures,
                                                 int& failures) const {
    const auto balance = [&](Real t) { return residual(surface(t), k).surface; };
    const Real t = find_root(
        balance, temperatures.surface, exchange.air_temperature(),
        RootSearch<Real>{Real(0.005), 50, Real(0.005), exchange.is_original_ueb()}, failures);
    const bool melts = snow_on_ground && t > 0;
    temperatures.surface = melts ? 0 : t;
    temperatures.surface_melting = melts ? balance(Real(0)) : 0;
  }

  /// Returns the temperature of the branches that are bare of snow.
  KOKKOS_FORCEINLINE_FUNCTION Real solve_canopy(const SurfaceState<Real>& s,
                                                SurfaceTemperatures<Real>& temperatures,
                                                int& failures) const {
    const auto balance = [&](Real t) { return residual(s, canopy(t)).canopy; };
    const Real t = find_root(
        balance, temperatures.canopy, exchange.air_temperature(),
        RootSearch<Real>{Real(0.05), 20, Real(0.001), exchange.is_original_ueb()}, failures);
    const bool melts = snow_on_canopy && t > 0;
    temperatures.canopy = melts ? (1 - snowy_share) * t : t;
    temperatures.canopy_melting = melts ? balance(Real(0)) : 0;
    return t;
  }

  KOKKOS_FORCEINLINE_FUNCTION void alternate(SurfaceTemperatures<Real>& temperatures,
                                             int& failures) const {
    SKERRY_KEEP_LOOP
    for (int round = 0; round < 21; ++round) {
      const Real before = temperatures.canopy;
      const Real bare = solve_canopy(surface(temperatures.surface), temperatures, failures);
      solve_surface(canopy(bare), temperatures, failures);
      if (math::fabs(temperatures.canopy - before) <= Real(0.005)) break;
    }
  }

  /// Newton's method on both, with forward differences. Returns whether it converged.
  KOKKOS_FORCEINLINE_FUNCTION bool solve_together(SurfaceTemperatures<Real>& temperatures) const {
    constexpr Real difference = Real(0.01);
    SKERRY_KEEP_LOOP
    for (int count = 0; count < max_newton_steps; ++count) {
      const SurfaceState<Real> s = surface(temperatures.surface);
      const SurfaceState<Real> k = canopy(temperatures.canopy);
      const Residual here = residual(s, k);
      const auto change = [&](const Residual& there) {
        return Residual{there.surface - here.surface, there.canopy - here.canopy};
      };
      const Residual by_surface = change(residual(surface(temperatures.surface + difference), k));
      const Residual by_canopy = change(residual(s, canopy(temperatures.canopy + difference)));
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
