#pragma once

#include "microphysics/tile.hpp"

namespace skerry::microphysics {

inline constexpr double droplet_number = 3e8;      // [1/m^3]
inline constexpr double largest_crystal = 500e-6;  // [m]
inline constexpr double min_precipitation = 1e-9;  // below this [kg/kg], sizes are the smallest

/// Rain, snow or graupel: an exponential size distribution, with l the inverse of its slope.
template <class Real>
struct Species {
  Real intercept;       ///< [1/m^4]
  Real exponent;        ///< b, in a particle's speed a D^b
  Real log_min_rslope;  ///< log2 of l where there is next to none
  Real volume_factor;   ///< l^4 over the mass in a cubic metre
  Real speed;           ///< the mass-weighted speed over l^b
  Real cross_section;   ///< the volume that a mean particle sweeps, over that speed and l^2
  Real unventilated;    ///< the factor of l in a mean particle's ventilation integral
  Real ventilated;      ///< the factor of l^((3 + b)/2) in it
};

/// log2(e / psat) = a log2(tau) + b (1 - tau), with tau = triple point / T.
template <class Real>
struct VapourCurve {
  Real a, b;
};

/// What saturation depends on.
template <class Real>
struct VapourConstants {
  Real triple_point, psat, ep2, qmin;
  VapourCurve<Real> over_water, over_ice;
};

/// The constants in the working type, and what follows from them.
template <class Real>
struct Coefficients {
  Real dt;  ///< of a minor step
  Real cpd, cpv, cliq, inverse_rv, t0c, xlv0, xls, xlf0, inverse_xlf0, denr, qmin;
  Real root_den0;
  Real latent_heat_slope;  ///< [J/kg/K]
  VapourConstants<Real> vapour;
  VapourConstants<float> rough_vapour;  ///< to tell clear air
  Species<Real> rain, snow, graupel;
  Real autoconversion_threshold;  ///< [kg/kg]
  Real autoconversion_rate;
  Real droplet_volume_factor;  ///< a droplet's diameter cubed over the mass in a cubic metre
  Real droplet_freezing;       ///< a droplet's volume over that mass
  Real drop_mass_sweep;        ///< as Species::cross_section times a drop's mass, over l^5

  static Coefficients of(const StepOptions& options, Real minor_step);
};

/// Snow or graupel as a radar sees it.
struct Scatterers {
  /// 50 sizes over which a melting layer is summed, and empty ones that fill a vector.
  static constexpr int bins = 52;

  double density;         ///< [kg/m^3]
  double intercept;       ///< [1/m^4]
  double diameter[bins];  ///< [m]
  double weight[bins];    ///< Simpson's weight times the width times the diameter^6
};

struct RadarCoefficients {
  double water_density, rain_intercept;
  Scatterers snow, graupel;

  static RadarCoefficients of(const StepOptions& options);
};

}  // namespace skerry::microphysics
