#pragma once

// Properties of one layer's air and particles, after Hong, Dudhia & Chen (2004). Units are SI.
// Powers of one quantity share its logarithm.

#include "core/fast_math.hpp"
#include "microphysics/coefficients.hpp"

#include <cmath>

namespace skerry::microphysics {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real clamp(Real x, double low, double high) {
  return min(max(x, Real(low)), Real(high));
}

/// Mixing ratios at saturation, from the Clausius-Clapeyron equation.
template <class Real>
class Saturation {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Saturation(const VapourConstants<Real>& c, Real t, Real pressure)
      : c_(c),
        pressure_(pressure),
        warmth_(fast::divide(t - c.triple_point, t)),
        log_tau_(fast::log2(1 - warmth_)) {}

  KOKKOS_FORCEINLINE_FUNCTION bool is_cold() const { return warmth_ < 0; }
  KOKKOS_FORCEINLINE_FUNCTION Real over_water() const { return along(c_.over_water); }

  /// Equal to over_water() from the triple point up, and never above it.
  KOKKOS_FORCEINLINE_FUNCTION Real over_ice() const { return along(curve_at(c_, is_cold())); }

  /// A lower bound on the vapour pressure over ice, from 1 - 1/tau <= ln(tau) <= tau - 1.
  KOKKOS_FORCEINLINE_FUNCTION static Real least_pressure(const VapourConstants<Real>& c, Real t) {
    const Real above = t - c.triple_point;
    const Real warmth = fast::divide(above, t);
    const VapourCurve<Real> curve = curve_at(c, above < 0);
    const Real a = -Real(M_LOG2E) * curve.a;
    const Real least = min(a * warmth, a * above * fast::inverse(c.triple_point));
    return Real(0.999) * c.psat * fast::exp2(least + curve.b * warmth);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static VapourCurve<Real> curve_at(const VapourConstants<Real>& c,
                                                                bool is_cold) {
    const VapourCurve<Real> ice = c.over_ice;
    const VapourCurve<Real> water = c.over_water;
    return {is_cold ? ice.a : water.a, is_cold ? ice.b : water.b};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real along(const VapourCurve<Real>& curve) const {
    const Real e =
        min(c_.psat * fast::exp2(curve.a * log_tau_ + curve.b * warmth_), Real(0.99) * pressure_);
    return max(fast::divide(c_.ep2 * e, pressure_ - e), c_.qmin);
  }

  const VapourConstants<Real>& c_;
  Real pressure_;
  Real warmth_;  ///< 1 - tau
  Real log_tau_;
};

/// The density correction of fall speeds, sqrt(den0 / density) (WRF's denfac).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real density_correction(const Coefficients<Real>& c, Real density) {
  return c.root_den0 * fast::inverse_sqrt(density);
}

/// Sutherland's law for the dynamic viscosity of air, and its thermal conductivity over that.
inline constexpr double sutherland_factor = 1.496e-6;
inline constexpr double sutherland_temperature = 120;
inline constexpr double conductivity_factor = 1414;

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real thermal_conductivity(Real t) {
  return fast::divide(Real(conductivity_factor * sutherland_factor) * t * fast::sqrt(t),
                      t + Real(sutherland_temperature));
}

/// How air carries heat and vapour to a falling particle.
template <class Real>
struct Transport {
  Real ventilation;          ///< Sc^(1/3) sqrt(density correction / kinematic viscosity)
  Real thermal_resistance;   ///< to growth, over the latent heat squared
  Real inverse_diffusivity;  ///< of vapour

  KOKKOS_FORCEINLINE_FUNCTION static Transport of(const Coefficients<Real>& c, Real t, Real density,
                                                  Real pressure, Real density_correction) {
    const Real inverse_root = fast::inverse_sqrt(t);
    const Real inverse_t = inverse_root * inverse_root;
    const Real inverse_viscosity = Real(1 / sutherland_factor) * density *
                                   (t + Real(sutherland_temperature)) * inverse_t * inverse_root;
    const Real inverse_diffusivity = Real(1 / 8.794e-5) * pressure * fast::pow(t, -1.81);
    const Real schmidt = fast::divide(inverse_diffusivity, inverse_viscosity);
    return {fast::pow(schmidt, 0.3333333) * fast::sqrt(density_correction * inverse_viscosity),
            Real(1 / conductivity_factor) * c.inverse_rv * inverse_viscosity * squared(inverse_t),
            inverse_diffusivity};
  }

