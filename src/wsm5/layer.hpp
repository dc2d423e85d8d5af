#pragma once

// One layer through one minor step, after its rain, snow and ice have fallen.

#include "wsm5/processes.hpp"

// These two passes of GCC turn branches into stored flags, which it then cannot vectorise.
#if __GNUC__ >= 12 && !defined(__clang__) && !SKERRY_ON_DEVICE
#define SKERRY_KEEP_BRANCHES __attribute__((optimize("no-thread-jumps", "no-tree-pre")))
#else
#define SKERRY_KEEP_BRANCHES
#endif

namespace skerry::wsm5::detail {

template <class Real>
struct MixingRatios {
  Real vapour, cloud, ice, rain, snow;
};

/// WRF fixes the heat capacity and latent heat at the start of a call, for all its minor steps.
template <class Real>
struct ThermalProperties {
  Real heat_capacity;  ///< of moist air [J/kg/K]
  Real latent_heat;    ///< of evaporation [J/kg]

  KOKKOS_FORCEINLINE_FUNCTION static ThermalProperties of(const Coefficients<Real>& c, Real t,
                                                          Real vapour) {
    const Real moisture = max(vapour, c.qmin);
    return {c.cpd * (1 - moisture) + c.cpv * moisture, c.xlv0 - c.latent_heat_slope * (t - c.t0c)};
  }
};

template <class Real>
struct Rates {
  Real cloud_to_rain = 0;  ///< autoconversion and accretion, which are always limited together
  Real riming = 0;         ///< cloud to snow, or to rain above t0c
  Real ice_to_snow = 0;    ///< aggregation and collection, likewise
  Real vapour_to_rain = 0;
  Real vapour_to_ice = 0;  ///< deposition and nucleation, likewise
  Real vapour_to_snow = 0;
};

/// Nothing happens in clear air below saturation.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_inactive(const Coefficients<Real>& c, Real condensate,
                                             Real vapour, Real over_ice) {
  return max(vapour, c.qmin) <= over_ice && condensate == 0;
}

template <class Real>
struct Layer {
  const Coefficients<Real>& c;
  Real dt;
  Real density;
  Real pressure;
  ThermalProperties<Real> thermal;
  Real t;
  MixingRatios<Real> water;  ///< no condensate is negative

