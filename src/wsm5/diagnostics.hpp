#pragma once

// A layer's effective radii and radar reflectivity.

#include "wsm5/properties.hpp"

namespace skerry::wsm5::detail {

// Effective radii [m], after Bae, Hong & Lim (2016). Below this mass [kg/m^3] they are WRF's
// background values.
inline constexpr double min_water_content = 1e-12;

template <class Real>
KOKKOS_INLINE_FUNCTION Real cloud_radius(const Coefficients<Real>& c, Real cloud, Real density) {
  if (!(density * cloud > Real(min_water_content))) return Real(2.49e-6);
  return clamp(Real(1.5) * math::cbrt(density * cloud * c.droplet_volume_factor), 2.51e-6, 50e-6);
}

template <class Real>
KOKKOS_INLINE_FUNCTION Real ice_radius(const Coefficients<Real>& c, Real ice, Real density) {
  if (!(density * ice > Real(min_water_content))) return Real(4.99e-6);
  const auto crystals = Crystals<Real>::of(c, ice, density);
  if (!(density * crystals.number > Real(1e-6))) return Real(4.99e-6);
  return clamp(Real(0.75 * 0.163) * crystals.diameter, 10.01e-6, 125e-6);
}

template <class Real>
KOKKOS_INLINE_FUNCTION Real snow_radius(const Coefficients<Real>& c, Real snow, Real density,
                                        Real t) {
  if (!(density * snow > Real(min_water_content))) return Real(9.99e-6);
  const Real log_volume =
      math::log2(density * snow * c.snow.volume_factor) - log_intercept_factor(c.t0c - t);
  return clamp(math::exp2(log_volume / 4) / 2, 25e-6, 999e-6);
}

/// Rayleigh reflectivity factors at 10 cm [m^6/m^3], in double since the seventh powers underflow.
struct Radar {
  using Complex = Kokkos::complex<double>;
  static constexpr double min_reflectivity = 1e-22;

  double water_density;
  double snow_density;
  MeltingBins bins;

  struct Snow {
    double intercept, rslope;
  };

  /// WRF's reflectivity code works out an air density of its own.
  KOKKOS_INLINE_FUNCTION static double air_density(double t, double pressure, double vapour) {
    return 0.622 * pressure / (287 * t * (max(vapour, 1e-10) + 0.622));
  }

  KOKKOS_INLINE_FUNCTION static double sixth_moment(double intercept, double rslope) {
    const double square = rslope * rslope;
    return 720 * intercept * square * square * square * rslope;
  }

  KOKKOS_INLINE_FUNCTION double rain_reflectivity(double mass) const {
    return sixth_moment(rain_intercept,
                        math::sqrt(math::sqrt(mass / (M_PI * water_density * rain_intercept))));
  }

  KOKKOS_INLINE_FUNCTION Snow snow_of(double mass, double t) const {
    const double intercept = min(1e11, snow_intercept * math::exp(0.12 * max(273.15 - t, 0.001)));
    return {intercept, math::sqrt(math::sqrt(mass / (M_PI * snow_density * intercept)))};
  }

  KOKKOS_INLINE_FUNCTION double dry_snow_reflectivity(const Snow& snow) const {
    const double share = snow_density / 900;
    return 0.176 / 0.93 * share * share * sixth_moment(snow.intercept, snow.rslope);
  }

  /// Maxwell Garnett's permittivity of a `matrix` that holds a `share` of spheroids.
  KOKKOS_INLINE_FUNCTION static Complex maxwell_garnett(Complex matrix, Complex inclusion,
                                                        double share) {
    const Complex ratio = inclusion / matrix;
    const Complex log_ratio(math::log(Kokkos::abs(ratio)), ::atan2(ratio.imag(), ratio.real()));
    const Complex contrast = inclusion - matrix;
    const Complex beta = 2.0 * matrix / contrast * (inclusion / contrast * log_ratio - 1.0);
    return ((1 - share) * matrix + share * beta * inclusion) / ((1 - share) + share * beta);
  }

  /// The bright band: snow of which the share `melted` is water, most of it on the outside.
  KOKKOS_INLINE_FUNCTION double wet_snow_reflectivity(const Snow& snow, double melted) const {
    const Complex water(79.7719901874039, -25.089653400222755);  // at 0 C; Ray (1972)
    const Complex ice(3.1884, -4.8156773328384306e-4);           // Maetzler (1998)
    constexpr double water_factor = 0.93416865411020955;
    const double outside = 0.9 + 0.1 * melted;
    const bool is_porous = melted <= (900 - snow_density) / (900 * outside - 0.1 * snow_density);
    const double ice_volume = (1 - melted) / 900;  // each for a kilogram
    const double solid_volume = ice_volume + melted / 1000;
    const double volume = is_porous ? (1 - outside * melted) / snow_density : solid_volume;
    const Complex particle = maxwell_garnett(maxwell_garnett(water, ice, ice_volume / solid_volume),
                                             1.0, 1 - solid_volume / volume);
    const double factor = Kokkos::abs((particle - 1.0) / (particle + 2.0)) * snow_density * volume;
    double moment = 0;
    for (int j = 0; j < MeltingBins::count; ++j)
      moment += bins.weight[j] * math::exp(bins.diameter[j] * (-1 / snow.rslope));
    return factor * factor / water_factor * snow.intercept * moment;
  }

  KOKKOS_INLINE_FUNCTION static double in_dbz(double echo) {
    return max(-35.0, 10 * math::log10(1e18 * echo));
  }
};

}  // namespace skerry::wsm5::detail
