#pragma once

// Cells that a thread advances side by side: the lanes of vectors on a CPU, and one on a GPU. A CPU
// then takes both sides of every branch, so no lane's result depends on another's.

#include "wsm5/layer.hpp"

// These two passes of GCC turn branches into stored flags, which it then cannot vectorise.
#if __GNUC__ >= 12 && !defined(__clang__) && !SKERRY_ON_DEVICE
#define SKERRY_KEEP_BRANCHES __attribute__((optimize("no-thread-jumps", "no-tree-pre")))
#else
#define SKERRY_KEEP_BRANCHES
#endif

namespace skerry::wsm5::detail {

/// The prognostic variables, which a minor step changes.
template <class Real, int Count>
struct Prognostics {
  Real t[Count], vapour[Count], cloud[Count], ice[Count], rain[Count], snow[Count];

  KOKKOS_FORCEINLINE_FUNCTION void set(int l, Real temperature, const MixingRatios<Real>& water) {
    t[l] = temperature;
    vapour[l] = water.vapour;
    cloud[l] = water.cloud;
    ice[l] = water.ice;
    rain[l] = water.rain;
    snow[l] = water.snow;
  }
};

template <class Real, int Count>
struct Layers : Prognostics<Real, Count> {
  Real density[Count], pressure[Count];
  Real heat_capacity[Count], latent_heat[Count];

  KOKKOS_FORCEINLINE_FUNCTION void derive_thermal_properties(int l, const Coefficients<Real>& c) {
    const auto thermal = ThermalProperties<Real>::of(c, this->t[l], this->vapour[l]);
    heat_capacity[l] = thermal.heat_capacity;
    latent_heat[l] = thermal.latent_heat;
  }

  /// Whether a step would change nothing. On a CPU that spares most of the sky the processes.
  KOKKOS_FORCEINLINE_FUNCTION bool are_all_inactive(const Coefficients<Real>& c) const {
    typename Ieee<Real>::Bits changes[Count];  // as wide as the rest, so that the loop vectorises
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) changes[l] = is_lane_inactive(l, c) ? 0 : 1;
    typename Ieee<Real>::Bits any = 0;
    for (const auto flag : changes) any |= flag;
    return any == 0;
  }

  /// Takes its own coefficients, since a load through a reference cannot leave its branch.
  SKERRY_KEEP_BRANCHES SKERRY_SHARED_FUNCTION Prognostics<Real, Count> advanced(
      Coefficients<Real> c, Real dt) const {
    Prognostics<Real, Count> after;
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) advance(l, c, dt, after);
    return after;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool is_lane_inactive(int l, const Coefficients<Real>& c) const {
    const Real condensate = math::fabs(this->cloud[l]) + math::fabs(this->ice[l]) +
                            math::fabs(this->rain[l]) + math::fabs(this->snow[l]);
    const Saturation<Real> saturation(c, this->t[l], pressure[l]);
    // The margin leaves a close call to the step, which may round otherwise.
    return is_inactive(c, condensate, this->vapour[l], Real(0.9999) * saturation.over_ice());
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int l, const Coefficients<Real>& c, Real dt,
                                           Prognostics<Real, Count>& after) const {
    Layer<Real> layer{c,
                      dt,
                      density[l],
                      pressure[l],
                      {heat_capacity[l], latent_heat[l]},
                      this->t[l],
                      {this->vapour[l], positive_part(this->cloud[l]), positive_part(this->ice[l]),
                       positive_part(this->rain[l]), positive_part(this->snow[l])}};
    layer.advance();
    after.set(l, layer.t, layer.water);
  }
};

}  // namespace skerry::wsm5::detail