  KOKKOS_FORCEINLINE_FUNCTION void advance() {
    // The rates use these saturation values, although melting and freezing change the temperature
    // first.
    const Saturation<Real> saturation(c, t, pressure);
    const Real over_ice = saturation.over_ice();
    if (is_inactive(c, water.cloud + water.ice + water.rain + water.snow, water.vapour, over_ice))
      return;
    const Real over_water = saturation.is_cold() ? saturation.over_water() : over_ice;

    melt_or_freeze();
    apply(limited(rates(over_water, over_ice)));
    condense();
    if (water.cloud <= c.qmin) water.cloud = 0;
    if (water.ice <= c.qmin) water.ice = 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void transfer(Real& from, Real& to, Real amount, Real heat) {
    from -= amount;
    to += amount;
    t += amount * heat / thermal.heat_capacity;
  }

  KOKKOS_FORCEINLINE_FUNCTION void melt_or_freeze() {
    const Real rain_before = water.rain;
    if (t > c.t0c)
      transfer(water.snow, water.rain, snow_melt(c, water.snow, t, density, pressure, dt), -c.xlf0);
    const Real supercooling = c.t0c - t;
    if (supercooling < 0) transfer(water.ice, water.cloud, water.ice, -c.xlf0);
    if (!(supercooling > 0)) return;
    const Real fusion = c.xls - thermal.latent_heat;
    transfer(water.cloud, water.ice, cloud_freezing(c, water.cloud, supercooling, density, dt),
             fusion);
    transfer(water.rain, water.snow,
             rain_freezing(c, water.rain, rain_rslope(c, rain_before, density), supercooling,
                           density, dt),
             fusion);
  }

  KOKKOS_FORCEINLINE_FUNCTION Rates<Real> rates(Real over_water, Real over_ice) const {
    const Real supercooling = c.t0c - t;
    const bool is_cold = supercooling > 0;
    const bool has_snow = water.snow > 0;
    // Sums, because GCC does not vectorise a stored result of || and &&.
    const Real ventilated = water.rain + (is_cold ? water.snow : 0);
    const Real exchanging = ventilated + (is_cold ? water.ice : 0);
    const Real correction = density_correction(c, density);
    const auto air =
        exchanging > 0 ? Transport<Real>::of(t, density, pressure) : Transport<Real>{1, 1, 1};
    const Real ventilation = ventilated > 0 ? air.ventilation(correction) : 0;
    const auto humidity = [&](Real saturation) { return max(water.vapour / saturation, c.qmin); };
    const auto excess = [&](Real saturation) {
      return (max(water.vapour, c.qmin) - saturation) / dt;
    };

    Rates<Real> r;
    r.cloud_to_rain = autoconversion(c, water.cloud, dt);
    if (water.rain > 0) {
      const auto drops = rain_rslope(c, water.rain, density);
      r.cloud_to_rain +=
          accretion(c, c.rain, water.rain, drops, Real(1), water.cloud, correction, dt);
      const Real diffusion = (humidity(over_water) - 1) *
                             ventilation_integral(c.rain, drops, ventilation) /
                             air.resistance(c, t, density, thermal.latent_heat, over_water);
      r.vapour_to_rain = rain_growth(water.rain, diffusion, excess(over_water), dt);
    }
    const auto flakes = snow_rslope(c, water.snow, density, t);
    const Real intercept_factor =
        has_snow ? Exponentials<Real>::exp2(log_intercept_factor(supercooling)) : 1;
    r.riming =
        accretion(c, c.snow, water.snow, flakes, intercept_factor, water.cloud, correction, dt);
    if (!is_cold) return r;

    // Ice, snow and new crystals share the vapour in that order, until it is used up.
    const Real supersaturation = humidity(over_ice) - 1;
    const Real growth_factor = supersaturation / air.resistance(c, t, density, c.xls, over_ice);
    const Real available = excess(over_ice);
    Real taken = r.vapour_to_rain;
    if (water.ice > 0) {
      const auto crystals = Crystals<Real>::of(c, water.ice, density);
      r.ice_to_snow = aggregation(water.ice, density, dt) +
                      ice_collection(c, water.snow, flakes, intercept_factor, water.ice, crystals,
                                     supercooling, correction);
      r.vapour_to_ice =
          deposition(water.ice, 4 * crystals.diameter * crystals.number * growth_factor,
                     supersaturation < 0, available, taken, dt);
      taken += r.vapour_to_ice;
      if (math::fabs(taken) >= math::fabs(available)) return r;
    }
    if (has_snow) {
      r.vapour_to_snow = deposition(
          water.snow,
          intercept_factor * ventilation_integral(c.snow, flakes, ventilation) * growth_factor,
          supersaturation < 0, available, taken, dt);
      taken += r.vapour_to_snow;
      if (math::fabs(taken) >= math::fabs(available)) return r;
    }
    r.vapour_to_ice += nucleation(water.ice, supercooling, density, available, taken, dt);
    return r;
  }

  /// Scales every rate in a species' budget if it would lose more than it has, species by species.
  KOKKOS_FORCEINLINE_FUNCTION Rates<Real> limited(Rates<Real> r) const {
    const auto limit = [&](Real amount, Real loss, auto&... parts) {
      const Real held = max(amount, c.qmin);
      if (!(loss * dt > held)) return;
      const Real factor = held / (loss * dt);
      ((parts *= factor), ...);
    };
    limit(water.cloud, r.cloud_to_rain + r.riming, r.cloud_to_rain, r.riming);
    if (t > c.t0c) {
      limit(water.rain, -r.cloud_to_rain - r.vapour_to_rain - r.riming, r.cloud_to_rain,
            r.vapour_to_rain, r.riming);
      return r;
    }
    limit(water.ice, r.ice_to_snow - r.vapour_to_ice, r.ice_to_snow, r.vapour_to_ice);
    limit(water.rain, -r.cloud_to_rain - r.vapour_to_rain, r.cloud_to_rain, r.vapour_to_rain);
    limit(water.snow, -r.vapour_to_snow - r.ice_to_snow - r.riming, r.vapour_to_snow, r.ice_to_snow,
          r.riming);
    return r;
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply(const Rates<Real>& r) {
    const Real frozen_rime = t > c.t0c ? 0 : r.riming;
    const Real deposited = r.vapour_to_ice + r.vapour_to_snow;
    water.cloud = positive_part(water.cloud - (r.cloud_to_rain + r.riming) * dt);
    water.ice = positive_part(water.ice - (r.ice_to_snow - r.vapour_to_ice) * dt);
    water.rain = positive_part(
        water.rain + (r.cloud_to_rain + r.vapour_to_rain + (r.riming - frozen_rime)) * dt);
    water.snow = positive_part(water.snow + (r.vapour_to_snow + r.ice_to_snow + frozen_rime) * dt);
    water.vapour -= (r.vapour_to_rain + deposited) * dt;
    t += (c.xls * deposited + thermal.latent_heat * r.vapour_to_rain +
          (c.xls - thermal.latent_heat) * frozen_rime) *
         dt / thermal.heat_capacity;
  }

  KOKKOS_FORCEINLINE_FUNCTION void condense() {
    const Real saturation = Saturation<Real>(c, t, pressure).over_water();
    transfer(water.vapour, water.cloud,
             condensation(c, water.vapour, water.cloud, saturation, t, thermal.latent_heat,
                          thermal.heat_capacity),
             thermal.latent_heat);
  }
};

/// The prognostic variables, which a minor step changes.
template <class Real, int Count>
struct Prognostics {
  Real t[Count], vapour[Count], cloud[Count], ice[Count], rain[Count], snow[Count];

  KOKKOS_FORCEINLINE_FUNCTION void set(int l, Real temperature, const MixingRatios<Real>& water) {
    t[l] = temperature;
    vapour[l] = water.vapour;
    cloud[l] = water.cloud;
    ice[l] = water.ice;
    rain[l] = water.rain;
    snow[l] = water.snow;
  }
};

/// Cells that a thread advances side by side: the lanes of vectors on a CPU, and one on a GPU. A
/// CPU then takes both sides of every branch, so no lane's result depends on another's.
template <class Real, int Count>
struct Layers : Prognostics<Real, Count> {
  Real density[Count], pressure[Count];
  Real heat_capacity[Count], latent_heat[Count];

  KOKKOS_FORCEINLINE_FUNCTION void derive_thermal_properties(int l, const Coefficients<Real>& c) {
    const auto thermal = ThermalProperties<Real>::of(c, this->t[l], this->vapour[l]);
    heat_capacity[l] = thermal.heat_capacity;
    latent_heat[l] = thermal.latent_heat;
  }

  /// Whether a step would change nothing. On a CPU that spares most of the sky the processes.
  KOKKOS_FORCEINLINE_FUNCTION bool are_all_inactive(const Coefficients<Real>& c) const {
    typename Ieee<Real>::Bits changes[Count];  // as wide as the rest, so that the loop vectorises
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) changes[l] = is_lane_inactive(l, c) ? 0 : 1;
    typename Ieee<Real>::Bits any = 0;
    for (const auto flag : changes) any |= flag;
    return any == 0;
  }

  /// Takes its own coefficients, since a load through a reference cannot leave its branch.
  SKERRY_KEEP_BRANCHES SKERRY_SHARED_FUNCTION Prognostics<Real, Count> advanced(
      Coefficients<Real> c, Real dt) const {
    Prognostics<Real, Count> after;
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) advance(l, c, dt, after);
    return after;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool is_lane_inactive(int l, const Coefficients<Real>& c) const {
    const Real condensate = math::fabs(this->cloud[l]) + math::fabs(this->ice[l]) +
                            math::fabs(this->rain[l]) + math::fabs(this->snow[l]);
    const Saturation<Real> saturation(c, this->t[l], pressure[l]);
    // The margin leaves a close call to the step, which may round otherwise.
    return is_inactive(c, condensate, this->vapour[l], Real(0.9999) * saturation.over_ice());
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int l, const Coefficients<Real>& c, Real dt,
                                           Prognostics<Real, Count>& after) const {
    Layer<Real> layer{c,
                      dt,
                      density[l],
                      pressure[l],
                      {heat_capacity[l], latent_heat[l]},
                      this->t[l],
                      {this->vapour[l], positive_part(this->cloud[l]), positive_part(this->ice[l]),
                       positive_part(this->rain[l]), positive_part(this->snow[l])}};
    layer.advance();
    after.set(l, layer.t, layer.water);
  }
};

}  // namespace skerry::wsm5::detail
