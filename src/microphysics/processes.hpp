#pragma once

// One function a process, after Hong, Dudhia & Chen (2004) and Hong & Lim (2006), whose names for
// the rates are in brackets. Each returns the amount [kg/kg] that it moves in a minor step, which
// is the rate times c.dt. `supercooling` is t0c - T, and `volume` is 1 / density. Each process
// checks its own amounts; the caller checks the temperature.

#include "microphysics/properties.hpp"

namespace skerry::microphysics {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_precipitation(Real amount) {
  return amount > Real(min_precipitation);
}

/// Snow [Psmlt] or graupel [Pgmlt] that the air melts. `exchange` is as in SizeDistribution.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real melting(const Coefficients<Real>& c, Real amount, Real exchange,
                                         Real t, Real volume) {
  const Real heat = c.dt * thermal_conductivity(t) * (t - c.t0c) * exchange * volume;
  return min(positive_part(heat * c.inverse_xlf0), amount);
}

/// Snow [Pseml] or graupel [Pgeml] that melts in the warm water which it has `collected`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real melting_by_water(const Coefficients<Real>& c, Real amount,
                                                  Real collected, Real supercooling) {
  return min(positive_part(-c.cliq * supercooling * collected * c.inverse_xlf0), amount);
}

/// Bigg (1953): freezing events in a minor step in a cubic metre of supercooled water.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real freezing_events(const Coefficients<Real>& c, Real supercooling) {
  return c.dt * 100 * (fast::exp(Real(0.66) * min(supercooling, Real(50))) - 1);
}

/// Cloud water that freezes: all of it below -40 C [Pihmf], else by chance [Pihtf] if there is more
/// than `least`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cloud_freezing(const Coefficients<Real>& c, Real cloud, Real least,
                                                Real supercooling, Real events, Real density) {
  if (supercooling > 40) return cloud;
  return cloud > least ? min(events * c.droplet_freezing * density * cloud * cloud, cloud) : 0;
}

/// Rain that freezes to snow [Psfrz] or graupel [Pgfrz].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real rain_freezing(const Coefficients<Real>& c, Real rain,
                                               InverseSlope<Real> size, Real events, Real volume) {
  if (!(rain > 0)) return 0;
  const Real moment = Real(20 * M_PI * M_PI) * c.rain.intercept * squared(size.pow(Real(3.5)));
  return min(events * moment * c.denr * volume, rain);
}

/// Cloud water coalescing to rain [Praut].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real autoconversion(const Coefficients<Real>& c, Real cloud) {
  if (!(cloud > c.autoconversion_threshold)) return 0;
  return min(c.dt * c.autoconversion_rate * fast::pow(cloud, 7.0 / 3), cloud);
}

/// WSM6 weakens a collection where there is less of the `first` species than of the `second`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real collection_efficiency(Real first, Real second) {
  return first < second ? squared(fast::divide(first, second)) : 1;
}

/// Rain [Pracw], snow [Psacw] or graupel [Pgacw] sweeping up cloud water.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real accretion(const Coefficients<Real>& c,
                                           const Species<Real>& species, Real amount,
                                           const SizeDistribution<Real>& sizes, Real cloud,
                                           Real efficiency = 1) {
  const Real swept =
      c.dt * species.cross_section * sizes.number * squared(sizes.rslope) * sizes.speed;
  return is_precipitation(amount) && cloud > c.qmin ? min(swept * efficiency, Real(1)) * cloud : 0;
}

/// The share of the crystals that stick to snow or graupel.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sticking_efficiency(Real supercooling) {
  return fast::exp(Real(-0.07) * supercooling);
}

/// Snow [Psaci], graupel [Pgaci] or rain [Praci] collecting crystals. This may exceed the `ice`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real ice_collection(const Coefficients<Real>& c, Real amount,
                                                const SizeDistribution<Real>& sizes, Real ice,
                                                Real crystal_diameter, Real closing_speed,
                                                Real efficiency) {
  const Real l = sizes.rslope;
  const Real d = crystal_diameter;
  const Real swept = c.dt * Real(M_PI / 4) * sizes.number * (2 * l * l + 2 * d * l + d * d) *
                     math::fabs(closing_speed);
  return is_precipitation(amount) && ice > c.qmin ? swept * efficiency * ice : 0;
}

/// Rain that freezes where it meets a crystal [Piacr].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real contact_freezing(const Coefficients<Real>& c, Real rain,
                                                  const SizeDistribution<Real>& drops, Real ice,
                                                  Real crystal_number, Real volume) {
  if (!(is_precipitation(rain) && ice > c.qmin)) return 0;
  const Real l = drops.rslope;
  const Real swept = c.dt * c.drop_mass_sweep * drops.number * drops.speed * l * squared(l * l);
  return min(swept * crystal_number * volume * collection_efficiency(ice, rain), rain);
}

