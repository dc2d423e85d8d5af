#pragma once

// One function a process, after Hong, Dudhia & Chen (2004) and Hong & Lim (2006), whose names for
// the rates are in brackets. Amounts are in kg/kg and rates in kg/kg/s. `dt` is the minor step, and
// `supercooling` is t0c - T. Each process checks its own amounts; the caller checks the
// temperature.

#include "wsm5/properties.hpp"

namespace skerry::wsm5::detail {

/// The amount of snow that melts in air above t0c [Psmlt].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real snow_melt(const Coefficients<Real>& c, Real snow, Real t,
                                           Real density, Real pressure, Real dt) {
  if (!(snow > 0)) return 0;
  const auto air = Transport<Real>::of(t, density, pressure);
  const Real integral = ventilation_integral(c.snow, snow_rslope(c, snow, density, t),
                                             air.ventilation(density_correction(c, density)));
  return min(dt * Real(M_PI / 2) * air.conductivity * (t - c.t0c) * integral / (density * c.xlf0),
             snow);
}

/// Bigg (1953): freezing events a second in a cubic metre of supercooled water.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real freezing_frequency(Real supercooling) {
  return 100 * (Exponentials<Real>::exp(Real(0.66) * min(supercooling, Real(50))) - 1);
}

/// The amount of cloud water that freezes: all of it below -40 C [Pihmf], else by chance [Pihtf].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cloud_freezing(const Coefficients<Real>& c, Real cloud,
                                                Real supercooling, Real density, Real dt) {
  if (!(cloud > 0) || supercooling > 40) return cloud;
  return min(dt * freezing_frequency(supercooling) * density * cloud * cloud /
                 (c.denr * Real(droplet_number)),
             cloud);
}

/// The amount of rain that freezes to snow [Psfrz].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real rain_freezing(const Coefficients<Real>& c, Real rain,
                                               InverseSlope<Real> rslope, Real supercooling,
                                               Real density, Real dt) {
  if (!(rain > 0)) return 0;
  const Real moment = Real(20 * M_PI * M_PI * rain_intercept) * rslope.pow(4) * rslope.pow(3);
  return min(dt * freezing_frequency(supercooling) * moment * (c.denr / density), rain);
}

/// Cloud water coalescing to rain [Praut].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real autoconversion(const Coefficients<Real>& c, Real cloud, Real dt) {
  if (!(cloud > c.autoconversion_threshold)) return 0;
  return min(c.autoconversion_rate * power(cloud, 7.0 / 3), cloud / dt);
}

/// Rain [Pracw] or snow [Psacw] sweeping up cloud water. `intercept_factor` is 1 for rain.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real accretion(const Coefficients<Real>& c,
                                           const Species<Real>& species, Real amount,
                                           InverseSlope<Real> rslope, Real intercept_factor,
                                           Real cloud, Real density_correction, Real dt) {
  if (!(amount > Real(min_precipitation) && cloud > c.qmin)) return 0;
  return min(species.collection * intercept_factor * rslope.pow(3 + species.exponent) *
                 density_correction * cloud,
             cloud / dt);
}

/// Vapour condensing on rain, negative where rain evaporates [Prevp]. `unlimited` is the rate by
/// diffusion alone, and `excess` the rate that would bring the air to saturation.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real rain_growth(Real rain, Real unlimited, Real excess, Real dt) {
  return unlimited < 0 ? max(max(unlimited, -rain / dt), excess / 2) : min(unlimited, excess / 2);
}

/// Vapour depositing on cloud ice [Pidep] or snow [Psdep], like rain_growth but after other
/// processes have `taken` their share. That limit can reverse the sign. `is_dry` stands for the
/// sign of `unlimited`, which underflows for a trace of ice.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real deposition(Real amount, Real unlimited, bool is_dry, Real excess,
                                            Real taken, Real dt) {
  if (is_dry) return max(max(unlimited, excess / 2), max(excess - taken, -amount / dt));
  return min(min(unlimited, excess / 2), excess - taken);
}

/// New crystals forming from vapour [Pigen].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real nucleation(Real ice, Real supercooling, Real density, Real excess,
                                            Real taken, Real dt) {
  if (!(excess > 0)) return 0;
  constexpr double at_melting_point = 4.92e-11 * 9772.372209558112;  // 1000^1.33 nuclei [kg/m^3]
  const Real mass = Real(at_melting_point) * Exponentials<Real>::exp(Real(0.133) * supercooling);
  return min(min(positive_part(mass / density - ice) / dt, excess), excess - taken);
}

/// Crystals above the largest size turning to snow [Psaut].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real aggregation(Real ice, Real density, Real dt) {
  constexpr double most_ice = 8.125e-5;  // 2.08e22 largest_crystal^8 [kg/m^3]
  return positive_part(ice - Real(most_ice) / density) / dt;
}

/// Snow collecting crystals [Psaci].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real ice_collection(const Coefficients<Real>& c, Real snow,
                                                InverseSlope<Real> rslope, Real intercept_factor,
                                                Real ice, const Crystals<Real>& crystals,
                                                Real supercooling, Real density_correction) {
  if (!(snow > Real(min_precipitation) && ice > c.qmin)) return 0;
  const Real l = rslope.pow(1);
  const Real d = crystals.capped_diameter();
  const Real closing_speed =
      math::fabs(fall_speed(c.snow, rslope, density_correction) - crystals.fall_speed());
  return Real(M_PI / 4 * snow_intercept) * ice *
         Exponentials<Real>::exp(Real(-0.07) * supercooling) * intercept_factor * closing_speed *
         (l * (2 * l * l + 2 * d * l + d * d));
}

/// The amount of vapour that condenses, negative where cloud evaporates [Pcond]: one Newton step
/// towards `saturation`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real condensation(const Coefficients<Real>& c, Real vapour, Real cloud,
                                              Real saturation, Real t, Real latent_heat,
                                              Real heat_capacity) {
  const Real step = (max(vapour, c.qmin) - saturation) /
                    (1 + latent_heat * latent_heat * saturation / (c.rv * heat_capacity * t * t));
  if (cloud > 0 && step < 0) return max(step, -cloud);
  return min(positive_part(step), positive_part(vapour));
}

}  // namespace skerry::wsm5::detail
