#pragma once

// Properties of one layer's air and particles, after Hong, Dudhia & Chen (2004). Units are SI.
// Powers of one quantity share its logarithm.

#include "wsm5/coefficients.hpp"

#include <skerry/core/math.hpp>

#include <cmath>

namespace skerry::wsm5::detail {

/// The scheme's thirty exponentials and logarithms. In double a GPU calls one copy of each, because
/// inline copies overflow its instruction cache.
template <class Real>
struct Exponentials {
  KOKKOS_FORCEINLINE_FUNCTION static Real exp2(Real x) { return inline_exp2(x); }
  KOKKOS_FORCEINLINE_FUNCTION static Real log2(Real x) { return inline_log2(x); }
  KOKKOS_FORCEINLINE_FUNCTION static Real exp(Real x) { return inline_exp(x); }
  KOKKOS_FORCEINLINE_FUNCTION static Real log(Real x) { return inline_log(x); }
};

#if SKERRY_ON_DEVICE
template <>
struct Exponentials<double> {
  SKERRY_CALLED_FUNCTION static double exp2(double x) { return inline_exp2(x); }
  SKERRY_CALLED_FUNCTION static double log2(double x) { return inline_log2(x); }
  KOKKOS_FORCEINLINE_FUNCTION static double exp(double x) { return exp2(x * M_LOG2E); }
  KOKKOS_FORCEINLINE_FUNCTION static double log(double x) { return log2(x) * M_LN2; }
};
#endif

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real clamp(Real x, double low, double high) {
  return min(max(x, Real(low)), Real(high));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real power(Real x, double exponent) {
  return Exponentials<Real>::exp2(Real(exponent) * Exponentials<Real>::log2(x));
}

/// Mixing ratios at saturation, from the Clausius-Clapeyron equation.
template <class Real>
class Saturation {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Saturation(const Coefficients<Real>& c, Real t, Real pressure)
      : c_(c),
        pressure_(pressure),
        is_cold_(t < c.triple_point),
        tau_(c.triple_point / t),
        log_tau_(Exponentials<Real>::log(tau_)) {}

  KOKKOS_FORCEINLINE_FUNCTION bool is_cold() const { return is_cold_; }
  KOKKOS_FORCEINLINE_FUNCTION Real over_water() const { return along(c_.over_water); }

  /// Equal to over_water() from the triple point up, and never above it.
  KOKKOS_FORCEINLINE_FUNCTION Real over_ice() const {
    return along(
        {is_cold_ ? c_.over_ice.a : c_.over_water.a, is_cold_ ? c_.over_ice.b : c_.over_water.b});
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Real along(const VapourCurve<Real>& curve) const {
    const Real e = min(c_.psat * Exponentials<Real>::exp(curve.a * log_tau_ + curve.b * (1 - tau_)),
                       Real(0.99) * pressure_);
    return max(c_.ep2 * e / (pressure_ - e), c_.qmin);
  }

  const Coefficients<Real>& c_;
  Real pressure_;
  bool is_cold_;
  Real tau_;
  Real log_tau_;
};

/// The density correction of fall speeds, sqrt(den0 / density) (WRF's denfac).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real density_correction(const Coefficients<Real>& c, Real density) {
  return math::sqrt(c.den0 / density);
}

/// The molecular transport coefficients of air.
template <class Real>
struct Transport {
  Real viscosity;     ///< kinematic
  Real diffusivity;   ///< of vapour
  Real conductivity;  ///< of heat

  KOKKOS_FORCEINLINE_FUNCTION static Transport of(Real t, Real density, Real pressure) {
    const Real dynamic = Real(1.496e-6) * t * math::sqrt(t) / (t + 120);
    return {dynamic / density, Real(8.794e-5) * power(t, 1.81) / pressure, 1414 * dynamic};
  }

  /// The air's part of the ventilation factor, Sc^(1/3) sqrt(density correction / viscosity).
  KOKKOS_FORCEINLINE_FUNCTION Real ventilation(Real density_correction) const {
    return power(viscosity / diffusivity, 0.3333333) * math::sqrt(density_correction / viscosity);
  }

  /// The thermal and diffusive resistance to a particle's growth from vapour (A + B).
  KOKKOS_FORCEINLINE_FUNCTION Real resistance(const Coefficients<Real>& c, Real t, Real density,
                                              Real latent_heat, Real saturation) const {
    return density * latent_heat * latent_heat / (conductivity * c.rv * t * t) +
           1 / (saturation * diffusivity);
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

  KOKKOS_FORCEINLINE_FUNCTION static InverseSlope of(const Species<Real>& species,
                                                     Real mixing_ratio, Real density,
                                                     Real log_intercept) {
    if (!(mixing_ratio > Real(min_precipitation))) return {species.log_min_rslope};
    return {
        (Exponentials<Real>::log2(density * mixing_ratio * species.volume_factor) - log_intercept) /
        4};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real pow(Real exponent) const {
    return Exponentials<Real>::exp2(exponent * log);
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION InverseSlope<Real> rain_rslope(const Coefficients<Real>& c, Real rain,
                                                           Real density) {
  return InverseSlope<Real>::of(c.rain, rain, density, 0);
}

/// As in WRF, the supercooling here counts from 273.15 K whatever t0c is.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION InverseSlope<Real> snow_rslope(const Coefficients<Real>& c, Real snow,
                                                           Real density, Real t) {
  return InverseSlope<Real>::of(c.snow, snow, density, log_intercept_factor(Real(273.15) - t));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real fall_speed(const Species<Real>& species, InverseSlope<Real> rslope,
                                            Real density_correction) {
  return species.speed * rslope.pow(species.exponent) * density_correction;
}

/// The integral of capacitance times ventilation factor over the size distribution, to which the
/// exchange of heat and vapour is proportional.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real ventilation_integral(const Species<Real>& species,
                                                      InverseSlope<Real> rslope, Real ventilation) {
  return species.unventilated * rslope.pow(2) +
         species.ventilated * ventilation * rslope.pow((5 + species.exponent) / 2);
}

/// Cloud ice, whose number follows from its mass (Hong, Dudhia & Chen 2004, equation 5).
template <class Real>
struct Crystals {
  Real number;  ///< in a cubic metre
  Real diameter;

  KOKKOS_FORCEINLINE_FUNCTION static Crystals of(const Coefficients<Real>& c, Real ice,
                                                 Real density) {
    const Real root = math::sqrt(density * max(ice, c.qmin));
    const Real number = clamp(Real(5.38e7) * root * math::sqrt(root), 1e3, 1e6);
    return {number, Real(11.9) * math::sqrt(density * ice / number)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real capped_diameter() const {
    return min(diameter, Real(largest_crystal));
  }

  KOKKOS_FORCEINLINE_FUNCTION Real fall_speed() const {
    return Real(1.49e4) * power(max(capped_diameter(), Real(1e-25)), 1.31);
  }
};

}  // namespace skerry::wsm5::detail
