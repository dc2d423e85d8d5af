#pragma once

// UEB's physical constants, and the terms that depend on the parameters alone.

#include <skerry/snow/setup.hpp>

namespace skerry::snow::detail {

inline constexpr double kelvin = 273.15;
inline constexpr double stefan_boltzmann = 2.041334e-7;  ///< [kJ/m^2/h/K^4]
inline constexpr double heat_of_fusion = 333.5;          ///< [kJ/kg]
inline constexpr double heat_of_sublimation = 2834;      ///< [kJ/kg]
inline constexpr double water_heat_capacity = 4.18;      ///< [kJ/kg/K]
inline constexpr double ice_heat_capacity = 2.09;
inline constexpr double air_heat_capacity = 1.005;
inline constexpr double solar_constant = 4914;  ///< [kJ/m^2/h]
inline constexpr double water_density = 1000;   ///< [kg/m^3]
inline constexpr double ice_density = 917;
inline constexpr double dry_air_constant = 287;  ///< [J/kg/K]
inline constexpr double von_karman = 0.4;
inline constexpr double gravity = 9.81;              ///< [m/s^2]
inline constexpr double daily_frequency = 0.261799;  ///< [rad/h]
inline constexpr double glacier_layer = 1;           ///< of ice that takes part [m]

/// To melt, and to sublimate, a metre of water [kJ/m^3].
inline constexpr double melting_energy = water_density * heat_of_fusion;
inline constexpr double sublimation_energy = water_density * heat_of_sublimation;

/// A periodic change of the surface's temperature, and the depths over which it fades.
template <class Real>
struct ThermalWave {
  Real reach_in_snow;  ///< [m]
  Real reach_in_soil;
  Real soil_per_snow;  ///< the ratio of those
};

template <class Real>
struct Coefficients {
  Radiation radiation;
  bool albedo_is_input;
  bool conserve_mass;  ///< else the original's physics, with its faults
  Real dt;             ///< [h]
  Real per_dt;

  Real all_rain_above, mixed_range;
  Real bristow_campbell_a, bristow_campbell_c;
  Real overcast_transmission, clearing_transmission, clear_direct_share;
  Real visible_albedo, infrared_albedo, renewing_snowfall;
  Real snow_emissivity, canopy_emissivity;
  Real deep_canopy_reflectance;
  Real unloading_rate;
  Real largest_richardson;

  Real depth_per_swe;
  Real soil_heat_capacity;  ///< of its active layer [kJ/m^2/K]
  Real snow_conductivity, snow_resistivity, soil_resistivity;
  Real damping_depths;
  Real restoring;  ///< damping_depths / (daily_frequency dt)
  ThermalWave<Real> daily, slow;
  Real deep_conductance;  ///< for the slow wave in deep snow [kJ/m^2/K/h]
  Real freezing;          ///< 2 snow_conductivity dt / the heat in a cubic metre's liquid; or 0
  Real liquid_capacity, hydraulic_conductivity, per_pore_space;
};

/// The parameters must be valid.
template <class Real>
Coefficients<Real> coefficients(const Parameters& parameters, int steps_per_day);

}  // namespace skerry::snow::detail
