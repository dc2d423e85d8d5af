#pragma once

#include "snow/constants.hpp"
#include "snow/humidity.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::snow::detail {

/// Of the snow and the soil that shares its heat [kJ/m^2/K].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real heat_capacity(Real swe, Real soil_heat_capacity) {
  return Real(water_density * ice_heat_capacity) * swe + soil_heat_capacity;
}

/// Of the snow and that soil [C]. It is 0 while ice and water coexist.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real bulk_temperature(Real energy, Real swe, Real soil_heat_capacity) {
  const Real sensible = energy <= 0 ? energy : positive_part(energy - Real(melting_energy) * swe);
  return sensible == 0 ? Real(0) : sensible / heat_capacity(swe, soil_heat_capacity);
}

// Saturation vapour pressures [Pa] at a temperature [C], by Lowe's (1977) polynomials.

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real saturation_over_water(Real t) {
  return Real(610.7799961) +
         t * (Real(44.36518521) +
              t * (Real(1.428945805) +
                   t * (Real(2.650648471e-2) +
                        t * (Real(3.031240936e-4) +
                             t * (Real(2.034080948e-6) + t * Real(6.136820929e-9))))));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real saturation_over_ice(Real t) {
  return Real(610.9177956) +
         t * (Real(50.3469897) +
              t * (Real(1.886013408) +
                   t * (Real(4.176223716e-2) +
                        t * (Real(5.82472028e-4) +
                             t * (Real(4.838803174e-6) + t * Real(1.838826904e-8))))));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real saturation(Real t) {
  return t >= 0 ? saturation_over_water(t) : saturation_over_ice(t);
}

/// [kJ/m^2/h]
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real black_body(Real t) {
  return Real(stefan_boltzmann) * squared(squared(t + Real(kelvin)));
}

}  // namespace skerry::snow::detail
