#pragma once

#include <skerry/wsm5/constants.hpp>

namespace skerry::wsm5::detail {

inline constexpr double rain_intercept = 8e6;  // [1/m^4]
inline constexpr double snow_intercept = 2e6;
inline constexpr double droplet_number = 3e8;      // [1/m^3]
inline constexpr double largest_crystal = 500e-6;  // [m]
inline constexpr double min_precipitation = 1e-9;  // below this [kg/kg], sizes are the smallest

/// An exponential size distribution, with l the inverse of its slope parameter.
template <class Real>
struct Species {
  Real exponent;        ///< b, in a particle's speed a D^b
  Real log_min_rslope;  ///< log2 of l where there is next to none
  Real volume_factor;   ///< l^4 over the mass in a cubic metre
  Real speed;           ///< the mass-weighted speed over l^b
  Real collection;      ///< the volume swept in a second over l^(3 + b)
  Real unventilated;    ///< the factor of l^2 in the ventilation integral
  Real ventilated;      ///< the factor of l^((5 + b)/2) in it
};

/// ln(e / psat) = a ln(tau) + b (1 - tau), with tau = triple point / T.
template <class Real>
struct VapourCurve {
  Real a, b;
};

/// The constants in the working type, and what follows from them.
template <class Real>
struct Coefficients {
  Real cpd, cpv, rv, ep2, t0c, psat, xlv0, xls, xlf0, den0, denr, qmin;
  Real triple_point;
  Real latent_heat_slope;  ///< [J/kg/K]
  VapourCurve<Real> over_water, over_ice;
  Species<Real> rain, snow;
  Real autoconversion_threshold;  ///< [kg/kg]
  Real autoconversion_rate;
  Real droplet_volume_factor;  ///< a droplet's diameter cubed over the mass in a cubic metre

  /// `at_init` gives what WRF derives in wsm5init.
  static Coefficients of(const Constants& constants, const Constants& at_init);
};

/// The sizes over which a melting layer's reflectivity is summed.
struct MeltingBins {
  static constexpr int count = 50;
  double diameter[count];  ///< [m]
  double weight[count];    ///< Simpson's weight times the width times the diameter^6

  static const MeltingBins& get();
};

}  // namespace skerry::wsm5::detail
