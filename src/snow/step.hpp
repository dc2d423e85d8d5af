#pragma once

// One step of one cell.

#include "snow/albedo.hpp"
#include "snow/heun.hpp"
#include "snow/state.hpp"

namespace skerry::snow::detail {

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
