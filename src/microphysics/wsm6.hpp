#pragma once

// WSM6's processes in a layer, in their order (Hong & Lim 2006; Dudhia, Hong & Lim 2008).

#include "microphysics/layer.hpp"

namespace skerry::microphysics {

/// Here `riming` is the mean of snow's and graupel's by mass [Paacw]. As in WRF, each of them gains
/// that, so the cloud loses it twice.
template <class Real>
struct GraupelLayer : Layer<Real> {
  Real graupel;
  SizeDistribution<Real> pellets;
  Real shared_speed;  ///< of snow and graupel

  Real ice_on_rain;      ///< [Praci]
  Real rain_on_ice;      ///< [Piacr]
  Real snow_on_rain;     ///< [Pracs]
  Real rain_on_snow;     ///< [Psacr]
  Real rain_on_graupel;  ///< [Pgacr]
  Real ice_to_graupel;   ///< [Pgaci]
  Real snow_to_graupel;  ///< [Pgaut]
  Real vapour_to_graupel;

  Real production;   ///< WRF-Chem's rainprod times the minor step
  Real evaporation;  ///< its evapprod likewise
};

template <class Real>
struct Wsm6 {
  static constexpr bool has_graupel = true;
  using Record = GraupelLayer<Real>;

  template <class Layers>
  KOKKOS_FORCEINLINE_FUNCTION static void advance(const Coefficients<Real>& c, Layers& layers) {
    describe_air(c, layers);
    layers.where([&](const Record& x) { return min(x.t - c.t0c, x.snow + x.graupel) > 0; },
                 [&](Record& x) { melt_snow_and_graupel(c, x); });
    melt_ice_or_freeze(c, layers, c.qmin, [](Record& x) -> Real& { return x.graupel; });

    find_growth(c, layers, [](const Record& x) { return x.ice + x.rain + x.snow + x.graupel; });
    find_warm_rain(c, layers);
    find_snow_sizes(c, layers);
    layers.where([](const Record& x) { return x.graupel > 0; },
                 [&](Record& x) { x.pellets = graupel_sizes(c, x, x.ventilation); });
    find_ice_growth(c, layers, Real(largest_crystal));
    layers.where([](const Record& x) { return x.snow + x.graupel > 0; },
                 [&](Record& x) { grow_snow_and_graupel(c, x); });
    layers.where([](const Record& x) { return min(x.cloud, x.snow + x.graupel) > 0; },
                 [&](Record& x) { collect_cloud(c, x); });
    layers.where(
        [](const Record& x) {
          return min(min(x.supercooling, x.ice), x.rain + x.snow + x.graupel) > 0;
        },
        [&](Record& x) { collect_ice(c, x); });
    layers.where([](const Record& x) { return is_precipitation(min(x.rain, x.snow + x.graupel)); },
                 [&](Record& x) { collide_with_rain(c, x); });
    find_nucleation(layers);

    layers.where([](const Record& x) { return x.supercooling >= 0; },
                 [&](Record& x) { apply_cold_budgets(c, x); });
    layers.where([](const Record& x) { return x.supercooling < 0; },
                 [&](Record& x) { apply_warm_budgets(c, x); });
    condense(c, layers);
  }

  KOKKOS_FORCEINLINE_FUNCTION static SizeDistribution<Real> graupel_sizes(
      const Coefficients<Real>& c, const Record& x, Real ventilation) {
    return SizeDistribution<Real>::of(c.graupel,
                                      InverseSlope<Real>::of(c.graupel, x.graupel, x.density),
                                      x.correction, ventilation);
  }

  /// Graupel melts at the temperature that snow leaves, but with the ventilation before that.
  KOKKOS_FORCEINLINE_FUNCTION static void melt_snow_and_graupel(const Coefficients<Real>& c,
                                                                Record& x) {
    const Real ventilation = x.transport(c).ventilation;
    melt_snow(c, x, ventilation);
    if (!(x.graupel > 0)) return;
    const Real exchange = graupel_sizes(c, x, ventilation).exchange;
    x.transfer(x.graupel, x.rain, melting(c, x.graupel, exchange, x.t, x.volume), -c.xlf0);
  }

