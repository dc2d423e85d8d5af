#pragma once

// One step of one cell, by Heun's method with up to five correctors (Tarboton & Luce 1996).

#include "snow/rates.hpp"
#include "snow/state.hpp"

namespace skerry::snow::detail {

template <class Real>
struct Integrated {
  Stores<Real> end;
  Rates<Real> mean;  ///< of the predictor and the last corrector; `swe` is that of the last
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Rates<Real> mean_of(const Rates<Real>& a, const Rates<Real>& b) {
  return {b.swe,
          (a.canopy + b.canopy) / 2,
          (a.interception + b.interception) / 2,
          (a.unloading + b.unloading) / 2,
          (a.canopy_melt + b.canopy_melt) / 2,
          (a.canopy_sublimation + b.canopy_sublimation) / 2,
          (a.sublimation + b.sublimation) / 2,
          (a.outflow + b.outflow) / 2,
          (a.outflow_heat + b.outflow_heat) / 2,
          (a.other_heat + b.other_heat) / 2,
          (a.surface_temperature + b.surface_temperature) / 2,
          (a.canopy_temperature + b.canopy_temperature) / 2,
          (a.sensible + b.sensible) / 2,
          (a.radiation + b.radiation) / 2,
          (a.surface_melting + b.surface_melting) / 2};
}

/// A thin melting pack drains too fast for the correctors. It is made to keep its share of liquid
/// instead, or to melt whole. `supply` is the water that reaches it [m/h].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void limit_thin_pack(const Stores<Real>& start, Real supply,
                                                 const Coefficients<Real>& c,
                                                 Integrated<Real>& step) {
  const Real gained = c.dt * step.mean.heat_gained();
  if (!(start.energy > 0 && start.swe > 0 && gained > 0)) return;
  const Real inflow = supply - step.mean.sublimation;
  const Real to_melt = Real(melting_energy) * start.swe - start.energy;
  const Real left = to_melt - gained;
  Real swe = 0;
  if (left > 0) {
    swe = positive_part(start.swe * (left + Real(melting_energy) * inflow * c.dt) / to_melt);
  }
  Real outflow = (start.swe - swe) * c.per_dt + inflow;
  if (outflow < 0) {
    outflow = 0;
    // UEB divides by the step here, where it should multiply.
    const Real undrained = start.swe + inflow * (c.conserve_mass ? c.dt : c.per_dt);
    if (left > 0) swe = positive_part(undrained);
    if (c.conserve_mass && undrained < 0) step.mean.sublimation += undrained * c.per_dt;
  }
  step.mean.outflow = outflow;
  step.mean.outflow_heat = Real(melting_energy) * outflow;
  step.end.swe = swe;
  step.end.energy = start.energy + gained - step.mean.outflow_heat * c.dt;
}

template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION Integrated<Real> integrate(const Conditions<Forest, Real>& conditions,
                                                       const Stores<Real>& start, Real& front,
                                                       int& failures,
                                                       const Recorder<Real>& record) {
  constexpr int max_correctors = 5;
  // An emptied canopy keeps half its load in each step, and a load above 0 decides how the next
  // rain is handled. This floor stops it from underflowing.
  constexpr Real min_load = sizeof(Real) == 4 ? Real(1e-30) : Real(1e-280);
  const Coefficients<Real>& c = conditions.c;

  // The predictor is a corrector whose first rates are 0, so that the rates are compiled once.
  Rates<Real> first{};
  Rates<Real> last;
  Stores<Real> trial = start;
  Real canopy_base = start.canopy;
  int pass = 0;
  SKERRY_KEEP_LOOP
  for (;; ++pass) {
    last = conditions.rates(trial, front, failures, record);
    const Real weight = pass == 0 ? c.dt : c.dt / 2;
    Stores<Real> next;
    next.canopy = canopy_base + weight * (first.canopy + last.canopy);
    if (next.canopy < 0) {
      next.canopy = 0;
      conditions.limit_canopy(last, -canopy_base / weight - first.canopy);
    }
    next.swe = start.swe + weight * (first.swe + last.swe);
    if (next.swe < 0) {
      next.swe = 0;
      conditions.limit_ground(last, -start.swe / weight - first.swe);
    }
    next.energy = start.energy + weight * (first.energy() + last.energy());
    const bool is_close = math::fabs(next.swe - trial.swe) <= Real(0.025) &&
                          math::fabs(next.energy - trial.energy) <= 2000;
    trial = next;
    if (pass == 0) {
      first = last;
    } else if (is_close || pass == max_correctors) {
      break;
    } else if (!c.conserve_mass) {
      canopy_base = next.canopy;  // UEB adds the canopy's change again in each corrector
    }
  }
  Integrated<Real> step{trial, mean_of(first, last)};
  if (step.end.canopy > 0) step.end.canopy = max(step.end.canopy, min_load);
  if (pass == max_correctors) limit_thin_pack(start, conditions.supply(step.mean), c, step);
  return step;
}

/// What the histories and the totals take from a step.
template <class Real>
struct StepResult {
  Real surface_temperature, bulk_temperature;
  // [m/h]
  Real precipitation, sublimation, canopy_sublimation, outflow;
  Real glacier_outflow, glacier_loss;
};

/// A pack above 0 C is all water, and leaves. Returns the bulk temperature that remains.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real melt_out(Integrated<Real>& step, const Coefficients<Real>& c) {
  constexpr Real warmest_ground = 10;
  Stores<Real>& end = step.end;
  if (end.energy > Real(melting_energy) * end.swe) {
    const Real heat = Real(melting_energy) * end.swe;
    step.mean.outflow += end.swe * c.per_dt;
    step.mean.outflow_heat += heat * c.per_dt;
    end.energy -= c.conserve_mass ? heat : heat * c.per_dt;  // UEB takes a rate from an amount
    end.swe = 0;
  }
  const Real temperature = bulk_temperature(end.energy, end.swe, c.soil_heat_capacity);
  if (temperature > warmest_ground) end.energy = warmest_ground * c.soil_heat_capacity;
  return min(temperature, warmest_ground);
}

