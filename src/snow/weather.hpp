#pragma once

// From a step's inputs to the weather above a cell, and an ensemble member's departure from it.

#include "snow/forcing.hpp"
#include "snow/outputs.hpp"
#include "snow/sun.hpp"
#include "snow/thermodynamics.hpp"

#include <skerry/core/random.hpp>

namespace skerry::snow::detail {

template <class Real>
struct Weather {
  Real precipitation, temperature, wind, pressure;
  Real humidity;      ///< relative to saturation over water
  Real illumination;  ///< the mean cosine of the sun's angle from the slope's normal
  Real shortwave, direct_share, longwave, net_radiation;
  Real ground_heat, albedo;
};

/// The sky of the last step, which mostly holds for a day.
template <class Real>
struct SkyCache {
  Real range = -1;
  Real coefficient = 0;
  Sky<Real> sky = {};

  KOKKOS_FORCEINLINE_FUNCTION void update(Real new_range, Real new_coefficient,
                                          const SharedCoefficients<Real>& c) {
    if (!any_lane(new_range != range || new_coefficient != coefficient)) return;
    range = new_range;
    coefficient = new_coefficient;
    for (int lane = 0; lane < lane_count<Real>; ++lane)
      set_lane<Real>(sky, lane, sky_of(lane_of(range, lane), lane_of(coefficient, lane), c));
  }
};

template <class Real>
struct SolarTime {
  const SolarDay<Real>& day;
  Real solar_hour;
  Real range_coefficient;
};

/// The steps that one record of an input holds for, and how many of them are past.
struct RecordSteps {
  int steps, done;
};

/// The mean illumination of level ground through a record. UEB takes that of the step.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real level_illumination(const SolarTime<Real>& now,
                                                    RecordSteps interval,
                                                    const SharedCoefficients<Real>& c) {
  if (!c.conserve_mass) interval = {1, 0};
  const Scalar<Real> hours = Scalar<Real>(interval.steps) * c.dt;
  const Real start = hours < 24 ? now.solar_hour - Real(interval.done) * c.dt : now.solar_hour;
  return illumination(now.day.level, where(start < 0, start + 24, start),
                      min(hours, Scalar<Real>(24)), c.conserve_mass);
}

/// A step's share of a day's mean net radiation [kJ/m^2/h]: a steady loss of longwave, and a gain
/// that follows the sun. `relative_sun` is the step's illumination over the day's mean.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real net_radiation_cycle(Real mean, Real cloud, Real relative_sun) {
  const Real clear_night = -250;  // 70 W/m^2
  const Real steady = min(mean, (1 - cloud) * clear_night);
  return steady + (mean - steady) * relative_sun;
}

/// The air temperature between the day's extremes, lowest at 03:00 solar time. UEB takes the
/// temperature at the step's start even if the step is the whole day.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real daily_cycle(Real lowest, Real range, Real solar_hour,
                                             const SharedCoefficients<Real>& c) {
  if (c.conserve_mass && c.dt == 24) return lowest + range / 2;
  return lowest + range / 2 * (1 + quick::sin(Real(M_PI / 12) * (solar_hour - 9)));
}

