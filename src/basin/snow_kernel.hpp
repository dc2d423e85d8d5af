#pragma once

// From a day's weather to the water that leaves a unit's snow. UEB runs on the part of the unit
// that snow covers (Luce et al. 1999), and not at all while there is none.

#include "basin/sun.hpp"
#include "basin/tables.hpp"
#include "ensemble/density.hpp"
#include "snow/step.hpp"

namespace skerry::basin {

/// What the soil gets in a day [mm].
struct Supply {
  float water, demand;
};

/// The snow's share of the area after its mean went from `before` to `after` [m]. Snowfall fills
/// the gaps. Melt opens them by a power law, whose exponent is 0 for an even pack.
KOKKOS_FORCEINLINE_FUNCTION double next_cover(double cover, double before, double after,
                                              double snowfall, double depletion) {
  constexpr double covering_snow = 0.01;  // closes all but 1/e of the gaps [m]
  constexpr double least = 0.05;          // so that the last patches melt
  if (!(after > 0)) return 0;
  if (after < before) return max(least, cover * math::pow(after / before, depletion));
  if (!(snowfall > 0)) return max(least, cover);
  return max(least, 1 - (1 - cover) * math::exp(-min(after - before, snowfall) / covering_snow));
}

/// The share of a day's record that falls after midnight. Rain gauges are mostly read in the
/// morning. And a storm is likely to have begun late if the day before was drier, and to have ended
/// early if it was wetter.
KOKKOS_FORCEINLINE_FUNCTION double late_share(double record, double last_record,
                                              const Parameters& p) {
  constexpr double trace = 0.1;  // [mm]
  const double onset = (record + trace) / (record + last_record + 2 * trace) - 0.5;
  return clamp(p.precipitation_delay + p.storm_onset * onset, 0.0, 1.0);
}

/// A day's weather on a unit, for one member.
struct LocalWeather {
  Weather day;
  Anomaly anomaly;
  double temperature;    ///< [C]
  double morning, rest;  ///< the precipitation until 06:00, and after [m/h]
  double pressure, sky_view;
};

/// The weather of a step, at `warmth` above the day's mean and with `precipitation` [m/h].
KOKKOS_FORCEINLINE_FUNCTION snow::detail::Weather<double> step_weather(const LocalWeather& local,
                                                                       double warmth,
                                                                       double precipitation,
                                                                       Sunlight sun,
                                                                       const SnowMember& member) {
  namespace ueb = snow::detail;
  constexpr double per_watt = 3.6;  // [kJ/h]
  constexpr double terrain_albedo = 0.4;
  const Weather& day = local.day;
  const Parameters& p = member.parameters;
  ueb::Weather<double> w{};
  constexpr double coldest = -50;  // for which Lowe's polynomials hold [C]
  w.temperature = max(local.temperature + warmth, coldest);
  w.precipitation = precipitation;
  w.pressure = local.pressure;
  w.wind = p.wind_factor * day.wind * local.anomaly.wind;
  w.ground_heat = per_watt * p.ground_heat;
  const double saturation = ueb::saturation_over_water(w.temperature);
  const double vapour = min(
      saturation, local.anomaly.humidity * ueb::saturation_over_water(max(
                                               local.temperature - day.dew_depression, coldest)));
  w.humidity = vapour / saturation;

  const double direct = member.coefficients.clear_direct_share * (1 - day.cloud);
  const double scattered = (1 - direct) * local.sky_view + terrain_albedo * (1 - local.sky_view);
  w.shortwave = per_watt * p.shortwave_factor * local.anomaly.shortwave * day.transmission *
                (direct * sun.direct + scattered * sun.level);
  w.illumination = sun.direct * (1 / solar_watts);
  const double clear_sky = local.sky_view * (1 - day.cloud);  // slopes and clouds are black bodies
  const double emissivity = 1 - clear_sky * (1 - ueb::clear_sky_emissivity(vapour, w.temperature));
  w.longwave = positive_part(emissivity * ueb::black_body(w.temperature) +
                             per_watt * local.anomaly.longwave);
  return w;
}

/// Takes one member of one unit through some days.
struct MeltUnits {
  int member_count, unit_count, gauge_count, steps;
  bool tracks_depth;
  int first_day, days;
  double cycle[max_steps_per_day];  ///< a step's temperature less the day's, over the range
  Span<const SnowMember> members;
  Span<const Unit> units;
  Span<const Weather> weather;
  Span<const int> day_of_year;
  Span<const Sunlight> sunlight;
  Span<const double> oudin;
  Span<const Anomaly> anomalies;
  Span<Snowpack> packs;
  Span<Supply> supply;    ///< [day from first_day][unit][member]
  Span<SnowDay> history;  ///< likewise, or empty

