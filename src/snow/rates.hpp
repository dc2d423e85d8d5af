#pragma once

// How fast energy, snow and the canopy's load change at a trial state.

#include "snow/surface_temperatures.hpp"

namespace skerry::snow::detail {

// Rain and snow, and what a canopy catches of them (Mahat & Tarboton 2014).

template <class Real>
struct Precipitation {
  Real gauged;  ///< before drifting [m/h]
  Real rain, snow;
  Real heat;  ///< that they bring [kJ/m^2/h]
};

/// Snow alone falls below `all_rain_above` - `mixed_range` [C].
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Precipitation<Real> partition(Real gauged, Real temperature,
                                                          Real drift_factor, Real all_rain_above,
                                                          Real mixed_range) {
  if (!any_lane(gauged != 0)) return {};
  const Real frozen = clamp((all_rain_above - temperature) / mixed_range, Real(0), Real(1));
  const Real rain = (1 - frozen) * gauged;
  const Real snow = drift_factor * frozen * gauged;
  const Real heat =
      rain * (Real(heat_of_fusion) + Real(water_heat_capacity) * positive_part(temperature)) +
      snow * Real(ice_heat_capacity) * min(temperature, Real(0));
  return {gauged, rain, snow, Real(water_density) * heat};
}

/// The most snow that a canopy holds [m], which is less of denser snow (Hedstrom & Pomeroy 1998).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real canopy_capacity(Real branch_load, Real temperature) {
  const Real density = Real(67.92) + Real(51.25) * quick::exp(temperature * Real(1 / 2.59));
  return branch_load * (Real(0.27) + 46 * quick::reciprocal(density));
}

template <class Real>
struct Interception {
  Real snowy_share;  ///< of the canopy
  Real efficiency;
  Real rate;  ///< [m/h]
};

/// As in UEB, the interception rate is limited to the room left as if a step were an hour long.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Interception<Real> intercept(Real load, Real capacity, Real cover,
                                                         Real gauged) {
  const Mask<Real> has_room = load < capacity;
  const Real filled = quick::divide(load, max(capacity, Real(quick::tiny<Real>)));
  const Real efficiency = where(has_room && gauged != 0, cover * (1 - cover * filled), Real(0));
  Real share = where(!has_room && capacity > 0, Real(1), Real(0));
  const Mask<Real> is_partly_white = has_room && load > 0;
  if (any_lane(is_partly_white))
    share = where(is_partly_white, quick::pow(filled, Real(2.0 / 3)), share);
  return {share, efficiency, min(efficiency * gauged, positive_part(capacity - load))};
}

/// Within a step `swe` includes a glacier's layer of ice.
template <class Real>
struct Stores {
  Real energy, swe, canopy;
};

/// Water in m/h and energy in kJ/m^2/h.
template <class Real>
struct Rates {
  Real swe, canopy;  ///< net
  Real interception, unloading, canopy_melt, canopy_sublimation;
  Real sublimation, outflow, outflow_heat;
  /// All that sublimation and outflow do not carry. It is kept apart, since a thin wet pack drains
  /// so fast that the outflow's heat would swamp it.
  Real other_heat;
  Real surface_temperature;
  Real canopy_temperature, sensible, radiation, surface_melting;  ///< only reported

  KOKKOS_FORCEINLINE_FUNCTION Real latent() const {
    return -Real(sublimation_energy) * sublimation;
  }
  KOKKOS_FORCEINLINE_FUNCTION Real heat_gained() const { return other_heat + latent(); }
  KOKKOS_FORCEINLINE_FUNCTION Real energy() const { return heat_gained() - outflow_heat; }

  /// What the canopy adds to the precipitation on the ground.
  KOKKOS_FORCEINLINE_FUNCTION Real from_canopy() const {
    return unloading + canopy_melt - interception;
  }
};

/// Gravity flow out of the pack [m/h], after Colbeck & Anderson (1982).
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real drainage(Real energy, Real swe, Real rain,
                                          const SharedCoefficients<Real>& c) {
  const Real ice = Real(melting_energy) * swe - energy;
  const Real liquid_per_ice =
      where(99 * ice > energy, quick::divide(energy, max(ice, Real(quick::tiny<Real>))), Real(99));
  const Real saturation = positive_part(liquid_per_ice - c.liquid_capacity) * c.per_pore_space;
  const Real flow = c.hydraulic_conductivity * saturation * saturation * saturation;
  return where(energy < 0, Real(0), where(swe <= 0, positive_part(rain), flow));
}

