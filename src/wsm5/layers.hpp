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

/// What a minor step changes.
template <class Real, int Count>
struct Contents {
  Real t[Count], vapour[Count], cloud[Count], ice[Count], rain[Count], snow[Count];

  KOKKOS_FORCEINLINE_FUNCTION void set(int l, Real temperature, const Water<Real>& water) {
    t[l] = temperature;
    vapour[l] = water.vapour;
    cloud[l] = water.cloud;
    ice[l] = water.ice;
    rain[l] = water.rain;
    snow[l] = water.snow;
  }
};

template <class Real, int Count>
struct Layers : Contents<Real, Count> {
  Real density[Count], pressure[Count];
  Real capacity[Count], evaporation[Count];  ///< the Heats

  KOKKOS_FORCEINLINE_FUNCTION void derive_heats(int l, const Coefficients<Real>& c) {
    const auto heats = Heats<Real>::of(c, this->t[l], this->vapour[l]);
    capacity[l] = heats.capacity;
    evaporation[l] = heats.evaporation;
  }

  /// Whether a step would change nothing. On a CPU that spares most of the sky the processes.
  KOKKOS_FORCEINLINE_FUNCTION bool are_settled(const Coefficients<Real>& c) const {
    typename Ieee<Real>::Bits changes[Count];  // as wide as the rest, so that the loop vectorises
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) changes[l] = is_settled(l, c) ? 0 : 1;
    typename Ieee<Real>::Bits any = 0;
    for (const auto flag : changes) any |= flag;
    return any == 0;
  }

  /// Takes its own coefficients, since a load through a reference cannot leave its branch.
  SKERRY_KEEP_BRANCHES SKERRY_SHARED_FUNCTION Contents<Real, Count> advanced(Coefficients<Real> c,
                                                                             Real dt) const {
    Contents<Real, Count> after;
    SKERRY_VECTORISE
    for (int l = 0; l < Count; ++l) advance(l, c, dt, after);
    return after;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool is_settled(int l, const Coefficients<Real>& c) const {
    const Real condensate = math::fabs(this->cloud[l]) + math::fabs(this->ice[l]) +
                            math::fabs(this->rain[l]) + math::fabs(this->snow[l]);
    const Saturation<Real> saturation(c, this->t[l], pressure[l]);
    // The margin leaves a close call to the step, which may round otherwise.
    return is_idle(c, condensate, this->vapour[l], Real(0.9999) * saturation.over_ice());
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int l, const Coefficients<Real>& c, Real dt,
                                           Contents<Real, Count>& after) const {
    Layer<Real> layer{c,
                      dt,
                      density[l],
                      pressure[l],
                      {capacity[l], evaporation[l]},
                      this->t[l],
                      {this->vapour[l], positive(this->cloud[l]), positive(this->ice[l]),
                       positive(this->rain[l]), positive(this->snow[l])}};
    layer.advance();
    after.set(l, layer.t, layer.water);
  }
};

}  // namespace skerry::wsm5::detail
