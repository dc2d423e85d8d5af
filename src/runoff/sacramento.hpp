#pragma once

// One step of the Sacramento model (Burnash 1995), for a `Real` that is a double or a Simd of them.
// Each process sees the stores as the one before left them. Water is in mm.

#include "core/quick_math.hpp"

#include <skerry/runoff/setup.hpp>

namespace skerry::runoff::detail {

template <class Real>
struct LanesOfStores {
  Real uztwc, uzfwc, lztwc, lzfsc, lzfpc, adimc;
};

template <class Real>
struct LanesOfParameters {
  Real uztwm, uzfwm, lztwm, lzfsm, lzfpm;
  Real uzk, lzsk, lzpk, pctim, adimp, zperc, rexp, pfree, rserv, riva, side;
};

// The public structs, with a Real for each double.
template <class Real>
using StoresOf = std::conditional_t<lane_count<Real> == 1, Stores, LanesOfStores<Real>>;
template <class Real>
using ParametersOf =
    std::conditional_t<lane_count<Real> == 1, SoilParameters, LanesOfParameters<Real>>;

/// A number for each free store.
template <class Real>
struct Recession {
  Real upper, supplemental, primary;
};

/// A soil's parameters, and what follows from them and the length of a step.
template <class Real>
struct SoilTerms : ParametersOf<Real> {
  Recession<Real> log2_kept;  ///< of the share that does not drain in a step
  Real per_uzfwm, per_lztwm, per_lzfsm, per_lzfpm;
  Real lower_capacity, per_lower_capacity;
  Real primary_weight;  ///< twice the primary store's share of the lower free capacity
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION SoilTerms<Real> soil_terms(const ParametersOf<Real>& p, double days) {
  const auto log2_kept = [&](Real daily) {
    return where(daily < 1, days * quick::log2(1 - daily), Real(-1e100));
  };
  const Real lower_capacity = p.lztwm + p.lzfsm + p.lzfpm;
  return {p,
          {log2_kept(p.uzk), log2_kept(p.lzsk), log2_kept(p.lzpk)},
          1 / p.uzfwm,
          1 / p.lztwm,
          1 / p.lzfsm,
          1 / p.lzfpm,
          lower_capacity,
          1 / lower_capacity,
          2 * p.lzfpm / (p.lzfpm + p.lzfsm)};
}

template <class Real>
struct Evaporation {
  Real pervious;  ///< from the five stores
  Real adimp;     ///< from adimc; may be negative
  Real unmet;     ///< of the demand, which riparian vegetation then draws on
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real take(Real& store, Real wanted) {
  const Real taken = min(store, wanted);
  store -= taken;
  return taken;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real overflow(Real& store, Real capacity) {
  const Real excess = positive_part(store - capacity);
  store = min(store, capacity);
  return excess;
}

/// Lower free water, above its reserve, makes lower tension water as full as itself.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void refill_lower_tension(StoresOf<Real>& s, const SoilTerms<Real>& p) {
  const Real reserve = p.rserv * (p.lzfsm + p.lzfpm);
  const Real fullness =
      quick::divide(s.lztwc + s.lzfsc + s.lzfpc - reserve, p.lower_capacity - reserve);
  const Real wanted = positive_part(p.lztwm * fullness - s.lztwc);
  const Real from_fast = take(s.lzfsc, wanted);
  s.lztwc += from_fast + take(s.lzfpc, wanted - from_fast);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Evaporation<Real> evaporate(StoresOf<Real>& s, const SoilTerms<Real>& p,
                                                        Real demand) {
  const Real wanted = demand * (s.uztwc / p.uztwm);
  const Real from_tension = take(s.uztwc, wanted);
  const Real from_free =
      take(s.uzfwc, where(wanted > from_tension, demand - from_tension, Real(0)));
  const Real rest = positive_part(demand - from_tension - from_free);
  const Mask<Real> is_uneven = s.uzfwc * p.uztwm > s.uztwc * p.uzfwm;
  const Real fullness = quick::divide(s.uztwc + s.uzfwc, p.uztwm + p.uzfwm);
  s.uztwc = where(is_uneven, p.uztwm * fullness, s.uztwc);
  s.uzfwc = where(is_uneven, p.uzfwm * fullness, s.uzfwc);
  const Real per_tension_capacity = quick::reciprocal(p.uztwm + p.lztwm);
  const Real from_lower = take(s.lztwc, rest * s.lztwc * per_tension_capacity);
  refill_lower_tension(s, p);
  const Real from_adimp =
      take(s.adimc, from_tension + (rest + from_free) * (s.adimc - from_tension - s.uztwc) *
                                       per_tension_capacity);
  return {from_tension + from_free + from_lower, from_adimp, positive_part(rest - from_lower)};
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real baseflow(Real& store, Real share) {
  const Real taken = where(store - share * store <= 0.0001, store, share * store);
  store -= taken;
  return taken;
}

/// What the lower zone draws from upper free water. `k` is the share of each free store that drains
/// in an increment.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real percolation(const StoresOf<Real>& s, const SoilTerms<Real>& p,
                                             const Recession<Real>& k) {
  const Real deficit = positive_part(p.lower_capacity - (s.lztwc + s.lzfsc + s.lzfpc));
  const Real when_wet = (k.primary * p.lzfpm + k.supplemental * p.lzfsm) * (s.uzfwc * p.per_uzfwm);
  const Real dryness = max(deficit * p.per_lower_capacity, Real(quick::tiny<Real>));
  return min(min(s.uzfwc, deficit),
             multiply_add(when_wet * p.zperc, quick::pow(dryness, p.rexp), when_wet));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void share_percolation(StoresOf<Real>& s, const SoilTerms<Real>& p,
                                                   Real water) {
  // Negative if an earlier spill of primary water has overfilled the store.
  const Real to_tension = min((1 - p.pfree) * water, p.lztwm - s.lztwc);
  s.lztwc += to_tension;
  const Real free = water - to_tension;
  const Real primary_gap = (p.lzfpm - s.lzfpc) * p.per_lzfpm;
  const Real gaps = primary_gap + (p.lzfsm - s.lzfsc) * p.per_lzfsm;
  const Real primary_share =
      where(gaps > 0, min(Real(1), quick::divide(p.primary_weight * primary_gap, gaps)), Real(1));
  const Real to_fast = min((1 - primary_share) * free, p.lzfsm - s.lzfsc);
  s.lzfsc += to_fast;
  s.lzfpc += free - to_fast;
  s.lztwc += overflow(s.lzfpc, p.lzfpm);
}

/// Runoff, each kind over the area that it comes from.
template <class Real>
struct Flows {
  Real direct = 0;  ///< from the area adimp
  Real surface = 0, interflow = 0, baseflow = 0;
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION StoresOf<Real> either(Mask<Real> is, const StoresOf<Real>& yes,
                                                  const StoresOf<Real>& no) {
  return {where(is, yes.uztwc, no.uztwc), where(is, yes.uzfwc, no.uzfwc),
          where(is, yes.lztwc, no.lztwc), where(is, yes.lzfsc, no.lzfsc),
          where(is, yes.lzfpc, no.lzfpc), where(is, yes.adimc, no.adimc)};
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Flows<Real> take_increment(StoresOf<Real>& s, const SoilTerms<Real>& p,
                                                       const Recession<Real>& k, Real water) {
  Flows<Real> flows;
  const Real saturated = squared(positive_part((s.adimc - s.uztwc) * p.per_lztwm));
  flows.baseflow = baseflow(s.lzfpc, k.primary) + baseflow(s.lzfsc, k.supplemental);
  const Mask<Real> is_wet = water + s.uzfwc > 0.01;
  StoresOf<Real> wet = s;
  s.uzfwc += water;
  if (any_lane(is_wet)) {
    const Real percolated = percolation(wet, p, k);
    wet.uzfwc -= percolated;
    flows.interflow = where(is_wet, take(wet.uzfwc, k.upper * wet.uzfwc), Real(0));
    share_percolation(wet, p, percolated);
    wet.uzfwc += water;
    flows.surface = where(is_wet, overflow(wet.uzfwc, p.uzfwm), Real(0));
    s = either<Real>(is_wet, wet, s);
  }
  const Real direct = saturated * water + (1 - saturated) * flows.surface;
  s.adimc += water - direct;
  flows.direct = direct + overflow(s.adimc, p.uztwm + p.lztwm);
  return flows;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Flows<Real> infiltrate(StoresOf<Real>& s, const SoilTerms<Real>& p,
                                                   Real water) {
  const Real max_increments = 1e6;  // so that absurd input cannot stall a kernel
  s.uztwc += water;
  const Real excess = overflow(s.uztwc, p.uztwm);
  s.adimc += water - excess;
  const Real increments =
      quick::floor(min(max_increments, multiply_add(Real(0.2), s.uzfwc + excess, Real(1))));
  const Real part = quick::reciprocal(increments);
  const Recession<Real> recession{1 - quick::exp2(part * p.log2_kept.upper),
                                  1 - quick::exp2(part * p.log2_kept.supplemental),
                                  1 - quick::exp2(part * p.log2_kept.primary)};
  Flows<Real> sums;
  SKERRY_KEEP_LOOP
  for (Real done = 0; any_lane(done < increments); done += 1) {
    const Mask<Real> is_due = done < increments;
    StoresOf<Real> next = s;
    const Flows<Real> flows = take_increment(next, p, recession, excess * part);
    s = either<Real>(is_due, next, s);
    const auto add = [&](Real sum, Real more) { return where(is_due, sum + more, sum); };
    sums = {add(sums.direct, flows.direct), add(sums.surface, flows.surface),
            add(sums.interflow, flows.interflow), add(sums.baseflow, flows.baseflow)};
  }
  return sums;
}

/// A step's fluxes over the whole area.
template <class Real>
struct SoilFluxes {
  Real fast, slow, evaporation, deep_loss, created;
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION SoilFluxes<Real> soil_step(StoresOf<Real>& s, const SoilTerms<Real>& p,
                                                       Real water, Real demand) {
  const Evaporation<Real> evaporation = evaporate(s, p, demand);
  const Flows<Real> flows = infiltrate(s, p, water);
  const Real pervious = positive_part(1 - p.pctim - p.adimp);
  const Real to_channel = quick::divide(flows.baseflow, 1 + p.side);
  SoilFluxes<Real> fluxes{p.pctim * water + p.adimp * flows.direct + pervious * flows.surface,
                          pervious * (flows.interflow + to_channel),
                          pervious * evaporation.pervious + p.adimp * evaporation.adimp,
                          pervious * to_channel * p.side,
                          p.adimp * positive_part(s.uztwc - s.adimc)};
  const Real riparian = p.riva * evaporation.unmet;
  const Real from_slow = take(fluxes.slow, riparian);
  fluxes.evaporation += from_slow + take(fluxes.fast, riparian - from_slow);
  s.adimc = max(s.adimc, s.uztwc);
  return fluxes;
}

}  // namespace skerry::runoff::detail
