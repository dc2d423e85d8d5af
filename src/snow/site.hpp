#pragma once

// The terms that depend on a cell's site alone. Each struct holds only Reals, so that it can be
// stored as columns.

#include "snow/constants.hpp"

namespace skerry::snow::detail {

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
  double displacement;
  double roughness;
};

CanopyHeights canopy_heights(const Site& site);

template <class Real>
Exposure<Real> exposure_of(const Site& site);

/// The site must be valid.
template <class Real>
SiteTerms<Real> site_terms(const Site& site, const Parameters& parameters, double utc_offset);

/// Bristow & Campbell's (1984) coefficient B, from a month's mean daily range of temperature.
double range_coefficient(double monthly_range);

/// The columns of a cell's constants: its SiteTerms, its Exposure, and a range coefficient by
/// month.
inline constexpr int exposure_column = sizeof(SiteTerms<float>) / sizeof(float);
inline constexpr int month_column = exposure_column + sizeof(Exposure<float>) / sizeof(float);
inline constexpr int site_columns = month_column + 12;

}  // namespace skerry::snow::detail
