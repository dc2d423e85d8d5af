#pragma once

// The sun on a slope, the share of it that passes the atmosphere, and the share that snow reflects.

#include "snow/thermodynamics.hpp"

namespace skerry::snow::detail {

/// The sun on a plane through one day. At the hour angle h, from `rise` to `set`, the cosine of
/// its angle from the plane's normal is steady + swing cos(h + phase).
template <class Real>
struct SunPath {
  Real steady, swing, phase;
  Real rise, set;
  Real other_rise = 0, other_set = 0;  ///< of a second spell, on a steep slope that faces the pole
};

template <class Real>
struct SolarDay {
  SunPath<Real> level, slope;
};

/// The hour angle at which steady + swing cos(h) falls to 0.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real half_day(Real steady, Real swing) {
  return math::acos(clamp(-steady / swing, Real(-1), Real(1)));
}

template <class Real>
SKERRY_SHARED_FUNCTION SolarDay<Real> solar_day(int day_of_year, const Exposure<Real>& site) {
  const Real declination =
      Real(23.5 * degree) * quick::sin(Real(0.017214206321) * Real(day_of_year - 82));
  const Real sin = quick::sin(declination);
  const Real cos = quick::sqrt(1 - sin * sin);
  SunPath<Real> level{sin * site.sin_latitude, cos * site.cos_latitude, 0, 0, 0};
  level.set = half_day(level.steady, level.swing);
  level.rise = -level.set;
  SunPath<Real> slope{sin * site.sin_plane_latitude, cos * site.cos_plane_latitude,
                      site.plane_longitude, level.rise, level.set};
  if (slope.steady <= slope.swing) {
    const Real half = half_day(slope.steady, slope.swing);
    slope.rise = max(slope.rise, -half - slope.phase);
    slope.set = min(slope.set, half - slope.phase);
    const Real other_noon = Real(slope.phase > 0 ? 2 * M_PI : -2 * M_PI) - slope.phase;
    slope.other_rise = max(level.rise, other_noon - half);
    slope.other_set = min(level.set, other_noon + half);
  }
  return {level, slope};
}

/// The mean of that cosine over `dt` hours, at most 24, from `solar_hour` on. Unless `is_whole`, it
/// stops at midnight and leaves out a second spell, as UEB does.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real illumination(const SunPath<Real>& path, Real solar_hour,
                                              Scalar<Real> dt, bool is_whole = true) {
  const Scalar<Real> span = Scalar<Real>(M_PI / 12) * dt;
  const Mask<Real> has_parts =
      is_whole && (solar_hour + dt > 24 || path.other_rise < path.other_set);
  const int parts = any_lane(has_parts) ? 4 : 1;  // two spells on each of two days
  Real sum = 0;
  SKERRY_KEEP_LOOP
  for (int part = 0; part < parts; ++part) {
    const Real start = Real(M_PI / 12) * (solar_hour - Real(part < 2 ? 12 : 36));
    const Real from = max(start, part % 2 == 0 ? path.rise : path.other_rise);
    const Real to = min(start + span, part % 2 == 0 ? path.set : path.other_set);
    const Mask<Real> is_lit = from < to && (part == 0 || has_parts);
    if (!any_lane(is_lit)) continue;
    // A product, not a difference of sines, so that a float keeps the sign of a sliver of sun.
    const Real half = (to - from) / 2;
    const Real cos_middle = quick::sin(Real(M_PI / 2) - (from + half + path.phase));
    sum = where(is_lit, sum + path.steady * half + path.swing * cos_middle * quick::sin(half), sum);
  }
  return sum * (2 * quick::reciprocal(span));
}

/// Shares of the sunlight above the atmosphere.
template <class Real>
struct Sky {
  Real transmission;
  Real direct;        ///< the part of it that is not scattered
  Real cloud;         ///< the share of the sky
  Real direct_share;  ///< of the transmission
};

/// The sky from the day's range of temperature [K], after Bristow & Campbell (1984).
template <class Real>
SKERRY_SHARED_FUNCTION Sky<Real> sky_of(Real range, Real range_coefficient,
                                        const Coefficients<Real>& c) {
  const Real transmission =
      c.bristow_campbell_a *
      -math::expm1(-range_coefficient * quick::pow(range, c.bristow_campbell_c));
  const Real cloud = clamp(1 - (transmission - c.overcast_transmission) / c.clearing_transmission,
                           Real(0), Real(1));
  const Real clear =
      cloud == 0 ? transmission : (1 - cloud) * (c.overcast_transmission + c.clearing_transmission);
  const Real direct = c.clear_direct_share * clear;
  return {transmission, direct, cloud, transmission > 0 ? direct / transmission : 0};
}

/// Moves a measurement on level ground to the slope. The indices are shares of the solar constant,
/// and the first is positive.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real measured_on_slope(Real measured, Real level_index,
                                                   Real slope_index) {
  return min(quick::divide(measured, level_index), Real(0.9 * solar_constant)) * slope_index;
}

/// Satterlund's (1979) emissivity, from the air's vapour pressure [Pa] and temperature [C].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real clear_sky_emissivity(Real vapour, Real temperature) {
  const Real power = (temperature + Real(kelvin)) * Real(1.0 / 2016);
  return Real(1.08) * (1 - quick::exp(-quick::pow(vapour * Real(0.01), power)));
}

// The snow's albedo and the age of its surface, after Dickinson et al. (1993).

/// The albedo of deep snow: the mean of a visible and a near-infrared band. A low sun raises it.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real snow_albedo(Real age, Real illumination,
                                             const SharedCoefficients<Real>& c) {
  const Real age_factor = quick::divide(age, 1 + age);
  const Real diffuse = ((1 - Real(0.2) * age_factor) * c.visible_albedo +
                        (1 - Real(0.5) * age_factor) * c.infrared_albedo) /
                       2;
  const Real low_sun = positive_part(quick::divide(1 - 2 * illumination, 1 + 4 * illumination));
  return diffuse + Real(0.4) * low_sun * (1 - diffuse);
}

/// The share of the albedo that is the substrate's, under snow of this depth [m].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real substrate_share(Real depth, Real albedo_depth) {
  const Mask<Real> is_thin = depth < albedo_depth;
  if (!any_lane(is_thin && depth != 0)) return where(is_thin, Real(1), Real(0));
  const Real filled = depth / albedo_depth;
  return where(is_thin, (1 - filled) * quick::exp(-filled / 2), Real(0));
}

/// The age after a step. Grains grow by vapour, by refreezing near 0 C, and gather dirt.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real aged(Real age, Real surface_temperature, Real snowfall,
                                      const SharedCoefficients<Real>& c) {
  const Real vapour = quick::exp(
      Real(5000 / kelvin) * quick::divide(surface_temperature, surface_temperature + Real(kelvin)));
  const Real refreezing = min(squared(squared(squared(vapour)) * vapour), Real(1));
  age += Real(0.0036) * (vapour + refreezing + Real(0.03)) * c.dt;
  if (!any_lane(snowfall > 0)) return age;
  const Real kept =
      c.renewing_snowfall > 0 ? positive_part(1 - snowfall * c.dt / c.renewing_snowfall) : Real(0);
  return where(snowfall > 0, age * kept, age);
}

}  // namespace skerry::snow::detail