  /// A day's totals [m].
  struct Totals {
    double precipitation = 0, outflow = 0, sublimation = 0, ice_melt = 0;
  };

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const int own = static_cast<int>(item % member_count);
    const int place = static_cast<int>(item / member_count);
    const SnowMember& member = members[own];
    const Parameters& p = member.parameters;
    const Unit unit = units[place];
    const double scale = member.precipitation_scale / 1000 *
                         math::exp(p.precipitation_gradient * unit.precipitation_rise);
    const double shift = p.temperature_offset + p.lapse_rate * unit.temperature_rise;
    LocalWeather local{};
    local.pressure = 101325 * math::pow(1 - 2.25577e-5 * unit.elevation, 5.25588);
    local.sky_view = unit.sky_view;
    Snowpack pack = packs[item];
    SKERRY_KEEP_LOOP
    for (int k = 0; k < days; ++k) {
      const std::int64_t day = first_day + k, row = member.first_row + day;
      local.day = weather[row * unit_count + place];
      if (anomalies.size() > 0)
        local.anomaly = anomalies[(day * gauge_count + unit.gauge) * member_count + own];
      const int season = day_of_year[row] - 1;
      local.temperature = local.day.temperature + shift + local.anomaly.temperature;
      const double record = local.day.precipitation * local.anomaly.precipitation;
      const double late = late_share(record, pack.last_record, p);
      // The morning has the last record's late part, and of this one whatever the delay leaves it.
      const double early = positive_part(0.25 - p.precipitation_delay);
      local.morning = scale * (pack.late_part + early * (1 - late) * record) / 6;
      local.rest = scale * (1 - early) * (1 - late) * record / 18;
      pack.last_record = record;
      pack.late_part = late * record;
      Totals totals;
      take_day(pack, local, member, unit.is_ice, (season * unit_count + place) * steps, totals);
      const double pet =
          local.day.pet >= 0 ? local.day.pet : oudin[season] * positive_part(local.temperature + 5);
      const std::int64_t at = std::int64_t{k} * unit_count * member_count + item;
      supply[at] = {float(1000 * totals.outflow), float(pet * (1 - pack.cover))};
      if (history.size() == 0) continue;
      history[at] = {float(local.temperature),
                     float(1000 * totals.precipitation),
                     float(p.pet_factor * pet),
                     float(1000 * totals.sublimation),
                     float(1000 * totals.ice_melt),
                     float(1000 * pack.cover * pack.patch.swe),
                     float(pack.patch.swe > 0 ? pack.cover : 0)};
    }
    packs[item] = pack;
  }

