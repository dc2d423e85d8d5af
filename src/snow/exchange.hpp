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
                                                  const Coefficients<Real>& c) {
  if (!Forest) return {(1 - albedo) * w.shortwave, 0, 1};
  const Real direct = w.shortwave * w.direct_share;
  const Real diffuse = w.shortwave - direct;
  const Optics<Real> beam = w.illumination > 0
                                ? finite_canopy(math::exp(-site.optical_depth / w.illumination),
                                                c.deep_canopy_reflectance)
                                : Optics<Real>{0, c.deep_canopy_reflectance};
  const Real gaps = site.diffuse_transmittance;
  const Real reflections = 1 / (1 - albedo * site.diffuse_reflectance * (1 - gaps));
  const Real passed = beam.transmittance * direct + gaps * diffuse;
  const Real reflected = beam.reflectance * direct + site.diffuse_reflectance * diffuse;
  const Real by_surface = (1 - albedo) * passed * reflections;
  const Real lost = ((1 - albedo) * reflected + albedo * gaps * passed) * reflections;
  return {by_surface, w.shortwave - by_surface - lost, beam.transmittance};
}

template <class Real>
struct SurfaceState {
  Real temperature;  ///< [C]
  Real vapour;       ///< at saturation [Pa]
  Real black_body;
  Real conductance;  ///< to the air next to it [m/h]
};

template <class Real>
struct Fluxes {
  Real radiation;  ///< net
  Real sensible, latent;

  KOKKOS_FORCEINLINE_FUNCTION Real total() const { return radiation + sensible + latent; }
};

template <class Real>
struct BothFluxes {
  Fluxes<Real> surface, canopy;
};

/// The factor on the conductance next to the ground for a bulk Richardson number.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real stability_factor(Real richardson) {
  const Real base = 1 - 5 * richardson;
  if (richardson >= 0) return base * base;
  const Real root = math::sqrt(base);
  return root * math::sqrt(root);  // to the power of 3/4
}

template <bool Forest, class Real>
class Exchange {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Exchange(const Weather<Real>& w, const Absorbed<Real>& sunlight,
                                       const SiteTerms<Real>& site, const Coefficients<Real>& c)
      : c_(c),
        temperature_(w.temperature),
        vapour_(w.humidity * saturation_over_water(w.temperature)),
        heat_per_kelvin_(w.pressure * Real(air_heat_capacity / dry_air_constant)),
        shade_(1 - site.longwave_transmittance) {
    if (w.wind > 0) {
      // The floor keeps a breath of wind from overflowing a float.
      richardson_ = site.buoyancy / max(squared(site.wind_below * w.wind), Real(1e-30));
      below_ = site.below_conductance * w.wind;
      if (Forest) above_ = site.above_conductance * w.wind;
      if (Forest) leaves_ = site.leaf_conductance * math::sqrt(w.wind);
    }
    if (c.radiation == Radiation::net) {
      // The ground gets what passes the leaves. UEB gives the whole to both.
      surface_gain_ = (c.conserve_mass ? site.longwave_transmittance : 1) * w.net_radiation;
      canopy_gain_ = (c.conserve_mass ? shade_ : 1) * w.net_radiation;
    } else {
      const Real passed = c.snow_emissivity * site.longwave_transmittance * w.longwave;
      surface_gain_ = sunlight.by_surface + passed;
      canopy_gain_ = sunlight.by_canopy + (w.longwave - passed);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Real air_temperature() const { return temperature_; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_original_ueb() const { return !c_.conserve_mass; }

  /// The conductance between the ground and the air above the trees, in neutral air [m/h].
  KOKKOS_FORCEINLINE_FUNCTION Real series_conductance() const {
    return above_ * below_ / (above_ + below_);
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> surface(Real temperature, Real vapour) const {
    const Real richardson =
        min(c_.largest_richardson, richardson_ * (temperature_ - temperature) /
                                       (temperature_ + temperature + Real(2 * kelvin)));
    return {temperature, vapour, emission(temperature), below_ * stability_factor(richardson)};
  }

  KOKKOS_FORCEINLINE_FUNCTION SurfaceState<Real> canopy(Real temperature, Real vapour) const {
    if (!Forest) return {};
    return {temperature, vapour, emission(temperature), leaves_};
  }

  /// The air among the trees [C]: the mean of the three that it touches, weighted by conductance.
  KOKKOS_FORCEINLINE_FUNCTION Real canopy_air_temperature(const SurfaceState<Real>& s,
                                                          const SurfaceState<Real>& k) const {
    return (above_ * temperature_ + k.conductance * k.temperature + s.conductance * s.temperature) /
           (above_ + k.conductance + s.conductance);
  }

  /// The fluxes between the surface `s`, the canopy `k` and the air.
  KOKKOS_FORCEINLINE_FUNCTION BothFluxes<Real> fluxes(const SurfaceState<Real>& s,
                                                      const SurfaceState<Real>& k,
                                                      Real snowy_share) const {
    constexpr Real heat_per_pascal = Real(0.622 * heat_of_sublimation / dry_air_constant);
    const Real emitted = c_.snow_emissivity * s.black_body;
    if (!Forest) {
      const Real flow = s.conductance * (1 / (temperature_ + Real(kelvin)));
      return {{surface_gain_ - emitted, heat_per_kelvin_ * flow * (temperature_ - s.temperature),
               heat_per_pascal * flow * (vapour_ - s.vapour)},
              {}};
    }
    // The air among the trees enters through differences, which leaves a single division.
    const Real per_air = 1 / (above_ * (temperature_ + Real(kelvin)) +
                              k.conductance * (k.temperature + Real(kelvin)) +
                              s.conductance * (s.temperature + Real(kelvin)));
    const auto flow = [&](const SurfaceState<Real>& own, const SurfaceState<Real>& other,
                          Real from_air, Real from_other) {
      return own.conductance * per_air * (above_ * from_air + other.conductance * from_other);
    };
    const Real warmer = k.temperature - s.temperature;
    const Real moister = k.vapour - s.vapour;
    const Real down = shade_ * c_.canopy_emissivity * k.black_body;
    const Real up =
        shade_ * k.black_body *
        (c_.canopy_emissivity + (c_.snow_emissivity - c_.canopy_emissivity) * snowy_share);
    return {{surface_gain_ + c_.snow_emissivity * down - emitted,
             heat_per_kelvin_ * flow(s, k, temperature_ - s.temperature, warmer),
             heat_per_pascal * flow(s, k, vapour_ - s.vapour, moister)},
            {canopy_gain_ + shade_ * (emitted + (1 - c_.snow_emissivity) * up) - up - down,
             heat_per_kelvin_ * flow(k, s, temperature_ - k.temperature, -warmer),
             heat_per_pascal * snowy_share * flow(k, s, vapour_ - k.vapour, -moister)}};
  }

 private:
  /// A given net radiation includes the emission already.
  KOKKOS_FORCEINLINE_FUNCTION Real emission(Real temperature) const {
    return c_.radiation == Radiation::net ? 0 : black_body(temperature);
  }

  const Coefficients<Real>& c_;
  Real temperature_, vapour_;
  Real heat_per_kelvin_;
  Real shade_;  ///< the share of longwave radiation that the canopy stops
  Real surface_gain_ = 0, canopy_gain_ = 0;  ///< radiation from the sun and the sky
  // In a calm nothing flows, and the air among the trees is that above them.
  Real richardson_ = 0, below_ = 0, above_ = 1, leaves_ = 0;
};

}  // namespace skerry::snow::detail
