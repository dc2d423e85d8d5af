#pragma once

// Rain and snow, and what a canopy catches of them (Mahat & Tarboton 2014).

#include "snow/constants.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::snow::detail {

template <class Real>
struct Precipitation {
  Real gauged;  ///< before drifting [m/h]
  Real rain, snow;
  Real heat;  ///< that they bring [kJ/m^2/h]
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Precipitation<Real> partition(Real gauged, Real temperature,
                                                          Real drift_factor,
                                                          const Coefficients<Real>& c) {
  if (gauged == 0) return {};
  const Real frozen = clamp((c.all_rain_above - temperature) / c.mixed_range, Real(0), Real(1));
  const Real rain = (1 - frozen) * gauged;
  const Real snow = drift_factor * frozen * gauged;
  const Real heat =
      rain * (Real(heat_of_fusion) + Real(water_heat_capacity) * positive_part(temperature)) +
      snow * Real(ice_heat_capacity) * min(temperature, Real(0));
  return {gauged, rain, snow, Real(water_density) * heat};
}

/// The most snow that a canopy holds [m]. Branches hold less of denser snow (Hedstrom & Pomeroy
/// 1998).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real canopy_capacity(Real branch_load, Real temperature) {
  const Real density = Real(67.92) + Real(51.25) * math::exp(temperature * Real(1 / 2.59));
  return branch_load * (Real(0.27) + 46 / density);
}

template <class Real>
struct Interception {
  Real snowy_share;  ///< of the canopy
  Real efficiency;
  Real rate;  ///< [m/h]
};

/// As in UEB, the interception rate is limited to the room left as if a step were an hour long.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Interception<Real> intercept(Real load, Real capacity, Real cover,
                                                         Real gauged) {
  if (!(load < capacity)) return {capacity > 0 ? Real(1) : Real(0), 0, 0};
  const Real filled = load > 0 ? load / capacity : 0;
  const Real efficiency = gauged != 0 ? cover * (1 - cover * filled) : 0;
  return {load > 0 ? squared(math::cbrt(filled)) : 0, efficiency,
          min(efficiency * gauged, capacity - load)};
}

}  // namespace skerry::snow::detail
