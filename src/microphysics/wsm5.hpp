#pragma once

// WSM5's processes in a layer, in their order (Hong, Dudhia & Chen 2004).

#include "microphysics/layer.hpp"

namespace skerry::microphysics {

template <class Real>
struct Wsm5 {
  static constexpr bool has_graupel = false;
  using Record = Layer<Real>;

  template <class Layers>
  KOKKOS_FORCEINLINE_FUNCTION static void advance(const Coefficients<Real>& c, Layers& layers) {
    describe_air(c, layers);
    layers.where([&](const Record& x) { return min(x.t - c.t0c, x.snow) > 0; },
                 [&](Record& x) { melt_snow(c, x, x.transport(c).ventilation); });
    melt_ice_or_freeze(c, layers, Real(0), [](Record& x) -> Real& { return x.snow; });

    // Unlike in the papers, WRF's melting snow does not evaporate.
    find_growth(c, layers,
                [](const Record& x) { return x.rain + (x.supercooling > 0 ? x.ice + x.snow : 0); });
    find_warm_rain(c, layers);
    find_snow_sizes(c, layers);
    find_ice_growth(c, layers, Real(1e30));
    layers.where([](const Record& x) { return x.snow > 0; },
                 [&](Record& x) {
                   x.riming = accretion(c, c.snow, x.snow, x.flakes, x.cloud);
                   x.vapour_to_snow = deposition(x, x.supercooling > 0 ? x.snow : 0, x.flakes);
                 });
    layers.where([](const Record& x) { return min(x.supercooling, min(x.ice, x.snow)) > 0; },
                 [&](Record& x) { collect_ice(c, x); });
    find_nucleation(layers);

    layers.each([&](Record& x) { apply_budgets(c, x); });
    condense(c, layers);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void collect_ice(const Coefficients<Real>& c, Record& x) {
    x.ice_to_snow += ice_collection(c, x.snow, x.flakes, x.ice, x.crystals.capped_diameter(),
                                    x.flakes.speed - x.crystals.fall_speed(),
                                    sticking_efficiency(x.supercooling));
  }

  /// Limits the species' losses in turn, and then moves the water.
  KOKKOS_FORCEINLINE_FUNCTION static void apply_budgets(const Coefficients<Real>& c, Record& x) {
    Real shed = x.supercooling < 0 ? x.riming : 0;  // as rain
    Real rime = x.riming - shed;
    const auto cloud_loss = [&] { return x.cloud_to_rain + (shed + rime); };
    const auto ice_loss = [&] { return x.ice_to_snow - x.vapour_to_ice; };
    const auto rain_loss = [&] { return -(x.cloud_to_rain + x.vapour_to_rain + shed); };
    const auto snow_loss = [&] { return -(x.vapour_to_snow + x.ice_to_snow + rime); };
    limit(x.cloud, c.qmin, cloud_loss(), x.cloud_to_rain, shed, rime);
    limit(x.ice, c.qmin, ice_loss(), x.ice_to_snow, x.vapour_to_ice);
    limit(x.rain, c.qmin, rain_loss(), x.cloud_to_rain, x.vapour_to_rain, shed);
    limit(x.snow, c.qmin, snow_loss(), x.vapour_to_snow, x.ice_to_snow, rime);

    x.cloud = positive_part(x.cloud - cloud_loss());
    x.ice = positive_part(x.ice - ice_loss());
    x.rain = positive_part(x.rain - rain_loss());
    x.snow = positive_part(x.snow - snow_loss());
    x.take_vapour(c, x.vapour_to_rain, x.vapour_to_ice + x.vapour_to_snow, rime);
  }
};

}  // namespace skerry::microphysics
