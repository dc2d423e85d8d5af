#pragma once

// Giving a pack the SWE that an analysis found.

#include "snow/state.hpp"
#include "snow/thermodynamics.hpp"

namespace skerry::snow::detail {

/// Keeps a cold pack's temperature and a wet one's share of liquid. Snow on warm ground is dry, at
/// 0 C. `before` and `after` are all the frozen water that shares the energy [m].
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