  /// Not inlined on a CPU, so that every day runs the same machine code wherever a launch begins.
  SKERRY_SHARED_FUNCTION void take_day(Snowpack& pack, const LocalWeather& local,
                                       const SnowMember& member, bool is_ice, int first_sun,
                                       Totals& totals) const {
    namespace ueb = snow::detail;
    const ueb::Coefficients<double>& c = member.coefficients;
    const ueb::SiteTerms<double>& site = is_ice ? member.ice : member.ground;
    if (pack.cover == 0 && (is_ice || pack.increment > 0)) start_pack(pack, local, c, is_ice);
    if (pack.increment != 0) {
      const double before = pack.cover * pack.patch.swe;
      reshape(pack, before, before + pack.increment, pack.increment, member, is_ice);
      pack.depth = before > 0 ? pack.depth * positive_part(1 + pack.increment / before)
                              : pack.increment * c.depth_per_swe;
      pack.increment = 0;
    }
    const double first_swe = pack.cover * pack.patch.swe;
    SKERRY_KEEP_LOOP
    for (int step = 0; step < steps; ++step) {
      const double warmth = cycle[step] * local.day.range;
      const double in_morning = clamp(6 * c.per_dt - step, 0.0, 1.0);
      const double rate = in_morning * local.morning + (1 - in_morning) * local.rest;
      const ueb::Precipitation<double> falling =
          ueb::partition(rate, local.temperature + warmth, site.drift_factor, c);
      totals.precipitation += c.dt * (falling.rain + falling.snow);
      if (pack.cover == 0 && falling.snow > 0) start_pack(pack, local, c, false);
      totals.outflow += (1 - pack.cover) * c.dt * falling.rain;
      if (pack.cover == 0) continue;

      const double before = pack.cover * pack.patch.swe;
      const ueb::Slots no_slots{};
      int failures = 0;
      const ueb::StepResult<double> result = ueb::take_step<false>(
          pack.patch, step_weather(local, warmth, rate, sunlight[first_sun + step], member),
          past_temperatures(pack, step), site, c, failures, ueb::Recorder<double>{no_slots});
      pack.surface[step] = float(result.surface_temperature);
      pack.bulk[step] = float(result.bulk_temperature);
      totals.outflow += pack.cover * c.dt * result.outflow;
      totals.sublimation += pack.cover * c.dt * result.sublimation;
      totals.ice_melt += c.dt * result.glacier_loss;
      const double snowfall = c.dt * falling.snow;
      reshape(pack, before, pack.cover * pack.patch.swe + (1 - pack.cover) * snowfall, snowfall,
              member, is_ice);
    }
    if (!tracks_depth) return;
    pack.depth =
        ensemble::depth_of(pack.cover * pack.patch.swe, first_swe, pack.depth, local.temperature,
                           {24, min(double{pack.bulk[steps - 1]}, 0.0), pack.patch.energy > 0});
  }

  /// Bare ground has the day's mean temperature, within the bounds that UEB keeps.
  KOKKOS_FORCEINLINE_FUNCTION void start_pack(Snowpack& pack, const LocalWeather& local,
                                              const snow::detail::Coefficients<double>& c,
                                              bool is_ice) const {
    const double ground = clamp(local.temperature, -10.0, is_ice ? 0.0 : 10.0);
    pack.patch = {};
    pack.patch.energy = ground * c.soil_heat_capacity;
    pack.cover = 1;
    for (int step = 0; step < steps; ++step) pack.surface[step] = pack.bulk[step] = float(ground);
  }

  /// Spreads the mean SWE `after` over its new cover. On ice, whose bare part melts too, the patch
  /// is the whole unit.
  KOKKOS_FORCEINLINE_FUNCTION static void reshape(Snowpack& pack, double before, double after,
                                                  double snowfall, const SnowMember& member,
                                                  bool is_ice) {
    if (!is_ice) {
      pack.cover = next_cover(before > 0 ? pack.cover : 0, before, after, snowfall,
                              member.parameters.depletion);
    }
    pack.patch = snow::detail::with_swe(pack.patch, pack.cover > 0 ? after / pack.cover : 0,
                                        is_ice ? member.ice.glacier_ice : 0,
                                        member.coefficients.soil_heat_capacity);
  }

  KOKKOS_FORCEINLINE_FUNCTION snow::detail::PastTemperatures<double> past_temperatures(
      const Snowpack& pack, int step) const {
    double surface = 0, bulk = 0;
    for (int k = 0; k < steps; ++k) {
      surface += pack.surface[k];
      bulk += pack.bulk[k];
    }
    return {pack.surface[(step > 0 ? step : steps) - 1], surface / steps, bulk / steps};
  }
};

/// The means over each zone's units. An item is (day, zone, member).
struct AverageZones {
  int member_count, unit_count, zone_count;
  Span<const Unit> units;
  Span<const Supply> by_unit;
  Span<Supply> by_zone;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t member = item % member_count, day = item / member_count / zone_count;
    const std::int64_t zone = item / member_count % zone_count;
    double area = 0, water = 0, demand = 0;
    for (int unit = 0; unit < unit_count; ++unit) {
      if (units[unit].zone != zone) continue;
      const Supply own = by_unit[(day * unit_count + unit) * member_count + member];
      area += units[unit].area_km2;
      water += units[unit].area_km2 * own.water;
      demand += units[unit].area_km2 * own.demand;
    }
    by_zone[item] = {float(water / area), float(demand / area)};
  }
};

}  // namespace skerry::basin
