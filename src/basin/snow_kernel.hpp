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
  if (after < before) return max(least, cover * quick::pow(after / before, depletion));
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

inline constexpr double coldest_air = -50;  ///< for which Lowe's polynomials hold [C]

/// A day's weather on a unit, for one member. Radiation and heat are in kJ/m^2/h.
template <class Real>
struct LocalWeather {
  Real temperature, range;  ///< [C]
  Real morning, rest;       ///< the precipitation until 06:00, and after [m/h]
  Real all_rain_above;      ///< [C]
  Real pressure, vapour;    ///< [Pa]
  Real wind, ground_heat;
  Real per_direct, per_level;  ///< shortwave, for each W/m^2 of that Sunlight
  Real clear_sky;              ///< the share of the view; slopes and clouds are black bodies
  Real longwave_anomaly;
};

/// The weather of a step, at `warmth` above the day's mean and with `precipitation` [m/h]. `direct`
/// and `level` are its Sunlight.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION snow::detail::Weather<Real> step_weather(
    const LocalWeather<Real>& local, Real warmth, Real precipitation, Real direct, Real level) {
  namespace ueb = snow::detail;
  ueb::Weather<Real> w{};
  w.temperature = max(local.temperature + warmth, Real(coldest_air));
  w.precipitation = precipitation;
  w.pressure = local.pressure;
  w.wind = local.wind;
  w.ground_heat = local.ground_heat;
  const Real saturation = ueb::saturation_over_water(w.temperature).value;
  const Real vapour = min(saturation, local.vapour);
  w.humidity = quick::divide(vapour, saturation);
  w.shortwave = local.per_direct * direct + local.per_level * level;
  w.illumination = direct * (1 / solar_watts);
  const Real emissivity =
      1 - local.clear_sky * (1 - ueb::clear_sky_emissivity(vapour, w.temperature));
  w.longwave = positive_part(emissivity * ueb::black_body(w.temperature) + local.longwave_anomaly);
  return w;
}

/// Takes members of units through some days. UEB's step takes as many at once as `Real` has lanes.
/// Spare lanes repeat the last item.
template <class Real>
struct MeltUnits {
  static constexpr int lanes = lane_count<Real>;

  int member_count, unit_count, gauge_count, steps;
  bool tracks_depth;
  int first_day, days;
  double cycle[max_steps_per_day];       ///< a step's temperature less the day's, over the range
  snow::detail::Coefficients<double> c;  ///< each member has its own threshold of rain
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

  /// A member of a unit.
  struct Item {
    int member, unit;
    bool is_ice;
    double precipitation_scale;  ///< from mm to m
    double temperature_shift, pressure;
  };

