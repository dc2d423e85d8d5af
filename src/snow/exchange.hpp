#pragma once

// Radiation and turbulence at the snow's surface and in the canopy. An Exchange holds what is
// fixed through a step, and a SurfaceState what depends on one temperature, so that the solvers
// repeat only the rest. Fluxes are in kJ/m^2/h, towards the snow or the canopy.

#include "snow/weather.hpp"

namespace skerry::snow::detail {

template <class Real>
struct Absorbed {
  Real by_surface, by_canopy;
  Real direct_transmittance;
};

/// Sunlight, with its multiple reflections between the snow and the canopy (Mahat & Tarboton 2012).
template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION Absorbed<Real> absorb(const Weather<Real>& w, Real albedo,
                                                  const SiteTerms<Real>& site,
                                                  const SharedCoefficients<Real>& c) {
  if (!Forest) return {(1 - albedo) * w.shortwave, 0, 1};
  const Real direct = w.shortwave * w.direct_share;
  const Real diffuse = w.shortwave - direct;
  const Mask<Real> is_lit = w.illumination > 0;
  Optics<Real> beam{0, c.deep_canopy_reflectance};
  if (any_lane(is_lit)) {
    const Real path = quick::divide(site.optical_depth, max(w.illumination, Real(1e-20)));
    const Optics<Real> lit = finite_canopy(quick::exp(-path), beam.reflectance);
    beam = {where(is_lit, lit.transmittance, beam.transmittance),
            where(is_lit, lit.reflectance, beam.reflectance)};
  }
  const Real gaps = site.diffuse_transmittance;
  const Real reflections = quick::reciprocal(1 - albedo * site.diffuse_reflectance * (1 - gaps));
  const Real passed = beam.transmittance * direct + gaps * diffuse;
  const Real reflected = beam.reflectance * direct + site.diffuse_reflectance * diffuse;
  const Real by_surface = (1 - albedo) * passed * reflections;
  const Real lost = ((1 - albedo) * reflected + albedo * gaps * passed) * reflections;
  return {by_surface, w.shortwave - by_surface - lost, beam.transmittance};
}

template <class Real>
struct SurfaceState {
  Real temperature;        ///< [C]
  WithSlope<Real> vapour;  ///< at saturation [Pa]
  WithSlope<Real> black_body;
  WithSlope<Real> conductance;  ///< to the air next to it [m/h]
};

template <class Real>
struct Fluxes {
  Real radiation;  ///< net
  Real sensible, latent;

  KOKKOS_FORCEINLINE_FUNCTION Real total() const { return radiation + sensible + latent; }
};

/// The derivatives of a total flux by the two temperatures [kJ/m^2/h/K].
template <class Real>
struct Gradient {
  Real by_surface, by_canopy;
};

template <class Real>
struct BothFluxes {
  Fluxes<Real> surface, canopy;
  Gradient<Real> surface_gradient, canopy_gradient;
};

/// The factor on the conductance next to the ground, and its slope, for a bulk Richardson number.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION WithSlope<Real> stability_factor(Real richardson) {
  const Real base = 1 - 5 * richardson;
  const WithSlope<Real> stable{base * base, -10 * base};
  const Mask<Real> is_unstable = richardson < 0;
  if (!any_lane(is_unstable)) return stable;
  const Real root = quick::sqrt(base);
  const Real factor = root * quick::sqrt(root);  // to the power of 3/4
  return {where(is_unstable, factor, stable.value),
          where(is_unstable, factor * quick::divide(Real(-5 * 0.75), base), stable.slope)};
}

/// It holds only Reals, so that a lane can be taken out.
template <bool Forest, class Real>
class Exchange {
 public:
  Exchange() = default;