template <class Real>
struct OutflowSources {
  Real glacier, rain, snow;
};

/// Shares out the outflow. Rain on snow counts as snowmelt.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION OutflowSources<Real> outflow_sources(const Rates<Real>& mean,
                                                                 const Precipitation<Real>& falling,
                                                                 Real glacier_loss, Real snow_loss,
                                                                 bool snow_remains) {
  const Real rain = snow_remains ? 0 : falling.rain;
  const Real snow =
      falling.snow + (falling.rain - rain) + snow_loss + positive_part(-mean.sublimation);
  const Real total = glacier_loss + rain + snow;
  if (!(total > 0) || mean.outflow == 0) return {};
  return {mean.outflow * (glacier_loss / total), mean.outflow * (rain / total),
          mean.outflow * (snow / total)};
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void record_weather(const Weather<Real>& w,
                                                const Recorder<Real>& record) {
  record(Output::conZen, w.illumination);
  record(Output::Ta, w.temperature);
  record(Output::P, w.precipitation);
  record(Output::V, w.wind);
  record(Output::RH, w.humidity);
  record(Output::Qsi, w.shortwave);
  record(Output::Qli, w.longwave);
  record(Output::Qnet, w.net_radiation);
  record(Output::Qsib, w.shortwave * w.direct_share);
  record(Output::Qsid, w.shortwave * (1 - w.direct_share));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void record_end(const Pack<Real>& pack, const Rates<Real>& mean,
                                            const Recorder<Real>& record) {
  record(Output::Us, pack.energy);
  record(Output::SWE, pack.swe);
  record(Output::tausn, pack.surface_age);
  record(Output::Wc, pack.canopy_swe);
  record(Output::refDepth, pack.front);
  record(Output::totalRefDepth, pack.remembered_front);
  record(Output::QHs, mean.sensible);
  record(Output::QEs, mean.latent());
  record(Output::Es, mean.sublimation);
  record(Output::SWIT, mean.outflow);
  record(Output::QMs, mean.outflow_heat);
  record(Output::Q, mean.energy());
  record(Output::FM, mean.swe);
  record(Output::TSURFs, mean.surface_temperature);
  record(Output::NetRads, mean.radiation);
  record(Output::smelt, mean.surface_melting * Real(1 / melting_energy));
  record(Output::intc, mean.interception);
  record(Output::Ur, mean.unloading);
  record(Output::Tc, mean.canopy_temperature);
  record(Output::Ec, mean.canopy_sublimation);
  record(Output::Mc, mean.canopy_melt);
  record(Output::FMc, mean.canopy);
}

/// `failures` counts the searches for a temperature that found none.
template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION StepResult<Real> take_step(Pack<Real>& pack, const Weather<Real>& w,
                                                       const PastTemperatures<Real>& past,
                                                       const SiteTerms<Real>& site,
                                                       const Coefficients<Real>& c, int& failures,
                                                       const Recorder<Real>& record) {
  Real albedo = w.albedo;
  if (!c.albedo_is_input) {
    const Real bare = substrate_share(pack.swe * c.depth_per_swe, site.albedo_depth);
    albedo = bare * site.substrate_albedo +
             (1 - bare) * snow_albedo(pack.surface_age, w.illumination, c);
  }
  if (pack.energy <= 0) pack.front = pack.remembered_front = 0;
  const Precipitation<Real> falling =
      partition(w.precipitation, w.temperature, site.drift_factor, c);
  const Absorbed<Real> sunlight = absorb<Forest>(w, albedo, site, c);
  const Conditions<Forest, Real> conditions{
      c,
      site,
      {w, sunlight, site, c},
      sunlight,
      falling,
      past,
      w.ground_heat,
      Forest ? canopy_capacity(site.branch_load, w.temperature) : 0,
      falling.rain <= 0 && falling.snow <= 0 && pack.remembered_front <= c.daily.reach_in_snow,
      !(w.wind > 0)};
  if (record.is_on()) {
    const bool is_split = c.radiation != Radiation::net;
    record_weather(w, record);
    record(Output::Pr, falling.rain);
    record(Output::Ps, falling.snow);
    record(Output::Alb, albedo);
    record(Output::Taub, is_split ? sunlight.direct_transmittance : 0);
    record(Output::Taud, is_split ? site.diffuse_transmittance : 0);
    record(Output::Qsns, sunlight.by_surface);
    record(Output::Qsnc, sunlight.by_canopy);
    record(Output::Vz, site.wind_below * w.wind);
    record(Output::Inmax, conditions.canopy_capacity);
  }

  const Stores<Real> start{pack.energy, pack.swe + site.glacier_ice, pack.canopy_swe};
  Integrated<Real> step = integrate(conditions, start, pack.front, failures, record);
  const Real temperature = melt_out(step, c);
  const Rates<Real>& mean = step.mean;

  const Real swe = positive_part(step.end.swe - site.glacier_ice);
  const Real glacier_loss = positive_part(site.glacier_ice - step.end.swe) * c.per_dt;
  OutflowSources<Real> sources{};
  if (glacier_loss > 0 || record.is_on()) {
    sources = outflow_sources(mean, falling, glacier_loss, (pack.swe - swe) * c.per_dt, swe > 0);
  }
  if (pack.front > 0) {
    pack.remembered_front = pack.front;
  } else if (mean.outflow > 0 || (step.end.energy > start.energy && step.end.energy > 0)) {
    pack.remembered_front = 0;
  }
  pack.surface_age = c.albedo_is_input
                         ? albedo
                         : aged(pack.surface_age, mean.surface_temperature, falling.snow, c);
  pack.energy = step.end.energy;
  pack.swe = swe;
  pack.canopy_swe = step.end.canopy;
  if (record.is_on()) {
    record_end(pack, mean, record);
    record(Output::Tave, temperature);
    record(Output::SWIGM, sources.glacier);
    record(Output::SWISM, sources.snow);
    record(Output::SWIR, sources.rain);
  }
  return {mean.surface_temperature,
          temperature,
          falling.rain + falling.snow,
          mean.sublimation,
          mean.canopy_sublimation,
          mean.outflow,
          sources.glacier,
          glacier_loss};
}

/// Adds a step of `dt` hours to the totals of water.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_to_totals(const StepResult<Real>& step, double dt,
                                               Totals& totals) {
  totals.precipitation += dt * step.precipitation;
  totals.sublimation += dt * step.sublimation;
  totals.canopy_sublimation += dt * step.canopy_sublimation;
  totals.outflow += dt * step.outflow;
  totals.glacier_outflow += dt * step.glacier_outflow;
  totals.glacier_sublimation += dt * (step.glacier_loss - step.glacier_outflow);
}

/// The water that came and is neither held nor gone [m]. UEB has the wrong sign for ice that
/// sublimates.
KOKKOS_FORCEINLINE_FUNCTION double balance_error(const Totals& t, double held, bool conserve_mass) {
  return t.precipitation - t.outflow - t.sublimation - t.canopy_sublimation + t.glacier_outflow +
         (conserve_mass ? t.glacier_sublimation : -t.glacier_sublimation) -
         (held - t.initial_water);
}

}  // namespace skerry::snow::detail
