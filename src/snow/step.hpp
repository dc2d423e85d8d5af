#pragma once

// One step of a cell, or of a Simd of cells, by Heun's method with up to five correctors (Tarboton
// & Luce 1996).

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

/// A thin melting pack drains too fast for the correctors. Where they are `exhausted`, it is made
/// to keep its share of liquid instead, or to melt whole. `supply` is the water that reaches it
/// [m/h].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void limit_thin_pack(const Stores<Real>& start, Real supply,
                                                 Mask<Real> exhausted,
                                                 const SharedCoefficients<Real>& c,
                                                 Integrated<Real>& step) {
  Rates<Real>& mean = step.mean;
  const Real gained = c.dt * mean.heat_gained();
  const Mask<Real> is_thin = exhausted && start.energy > 0 && start.swe > 0 && gained > 0;
  const Real inflow = supply - mean.sublimation;
  const Real to_melt = Real(melting_energy) * start.swe - start.energy;
  const Real left = to_melt - gained;
  Real swe = where(
      left > 0, positive_part(start.swe * (left + Real(melting_energy) * inflow * c.dt) / to_melt),
      Real(0));
  const Real drained = (start.swe - swe) * c.per_dt + inflow;
  // UEB divides by the step here, where it should multiply.
  const Real undrained = start.swe + inflow * (c.conserve_mass ? c.dt : c.per_dt);
  swe = where(drained < 0 && left > 0, positive_part(undrained), swe);
  mean.sublimation = where(c.conserve_mass && is_thin && drained < 0 && undrained < 0,
                           mean.sublimation + undrained * c.per_dt, mean.sublimation);
  mean.outflow = where(is_thin, positive_part(drained), mean.outflow);
  mean.outflow_heat = where(is_thin, Real(melting_energy) * mean.outflow, mean.outflow_heat);
  step.end.swe = where(is_thin, swe, step.end.swe);
  step.end.energy =
      where(is_thin, start.energy + gained - mean.outflow_heat * c.dt, step.end.energy);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Stores<Real> either(Mask<Real> is, const Stores<Real>& yes,
                                                const Stores<Real>& no) {
  return {where(is, yes.energy, no.energy), where(is, yes.swe, no.swe),
          where(is, yes.canopy, no.canopy)};
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Progress<Real> either(Mask<Real> is, const Progress<Real>& yes,
                                                  const Progress<Real>& no) {
  return {where(is, yes.front, no.front),
          {where(is, yes.search.surface, no.search.surface),
           where(is, yes.search.bare_branches, no.search.bare_branches),
           where(is, yes.search.failures, no.search.failures)}};
}

/// A lane that is done repeats its last corrector, to the same effect, while others go on.
template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION Integrated<Real> integrate(const Conditions<Forest, Real>& conditions,
                                                       const Stores<Real>& start,
                                                       Progress<Real>& progress,
                                                       const Recorder<Real>& record) {
  constexpr int max_correctors = 5;
  // An emptied canopy keeps half its load in each step, and a load above 0 decides how the next
  // rain is handled. This floor stops it from underflowing.
  const Real min_load = Real(sizeof(Scalar<Real>) == 4 ? 1e-30 : 1e-280);
  const SharedCoefficients<Real>& c = conditions.c;

  // The predictor is a corrector whose first rates are 0, so that the rates are compiled once.
  Rates<Real> first{};
  Rates<Real> last;
  Stores<Real> trial = start;
  Stores<Real> next = start;
  Progress<Real> before = progress;
  LinearSupply<Real> supply;
  Real canopy_base = start.canopy;
  Mask<Real> goes_on = true;
  int pass = 0;
  SKERRY_KEEP_LOOP
  for (;; ++pass) {
    progress = before;
    last = conditions.rates(trial, progress, supply, record);
    const Real weight = pass == 0 ? c.dt : c.dt / 2;
    const Real per_weight = pass == 0 ? c.per_dt : 2 * c.per_dt;
    next.canopy = canopy_base + weight * (first.canopy + last.canopy);
    if (Forest && any_lane(next.canopy < 0)) {
      conditions.limit_canopy(last, -canopy_base * per_weight - first.canopy, next.canopy < 0);
      next.canopy = positive_part(next.canopy);
    }
    next.swe = start.swe + weight * (first.swe + last.swe);
    if (any_lane(next.swe < 0)) {
      conditions.limit_ground(last, -start.swe * per_weight - first.swe, next.swe < 0);
      next.swe = positive_part(next.swe);
    }
    next.energy = start.energy + weight * (first.energy() + last.energy());
    if (pass == max_correctors) break;
    if (pass == 0) {
      first = last;
    } else {
      goes_on = !(quick::abs(next.swe - trial.swe) <= Real(0.025) &&
                  quick::abs(next.energy - trial.energy) <= 2000);
      if (!any_lane(goes_on)) break;
      // UEB adds the canopy's change again in each corrector.
      if (!c.conserve_mass) canopy_base = where(goes_on, next.canopy, canopy_base);
    }
    trial = either(goes_on, next, trial);
    before = either(goes_on, progress, before);
  }
  Integrated<Real> step{next, mean_of(first, last)};
  step.end.canopy = where(next.canopy > 0, max(next.canopy, min_load), next.canopy);
  if (pass == max_correctors)
    limit_thin_pack(start, conditions.supply(step.mean), goes_on, c, step);
  return step;
}

/// What the histories and the totals take from a step.
template <class Real>
struct StepResult {
  Real surface_temperature, bulk_temperature;
  // [m/h]
  Real precipitation, sublimation, canopy_sublimation, outflow;
  Real glacier_outflow, glacier_loss;
  Real failures;  ///< the searches for a temperature that found none
};

/// A pack above 0 C is all water, and leaves. Returns the bulk temperature that remains.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real melt_out(Integrated<Real>& step,
                                          const SharedCoefficients<Real>& c) {
  const Real warmest_ground = 10;
  Stores<Real>& end = step.end;
  const Real melted = where(end.energy > Real(melting_energy) * end.swe, end.swe, Real(0));
  const Real heat = Real(melting_energy) * melted;
  step.mean.outflow += melted * c.per_dt;
  step.mean.outflow_heat += heat * c.per_dt;
  end.energy -= c.conserve_mass ? heat : heat * c.per_dt;  // UEB takes a rate from an amount
  end.swe -= melted;
  const Real temperature = bulk_temperature(end.energy, end.swe, c.soil_heat_capacity);
  end.energy =
      where(temperature > warmest_ground, warmest_ground * c.soil_heat_capacity, end.energy);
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
                                                                 Mask<Real> snow_remains) {
  const Real rain = where(snow_remains, Real(0), falling.rain);
  const Real snow =
      falling.snow + (falling.rain - rain) + snow_loss + positive_part(-mean.sublimation);
  const Real total = glacier_loss + rain + snow;
  const auto share = [&](Real weight) {
    return where(total > 0 && mean.outflow != 0, mean.outflow * (weight / total), Real(0));
  };
  return {share(glacier_loss), share(rain), share(snow)};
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

template <bool Forest, class Real>
KOKKOS_FORCEINLINE_FUNCTION StepResult<Real> take_step(Pack<Real>& pack, const Weather<Real>& w,
                                                       const Precipitation<Real>& falling,
                                                       const PastTemperatures<Real>& past,
                                                       const SiteTerms<Real>& site,
                                                       const SharedCoefficients<Real>& c,
                                                       const Recorder<Real>& record) {
  Real albedo = w.albedo;
  if (!c.albedo_is_input) {
    const Real bare = substrate_share(pack.swe * c.depth_per_swe, site.albedo_depth);
    albedo = bare * site.substrate_albedo +
             (1 - bare) * snow_albedo(pack.surface_age, w.illumination, c);
  }
  pack.front = where(pack.energy <= 0, Real(0), pack.front);
  pack.remembered_front = where(pack.energy <= 0, Real(0), pack.remembered_front);
  const Absorbed<Real> sunlight = absorb<Forest>(w, albedo, site, c);
  const Conditions<Forest, Real> conditions{
      c,
      site,
      {w, sunlight, site, c},
      sunlight,
      falling,
      past,
      w.ground_heat,
      Forest ? canopy_capacity(site.branch_load, w.temperature) : Real(0),
      falling.rain <= 0 && falling.snow <= 0 && pack.remembered_front <= c.daily.reach_in_snow,
      !(w.wind > 0)};
  if (record.is_on()) {
    const bool is_split = c.radiation != Radiation::net;
    record_weather(w, record);
    record(Output::Pr, falling.rain);
    record(Output::Ps, falling.snow);
    record(Output::Alb, albedo);
    record(Output::Taub, is_split ? sunlight.direct_transmittance : Real(0));
    record(Output::Taud, is_split ? site.diffuse_transmittance : Real(0));
    record(Output::Qsns, sunlight.by_surface);
    record(Output::Qsnc, sunlight.by_canopy);
    record(Output::Vz, site.wind_below * w.wind);
    record(Output::Inmax, conditions.canopy_capacity);
  }

  const Stores<Real> start{pack.energy, pack.swe + site.glacier_ice, pack.canopy_swe};
  // Under trees a balance can have several roots, and UEB's start mostly leads to UEB's.
  Progress<Real> progress{pack.front,
                          {Forest ? w.temperature : past.last_surface, w.temperature, 0}};
  Integrated<Real> step = integrate(conditions, start, progress, record);
  const Real temperature = melt_out(step, c);
  const Rates<Real>& mean = step.mean;

  const Real swe = positive_part(step.end.swe - site.glacier_ice);
  const Real glacier_loss = positive_part(site.glacier_ice - step.end.swe) * c.per_dt;
  OutflowSources<Real> sources{};
  if (any_lane(glacier_loss > 0) || record.is_on()) {
    sources = outflow_sources(mean, falling, glacier_loss, (pack.swe - swe) * c.per_dt, swe > 0);
  }
  const Mask<Real> thaws =
      mean.outflow > 0 || (step.end.energy > start.energy && step.end.energy > 0);
  pack.front = progress.front;
  pack.remembered_front =
      where(pack.front > 0, pack.front, where(thaws, Real(0), pack.remembered_front));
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
          glacier_loss,
          progress.search.failures};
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
