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

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Precipitation<Real> partition(Real gauged, Real temperature,
                                                          Real drift_factor,
                                                          const Coefficients<Real>& c) {
  if (gauged == 0) return {};
  const Real frozen = clamp((c.all_rain_above - temperature) / c.mixed_range, Real(0), Real(1));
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
  const Real density = Real(67.92) + Real(51.25) * math::exp(temperature * Real(1 / 2.59));
  return branch_load * (Real(0.27) + 46 / density);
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
  if (!(load < capacity)) return {capacity > 0 ? Real(1) : Real(0), 0, 0};
  const Real filled = load > 0 ? load / capacity : 0;
  const Real efficiency = gauged != 0 ? cover * (1 - cover * filled) : 0;
  return {load > 0 ? squared(math::cbrt(filled)) : 0, efficiency,
          min(efficiency * gauged, capacity - load)};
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
                                          const Coefficients<Real>& c) {
  if (energy < 0) return 0;
  if (swe <= 0) return positive_part(rain);
  const Real ice = Real(melting_energy) * swe - energy;
  const Real liquid_per_ice = 99 * ice > energy ? energy / ice : 99;
  const Real saturation = positive_part(liquid_per_ice - c.liquid_capacity) * c.per_pore_space;
  return c.hydraulic_conductivity * saturation * saturation * saturation;
}

/// All that the rates depend on and that is fixed through a step.
template <bool Forest, class Real>
struct Conditions {
  const Coefficients<Real>& c;
  const SiteTerms<Real>& site;
  Exchange<Forest, Real> exchange;
  Absorbed<Real> sunlight;
  Precipitation<Real> precipitation;
  PastTemperatures<Real> past;
  Real ground_heat;
  Real canopy_capacity;
  bool may_refreeze;  ///< nothing falls, and the remembered front is within the daily wave's reach
  bool is_calm;

  /// As in UEB, every call moves `front` on by a whole step.
  KOKKOS_FORCEINLINE_FUNCTION Rates<Real> rates(const Stores<Real>& at, Real& front, int& failures,
                                                const Recorder<Real>& record) const {
    const Interception<Real> caught =
        Forest ? intercept(at.canopy, canopy_capacity, site.canopy_cover, precipitation.gauged)
               : Interception<Real>{};
    const Real caught_heat =
        caught.rate > 0 ? precipitation.heat * (caught.rate / precipitation.gauged) : 0;
    const Real passed_heat = precipitation.heat - caught_heat;
    EnergyBalance<Forest, Real> balance{exchange,
                                        caught.snowy_share,
                                        at.swe <= 0 ? min(passed_heat, Real(0)) : passed_heat,
                                        at.canopy > 0 ? caught_heat : 0,
                                        {0, 0},
                                        at.swe > 0,
                                        at.canopy > 0};
    front = may_refreeze && at.energy > 0 && at.swe > 0 ? refreeze(front, balance) : 0;
    const Real depth = at.swe * c.depth_per_swe;
    balance.conduction = front > 0 && front <= c.daily.reach_in_snow
                             ? through_crust(depth, front, c)
                             : force_restore(depth, past, c);
    const SurfaceTemperatures<Real> temperatures = balance.solve(failures);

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
    const Real warmth =
        drained > 0 ? bulk_temperature(at.energy, at.swe, c.soil_heat_capacity) : Real(0);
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
      record(Output::Qlns, is_split ? fluxes.surface.radiation - sunlight.by_surface : 0);
      record(Output::Qlnc, is_split ? fluxes.canopy.radiation - sunlight.by_canopy : 0);
      record(Output::Rkinsc, Forest ? exchange.series_conductance() : s.conductance);
      record(Output::Rkinc, Forest ? s.conductance : 0);
      record(Output::ieff, caught.efficiency);
      record(Output::Tac, Forest    ? exchange.canopy_air_temperature(s, k)
                          : is_calm ? exchange.air_temperature()
                                    : 0);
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
    return precipitation.rain + precipitation.snow + (c.conserve_mass ? r.from_canopy() : 0);
  }

  /// Changes the canopy's fluxes so that its load changes at `rate`.
  KOKKOS_FORCEINLINE_FUNCTION void limit_canopy(Rates<Real>& r, Real rate) const {
    const Real leaving = r.interception - rate;
    r.canopy = rate;
    r.unloading = positive_part(leaving - r.canopy_sublimation - r.canopy_melt);
    r.canopy_sublimation = positive_part(leaving - r.canopy_melt - r.unloading);
    r.canopy_melt = leaving - r.canopy_sublimation - r.unloading;
    r.swe = swe_rate(r);
  }

  /// Changes outflow and sublimation so that the snow on the ground changes at `rate`.
  KOKKOS_FORCEINLINE_FUNCTION void limit_ground(Rates<Real>& r, Real rate) const {
    const Real leaving = supply(r) - rate;
    r.swe = rate;
    r.outflow = positive_part(leaving - r.sublimation);
    r.sublimation = min(r.sublimation, leaving);
    r.outflow_heat = Real(melting_energy) * r.outflow;
  }

  /// The refreezing front a step later. `balance` has no conduction yet.
  KOKKOS_FORCEINLINE_FUNCTION Real refreeze(Real front,
                                            const EnergyBalance<Forest, Real>& balance) const {
    const SurfaceState<Real> k =
        balance.canopy(balance.snow_on_canopy ? 0 : exchange.air_temperature());
    const Real at_zero = balance.residual(balance.surface(0), k).surface;
    if (at_zero > 0) return 0;
    const Real just_below = balance.residual(balance.surface(Real(-0.01)), k).surface;
    return advanced_front(front, at_zero, 100 * (just_below - at_zero), c);
  }
};

}  // namespace skerry::snow::detail
