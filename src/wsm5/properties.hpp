#pragma once

// Properties of one layer's air and particles, after Hong, Dudhia & Chen (2004). Units are SI.
// Powers of one quantity share its logarithm.

#include "wsm5/coefficients.hpp"
#include "wsm5/exponentials.hpp"

#include <cmath>

namespace skerry::wsm5::detail {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real positive(Real x) {
  return x < 0 ? Real(0) : x;
}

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

  /// Over water from the triple point up. It is never above over_water().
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

/// How much faster particles fall in thin air.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real thinness(const Coefficients<Real>& c, Real density) {
  return math::sqrt(c.den0 / density);
}

/// How air carries heat and vapour.
template <class Real>
struct Transport {
  Real viscosity;     ///< kinematic
  Real diffusivity;   ///< of vapour
  Real conductivity;  ///< of heat

  KOKKOS_FORCEINLINE_FUNCTION static Transport of(Real t, Real density, Real pressure) {
    const Real dynamic = Real(1.496e-6) * t * math::sqrt(t) / (t + 120);
    return {dynamic / density, Real(8.794e-5) * power(t, 1.81) / pressure, 1414 * dynamic};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real ventilation(Real thinness) const {
    return power(viscosity / diffusivity, 0.3333333) * math::sqrt(thinness / viscosity);
  }

  /// To a particle's growth from vapour.
  KOKKOS_FORCEINLINE_FUNCTION Real resistance(const Coefficients<Real>& c, Real t, Real density,
                                              Real latent_heat, Real saturation) const {
    return density * latent_heat * latent_heat / (conductivity * c.rv * t * t) +
           1 / (saturation * diffusivity);
  }
};

/// log2 of the factor by which cold raises the number of snowflakes.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log_snow_number(Real supercooling) {
  constexpr double log_most = 15.609640474436812;  // log2(5e4)
  return clamp(Real(0.12 * M_LOG2E) * supercooling, 0, log_most);
}

/// The scale l of a size distribution.
template <class Real>
struct Scale {
  Real log;  ///< log2(l)

  KOKKOS_FORCEINLINE_FUNCTION static Scale of(const Species<Real>& species, Real mixing_ratio,
                                              Real density, Real log_number) {
    if (!(mixing_ratio > Real(least_precipitation))) return {species.log_least_scale};
    return {
        (Exponentials<Real>::log2(density * mixing_ratio * species.volume_factor) - log_number) /
        4};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real to(Real exponent) const {
    return Exponentials<Real>::exp2(exponent * log);
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Scale<Real> rain_scale(const Coefficients<Real>& c, Real rain,
                                                   Real density) {
  return Scale<Real>::of(c.rain, rain, density, 0);
}

/// As in WRF, this counts the cold from 273.15 K whatever t0c is.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Scale<Real> snow_scale(const Coefficients<Real>& c, Real snow,
                                                   Real density, Real t) {
  return Scale<Real>::of(c.snow, snow, density, log_snow_number(Real(273.15) - t));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real fall_speed(const Species<Real>& species, Scale<Real> scale,
                                            Real thinness) {
  return species.speed * scale.to(species.exponent) * thinness;
}

/// What the particles in a cubic metre offer to the exchange of heat and vapour.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exchange(const Species<Real>& species, Scale<Real> scale,
                                          Real ventilation) {
  return species.still_exchange * scale.to(2) +
         species.ventilated_exchange * ventilation * scale.to((5 + species.exponent) / 2);
}

/// Cloud ice, whose number follows from its mass (their equation 5).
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