/// `input(Input)` gives a value, or 0 if `input.has(Input)` is false. `input.record_steps(Input)`
/// is the RecordSteps of that value.
template <class Real, class Inputs>
KOKKOS_FORCEINLINE_FUNCTION Weather<Real> weather_of(
    const Inputs& input, const SolarTime<Real>& now, const SiteTerms<Real>& site,
    const SharedCoefficients<Real>& c, SkyCache<Real>& last, const Recorder<Real>& record) {
  Weather<Real> w{};
  const Real lowest = input(Input::lowest_temperature);
  const Real given_range = input(Input::highest_temperature) - lowest;
  const Real range = where(given_range > 0, given_range, Real(8));
  w.temperature = input.has(Input::temperature) ? input(Input::temperature)
                                                : daily_cycle(lowest, range, now.solar_hour, c);
  w.humidity = input.has(Input::relative_humidity)
                   ? input(Input::relative_humidity)
                   : input(Input::vapour_pressure) * Real(1 / tetens_pressure) *
                         quick::exp(-tetens_exponent(w.temperature));
  w.humidity = where(w.humidity > 1, Real(0.99), w.humidity);
  w.precipitation = positive_part(input(Input::precipitation));  // packed data round 0 down
  w.wind = input(Input::wind);
  w.pressure = input(Input::pressure);
  w.net_radiation = input(Input::net_radiation);
  w.ground_heat = input(Input::ground_heat);
  w.albedo = input(Input::albedo);
  w.illumination = illumination(now.day.slope, now.solar_hour, c.dt, c.conserve_mass);
  const Real index = quick::divide(w.illumination, site.cos_slope);

  Sky<Real> sky{};
  Real clear_emissivity = 0;
  Real emissivity = 0;
  last.update(range, now.range_coefficient, c);
  if (c.radiation == Radiation::net) {
    const RecordSteps interval = input.record_steps(Input::net_radiation);
    if (c.conserve_mass && Scalar<Real>(interval.steps) * c.dt > Scalar<Real>(23.9)) {
      const Real day = level_illumination(now, interval, c);
      const Real step = level_illumination(now, {1, 0}, c);
      w.net_radiation =
          where(day > 0, net_radiation_cycle(w.net_radiation, last.sky.cloud, step / day),
                w.net_radiation);
    }
  } else {
    sky = last.sky;
    w.direct_share = sky.direct_share;
    w.shortwave = sky.transmission * Real(solar_constant) * index;
    if (c.radiation != Radiation::estimated) {
      const Real measured = input(Input::shortwave);  // negative in a gap
      const Real level = level_illumination(now, input.record_steps(Input::shortwave), c);
      const Real at_night = c.conserve_mass ? Real(0) : measured;
      w.shortwave =
          where(measured >= 0,
                where(level > 0, measured_on_slope(measured, level, index), at_night), w.shortwave);
    }
    if (c.radiation == Radiation::shortwave_and_longwave) {
      clear_emissivity = emissivity = -9999;
      w.longwave = input(Input::longwave);
    } else {
      clear_emissivity = clear_sky_emissivity(
          w.humidity * saturation_over_water(w.temperature).value, w.temperature);
      emissivity = sky.cloud + (1 - sky.cloud) * clear_emissivity;
      w.longwave = emissivity * black_body(w.temperature);
    }
  }
  if (record.is_on()) {
    record(Output::atff, sky.transmission);
    record(Output::HRI, index);
    record(Output::Eacl, clear_emissivity);
    record(Output::Ema, emissivity);
    record(Output::cf, sky.cloud);
    record(Output::Taufb, sky.direct);
    record(Output::Taufd, sky.transmission - sky.direct);
  }
  return w;
}

/// Standard normal numbers for each step of a launch, and how much each variable makes of them.
template <class Real>
struct Perturbations {
  Span<const float> normals = {};  ///< members are adjacent; empty for none
  std::int64_t cell_stride = 0, step_stride = 0, field_stride = 0;
  int field[perturbed_count] = {};  ///< -1 for a variable that is left alone
  Real scale[perturbed_count] = {};

  void choose(const Spreads& spreads) {
    constexpr double per_watt = 3.6;  // [kJ/h]
    int fields = 0;
    for (int k = 0; k < perturbed_count; ++k) {
      const auto variable = static_cast<Perturbed>(k);
      field[k] = spreads[k] > 0 ? fields++ : -1;
      scale[k] = Real(variable == Perturbed::temperature ? spreads[k]
                      : variable == Perturbed::longwave  ? per_watt * spreads[k]
                                                         : lognormal_scale(spreads[k]));
    }
  }

  /// Perturbs `w`, whose radiation and humidity have been derived from the unperturbed inputs. Its
  /// lanes are those members of those cells.
  template <class Wide>
  KOKKOS_FORCEINLINE_FUNCTION void apply(Weather<Wide>& w, const int* cells, int step,
                                         const int* members) const {
    // All are asked for before any is used, so that their waits for memory overlap.
    float drawn[perturbed_count][lane_count<Wide>] = {};
    for (int lane = 0; lane < lane_count<Wide>; ++lane) {
      const std::int64_t own = cells[lane] * cell_stride + step * step_stride + members[lane];
      SKERRY_UNROLL
      for (int k = 0; k < perturbed_count; ++k) {
        if (field[k] >= 0) drawn[k][lane] = normals[own + field[k] * field_stride];
      }
    }
    const auto normal = [&](int k) {
      return from_lanes<Wide>([&](int lane) { return Real(drawn[k][lane]); });
    };
    const auto shift = [&](Perturbed variable) {
      return scale[static_cast<int>(variable)] * normal(static_cast<int>(variable));
    };
    const auto multiply = [&](Wide& value, Perturbed variable) {  // by a lognormal factor of mean 1
      const int k = static_cast<int>(variable);
      if (field[k] < 0 || !any_lane(value > 0)) return;
      value = where(value > 0, value * quick::exp(scale[k] * (normal(k) - scale[k] / 2)), value);
    };
    w.temperature += shift(Perturbed::temperature);
    w.longwave = positive_part(w.longwave + shift(Perturbed::longwave));
    multiply(w.precipitation, Perturbed::precipitation);
    multiply(w.shortwave, Perturbed::shortwave);
    multiply(w.wind, Perturbed::wind);
    multiply(w.humidity, Perturbed::humidity);
    w.humidity = min(w.humidity, Wide(1));
  }
};

}  // namespace skerry::snow::detail