  KOKKOS_FORCEINLINE_FUNCTION Exchange(const Weather<Real>& w, const Absorbed<Real>& sunlight,
                                       const SiteTerms<Real>& site,
                                       const SharedCoefficients<Real>& c)
      : temperature_(w.temperature),
        vapour_(w.humidity * saturation_over_water(w.temperature).value),
        heat_per_kelvin_(w.pressure * Real(air_heat_capacity / dry_air_constant)),
        shade_(1 - site.longwave_transmittance),
        snow_emissivity_(c.snow_emissivity),
        canopy_emissivity_(c.canopy_emissivity),
        largest_richardson_(c.largest_richardson) {
    // In a calm nothing flows, and the air among the trees is that above them.
    const Mask<Real> is_windy = w.wind > 0;
    const Real wind = where(is_windy, w.wind, Real(0));
    // The floor keeps a breath of wind from overflowing a float.
    richardson_ = where(
        is_windy, quick::divide(site.buoyancy, max(squared(site.wind_below * wind), Real(1e-30))),
        Real(0));
    below_ = site.below_conductance * wind;
    above_ = Forest ? where(is_windy, site.above_conductance * wind, Real(1)) : Real(1);
    leaves_ = Forest ? site.leaf_conductance * quick::sqrt(wind) : Real(0);
    if (c.radiation == Radiation::net) {
      // The ground gets what passes the leaves. UEB gives the whole to both.
      surface_gain_ = (c.conserve_mass ? site.longwave_transmittance : Real(1)) * w.net_radiation;
      canopy_gain_ = (c.conserve_mass ? shade_ : Real(1)) * w.net_radiation;
      radiance_ = 0;  // a given net radiation includes the emission already
    } else {
      const Real passed = c.snow_emissivity * site.longwave_transmittance * w.longwave;
      surface_gain_ = sunlight.by_surface + passed;
      canopy_gain_ = sunlight.by_canopy + (w.longwave - passed);
      radiance_ = Real(stefan_boltzmann);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Real air_temperature() const { return temperature_; }

  /// The conductance between the ground and the air above the trees, in neutral air [m/h].
  KOKKOS_FORCEINLINE_FUNCTION Real series_conductance() const {
    return above_ * below_ / (above_ + below_);
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> surface(Real temperature,
                                                         WithSlope<Real> vapour) const {
    const Real per_sum = quick::reciprocal(temperature + (temperature_ + Real(2 * kelvin)));
    const Real richardson = richardson_ * (temperature_ - temperature) * per_sum;
    const Real its_slope =
        where(richardson < largest_richardson_, -(richardson_ + richardson) * per_sum, Real(0));
    const WithSlope<Real> factor = stability_factor(min(largest_richardson_, richardson));
    return {temperature,
            vapour,
            emission(temperature),
            {below_ * factor.value, below_ * its_slope * factor.slope}};
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> canopy(Real temperature,
                                                        WithSlope<Real> vapour) const {
    if (!Forest) return {};
    return {temperature, vapour, emission(temperature), {leaves_, 0}};
  }

  /// The air among the trees [C]: the mean of the three that it touches, weighted by conductance.
  KOKKOS_FORCEINLINE_FUNCTION Real canopy_air_temperature(const SurfaceState<Real>& s,
                                                          const SurfaceState<Real>& k) const {
    const Real below = s.conductance.value;
    return (above_ * temperature_ + leaves_ * k.temperature + below * s.temperature) /
           (above_ + leaves_ + below);
  }

  /// The fluxes between the surface `s`, the canopy `k` and the air. The compiler drops the
  /// gradients where a caller does not use them.
  KOKKOS_FORCEINLINE_FUNCTION BothFluxes<Real> fluxes(const SurfaceState<Real>& s,
                                                      const SurfaceState<Real>& k,
                                                      Real snowy_share) const {
    if constexpr (Forest) {
      return in_forest(s, k, snowy_share);
    } else {
      return in_the_open(s);
    }
  }

 private:
  static constexpr double heat_per_pascal = 0.622 * heat_of_sublimation / dry_air_constant;

  KOKKOS_FORCEINLINE_FUNCTION WithSlope<Real> emission(Real temperature) const {
    const Real absolute = temperature + Real(kelvin);
    const Real per_kelvin = radiance_ * absolute * squared(absolute);
    return {per_kelvin * absolute, 4 * per_kelvin};
  }

  KOKKOS_FORCEINLINE_FUNCTION BothFluxes<Real> in_the_open(const SurfaceState<Real>& s) const {
    const Real per_air = quick::reciprocal(temperature_ + Real(kelvin));
    const Real sensible = heat_per_kelvin_ * per_air * (temperature_ - s.temperature);
    const Real latent = Real(heat_per_pascal) * per_air * (vapour_ - s.vapour.value);
    const Real capacity = per_air * (heat_per_kelvin_ + Real(heat_per_pascal) * s.vapour.slope);
    return {{surface_gain_ - snow_emissivity_ * s.black_body.value, s.conductance.value * sensible,
             s.conductance.value * latent},
            {},
            {s.conductance.slope * (sensible + latent) -
                 (s.conductance.value * capacity + snow_emissivity_ * s.black_body.slope),
             0},
            {}};
  }

  KOKKOS_FORCEINLINE_FUNCTION BothFluxes<Real> in_forest(const SurfaceState<Real>& s,
                                                         const SurfaceState<Real>& k,
                                                         Real snowy_share) const {
    // The air among the trees enters through differences, which leaves a single division.
    const Real below = s.conductance.value;
    const Real per_air = quick::reciprocal(above_ * (temperature_ + Real(kelvin)) +
                                           leaves_ * (k.temperature + Real(kelvin)) +
                                           below * (s.temperature + Real(kelvin)));
    const Real surface_flow = below * per_air;
    const Real canopy_flow = leaves_ * per_air;
    const Real snowy_heat = Real(heat_per_pascal) * snowy_share;
    const Real warmer = k.temperature - s.temperature;
    const Real moister = k.vapour.value - s.vapour.value;
    const Real sensible =
        heat_per_kelvin_ * (above_ * (temperature_ - s.temperature) + leaves_ * warmer);
    const Real latent =
        Real(heat_per_pascal) * (above_ * (vapour_ - s.vapour.value) + leaves_ * moister);

    // The shares of each one's black body that the other gains, and that the canopy loses.
    const Real downward = shade_ * canopy_emissivity_;
    const Real upward =
        shade_ * (canopy_emissivity_ + (snow_emissivity_ - canopy_emissivity_) * snowy_share);
    const Real to_surface = snow_emissivity_ * downward;
    const Real to_canopy = snow_emissivity_ * shade_;
    const Real from_canopy = downward + upward * (1 - shade_ * (1 - snow_emissivity_));

    BothFluxes<Real> f;
    f.surface = {
        surface_gain_ + to_surface * k.black_body.value - snow_emissivity_ * s.black_body.value,
        surface_flow * sensible, surface_flow * latent};
    f.canopy = {
        canopy_gain_ + to_canopy * s.black_body.value - from_canopy * k.black_body.value,
        canopy_flow *
            (heat_per_kelvin_ * (above_ * (temperature_ - k.temperature) - below * warmer)),
        canopy_flow * (snowy_heat * (above_ * (vapour_ - k.vapour.value) - below * moister))};

    const Real surface_turbulence = f.surface.sensible + f.surface.latent;
    const Real canopy_turbulence = f.canopy.sensible + f.canopy.latent;
    const Real air_by_surface = below + s.conductance.slope * (s.temperature + Real(kelvin));
    const auto capacity = [&](const SurfaceState<Real>& of, Real per_pascal) {
      return multiply_add(per_pascal, of.vapour.slope, heat_per_kelvin_);
    };
    f.surface_gradient = {
        per_air *
                (s.conductance.slope * (sensible + latent) - surface_turbulence * air_by_surface) -
            (surface_flow * ((above_ + leaves_) * capacity(s, Real(heat_per_pascal))) +
             snow_emissivity_ * s.black_body.slope),
        canopy_flow * (below * capacity(k, Real(heat_per_pascal)) - surface_turbulence) +
            to_surface * k.black_body.slope};
    f.canopy_gradient = {
        canopy_flow * (below * capacity(s, snowy_heat) -
                       s.conductance.slope * (heat_per_kelvin_ * warmer + snowy_heat * moister)) -
            per_air * air_by_surface * canopy_turbulence + to_canopy * s.black_body.slope,
        -canopy_flow * ((above_ + below) * capacity(k, snowy_heat) + canopy_turbulence) -
            from_canopy * k.black_body.slope};
    return f;
  }

  Real temperature_, vapour_;
  Real heat_per_kelvin_;
  Real shade_;  ///< the share of longwave radiation that the canopy stops
  Real snow_emissivity_, canopy_emissivity_;
  Real largest_richardson_;
  Real radiance_;                    ///< of a black body at 1 K
  Real surface_gain_, canopy_gain_;  ///< radiation from the sun and the sky
  Real richardson_, below_, above_, leaves_;
};

}  // namespace skerry::snow::detail