  /// An item's account of a day [m].
  struct Day {
    int first_sun;
    double temperature, pet;  ///< [C, mm]
    double first_swe = 0;
    double precipitation = 0, outflow = 0, sublimation = 0, ice_melt = 0;
  };

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    const FloatingPointTrapGuard guard;
    Item item[lanes];
    Snowpack pack[lanes];
    snow::detail::SiteTerms<Real> site;
    for (int lane = 0; lane < lanes; ++lane) {
      item[lane] = item_at(min<std::int64_t>(thread * lanes + lane, packs.size() - 1));
      pack[lane] = packs[index_of(item[lane])];
      const SnowMember& member = members[item[lane].member];
      set_lane<Real>(site, lane, item[lane].is_ice ? member.ice : member.ground);
    }
    SKERRY_KEEP_LOOP
    for (int k = 0; k < days; ++k) {
      Day day[lanes];
      LocalWeather<Real> local;
      for (int lane = 0; lane < lanes; ++lane)
        set_lane<Real>(local, lane, start_day(item[lane], k, pack[lane], day[lane]));
      SKERRY_KEEP_LOOP
      for (int step = 0; step < steps; ++step) take_step(item, site, local, step, pack, day);
      for (int lane = 0; lane < lanes; ++lane) end_day(item[lane], k, pack[lane], day[lane]);
    }
    for (int lane = 0; lane < lanes; ++lane) packs[index_of(item[lane])] = pack[lane];
  }

  // The shared functions give an item the same machine code in every lane and launch.

  SKERRY_SHARED_FUNCTION Item item_at(std::int64_t index) const {
    const auto own = static_cast<int>(index % member_count),
               place = static_cast<int>(index / member_count);
    const Parameters& p = members[own].parameters;
    const Unit& unit = units[place];
    return {own,
            place,
            unit.is_ice,
            members[own].precipitation_scale / 1000 *
                math::exp(p.precipitation_gradient * unit.precipitation_rise),
            p.temperature_offset + p.lapse_rate * unit.temperature_rise,
            101325 * math::pow(1 - 2.25577e-5 * unit.elevation, 5.25588)};
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t index_of(const Item& item) const {
    return std::int64_t{item.unit} * member_count + item.member;
  }

  /// Adds what an analysis found, and returns the weather of the launch's day `k`.
  SKERRY_SHARED_FUNCTION LocalWeather<double> start_day(const Item& item, int k, Snowpack& pack,
                                                        Day& day) const {
    constexpr double per_watt = 3.6;  // [kJ/h]
    constexpr double terrain_albedo = 0.4;
    const SnowMember& member = members[item.member];
    const Parameters& p = member.parameters;
    const Unit& unit = units[item.unit];
    const std::int64_t date = first_day + k, row = member.first_row + date;
    const Weather given = weather[row * unit_count + item.unit];
    Anomaly anomaly;
    if (anomalies.size() > 0)
      anomaly = anomalies[(date * gauge_count + unit.gauge) * member_count + item.member];
    const int season = day_of_year[row] - 1;
    day.first_sun = (season * unit_count + item.unit) * steps;
    day.temperature = given.temperature + item.temperature_shift + anomaly.temperature;
    day.pet = given.pet >= 0 ? given.pet : oudin[season] * positive_part(day.temperature + 5);

    LocalWeather<double> local;
    const double record = given.precipitation * anomaly.precipitation;
    const double late = late_share(record, pack.last_record, p);
    // The morning has the last record's late part, and of this one whatever the delay leaves it.
    const double early = positive_part(0.25 - p.precipitation_delay);
    local.morning = item.precipitation_scale * (pack.late_part + early * (1 - late) * record) / 6;
    local.rest = item.precipitation_scale * (1 - early) * (1 - late) * record / 18;
    pack.last_record = record;
    pack.late_part = late * record;

    local.temperature = day.temperature;
    local.range = given.range;
    local.all_rain_above = p.snow_temperature + c.mixed_range / 2;
    local.pressure = item.pressure;
    const double dew_point = max(day.temperature - given.dew_depression, +coldest_air);
    local.vapour = anomaly.humidity * snow::detail::saturation_over_water(dew_point).value;
    local.wind = p.wind_factor * given.wind * anomaly.wind;
    local.ground_heat = per_watt * p.ground_heat;
    const double passed = per_watt * p.shortwave_factor * anomaly.shortwave * given.transmission;
    const double direct = c.clear_direct_share * (1 - given.cloud);
    local.per_direct = passed * direct;
    local.per_level =
        passed * ((1 - direct) * unit.sky_view + terrain_albedo * (1 - unit.sky_view));
    local.clear_sky = unit.sky_view * (1 - given.cloud);
    local.longwave_anomaly = per_watt * anomaly.longwave;

    if (pack.cover == 0 && (item.is_ice || pack.increment > 0))
      start_pack(pack, day.temperature, item.is_ice);
    if (pack.increment != 0) {
      const double before = pack.cover * pack.patch.swe;
      reshape(pack, before, before + pack.increment, pack.increment, item);
      pack.depth = before > 0 ? pack.depth * positive_part(1 + pack.increment / before)
                              : pack.increment * c.depth_per_swe;
      pack.increment = 0;
    }
    day.first_swe = pack.cover * pack.patch.swe;
    return local;
  }

  SKERRY_SHARED_FUNCTION void take_step(const Item (&item)[lanes],
                                        const snow::detail::SiteTerms<Real>& site,
                                        const LocalWeather<Real>& local, int step,
                                        Snowpack (&pack)[lanes], Day (&day)[lanes]) const {
    namespace ueb = snow::detail;
    const Real warmth = cycle[step] * local.range;
    const double in_morning = clamp(6 * c.per_dt - step, 0.0, 1.0);
    const Real rate = in_morning * local.morning + (1 - in_morning) * local.rest;
    const ueb::Precipitation<Real> falling = ueb::partition<Real>(
        rate, local.temperature + warmth, site.drift_factor, local.all_rain_above, c.mixed_range);
    bool has_snow = false;
    for (int lane = 0; lane < lanes; ++lane) {
      receive(lane_of(falling.rain, lane), lane_of(falling.snow, lane), pack[lane], day[lane]);
      has_snow = has_snow || pack[lane].cover != 0;
    }
    if (!has_snow) return;

    ueb::Pack<Real> patch;
    ueb::PastTemperatures<Real> past;
    Real direct, level;
    for (int lane = 0; lane < lanes; ++lane) {
      const Sunlight sun = sunlight[day[lane].first_sun + step];
      set_lane<Real, double>(direct, lane, sun.direct);
      set_lane<Real, double>(level, lane, sun.level);
      set_lane<Real>(patch, lane, pack[lane].patch);
      set_lane<Real>(past, lane, past_temperatures(pack[lane], step));
    }
    const ueb::StepResult<Real> result =
        ueb::take_step<false>(patch, step_weather(local, warmth, rate, direct, level), falling,
                              past, site, c, ueb::Recorder<Real>{});
    for (int lane = 0; lane < lanes; ++lane) {
      if (pack[lane].cover == 0) continue;
      end_step(item[lane], step, get_lane<Real, ueb::Pack<double>>(patch, lane),
               get_lane<Real, ueb::StepResult<double>>(result, lane), lane_of(falling.snow, lane),
               pack[lane], day[lane]);
    }
  }

  /// Rain passes the bare part of a unit, and snow starts a pack on a bare one [m/h].
  SKERRY_SHARED_FUNCTION void receive(double rain, double snow, Snowpack& pack, Day& day) const {
    day.precipitation += c.dt * (rain + snow);
    if (pack.cover == 0 && snow > 0) start_pack(pack, day.temperature, false);
    day.outflow += (1 - pack.cover) * c.dt * rain;
  }

  /// Takes over what UEB made of the patch, and the `snow` that fell beside it [m/h].
  SKERRY_SHARED_FUNCTION void end_step(const Item& item, int step,
                                       const snow::detail::Pack<double>& patch,
                                       const snow::detail::StepResult<double>& result, double snow,
                                       Snowpack& pack, Day& day) const {
    const double before = pack.cover * pack.patch.swe;
    pack.patch = patch;
    pack.surface[step] = float(result.surface_temperature);
    pack.bulk[step] = float(result.bulk_temperature);
    day.outflow += pack.cover * c.dt * result.outflow;
    day.sublimation += pack.cover * c.dt * result.sublimation;
    day.ice_melt += c.dt * result.glacier_loss;
    const double snowfall = c.dt * snow;
    reshape(pack, before, pack.cover * patch.swe + (1 - pack.cover) * snowfall, snowfall, item);
  }

  SKERRY_SHARED_FUNCTION void end_day(const Item& item, int k, Snowpack& pack,
                                      const Day& day) const {
    if (tracks_depth) {
      pack.depth = ensemble::depth_of(
          pack.cover * pack.patch.swe, day.first_swe, pack.depth, day.temperature,
          {24, min(double{pack.bulk[steps - 1]}, 0.0), pack.patch.energy > 0});
    }
    const std::int64_t at = std::int64_t{k} * unit_count * member_count + index_of(item);
    supply[at] = {float(1000 * day.outflow), float(day.pet * (1 - pack.cover))};
    if (history.size() == 0) return;
    history[at] = {float(day.temperature),
                   float(1000 * day.precipitation),
                   float(members[item.member].parameters.pet_factor * day.pet),
                   float(1000 * day.sublimation),
                   float(1000 * day.ice_melt),
                   float(1000 * pack.cover * pack.patch.swe),
                   float(pack.patch.swe > 0 ? pack.cover : 0)};
  }

  /// Bare ground has the day's mean temperature, within the bounds that UEB keeps.
  KOKKOS_FORCEINLINE_FUNCTION void start_pack(Snowpack& pack, double temperature,
                                              bool is_ice) const {
    const double ground = clamp(temperature, -10.0, is_ice ? 0.0 : 10.0);
    pack.patch = {};
    pack.patch.energy = ground * c.soil_heat_capacity;
    pack.cover = 1;
    for (int step = 0; step < steps; ++step) pack.surface[step] = pack.bulk[step] = float(ground);
  }

  /// Spreads the mean SWE `after` over its new cover. On ice, whose bare part melts too, the patch
  /// is the whole unit.
  KOKKOS_FORCEINLINE_FUNCTION void reshape(Snowpack& pack, double before, double after,
                                           double snowfall, const Item& item) const {
    if (!item.is_ice) {
      pack.cover = next_cover(before > 0 ? pack.cover : 0, before, after, snowfall,
                              members[item.member].parameters.depletion);
    }
    pack.patch = snow::detail::with_swe(pack.patch, pack.cover > 0 ? after / pack.cover : 0,
                                        item.is_ice ? +snow::detail::glacier_layer : 0,
                                        c.soil_heat_capacity);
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
