#pragma once

// The snow's albedo and the age of its surface, after Dickinson et al. (1993).

#include "snow/constants.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::snow::detail {

/// The albedo of deep snow: the mean of a visible and a near-infrared band. It rises under a low
/// sun.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real snow_albedo(Real age, Real illumination,
                                             const Coefficients<Real>& c) {
  const Real age_factor = age / (1 + age);
  const Real diffuse = ((1 - Real(0.2) * age_factor) * c.visible_albedo +
                        (1 - Real(0.5) * age_factor) * c.infrared_albedo) /
                       2;
  const Real low_sun = illumination < Real(0.5) ? (3 / (1 + 4 * illumination) - 1) / 2 : 0;
  return diffuse + Real(0.4) * low_sun * (1 - diffuse);
}

/// The share of the albedo that is the substrate's, under snow of this depth [m].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real substrate_share(Real depth, Real albedo_depth) {
  if (!(depth < albedo_depth)) return 0;
  const Real filled = depth / albedo_depth;
  return (1 - filled) * math::exp(-filled / 2);
}

/// The age after a step. Grains grow by vapour, by refreezing near 0 C, and gather dirt.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real aged(Real age, Real surface_temperature, Real snowfall,
                                      const Coefficients<Real>& c) {
  const Real vapour =
      math::exp(Real(5000 / kelvin) * surface_temperature / (surface_temperature + Real(kelvin)));
  const Real refreezing = vapour < 1 ? squared(squared(squared(vapour)) * vapour) : 1;
  age += Real(0.0036) * (vapour + refreezing + Real(0.03)) * c.dt;
  if (!(snowfall > 0)) return age;
  return c.renewing_snowfall > 0 ? age * positive_part(1 - snowfall * c.dt / c.renewing_snowfall)
                                 : 0;
}

}  // namespace skerry::snow::detail
