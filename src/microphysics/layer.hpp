#pragma once

// One layer through one minor step, after its precipitation and ice have fallen: the stages that
// WSM5 and WSM6 share. `Layers` is a SideBySide of either scheme's Layer. Conditions add amounts
// rather than join tests, because GCC vectorises that better.

#include "microphysics/processes.hpp"

namespace skerry::microphysics {

template <class Real>
struct Layer {
  using value_type = Real;

  Real t;
  Real vapour, cloud, ice, rain, snow;  ///< no condensate is negative
  Real density, pressure;
  Real inverse_heat_capacity;  ///< of moist air [kg K/J]
  Real latent_heat;            ///< of evaporation [J/kg]

  Real volume;                ///< 1 / density
  Real correction;            ///< of fall speeds
  Real over_water, over_ice;  ///< saturation, before melting and freezing change the temperature
  Real unmelted_rain;         ///< whose sizes freezing takes
  Real supercooling;          ///< t0c - t when the stage's group began
  Real ventilation;
  Real water_growth, ice_growth;  ///< Transport::growth times the minor step
  VapourSupply<Real> supply;
  SizeDistribution<Real> drops, flakes;
  Crystals<Real> crystals;

  // What the processes would move. Those that every budget scales together are added up.
  Real cloud_to_rain;  ///< autoconversion and accretion
  Real riming;         ///< cloud to snow, or to rain above t0c
  Real ice_to_snow;    ///< aggregation and collection
  Real vapour_to_rain;
  Real vapour_to_ice;  ///< deposition and nucleation
  Real vapour_to_snow;

  /// WRF fixes these from the state at the start of a call, for all its minor steps.
  KOKKOS_FORCEINLINE_FUNCTION void set_thermal_properties(const Coefficients<Real>& c, Real first_t,
                                                          Real first_vapour) {
    const Real moisture = max(first_vapour, c.qmin);
    inverse_heat_capacity = fast::inverse(c.cpd * (1 - moisture) + c.cpv * moisture);
    latent_heat = c.xlv0 - c.latent_heat_slope * (first_t - c.t0c);
  }

  KOKKOS_FORCEINLINE_FUNCTION Transport<Real> transport(const Coefficients<Real>& c) const {
    return Transport<Real>::of(c, t, density, pressure, correction);
  }

  /// By `heat` joules a kilogram of air.
  KOKKOS_FORCEINLINE_FUNCTION void warm(Real heat) { t += heat * inverse_heat_capacity; }

  KOKKOS_FORCEINLINE_FUNCTION void transfer(Real& from, Real& to, Real amount, Real heat) {
    from -= amount;
    to += amount;
    warm(amount * heat);
  }

  /// The heat that the amounts which leave the vapour set free.
  KOKKOS_FORCEINLINE_FUNCTION void take_vapour(const Coefficients<Real>& c, Real condensed,
                                               Real deposited, Real frozen) {
    vapour -= condensed + deposited;
    warm(c.xls * deposited + latent_heat * condensed + (c.xls - latent_heat) * frozen);
  }
};

/// Nothing happens in clear air below saturation over ice. This quick test takes a saturation that
/// is a few percent too low, and leaves the closer calls to the step.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool may_be_saturated(const Coefficients<Real>& c, Real t,
                                                  Real pressure, Real vapour) {
  const float e = Saturation<float>::least_pressure(c.rough_vapour, static_cast<float>(t));
  return static_cast<float>(vapour) * (static_cast<float>(pressure) - e) > c.rough_vapour.ep2 * e;
}

template <class Real, class Layers>
KOKKOS_FORCEINLINE_FUNCTION void describe_air(const Coefficients<Real>& c, Layers& layers) {
  layers.each([&](auto& x) {
    const Real inverse_root = fast::inverse_sqrt(x.density);
    x.volume = inverse_root * inverse_root;
    x.correction = c.root_den0 * inverse_root;
    const Saturation<Real> saturation(c.vapour, x.t, x.pressure);
    x.over_ice = saturation.over_ice();
    x.over_water = saturation.is_cold() ? saturation.over_water() : x.over_ice;
    x.unmelted_rain = x.rain;
  });
}

/// Above t0c.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void melt_snow(const Coefficients<Real>& c, Layer<Real>& x,
                                           Real ventilation) {
  if (!(x.snow > 0)) return;
  const auto size = InverseSlope<Real>::of_snow(c, x.snow, x.density, x.t);
  const auto flakes = SizeDistribution<Real>::of(c.snow, size, x.correction, ventilation);
  const Real melted = melting(c, x.snow, Real(M_PI / 2) * flakes.exchange, x.t, x.volume);
  x.transfer(x.snow, x.rain, melted, -c.xlf0);
}

