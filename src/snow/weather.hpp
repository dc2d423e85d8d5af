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
                                                    const Coefficients<Real>& c) {
  if (!c.conserve_mass) interval = {1, 0};
  const Real hours = Real(interval.steps) * c.dt;
  const Real start = hours < 24 ? now.solar_hour - Real(interval.done) * c.dt : now.solar_hour;
  return illumination(now.day.level, start < 0 ? start + 24 : start, min(hours, Real(24)),
                      c.conserve_mass);
}

/// A step's share of a day's mean net radiation [kJ/m^2/h]: a steady loss of longwave, and a gain
/// that follows the sun. `relative_sun` is the step's illumination over the day's mean.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real net_radiation_cycle(Real mean, Real cloud, Real relative_sun) {
  constexpr Real clear_night = -250;  // 70 W/m^2
  const Real steady = min(mean, (1 - cloud) * clear_night);
  return steady + (mean - steady) * relative_sun;
}

/// The air temperature between the day's extremes, lowest at 03:00 solar time. UEB takes the
/// temperature at the step's start even if the step is the whole day.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real daily_cycle(Real lowest, Real range, Real solar_hour,
                                             const Coefficients<Real>& c) {
  if (c.conserve_mass && c.dt == 24) return lowest + range / 2;
  return lowest + range / 2 * (1 + math::sin(Real(M_PI / 12) * (solar_hour - 9)));
}

/// `input(Input)` gives a value, or 0 if `input.has(Input)` is false. `input.record_steps(Input)`
/// is the RecordSteps of that value.
template <class Real, class Inputs>
KOKKOS_FORCEINLINE_FUNCTION Weather<Real> weather_of(
    const Inputs& input, const SolarTime<Real>& now, const SiteTerms<Real>& site,
    const Coefficients<Real>& c, SkyCache<Real>& last, const Recorder<Real>& record) {
  Weather<Real> w{};
  const Real lowest = input(Input::lowest_temperature);
  Real range = input(Input::highest_temperature) - lowest;
  if (!(range > 0)) range = 8;
  w.temperature = input.has(Input::temperature) ? input(Input::temperature)
                                                : daily_cycle(lowest, range, now.solar_hour, c);
  w.humidity = input.has(Input::relative_humidity)
                   ? input(Input::relative_humidity)
                   : input(Input::vapour_pressure) / tetens_saturation(w.temperature);
  if (w.humidity > 1) w.humidity = Real(0.99);
  w.precipitation = positive_part(input(Input::precipitation));  // packed data round 0 down
  w.wind = input(Input::wind);
  w.pressure = input(Input::pressure);
  w.net_radiation = input(Input::net_radiation);
  w.ground_heat = input(Input::ground_heat);
  w.albedo = input(Input::albedo);
  w.illumination = illumination(now.day.slope, now.solar_hour, c.dt, c.conserve_mass);
  const Real index = w.illumination / site.cos_slope;

  Sky<Real> sky{};
  Real clear_emissivity = 0;
  Real emissivity = 0;
  if (range != last.range || now.range_coefficient != last.coefficient) {
    last = {range, now.range_coefficient, sky_of(range, now.range_coefficient, c)};
  }
  if (c.radiation == Radiation::net) {
    const RecordSteps interval = input.record_steps(Input::net_radiation);
    if (c.conserve_mass && Real(interval.steps) * c.dt > Real(23.9)) {
      const Real day = level_illumination(now, interval, c);
      const Real step = level_illumination(now, {1, 0}, c);
      if (day > 0)
        w.net_radiation = net_radiation_cycle(w.net_radiation, last.sky.cloud, step / day);
    }
  } else {
    sky = last.sky;
    w.direct_share = sky.transmission > 0 ? sky.direct / sky.transmission : 0;
    w.shortwave = sky.transmission * Real(solar_constant) * index;
    if (c.radiation != Radiation::estimated && input(Input::shortwave) >= 0) {
      const Real level = level_illumination(now, input.record_steps(Input::shortwave), c);
      const Real at_night = c.conserve_mass ? 0 : input(Input::shortwave);
      w.shortwave = level > 0 ? measured_on_slope(input(Input::shortwave), level, index) : at_night;
    }
    if (c.radiation == Radiation::shortwave_and_longwave) {
      clear_emissivity = emissivity = -9999;
      w.longwave = input(Input::longwave);
    } else {
      clear_emissivity =
          clear_sky_emissivity(w.humidity * saturation_over_water(w.temperature), w.temperature);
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

  /// Perturbs `w`, whose radiation and humidity have been derived from the unperturbed inputs.
  KOKKOS_FORCEINLINE_FUNCTION void apply(Weather<Real>& w, int cell, int step, int member) const {
    const std::int64_t own = cell * cell_stride + step * step_stride + member;
    w.temperature += shift(own, Perturbed::temperature);
    w.longwave = positive_part(w.longwave + shift(own, Perturbed::longwave));
    multiply(w.precipitation, own, Perturbed::precipitation);
    multiply(w.shortwave, own, Perturbed::shortwave);
    multiply(w.wind, own, Perturbed::wind);
    multiply(w.humidity, own, Perturbed::humidity);
    w.humidity = min(w.humidity, Real(1));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Real shift(std::int64_t own, Perturbed variable) const {
    const int k = static_cast<int>(variable);
    return field[k] < 0 ? 0 : scale[k] * normals[own + field[k] * field_stride];
  }

  KOKKOS_FORCEINLINE_FUNCTION void multiply(Real& value, std::int64_t own,
                                            Perturbed variable) const {
    const int k = static_cast<int>(variable);
    if (field[k] < 0 || !(value > 0)) return;
    value *= lognormal_factor(scale[k], Real(normals[own + field[k] * field_stride]));
  }
};

}  // namespace skerry::snow::detail
