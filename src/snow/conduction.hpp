#pragma once

// Heat that leaves the surface for the pack, after You, Tarboton & Luce (2014).

#include "snow/thermodynamics.hpp"

namespace skerry::snow::detail {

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
KOKKOS_FORCEINLINE_FUNCTION Layers<Real> layers_of(const ThermalWave<Scalar<Real>>& wave,
                                                   Real snow_depth,
                                                   const SharedCoefficients<Real>& c) {
  const Real snow = min(snow_depth, Real(wave.reach_in_snow));
  const Real soil = (wave.reach_in_snow - snow) * wave.soil_per_snow;
  return {snow + soil, quick::reciprocal(snow * c.snow_resistivity + soil * c.soil_resistivity)};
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
                                                           const SharedCoefficients<Real>& c) {
  const Real daily = layers_of(c.daily, snow_depth, c).conductance;
  const Mask<Real> is_shallow = snow_depth < c.slow.reach_in_soil;
  Real slow = c.deep_conductance;
  if (any_lane(is_shallow))
    slow = where(is_shallow, layers_of(c.slow, snow_depth, c).conductance, slow);
  return {daily * (c.restoring + 1),
          c.damping_depths * slow * (past.mean_surface - past.mean_bulk) -
              daily * (c.restoring * past.last_surface + past.mean_surface)};
}

/// Conduction through a refrozen crust of this depth [m], to wet snow at 0 C.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Conduction<Real> through_crust(Real snow_depth, Real front,
                                                           const SharedCoefficients<Real>& c) {
  const Layers<Real> daily = layers_of(c.daily, snow_depth, c);
  return {quick::divide(daily.conductance * daily.depth, front), 0};
}

/// The depth of the refreezing front a step later, when the surface receives the heat
/// at_zero - per_kelvin * (its temperature). Snow that holds no liquid has no front.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real advanced_front(Real front, Real at_zero, Real per_kelvin,
                                                const SharedCoefficients<Real>& c) {
  if (c.freezing == 0) return 0;
  const Real square =
      squared(c.snow_conductivity + per_kelvin * front) - per_kelvin * at_zero * c.freezing;
  return where(at_zero > 0 || per_kelvin == 0 || square < 0, Real(0),
               quick::divide(quick::sqrt(square) - c.snow_conductivity, per_kelvin));
}

}  // namespace skerry::snow::detail
