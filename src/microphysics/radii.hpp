#pragma once

// Effective radii [m], after Bae, Hong & Lim (2016). The functions give 0 where there is next to
// none of the species.

#include "microphysics/properties.hpp"
#include "microphysics/team.hpp"

namespace skerry::microphysics {

inline constexpr double min_water_content = 1e-12;  // [kg/m^3]

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cloud_radius(const Coefficients<Real>& c, Real cloud,
                                              Real density) {
  if (!(density * cloud > Real(min_water_content))) return 0;
  return max(Real(1.5) * fast::pow(density * cloud * c.droplet_volume_factor, 1.0 / 3),
             Real(2.51e-6));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real ice_radius(const Coefficients<Real>& c, Real ice, Real density) {
  if (!(density * ice > Real(min_water_content))) return 0;
  const auto crystals = Crystals<Real>::of(c, ice, density);
  if (!(density * crystals.number > Real(1e-6))) return 0;
  return max(Real(0.75 * 0.163) * crystals.diameter, Real(10.01e-6));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real snow_radius(const Coefficients<Real>& c, Real snow, Real density,
                                             Real t) {
  if (!(density * snow > Real(min_water_content))) return 0;
  const Real log_volume =
      fast::log2(density * snow * c.snow.volume_factor) - log_intercept_factor(c.t0c - t);
  return max(fast::exp2(log_volume / 4) / 2, Real(25e-6));
}

template <class Real>
struct EffectiveRadii {
  TileViews<Real> tile;
  Coefficients<Real> c;
  RadiusLimits limits;

  template <int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Columns<Lanes>& columns, int k) const {
    using Values = PerLane<Real, Lanes>;
    const Values density = columns.load(tile.data[den], tile.field, k);
    // radii(amounts) is called only if a lane has some.
    const auto store = [&](int array, int species, const RadiusRange& range, const auto& radii) {
      if (!tile.has(array)) return;
      const Values amount = columns.load(tile.data[species], tile.field, k);
      const Values radius =
          in_any_lane<Real, Lanes>([&](int l) { return amount[l] > 0; }) ? radii(amount) : Values{};
      const auto most = static_cast<Real>(range.most);
      const auto background = static_cast<Real>(range.background);
      columns.store(tile.data[array], tile.field, k,
                    per_lane<Lanes>([&](int l) { return max(min(radius[l], most), background); }));
    };
    store(re_cloud, qc, limits.cloud, [&](const Values& cloud) {
      return per_lane<Lanes>([&](int l) { return cloud_radius(c, cloud[l], density[l]); });
    });
    store(re_ice, qi, limits.ice, [&](const Values& ice) {
      return per_lane<Lanes>([&](int l) { return ice_radius(c, ice[l], density[l]); });
    });
    store(re_snow, qs, limits.snow, [&](const Values& flakes) {
      const Values t = load_temperature(tile, columns, k);
      return per_lane<Lanes>([&](int l) { return snow_radius(c, flakes[l], density[l], t[l]); });
    });
  }
};

}  // namespace skerry::microphysics