/// The heat that a dry surface gains just below 0 C is at_zero - per_kelvin * (its temperature).
template <class Real>
struct LinearSupply {
  Real canopy_temperature = Real(HUGE_VAL);  ///< that it holds for [C]
  Real at_zero = 0, per_kelvin = 0;
};

/// What one evaluation of the rates hands on to the next.
template <class Real>
struct Progress {
  Real front;  ///< [m]
  SearchState<Real> search;
};

/// All that the rates depend on and that is fixed through a step.
template <bool Forest, class Real>
struct Conditions {
  const SharedCoefficients<Real>& c;
  const SiteTerms<Real>& site;
  Exchange<Forest, Real> exchange;
  Absorbed<Real> sunlight;
  Precipitation<Real> precipitation;
  PastTemperatures<Real> past;
  Real ground_heat;
  Real canopy_capacity;
  Mask<Real>
      may_refreeze;  ///< nothing falls, and the remembered front is within the daily wave's reach
  Mask<Real> is_calm;

  /// As in UEB, every call moves the front on by a whole step.
  KOKKOS_FORCEINLINE_FUNCTION Rates<Real> rates(const Stores<Real>& at, Progress<Real>& progress,
                                                LinearSupply<Real>& supply,
                                                const Recorder<Real>& record) const {
    const Interception<Real> caught =
        Forest ? intercept(at.canopy, canopy_capacity, site.canopy_cover, precipitation.gauged)
               : Interception<Real>{};
    Real caught_heat = 0;
    if (Forest && any_lane(caught.rate > 0))
      caught_heat = where(caught.rate > 0,
                          precipitation.heat * (caught.rate / precipitation.gauged), Real(0));
    const Real passed_heat = precipitation.heat - caught_heat;
    progress.front = refreeze(progress.front, at, supply);
    const EnergyBalance<Forest, Real> balance{
        exchange,
        caught.snowy_share,
        where(at.swe <= 0, min(passed_heat, Real(0)), passed_heat),
        where(at.canopy > 0, caught_heat, Real(0)),
        conduction(at.swe * c.depth_per_swe, progress.front),
        at.swe,
        at.canopy};
    const SurfaceTemperatures<Real> temperatures =
        surface_temperatures(balance, !c.conserve_mass, progress.search);

    // Unlike the search, the fluxes that change the state take both surfaces to be ice.
    const SurfaceState<Real> s =
        exchange.surface(temperatures.surface, saturation_over_ice(temperatures.surface));
    const SurfaceState<Real> k =
        exchange.canopy(temperatures.canopy, saturation_over_ice(temperatures.canopy));
    const BothFluxes<Real> fluxes = exchange.fluxes(s, k, caught.snowy_share);

    Rates<Real> r;
    r.interception = caught.rate;
    r.unloading = c.unloading_rate * (at.canopy + caught.rate * c.dt / 2);
    r.canopy_melt = temperatures.canopy_melting * Real(1 / melting_energy);
    r.canopy_sublimation = fluxes.canopy.latent * Real(-1 / sublimation_energy);
    r.sublimation = fluxes.surface.latent * Real(-1 / sublimation_energy);
    const Real drained = drainage(at.energy, at.swe, precipitation.rain, c);
    const Real runoff_heat = site.surface_runoff_share * temperatures.surface_melting;
    const Real warmth = bulk_temperature(at.energy, at.swe, c.soil_heat_capacity);
    r.outflow = drained + runoff_heat * Real(1 / melting_energy);
    r.outflow_heat =
        drained * (Real(melting_energy) + Real(water_density * water_heat_capacity) * warmth) +
        runoff_heat;
    r.other_heat = fluxes.surface.radiation + passed_heat + ground_heat + fluxes.surface.sensible;
    r.swe = swe_rate(r);
    r.canopy = -r.from_canopy() - r.canopy_sublimation;
    r.surface_temperature = temperatures.surface;
    r.canopy_temperature = temperatures.canopy;
    r.sensible = fluxes.surface.sensible;
    r.radiation = fluxes.surface.radiation;
    r.surface_melting = temperatures.surface_melting;

    if (record.is_on()) {
      const bool is_split = c.radiation != Radiation::net;
      record(Output::Qlns, is_split ? fluxes.surface.radiation - sunlight.by_surface : Real(0));
      record(Output::Qlnc, is_split ? fluxes.canopy.radiation - sunlight.by_canopy : Real(0));
      record(Output::Rkinsc, Forest ? exchange.series_conductance() : s.conductance.value);
      record(Output::Rkinc, Forest ? s.conductance.value : Real(0));
      record(Output::ieff, caught.efficiency);
      record(Output::Tac, Forest ? exchange.canopy_air_temperature(s, k)
                                 : where(is_calm, exchange.air_temperature(), Real(0)));
      record(Output::QHc, fluxes.canopy.sensible);
      record(Output::QEc, fluxes.canopy.latent);
      record(Output::Qpc, balance.canopy_heat);
      record(Output::Qmc, temperatures.canopy_melting);
    }
    return r;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real swe_rate(const Rates<Real>& r) const {
    return precipitation.rain + precipitation.snow + r.from_canopy() - r.outflow - r.sublimation;
  }

  /// The water that reaches the ground. UEB forgets the canopy here.
  KOKKOS_FORCEINLINE_FUNCTION Real supply(const Rates<Real>& r) const {
    return precipitation.rain + precipitation.snow + (c.conserve_mass ? r.from_canopy() : Real(0));
  }

  /// Changes the canopy's fluxes so that its load changes at `rate`, where it `runs_out`.
  KOKKOS_FORCEINLINE_FUNCTION void limit_canopy(Rates<Real>& r, Real rate,
                                                Mask<Real> runs_out) const {
    const Real leaving = r.interception - rate;
    const Real unloading = positive_part(leaving - r.canopy_sublimation - r.canopy_melt);
    const Real sublimation = positive_part(leaving - r.canopy_melt - unloading);
    r.canopy = where(runs_out, rate, r.canopy);
    r.unloading = where(runs_out, unloading, r.unloading);
    r.canopy_sublimation = where(runs_out, sublimation, r.canopy_sublimation);
    r.canopy_melt = where(runs_out, leaving - sublimation - unloading, r.canopy_melt);
    r.swe = swe_rate(r);
  }

  /// Changes outflow and sublimation so that the snow on the ground changes at `rate`, likewise.
  KOKKOS_FORCEINLINE_FUNCTION void limit_ground(Rates<Real>& r, Real rate,
                                                Mask<Real> runs_out) const {
    const Real leaving = supply(r) - rate;
    r.swe = where(runs_out, rate, r.swe);
    r.outflow = where(runs_out, positive_part(leaving - r.sublimation), r.outflow);
    r.sublimation = where(runs_out, min(r.sublimation, leaving), r.sublimation);
    r.outflow_heat = where(runs_out, Real(melting_energy) * r.outflow, r.outflow_heat);
  }

  /// The refreezing front a step later. `supply` mostly holds through the step.
  KOKKOS_FORCEINLINE_FUNCTION Real refreeze(Real front, const Stores<Real>& at,
                                            LinearSupply<Real>& supply) const {
    const Mask<Real> is_wet = may_refreeze && at.energy > 0 && at.swe > 0;
    if (!any_lane(is_wet)) return 0;
    const Real canopy =
        Forest ? where(at.canopy > 0, Real(0), exchange.air_temperature()) : Real(0);
    if (any_lane(canopy != supply.canopy_temperature)) {
      const SurfaceState<Real> k = exchange.canopy(canopy, saturation(canopy));
      const auto gain = [&](Real t) {
        return exchange.fluxes(exchange.surface(t, saturation(t)), k, 0).surface.total();
      };
      supply = {canopy, gain(0), 0};
      // This difference spans the jump from water's vapour pressure to that of ice, as in UEB.
      if (any_lane(supply.at_zero <= 0))
        supply.per_kelvin = 100 * (gain(Real(-0.01)) - supply.at_zero);
    }
    return where(is_wet, advanced_front(front, supply.at_zero, supply.per_kelvin, c), Real(0));
  }

  KOKKOS_FORCEINLINE_FUNCTION Conduction<Real> conduction(Real depth, Real front) const {
    const Conduction<Real> deep = force_restore(depth, past, c);
    const Mask<Real> has_crust = front > 0 && front <= c.daily.reach_in_snow;
    if (!any_lane(has_crust)) return deep;
    const Conduction<Real> crust = through_crust(depth, front, c);
    return {where(has_crust, crust.slope, deep.slope), where(has_crust, crust.offset, deep.offset)};
  }
};

}  // namespace skerry::snow::detail