  /// The supersaturation over the resistance to growth from vapour, (H - 1) / (A + B).
  KOKKOS_FORCEINLINE_FUNCTION Real growth(const Coefficients<Real>& c, Real vapour, Real saturation,
                                          Real latent_heat) const {
    return fast::divide(
        max(vapour, c.qmin * saturation) - saturation,
        saturation * squared(latent_heat) * thermal_resistance + inverse_diffusivity);
  }
};

/// log2 of the factor by which cold raises snow's intercept parameter (WRF's n0sfac).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log_intercept_factor(Real supercooling) {
  constexpr double log_most = 15.609640474436812;  // log2(5e4)
  return clamp(Real(0.12 * M_LOG2E) * supercooling, 0, log_most);
}

/// l = 1 / lambda, the inverse of a size distribution's slope parameter (WRF's rslope).
template <class Real>
struct InverseSlope {
  Real log;  ///< log2(l)

  KOKKOS_FORCEINLINE_FUNCTION static InverseSlope of(const Species<Real>& species, Real amount,
                                                     Real density, Real log_intercept = 0) {
    if (!(amount > Real(min_precipitation))) return {species.log_min_rslope};
    return {(fast::log2(density * amount * species.volume_factor) - log_intercept) / 4};
  }

  /// As in WRF, the supercooling here counts from 273.15 K whatever t0c is.
  KOKKOS_FORCEINLINE_FUNCTION static InverseSlope of_snow(const Coefficients<Real>& c, Real amount,
                                                          Real density, Real t) {
    return of(c.snow, amount, density, log_intercept_factor(Real(273.15) - t));
  }

  KOKKOS_FORCEINLINE_FUNCTION Real pow(Real exponent) const { return fast::exp2(exponent * log); }
};

/// The mass-weighted speed in air of the reference density.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real fall_speed(const Species<Real>& species,
                                            InverseSlope<Real> rslope) {
  return species.speed * rslope.pow(species.exponent);
}

/// The one speed of WSM6's snow and graupel (Dudhia, Hong & Lim 2008), or another mean by mass.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real mean_by_mass(Real snow, Real of_snow, Real graupel,
                                              Real of_graupel) {
  if (!(snow + graupel > Real(1e-15))) return 0;
  return fast::divide(snow * of_snow + graupel * of_graupel, snow + graupel);
}

/// The rain, snow or graupel of a layer.
template <class Real>
struct SizeDistribution {
  Real rslope;
  Real number;  ///< in a cubic metre
  Real speed;   ///< mass-weighted
  /// The integral of capacitance times ventilation factor, to which the exchange of heat and vapour
  /// is proportional.
  Real exchange;

  /// `ventilation` is that of Transport.
  KOKKOS_FORCEINLINE_FUNCTION static SizeDistribution of(const Species<Real>& species,
                                                         InverseSlope<Real> size,
                                                         Real density_correction, Real ventilation,
                                                         Real intercept_factor = 1) {
    const Real root = size.pow(Real(0.5));
    const Real root_speed = size.pow(species.exponent / 2);
    const Real rslope = root * root;
    const Real number = species.intercept * intercept_factor * rslope;
    return {rslope, number, species.speed * squared(root_speed) * density_correction,
            number * rslope *
                (species.unventilated + species.ventilated * ventilation * root * root_speed)};
  }
};

/// Cloud ice, whose number follows from its mass (Hong, Dudhia & Chen 2004, equation 5).
template <class Real>
struct Crystals {
  Real number;  ///< in a cubic metre
  Real diameter;

  KOKKOS_FORCEINLINE_FUNCTION static Crystals of(const Coefficients<Real>& c, Real ice,
                                                 Real density) {
    const Real root = fast::sqrt(density * max(ice, c.qmin));
    const Real number = clamp(Real(5.38e7) * root * fast::sqrt(root), 1e3, 1e6);
    return {number, Real(11.9) * fast::sqrt(fast::divide(density * ice, number))};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real capped_diameter() const {
    return min(diameter, Real(largest_crystal));
  }

  KOKKOS_FORCEINLINE_FUNCTION Real fall_speed() const {
    return Real(1.49e4) * fast::pow(max(capped_diameter(), Real(1e-25)), 1.31);
  }
};

}  // namespace skerry::microphysics
