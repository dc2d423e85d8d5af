#pragma once

// The temperatures of the snow's surface and of the canopy, by Newton's method on both at once,
// with a melting surface held at 0 C. That is where UEB's alternation between the two ends.

#include "snow/root_search.hpp"

namespace skerry::snow::detail {

/// Newton's step for the surface when the canopy follows it. Where more warmth would gain more
/// heat, the step is long, and goes the way that the heat drives the surface.
template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real surface_step(const Residual<Real>& r) {
  const Gradient<Real>& s = r.surface_gradient;
  const Gradient<Real>& k = r.canopy_gradient;
  const Real gain = Forest ? s.by_canopy * r.canopy - k.by_canopy * r.surface : r.surface;
  const Real loss_per_kelvin =
      Forest ? s.by_surface * k.by_canopy - s.by_canopy * k.by_surface : -s.by_surface;
  return quick::divide(gain, max(loss_per_kelvin, Real(1e-10)));
}

/// Improves `found`, which starts as a guess, but for the canopy's melting. Returns the lanes that
/// have settled.
template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION Mask<Real> settle(const EnergyBalance<Forest, Real>& balance,
                                              SurfaceTemperatures<Real>& found) {
  constexpr int max_steps = 16;
  const Real tolerance = Real(0.01);  // of a step, which mostly leaves 1e-5 K
  const Real largest_imbalance =
      2;  // before that step; a near calm makes balances steep [kJ/m^2/h]
  const Real longest_step = 8;
  const Real warmest = where(balance.swe > 0, Real(0), Real(1000));
  found.surface = min(found.surface, warmest);
  Real last_step = 0;
  Real reach = longest_step;
  Mask<Real> is_moving = true;
  SKERRY_KEEP_LOOP
  for (int count = 0; count < max_steps && any_lane(is_moving); ++count) {
    const Residual<Real> r =
        balance.residual(balance.surface(found.surface), balance.canopy(found.bare_branches));
    const Real wanted = surface_step<Forest>(r);
    // Around the kinks of the stability, full steps can cycle. So each turn narrows the reach.
    reach = where(wanted * last_step < 0, min(reach, quick::abs(last_step)) * Real(0.7), reach);
    const Real surface = min(found.surface + clamp(wanted, -reach, reach), warmest);
    last_step = surface - found.surface;
    const Mask<Real> melts = surface == warmest;
    Mask<Real> is_close = (melts && last_step == 0) || (!melts && quick::abs(wanted) <= tolerance &&
                                                        quick::abs(r.surface) <= largest_imbalance);
    Real surplus = r.surface;
    if constexpr (Forest) {
      const Gradient<Real>& k = r.canopy_gradient;
      const Real step = -(r.canopy + k.by_surface * last_step) * quick::reciprocal(k.by_canopy);
      is_close = is_close && quick::abs(step) <= tolerance;
      surplus += r.surface_gradient.by_canopy * step;
      found.bare_branches =
          where(is_moving, found.bare_branches + clamp(step, -longest_step, longest_step),
                found.bare_branches);
    }
    found.surface = where(is_moving, surface, found.surface);
    found.surface_melting = where(is_moving, where(melts, surplus, Real(0)), found.surface_melting);
    is_moving = is_moving && !is_close;
  }
  return !is_moving;
}

/// Snow on the branches holds its share of the canopy at 0 C, and takes the heat that is left.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void melt_canopy(const EnergyBalance<true, Real>& balance,
                                             SurfaceTemperatures<Real>& found) {
  const Mask<Real> melts = balance.canopy_swe > 0 && found.bare_branches > 0;
  found.canopy = where(melts, (1 - balance.snowy_share) * found.bare_branches, found.bare_branches);
  if (!any_lane(melts)) return;
  const Real surplus = balance.residual(balance.surface(found.surface), balance.canopy(0)).canopy;
  found.canopy_melting = where(melts, surplus, Real(0));
}

/// Where a search starts, and how many have found no temperature.
template <class Real>
struct SearchState {
  Real surface, bare_branches;  ///< [C]
  Real failures;
};

template <class Real>
struct Searched {
  SurfaceTemperatures<Real> temperatures;
  Real failures;
};

/// Out of line, so that the usual path keeps its registers.
template <bool Forest, class Real>
SKERRY_CALLED_FUNCTION Searched<Real> search_as_ueb(EnergyBalance<Forest, Real> balance,
                                                    bool is_original_ueb) {
  int failures = 0;
  const auto found = BalanceSearch<Forest, Real>{balance, is_original_ueb}.solve(failures);
  return {found, Real(failures)};
}

/// Starts from `state`, and leaves it at the answer. UEB's search takes over in the rare lane that
/// does not settle, or does so further below the air than that search would go.
///
/// Under trees, a few balances have several roots. Which one is found depends on the route, so
/// UEB's own physics always takes UEB's.
template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION SurfaceTemperatures<Real> surface_temperatures(
    const EnergyBalance<Forest, Real>& balance, bool is_original_ueb, SearchState<Real>& state) {
  Searched<Real> found{{state.surface, 0, Forest ? state.bare_branches : Real(0), 0, 0}, 0};
  SurfaceTemperatures<Real>& temperatures = found.temperatures;
  Mask<Real> is_found = false;
  if (!is_original_ueb) {
    is_found = settle(balance, temperatures);
    is_found = is_found && temperatures.surface > balance.exchange.air_temperature() - 50;
    if constexpr (Forest) melt_canopy(balance, temperatures);
  }
  if (any_lane(!is_found)) {
    const Real is_left = where(is_found, Real(0), Real(1));
    const EnergyBalance<Forest, Real> whole = balance;  // so that only copies need an address
    Searched<Real> mended = found;
    SKERRY_KEEP_LOOP
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      if (lane_of(is_left, lane) == 0) continue;
      const auto own = get_lane<Real, EnergyBalance<Forest, Scalar<Real>>>(whole, lane);
      set_lane<Real>(mended, lane, search_as_ueb(own, is_original_ueb));
    }
    found = mended;
  }
  state = {temperatures.surface, temperatures.bare_branches, state.failures + found.failures};
  return temperatures;
}

}  // namespace skerry::snow::detail
