#pragma once

// UEB's physical constants, and the terms that depend on the parameters or on a cell's site alone.

#include <skerry/core/arithmetic.hpp>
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

// Radiation in a canopy, in the two-stream form of Mahat & Tarboton (2012).

template <class Real>
struct Optics {
  Real transmittance, reflectance;
};

/// The reflectance of an infinitely deep canopy whose leaves scatter this share.
inline double deep_reflectance(double scattering) {
  const double k = std::sqrt(1 - scattering);
  return (1 - k) / (1 + k);
}

/// The optics of a canopy of finite depth. `passed` is what would reach the same depth in an
/// infinitely deep canopy.
template <class Real>
SKERRY_ANYWHERE Optics<Real> finite_canopy(Real passed, Real deep_reflectance) {
  const Real reflections = 1 / (1 - squared(deep_reflectance * passed));
  return {passed * (1 - squared(deep_reflectance)) * reflections,
          deep_reflectance * (1 - squared(passed)) * reflections};
}

/// E1 for s > 0, by Abramowitz & Stegun 5.1.53 and 5.1.56.
inline double exponential_integral(double s) {
  if (s <= 1) {
    return -std::log(s) - 0.57721566 +
           s * (0.99999193 +
                s * (-0.24991055 + s * (0.05519968 + s * (-0.00976004 + s * 0.00107857))));
  }
  return std::exp(-s) / s *
         (0.2677737343 + s * (8.6347637343 + s * (18.0590169730 + s * (8.5733287401 + s)))) /
         (3.9584969228 + s * (21.0996530827 + s * (25.6329561486 + s * (9.5733223454 + s))));
}

/// The optics for diffuse light. `leaf_depth` is the leaf area times its orientation factor.
inline Optics<double> diffuse_optics(double leaf_depth, double scattering) {
  const double s = std::sqrt(1 - scattering) * leaf_depth;
  const double passed = s > 0 ? (1 - s) * std::exp(-s) + s * s * exponential_integral(s) : 1;
  return finite_canopy(passed, deep_reflectance(scattering));
}

// The terms of a site. Each struct holds only Reals, so that it can be stored as columns.

/// A slope sees the sun as does the level plane parallel to it, elsewhere on the globe.
template <class Real>
struct Exposure {
  Real sin_latitude, cos_latitude;
  Real sin_plane_latitude, cos_plane_latitude;
  Real plane_longitude;  ///< from the cell's own [rad]
};

template <class Real>
struct SiteTerms {
  Real hours_ahead;  ///< local solar time less the forcing's clock
  Real cos_slope;
  Real drift_factor;
  Real albedo_depth, substrate_albedo;
  Real glacier_ice;  ///< [m]
  Real surface_runoff_share;

  Real canopy_cover;  ///< 0 in the open, and only there
  Real branch_load;   ///< of all branches [m]
  Real optical_depth;
  Real diffuse_transmittance, diffuse_reflectance, longwave_transmittance;
  Real buoyancy;  ///< 2 g times the height of `wind_below` [m^2/s^2]

  // For a wind of 1 m/s. The leaves' conductance grows with its root, the rest in proportion.
  Real wind_below;         ///< [m/s]
  Real below_conductance;  ///< next to the ground, in neutral air [m/h]
  Real above_conductance;
  Real leaf_conductance;
};

inline bool is_forest(const Site& site) { return site.canopy_cover * site.leaf_area_index > 0; }

/// The heights of the wind's profile above a forest [m], after Mahat, Tarboton & Molotch (2013).
struct CanopyHeights {
  double displacement, roughness;
};

CanopyHeights canopy_heights(const Site& site);

template <class Real>
Exposure<Real> exposure_of(const Site& site);

/// The site must be valid.
template <class Real>
SiteTerms<Real> site_terms(const Site& site, const Parameters& parameters, double utc_offset);

/// Bristow & Campbell's (1984) coefficient B, from a month's mean daily range of temperature.
inline double range_coefficient(double range) { return 0.036 * std::exp(-0.154 * range); }

/// The columns of a cell's constants: its SiteTerms, its Exposure, and 12 range coefficients.
inline constexpr int exposure_column = sizeof(SiteTerms<float>) / sizeof(float);
inline constexpr int month_column = exposure_column + sizeof(Exposure<float>) / sizeof(float);
inline constexpr int site_columns = month_column + 12;

}  // namespace skerry::snow::detail