/// Melts the cloud ice above t0c, and freezes water below. frozen_rain(layer) is the species that
/// rain turns to, and only cloud above `least_cloud` freezes by chance.
template <class Real, class Layers, class FrozenRain>
KOKKOS_FORCEINLINE_FUNCTION void melt_ice_or_freeze(const Coefficients<Real>& c, Layers& layers,
                                                    Real least_cloud,
                                                    const FrozenRain& frozen_rain) {
  layers.each([&](auto& x) {
    x.supercooling = c.t0c - x.t;
    x.transfer(x.ice, x.cloud, x.supercooling < 0 ? x.ice : 0, -c.xlf0);
  });
  layers.where([](const auto& x) { return min(x.supercooling, x.cloud + x.rain) > 0; },
               [&](auto& x) {
                 const Real fusion = c.xls - x.latent_heat;
                 const Real events = freezing_events(c, x.supercooling);
                 const Real of_cloud =
                     cloud_freezing(c, x.cloud, least_cloud, x.supercooling, events, x.density);
                 x.transfer(x.cloud, x.ice, of_cloud, fusion);
                 const auto size = InverseSlope<Real>::of(c.rain, x.unmelted_rain, x.density);
                 const Real of_rain = rain_freezing(c, x.rain, size, events, x.volume);
                 x.transfer(x.rain, frozen_rain(x), of_rain, fusion);
               });
  layers.each([&](auto& x) {
    x.supercooling = c.t0c - x.t;
    x.supply.excess = max(x.vapour, c.qmin) - x.over_ice;
  });
}

/// The air's part in the growth of particles, where exchanging(layer) of them is positive.
template <class Real, class Layers, class Exchanging>
KOKKOS_FORCEINLINE_FUNCTION void find_growth(const Coefficients<Real>& c, Layers& layers,
                                             const Exchanging& exchanging) {
  layers.where([&](const auto& x) { return exchanging(x) > 0; },
               [&](auto& x) {
                 const Transport<Real> air = x.transport(c);
                 x.ventilation = air.ventilation;
                 x.water_growth = c.dt * air.growth(c, x.vapour, x.over_water, x.latent_heat);
                 x.ice_growth = c.dt * air.growth(c, x.vapour, x.over_ice, c.xls);
               });
}

template <class Real, class Layers>
KOKKOS_FORCEINLINE_FUNCTION void find_warm_rain(const Coefficients<Real>& c, Layers& layers) {
  layers.where([&](const auto& x) { return x.cloud > c.autoconversion_threshold; },
               [&](auto& x) { x.cloud_to_rain = autoconversion(c, x.cloud); });
  layers.where([](const auto& x) { return x.rain > 0; },
               [&](auto& x) {
                 const auto size = InverseSlope<Real>::of(c.rain, x.rain, x.density);
                 x.drops = SizeDistribution<Real>::of(c.rain, size, x.correction, x.ventilation);
                 x.cloud_to_rain += accretion(c, c.rain, x.rain, x.drops, x.cloud);
                 x.vapour_to_rain = rain_growth(x.rain, x.drops.exchange * x.water_growth,
                                                max(x.vapour, c.qmin) - x.over_water);
                 x.supply.taken = x.vapour_to_rain;
               });
}

template <class Real, class Layers>
KOKKOS_FORCEINLINE_FUNCTION void find_snow_sizes(const Coefficients<Real>& c, Layers& layers) {
  layers.where([](const auto& x) { return x.snow > 0; },
               [&](auto& x) {
                 x.flakes = SizeDistribution<Real>::of(
                     c.snow, InverseSlope<Real>::of_snow(c, x.snow, x.density, x.t), x.correction,
                     x.ventilation, fast::exp2(log_intercept_factor(x.supercooling)));
               });
}

/// Aggregation, and deposition on crystals that count as no wider than `widest`.
template <class Real, class Layers>
KOKKOS_FORCEINLINE_FUNCTION void find_ice_growth(const Coefficients<Real>& c, Layers& layers,
                                                 Real widest) {
  layers.where([](const auto& x) { return min(x.supercooling, x.ice) > 0; },
               [&](auto& x) {
                 x.crystals = Crystals<Real>::of(c, x.ice, x.density);
                 x.ice_to_snow = aggregation(x.ice, x.volume);
                 const Real exchange = 4 * min(x.crystals.diameter, widest) * x.crystals.number;
                 x.vapour_to_ice =
                     x.supply.deposit(x.ice, exchange * x.ice_growth, x.ice_growth < 0);
               });
}

/// Deposition on snow or graupel, below t0c.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real deposition(Layer<Real>& x, Real amount,
                                            const SizeDistribution<Real>& sizes) {
  return x.supply.deposit(amount, sizes.exchange * x.ice_growth, x.ice_growth < 0);
}

template <class Layers>
KOKKOS_FORCEINLINE_FUNCTION void find_nucleation(Layers& layers) {
  layers.where(
      [](const auto& x) { return min(x.supercooling, x.supply.excess) > 0; },
      [](auto& x) { x.vapour_to_ice += nucleation(x.ice, x.supercooling, x.volume, x.supply); });
}

/// The saturation adjustment, and the removal of traces of cloud.
template <class Real, class Layers>
KOKKOS_FORCEINLINE_FUNCTION void condense(const Coefficients<Real>& c, Layers& layers) {
  layers.each([&](auto& x) {
    const Real saturation = Saturation<Real>(c.vapour, x.t, x.pressure).over_water();
    const Real condensed = condensation(c, x.vapour, x.cloud, saturation, x.t, x.latent_heat,
                                        x.latent_heat * x.inverse_heat_capacity);
    x.transfer(x.vapour, x.cloud, condensed, x.latent_heat);
    x.cloud = x.cloud <= c.qmin ? 0 : x.cloud;
    x.ice = x.ice <= c.qmin ? 0 : x.ice;
  });
}

}  // namespace skerry::microphysics
