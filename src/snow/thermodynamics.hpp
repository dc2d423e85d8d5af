#pragma once

#include "core/quick_math.hpp"
#include "snow/constants.hpp"
#include "snow/state.hpp"

namespace skerry::snow::detail {

/// All lanes share the parameters.
template <class Real>
using SharedCoefficients = Coefficients<Scalar<Real>>;

/// The heat capacity of the snow and the soil that shares its heat [kJ/m^2/K].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real heat_capacity(Real swe, Scalar<Real> soil_heat_capacity) {
  return Real(water_density * ice_heat_capacity) * swe + soil_heat_capacity;
}

/// The temperature of the snow and that soil [C]. It is 0 while ice and water coexist.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real bulk_temperature(Real energy, Real swe,
                                                  Scalar<Real> soil_heat_capacity) {
  const Real sensible =
      where(energy <= 0, energy, positive_part(energy - Real(melting_energy) * swe));
  return where(sensible == 0, Real(0),
               quick::divide(sensible, heat_capacity(swe, soil_heat_capacity)));
}

/// A function of temperature, and its derivative [1/K].
template <class Real>
struct WithSlope {
  Real value, slope;
};

/// first + t (second + t (...)), by Horner's rule.
template <class Real, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION WithSlope<Real> polynomial(Real t, double first, double second,
                                                       Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return {multiply_add(Real(second), t, Real(first)), Real(second)};
  } else {
    const WithSlope<Real> inner = polynomial(t, second, rest...);
    return {multiply_add(inner.value, t, Real(first)), multiply_add(inner.slope, t, inner.value)};
  }
}

// Saturation vapour pressures [Pa] at a temperature [C], by Lowe's (1977) polynomials.

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION WithSlope<Real> saturation_over_water(Real t) {
  return polynomial(t, 610.7799961, 44.36518521, 1.428945805, 2.650648471e-2, 3.031240936e-4,
                    2.034080948e-6, 6.136820929e-9);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION WithSlope<Real> saturation_over_ice(Real t) {
  return polynomial(t, 610.9177956, 50.3469897, 1.886013408, 4.176223716e-2, 5.82472028e-4,
                    4.838803174e-6, 1.838826904e-8);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION WithSlope<Real> saturation(Real t) {
  const WithSlope<Real> water = saturation_over_water(t);
  const WithSlope<Real> ice = saturation_over_ice(t);
  return {where(t >= 0, water.value, ice.value), where(t >= 0, water.slope, ice.slope)};
}

/// The emission at a temperature [C], by Stefan and Boltzmann [kJ/m^2/h].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real black_body(Real t) {
  return Real(stefan_boltzmann) * squared(squared(t + Real(kelvin)));
}

/// The energy after a change of SWE. It keeps a cold pack's temperature and a wet one's liquid
/// fraction. Snow on warm ground is dry, at 0 C. `before` and `after` are all the frozen water that
/// shares the energy [m].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real consistent_energy(Real energy, Real before, Real after,
                                                   Real soil_heat_capacity) {
  const Real to_melt = Real(melting_energy) * before;
  if (energy <= 0) {
    return energy * heat_capacity(after, soil_heat_capacity) /
           heat_capacity(before, soil_heat_capacity);
  }
  if (energy < to_melt) return energy * after / before;
  return after > 0 ? 0 : energy - to_melt;
}

/// The pack with the SWE that an analysis found [m].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Pack<Real> with_swe(Pack<Real> pack, Real analysed, Real glacier_ice,
                                                Real soil_heat_capacity) {
  const Real swe = positive_part(analysed);
  if (swe == pack.swe) return pack;
  pack.energy =
      consistent_energy(pack.energy, pack.swe + glacier_ice, swe + glacier_ice, soil_heat_capacity);
  if (swe == 0 || pack.swe == 0) pack.surface_age = pack.front = pack.remembered_front = 0;
  pack.swe = swe;
  return pack;
}

}  // namespace skerry::snow::detail
