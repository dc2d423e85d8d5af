#include "snow/constants.hpp"

namespace skerry::snow::detail {
namespace {

template <class Real>
ThermalWave<Real> wave_of(double frequency, const Parameters& p) {
  const double snow =
      std::sqrt(2 * p.snow_conductivity / (p.snow_density * ice_heat_capacity * frequency));
  const double soil =
      std::sqrt(2 * p.soil_conductivity / (p.soil_density * p.soil_heat_capacity * frequency));
  return {Real(p.damping_depths * snow), Real(p.damping_depths * soil), Real(soil / snow)};
}

constexpr double seconds_per_hour = 3600;

/// The resistance between the ground and a height [m], in a wind of 1 m/s there [s/m].
double ground_resistance(double height, const Parameters& p) {
  return squared(std::log(height / p.roughness_length) / von_karman);
}

/// The wind is logarithmic above the trees and decays exponentially among them.
template <class Real>
void set_forest_turbulence(const Site& site, const Parameters& p, SiteTerms<Real>& terms) {
  const double leaf_area = site.canopy_cover * site.leaf_area_index;
  const double top = site.canopy_height;
  const double z = p.measurement_height;
  const auto [displacement, roughness] = canopy_heights(site);
  const double decay = p.wind_decay * leaf_area;
  const double profile = std::log((top + z - displacement) / roughness);
  const double sink = (displacement + roughness) / top;
  // The wind below is taken at z, but no higher than where the leaves exchange their heat, nor
  // within the roughness of the snow. UEB takes it at z even above the trees.
  const double low =
      p.conserve_mass ? min(z, max(displacement + roughness, 2 * p.roughness_length)) : z;
  const double low_share = p.conserve_mass ? min(low / top, sink) : low / top;

  const double wind_at_top = std::log((top - displacement) / roughness) / profile;
  const double wind_below = wind_at_top * std::exp(-decay * (1 - low_share));
  const double wind_at_sink = wind_at_top * std::exp(-decay * (1 - sink));
  const double diffusivity = squared(von_karman) * (top - displacement) / profile;
  const double mixing = top / (decay * diffusivity);
  const double above =
      profile * std::log((top + z - displacement) / (top - displacement)) / squared(von_karman) +
      mixing * std::expm1(decay * (1 - sink));
  const double below =
      mixing * (std::expm1(decay * (1 - low_share)) - std::expm1(decay * (1 - sink))) +
      ground_resistance(low, p) / wind_below;

  constexpr double leaf_width = 0.04;  // [m]
  terms.buoyancy = 2 * gravity * low;
  terms.wind_below = wind_below;
  terms.above_conductance = seconds_per_hour / above;
  terms.below_conductance = seconds_per_hour / below;
  terms.leaf_conductance = seconds_per_hour * leaf_area * (0.02 / decay) *
                           std::sqrt(wind_at_sink / leaf_width) * -std::expm1(-decay / 2);
}

}  // namespace

template <class Real>
Coefficients<Real> coefficients(const Parameters& p, int steps_per_day) {
  const double dt = 24.0 / steps_per_day;
  Coefficients<Real> c{};
  c.radiation = p.radiation;
  c.albedo_is_input = p.albedo_is_input;
  c.conserve_mass = p.conserve_mass;
  c.dt = dt;
  c.per_dt = 1 / dt;

  c.all_rain_above = p.all_rain_above;
  c.mixed_range = p.all_rain_above - p.all_snow_below;
  c.bristow_campbell_a = p.bristow_campbell_a;
  c.bristow_campbell_c = p.bristow_campbell_c;
  c.overcast_transmission = p.overcast_transmission;
  c.clearing_transmission = p.clearing_transmission;
  c.clear_direct_share = p.clear_direct_share;
  c.visible_albedo = p.visible_albedo;
  c.infrared_albedo = p.infrared_albedo;
  c.renewing_snowfall = p.renewing_snowfall;
  c.snow_emissivity = p.snow_emissivity;
  c.canopy_emissivity = p.canopy_emissivity;
  c.deep_canopy_reflectance = deep_reflectance(p.shortwave_scattering);
  c.unloading_rate = p.unloading_rate;
  c.largest_richardson = p.largest_richardson;

  c.depth_per_swe = water_density / p.snow_density;
  c.soil_heat_capacity = p.soil_density * p.soil_depth * p.soil_heat_capacity;
  c.snow_conductivity = p.snow_conductivity;
  c.snow_resistivity = 1 / p.snow_conductivity;
  c.soil_resistivity = 1 / p.soil_conductivity;
  c.damping_depths = p.damping_depths;
  c.restoring = p.damping_depths / (daily_frequency * dt);
  c.daily = wave_of<Real>(daily_frequency, p);
  c.slow = wave_of<Real>(p.low_frequency, p);
  // As in UEB, the snow's conductivity over the soil's damping depth.
  c.deep_conductance = p.snow_conductivity / c.slow.reach_in_soil;
  const double latent_heat = heat_of_fusion * p.liquid_capacity * p.snow_density;
  c.freezing = latent_heat > 0 ? 2 * p.snow_conductivity * dt / latent_heat : 0;
  c.liquid_capacity = p.liquid_capacity;
  c.hydraulic_conductivity = p.hydraulic_conductivity;
  c.per_pore_space =
      1 / (water_density / p.snow_density - water_density / ice_density - p.liquid_capacity);
  return c;
}

CanopyHeights canopy_heights(const Site& site) {
  const double leaf_area = site.canopy_cover * site.leaf_area_index;
  const double age = site.forest_structure - 1;
  const double roughness = leaf_area < 1 ? 0.1 : 0.23 - std::pow(leaf_area, 0.25) / 10 - age / 67;
  return {site.canopy_height * (0.05 + std::pow(leaf_area, 0.2) / 2 + age / 20),
          site.canopy_height * roughness};
}

template <class Real>
Exposure<Real> exposure_of(const Site& site) {
  const double slope = site.slope * degree;
  const double aspect = site.aspect * degree;
  const double sin_latitude = std::sin(site.latitude * degree);
  const double cos_latitude = std::cos(site.latitude * degree);
  const double northward = std::sin(slope) * std::cos(aspect);
  const double plane =
      std::asin(clamp(northward * cos_latitude + std::cos(slope) * sin_latitude, -1.0, 1.0));
  return {Real(sin_latitude), Real(cos_latitude), Real(std::sin(plane)), Real(std::cos(plane)),
          Real(std::atan2(std::sin(aspect) * std::sin(slope),
                          std::cos(slope) * cos_latitude - northward * sin_latitude))};
}

template <class Real>
SiteTerms<Real> site_terms(const Site& site, const Parameters& p, double utc_offset) {
  SiteTerms<Real> terms{};
  terms.hours_ahead = site.longitude / 15 - utc_offset;
  terms.cos_slope = std::cos(site.slope * degree);
  terms.drift_factor = site.drift_factor;
  terms.albedo_depth = site.albedo_depth;
  terms.substrate_albedo = site.substrate_albedo;
  terms.glacier_ice = site.is_glacier ? glacier_layer : 0;
  terms.surface_runoff_share = site.surface_runoff_share;
  if (!is_forest(site)) {
    terms.diffuse_transmittance = terms.longwave_transmittance = terms.wind_below = 1;
    terms.buoyancy = 2 * gravity * p.measurement_height;
    terms.below_conductance = seconds_per_hour / ground_resistance(p.measurement_height, p);
    return terms;
  }
  const double leaf_area = site.canopy_cover * site.leaf_area_index;
  const double leaf_depth = p.leaf_orientation * leaf_area;
  const Optics<double> diffuse = diffuse_optics(leaf_depth, p.shortwave_scattering);
  terms.canopy_cover = max(site.canopy_cover, 1e-30);  // stays positive as a float
  terms.branch_load = site.branch_load * leaf_area / water_density;
  terms.optical_depth = std::sqrt(1 - p.shortwave_scattering) * leaf_depth;
  terms.diffuse_transmittance = diffuse.transmittance;
  terms.diffuse_reflectance = diffuse.reflectance;
  terms.longwave_transmittance = diffuse_optics(leaf_depth, p.longwave_scattering).transmittance;
  set_forest_turbulence(site, p, terms);
  return terms;
}

template Coefficients<float> coefficients(const Parameters&, int);
template Coefficients<double> coefficients(const Parameters&, int);
template Exposure<float> exposure_of(const Site&);
template Exposure<double> exposure_of(const Site&);
template SiteTerms<float> site_terms(const Site&, const Parameters&, double);
template SiteTerms<double> site_terms(const Site&, const Parameters&, double);

}  // namespace skerry::snow::detail