/// One kind of precipitation collecting another, whose particles have the density `bulk_density`:
/// rain collecting snow [Pracs], and snow [Psacr] or graupel [Pgacr] collecting rain.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real collision(const Coefficients<Real>& c, Real collector,
                                           const SizeDistribution<Real>& collector_sizes,
                                           Real amount, const SizeDistribution<Real>& sizes,
                                           Real bulk_density, Real closing_speed, Real volume) {
  if (!is_precipitation(min(collector, amount))) return 0;
  const Real x = sizes.rslope;
  const Real y = collector_sizes.rslope;
  const Real mass = Real(M_PI) * bulk_density * sizes.number * x * x * x * volume;
  const Real swept = c.dt * Real(M_PI) * collector_sizes.number *
                     (5 * x * x + 2 * x * y + y * y / 2) * math::fabs(closing_speed);
  return min(mass * swept * collection_efficiency(collector, amount), amount);
}

/// Vapour condensing on rain, negative where rain evaporates [Prevp]. `unlimited` is the amount by
/// diffusion alone, and `excess` that which would bring the air to saturation.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real rain_growth(Real rain, Real unlimited, Real excess) {
  return unlimited < 0 ? max(max(unlimited, -rain), excess / 2) : min(unlimited, excess / 2);
}

/// The same for melting snow [Psevp] or graupel [Pgevp], which can only evaporate.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real meltwater_growth(Real amount, Real unlimited) {
  return min(max(unlimited, -amount), Real(0));
}

/// The vapour above saturation over ice, which the processes share in turn until it is used up.
template <class Real>
struct VapourSupply {
  Real excess;  ///< negative in dry air
  Real taken;

  /// Vapour depositing on cloud ice [Pidep], snow [Psdep] or graupel [Pgdep], like rain_growth. The
  /// limit of what is left can reverse the sign. `is_dry` stands for the sign of `unlimited`, which
  /// underflows for a trace of ice.
  KOKKOS_FORCEINLINE_FUNCTION Real deposit(Real amount, Real unlimited, bool is_dry) {
    if (!(amount > 0)) return 0;
    const Real deposited = is_dry ? max(max(unlimited, excess / 2), max(excess - taken, -amount))
                                  : min(min(unlimited, excess / 2), excess - taken);
    taken += deposited;
    if (math::fabs(taken) >= math::fabs(excess)) excess = taken = 0;
    return deposited;
  }
};

/// New crystals forming from vapour [Pigen].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real nucleation(Real ice, Real supercooling, Real volume,
                                            const VapourSupply<Real>& supply) {
  if (!(supply.excess > 0)) return 0;
  constexpr double at_melting_point = 4.92e-11 * 9772.372209558112;  // 1000^1.33 nuclei [kg/m^3]
  const Real mass = Real(at_melting_point) * fast::exp(Real(0.133) * supercooling);
  return min(min(positive_part(mass * volume - ice), supply.excess), supply.excess - supply.taken);
}

/// Crystals above the largest size turning to snow [Psaut].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real aggregation(Real ice, Real volume) {
  constexpr double most_ice = 8.125e-5;  // 2.08e22 largest_crystal^8 [kg/m^3]
  return positive_part(ice - Real(most_ice) * volume);
}

/// Heavy snow turning to graupel [Pgaut] (Lin, Farley & Orville 1983).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real snow_autoconversion(const Coefficients<Real>& c, Real snow,
                                                     Real supercooling) {
  constexpr double threshold = 6e-4;
  if (!(snow > Real(threshold))) return 0;
  return min(c.dt * Real(1e-3) * fast::exp(Real(-0.09) * supercooling) * (snow - Real(threshold)),
             snow);
}

/// Vapour that condenses, negative where cloud evaporates [Pcond]: one Newton step towards
/// `saturation`. `warming` is the latent heat over the heat capacity.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real condensation(const Coefficients<Real>& c, Real vapour, Real cloud,
                                              Real saturation, Real t, Real latent_heat,
                                              Real warming) {
  const Real step = fast::divide((max(vapour, c.qmin) - saturation) * t * t,
                                 t * t + latent_heat * warming * saturation * c.inverse_rv);
  return step < 0 ? max(step, -cloud) : min(step, positive_part(vapour));
}

/// A species' budget: if its net `loss` exceeds what it holds, every part of it is scaled down.
template <class Real, class... Parts>
KOKKOS_FORCEINLINE_FUNCTION void limit(Real amount, Real least, Real loss, Parts&... parts) {
  const Real held = max(amount, least);
  const Real factor = loss > held ? fast::divide(held, loss) : 1;
  ((parts *= factor), ...);
}

}  // namespace skerry::microphysics
