#pragma once

// One step of the Sacramento model (Burnash 1995). Each process sees the stores as the one before
// left them. Water is in mm.

#include <skerry/core/launch.hpp>
#include <skerry/runoff/setup.hpp>

namespace skerry::runoff::detail {

struct Evaporation {
  double pervious;  ///< from the five stores
  double adimp;     ///< from adimc; may be negative
  double unmet;     ///< of the demand, which riparian vegetation then draws on
};

KOKKOS_FORCEINLINE_FUNCTION double take(double& store, double wanted) {
  const double taken = min(store, wanted);
  store -= taken;
  return taken;
}

KOKKOS_FORCEINLINE_FUNCTION double overflow(double& store, double capacity) {
  const double excess = positive_part(store - capacity);
  store = min(store, capacity);
  return excess;
}

/// Lower free water, above its reserve, makes lower tension water as full as itself.
KOKKOS_FORCEINLINE_FUNCTION void refill_lower_tension(Stores& s, const SoilParameters& p) {
  const double reserve = p.rserv * (p.lzfsm + p.lzfpm);
  const double fullness =
      (s.lztwc + s.lzfsc + s.lzfpc - reserve) / (p.lztwm + p.lzfsm + p.lzfpm - reserve);
  const double wanted = positive_part(p.lztwm * fullness - s.lztwc);
  const double from_fast = take(s.lzfsc, wanted);
  s.lztwc += from_fast + take(s.lzfpc, wanted - from_fast);
}

KOKKOS_FORCEINLINE_FUNCTION Evaporation evaporate(Stores& s, const SoilParameters& p,
                                                  double demand) {
  const double wanted = demand * (s.uztwc / p.uztwm);
  const double from_tension = take(s.uztwc, wanted);
  const double from_free = wanted > from_tension ? take(s.uzfwc, demand - from_tension) : 0;
  const double rest = positive_part(demand - from_tension - from_free);
  if (s.uzfwc / p.uzfwm > s.uztwc / p.uztwm) {
    const double fullness = (s.uztwc + s.uzfwc) / (p.uztwm + p.uzfwm);
    s.uztwc = p.uztwm * fullness;
    s.uzfwc = p.uzfwm * fullness;
  }
  const double tension_capacity = p.uztwm + p.lztwm;
  const double from_lower = take(s.lztwc, rest * s.lztwc / tension_capacity);
  refill_lower_tension(s, p);
  const double from_adimp =
      take(s.adimc, from_tension +
                        (rest + from_free) * (s.adimc - from_tension - s.uztwc) / tension_capacity);
  return {from_tension + from_free + from_lower, from_adimp, positive_part(rest - from_lower)};
}

/// The shares of the free stores that drain in one increment of a step.
struct Recession {
  double upper, supplemental, primary;
};

KOKKOS_FORCEINLINE_FUNCTION double baseflow(double& store, double share) {
  return take(store, store - share * store <= 0.0001 ? store : share * store);
}

/// Takes the percolation out of upper free water.
KOKKOS_FORCEINLINE_FUNCTION double percolate(Stores& s, const SoilParameters& p,
                                             const Recession& k) {
  const double capacity = p.lztwm + p.lzfsm + p.lzfpm;
  const double deficit = positive_part(capacity - (s.lztwc + s.lzfsc + s.lzfpc));
  const double when_wet = (k.primary * p.lzfpm + k.supplemental * p.lzfsm) * (s.uzfwc / p.uzfwm);
  return take(s.uzfwc,
              min(deficit, when_wet * (1 + p.zperc * math::pow(deficit / capacity, p.rexp))));
}

KOKKOS_FORCEINLINE_FUNCTION void share_percolation(Stores& s, const SoilParameters& p,
                                                   double water) {
  // Negative if an earlier spill of primary water has overfilled the store.
  const double to_tension = min((1 - p.pfree) * water, p.lztwm - s.lztwc);
  s.lztwc += to_tension;
  const double free = water - to_tension;
  const double primary_gap = 1 - s.lzfpc / p.lzfpm;
  const double gaps = primary_gap + (1 - s.lzfsc / p.lzfsm);
  const double primary_share =
      gaps > 0 ? min(1.0, 2 * p.lzfpm / (p.lzfpm + p.lzfsm) * primary_gap / gaps) : 1;
  const double to_fast = min((1 - primary_share) * free, p.lzfsm - s.lzfsc);
  s.lzfsc += to_fast;
  s.lzfpc += free - to_fast;
  s.lztwc += overflow(s.lzfpc, p.lzfpm);
}

/// Runoff, each kind over the area that it comes from.
struct Flows {
  double direct = 0;  ///< from the area adimp
  double surface = 0, interflow = 0, baseflow = 0;
};

KOKKOS_FORCEINLINE_FUNCTION void take_increment(Stores& s, const SoilParameters& p,
                                                const Recession& k, double water, Flows& flows) {
  const double saturated = squared(positive_part((s.adimc - s.uztwc) / p.lztwm));
  double direct = saturated * water;
  flows.baseflow += baseflow(s.lzfpc, k.primary) + baseflow(s.lzfsc, k.supplemental);
  if (water + s.uzfwc > 0.01) {
    const double percolation = percolate(s, p, k);
    flows.interflow += take(s.uzfwc, k.upper * s.uzfwc);
    share_percolation(s, p, percolation);
    s.uzfwc += water;
    const double surface = overflow(s.uzfwc, p.uzfwm);
    flows.surface += surface;
    direct += (1 - saturated) * surface;
  } else {
    s.uzfwc += water;
  }
  s.adimc += water - direct;
  flows.direct += direct + overflow(s.adimc, p.uztwm + p.lztwm);
}

KOKKOS_FORCEINLINE_FUNCTION Flows infiltrate(Stores& s, const SoilParameters& p, double water,
                                             double days) {
  constexpr double max_increments = 1e6;  // so that absurd input cannot stall a kernel
  s.uztwc += water;
  const double excess = overflow(s.uztwc, p.uztwm);
  s.adimc += water - excess;
  const auto increments = static_cast<int>(min(max_increments, 1 + 0.2 * (s.uzfwc + excess)));
  const auto drained = [&](double daily) { return 1 - math::pow(1 - daily, days / increments); };
  const Recession recession{drained(p.uzk), drained(p.lzsk), drained(p.lzpk)};
  Flows flows;
  for (int k = 0; k < increments; ++k) take_increment(s, p, recession, excess / increments, flows);
  return flows;
}

/// A step's fluxes over the whole area.
struct SoilFluxes {
  double fast, slow, evaporation, deep_loss, created;
};

KOKKOS_FORCEINLINE_FUNCTION SoilFluxes soil_step(Stores& s, const SoilParameters& p, double water,
                                                 double demand, double days) {
  const Evaporation evaporation = evaporate(s, p, demand);
  const Flows flows = infiltrate(s, p, water, days);
  const double pervious = positive_part(1 - p.pctim - p.adimp);
  const double to_channel = flows.baseflow / (1 + p.side);
  SoilFluxes fluxes{p.pctim * water + p.adimp * flows.direct + pervious * flows.surface,
                    pervious * (flows.interflow + to_channel),
                    pervious * evaporation.pervious + p.adimp * evaporation.adimp,
                    pervious * to_channel * p.side, p.adimp * positive_part(s.uztwc - s.adimc)};
  const double riparian = p.riva * evaporation.unmet;
  const double from_slow = take(fluxes.slow, riparian);
  fluxes.evaporation += from_slow + take(fluxes.fast, riparian - from_slow);
  s.adimc = max(s.adimc, s.uztwc);
  return fluxes;
}

}  // namespace skerry::runoff::detail
