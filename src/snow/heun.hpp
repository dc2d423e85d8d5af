#pragma once

// The stores over one step, by Heun's method with up to five correctors (Tarboton & Luce 1996).

#include "snow/rates.hpp"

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

}  // namespace skerry::snow::detail
