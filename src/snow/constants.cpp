#include "snow/constants.hpp"

#include "snow/optics.hpp"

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

}  // namespace

template <class Real>
Coefficients<Real> coefficients(const Parameters& parameters, int steps_per_day) {
  const Parameters& p = parameters;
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

template Coefficients<float> coefficients(const Parameters&, int);
template Coefficients<double> coefficients(const Parameters&, int);

}  // namespace skerry::snow::detail
