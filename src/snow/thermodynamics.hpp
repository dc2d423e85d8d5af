#pragma once

#include "snow/constants.hpp"
#include "snow/state.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::snow::detail {

/// The heat capacity of the snow and the soil that shares its heat [kJ/m^2/K].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real heat_capacity(Real swe, Real soil_heat_capacity) {
  return Real(water_density * ice_heat_capacity) * swe + soil_heat_capacity;
}

/// The temperature of the snow and that soil [C]. It is 0 while ice and water coexist.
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