  /// What needs no other species: their speed, their exchange of vapour, and snow's autoconversion.
  KOKKOS_FORCEINLINE_FUNCTION static void grow_snow_and_graupel(const Coefficients<Real>& c,
                                                                Record& x) {
    x.shared_speed = mean_by_mass(x.snow, x.flakes.speed, x.graupel, x.pellets.speed);
    if (x.supercooling > 0) {
      x.vapour_to_snow = deposition(x, x.snow, x.flakes);
      x.vapour_to_graupel = deposition(x, x.graupel, x.pellets);
      x.snow_to_graupel = snow_autoconversion(c, x.snow, x.supercooling);
    } else if (x.supercooling < 0) {
      x.vapour_to_snow = meltwater_growth(x.snow, x.flakes.exchange * x.water_growth);
      x.vapour_to_graupel = meltwater_growth(x.graupel, x.pellets.exchange * x.water_growth);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void collect_cloud(const Coefficients<Real>& c, Record& x) {
    const Real by_snow =
        accretion(c, c.snow, x.snow, x.flakes, x.cloud, collection_efficiency(x.snow, x.cloud));
    const Real by_graupel = accretion(c, c.graupel, x.graupel, x.pellets, x.cloud,
                                      collection_efficiency(x.graupel, x.cloud));
    x.riming = mean_by_mass(x.snow, by_snow, x.graupel, by_graupel);
    x.production = by_snow + by_graupel;  // which WRF-Chem counts beside their mean
  }

  KOKKOS_FORCEINLINE_FUNCTION static void collect_ice(const Coefficients<Real>& c, Record& x) {
    const Real diameter = x.crystals.capped_diameter();
    const Real speed = x.crystals.fall_speed();
    const Real closing = x.shared_speed - speed;
    const Real sticking = sticking_efficiency(x.supercooling);
    x.ice_to_snow +=
        min(ice_collection(c, x.snow, x.flakes, x.ice, diameter, closing, sticking), x.ice);
    x.ice_to_graupel =
        min(ice_collection(c, x.graupel, x.pellets, x.ice, diameter, closing, sticking), x.ice);
    if (!is_precipitation(x.rain)) return;
    x.ice_on_rain = min(ice_collection(c, x.rain, x.drops, x.ice, diameter, x.drops.speed - speed,
                                       collection_efficiency(x.rain, x.ice)),
                        x.ice);
    x.rain_on_ice = contact_freezing(c, x.rain, x.drops, x.ice, x.crystals.number, x.volume);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void collide_with_rain(const Coefficients<Real>& c,
                                                            Record& x) {
    constexpr double snow_density = 100;  // here WRF takes this whatever dens is
    const Real closing = x.drops.speed - x.shared_speed;
    x.rain_on_snow = collision(c, x.snow, x.flakes, x.rain, x.drops, c.denr, closing, x.volume);
    x.rain_on_graupel =
        collision(c, x.graupel, x.pellets, x.rain, x.drops, c.denr, closing, x.volume);
    x.snow_on_rain = collision(c, x.rain, x.drops, x.supercooling > 0 ? x.snow : 0, x.flakes,
                               Real(snow_density), closing, x.volume);
  }

  /// Limits the species' losses in turn, and then moves the water. As in WRF, a budget also scales
  /// the collisions that go to the other species.
  KOKKOS_FORCEINLINE_FUNCTION static void apply_cold_budgets(const Coefficients<Real>& c,
                                                             Record& x) {
    // Collisions make snow where precipitation is light, and graupel elsewhere.
    constexpr double heavy = 1e-4;
    const bool is_rain_light = x.rain < Real(heavy);
    const bool are_both_light = max(x.rain, x.snow) < Real(heavy);
    const auto with_ice = [&] { return x.rain_on_ice + x.ice_on_rain; };
    const auto cloud_loss = [&] { return x.cloud_to_rain + 2 * x.riming; };
    const auto ice_loss = [&] {
      return x.ice_to_snow - x.vapour_to_ice + x.ice_on_rain + x.ice_to_graupel;
    };
    const auto frozen_rain = [&] { return x.rain_on_ice + x.rain_on_snow + x.rain_on_graupel; };
    const auto rain_loss = [&] { return frozen_rain() - (x.cloud_to_rain + x.vapour_to_rain); };
    const auto snow_loss = [&] {
      return x.snow_to_graupel - (x.vapour_to_snow + x.ice_to_snow + x.riming) -
             (is_rain_light ? with_ice() : 0) + (are_both_light ? -x.rain_on_snow : x.snow_on_rain);
    };
    const auto graupel_loss = [&] {
      return -(x.vapour_to_graupel + x.snow_to_graupel + x.ice_to_graupel + x.riming +
               x.rain_on_graupel + (is_rain_light ? 0 : with_ice()) +
               (are_both_light ? 0 : x.rain_on_snow + x.snow_on_rain));
    };
    limit(x.cloud, c.qmin, cloud_loss(), x.cloud_to_rain, x.riming);
    limit(x.ice, c.qmin, ice_loss(), x.ice_to_snow, x.vapour_to_ice, x.ice_on_rain,
          x.ice_to_graupel);
    limit(x.rain, c.qmin, rain_loss(), x.cloud_to_rain, x.vapour_to_rain, x.rain_on_ice,
          x.rain_on_snow, x.rain_on_graupel);
    limit(x.snow, c.qmin, snow_loss(), x.vapour_to_snow, x.ice_to_snow, x.snow_to_graupel, x.riming,
          x.rain_on_ice, x.ice_on_rain, x.rain_on_snow, x.snow_on_rain);
    limit(x.graupel, c.qmin, graupel_loss(), x.vapour_to_graupel, x.snow_to_graupel,
          x.ice_to_graupel, x.riming, x.rain_on_graupel, x.rain_on_ice, x.ice_on_rain,
          x.rain_on_snow, x.snow_on_rain);

    x.cloud = positive_part(x.cloud - cloud_loss());
    x.ice = positive_part(x.ice - ice_loss());
    x.rain = positive_part(x.rain - rain_loss());
    x.snow = positive_part(x.snow - snow_loss());
    x.graupel = positive_part(x.graupel - graupel_loss());
    x.take_vapour(c, x.vapour_to_rain, x.vapour_to_ice + x.vapour_to_snow + x.vapour_to_graupel,
                  frozen_rain() + 2 * x.riming);
    sum_for_chemistry(x);
  }

  /// Likewise. The water that snow and graupel collect stays liquid, and melts some of them.
  KOKKOS_FORCEINLINE_FUNCTION static void apply_warm_budgets(const Coefficients<Real>& c,
                                                             Record& x) {
    Real snow_melt = melting_by_water(c, x.snow, x.riming + x.rain_on_snow, x.supercooling);
    Real graupel_melt =
        melting_by_water(c, x.graupel, x.riming + x.rain_on_graupel, x.supercooling);
    const auto cloud_loss = [&] { return x.cloud_to_rain + 2 * x.riming; };
    const auto rain_loss = [&] {
      return -(cloud_loss() + x.vapour_to_rain + snow_melt + graupel_melt);
    };
    const auto snow_loss = [&] { return snow_melt - x.vapour_to_snow; };
    const auto graupel_loss = [&] { return graupel_melt - x.vapour_to_graupel; };
    limit(x.cloud, c.qmin, cloud_loss(), x.cloud_to_rain, x.riming);
    limit(x.rain, c.qmin, rain_loss(), x.cloud_to_rain, x.riming, x.vapour_to_rain, snow_melt,
          graupel_melt);
    limit(x.snow, Real(min_precipitation), snow_loss(), snow_melt, x.vapour_to_snow);
    limit(x.graupel, Real(min_precipitation), graupel_loss(), graupel_melt, x.vapour_to_graupel);

    x.cloud = positive_part(x.cloud - cloud_loss());
    x.rain = positive_part(x.rain - rain_loss());
    x.snow = positive_part(x.snow - snow_loss());
    x.graupel = positive_part(x.graupel - graupel_loss());
    x.take_vapour(c, x.vapour_to_rain + x.vapour_to_snow + x.vapour_to_graupel, 0,
                  -(snow_melt + graupel_melt));
    sum_for_chemistry(x);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void sum_for_chemistry(Record& x) {
    x.production += x.cloud_to_rain + x.riming + x.ice_to_snow + x.ice_on_rain + x.ice_to_graupel;
    x.evaporation = -(x.vapour_to_rain + x.vapour_to_snow + x.vapour_to_graupel);
  }
};

}  // namespace skerry::microphysics
