#pragma once

// The laws of weirs, culverts and infiltration.

#include "shallow_water/scheme.hpp"

namespace skerry::shallow_water {

/// x^y for x >= 0, with the same bits on every backend, to 1e-10.
KOKKOS_INLINE_FUNCTION double power(double x, double y) {
  if (x < 1e-100) return 0;
  const SplitLog<double> log(x);
  const double exponent = y * (log.exponent + log.ratio * M_LOG2E * log.series);
  const double whole = math::floor(exponent + 0.5);
  double series = 1;
  SKERRY_UNROLL
  for (int k = 9; k > 0; --k) series = 1 + series * (exponent - whole) * (M_LN2 / k);
  return series * Ieee<double>::value_of(static_cast<std::uint64_t>(1023 + whole) << 52);
}

/// For each metre of a face [m^2/s], from the heads over the crest (Villemonte 1947).
KOKKOS_INLINE_FUNCTION double weir_law(double head, double tail, double coefficient) {
  if (head <= positive_part(tail)) return 0;
  const double drowned = positive_part(tail) / head;
  return coefficient * head * math::sqrt(head) * power(1 - drowned * math::sqrt(drowned), 0.385);
}

/// Toward the high side. The law is infinitely steep where the levels meet, so it is solved
/// together with the waves that the discharge sends to both sides. In a steady flow there are none.
KOKKOS_INLINE_FUNCTION double weir_discharge(const Primitive& low, const Primitive& high,
                                             double crest, double coefficient, double gravity) {
  const double deepest = max(low.eta, high.eta) - crest;
  if (deepest <= 0) return 0;
  const double per_c_low = 1 / math::sqrt(gravity * max(low.h, deepest));
  const double per_c_high = 1 / math::sqrt(gravity * max(high.h, deepest));
  // The heads against a closed weir. Water that does not reach the crest is not piled over it.
  const auto piled = [&](const Primitive& water, double rise) {
    return water.eta > crest ? water.eta - crest + rise : 0;
  };
  const double at_low = piled(low, low.h * low.u * per_c_low);
  const double at_high = piled(high, -high.h * high.u * per_c_high);
  const bool is_forward = at_low >= at_high;
  const double head = max(at_low, at_high);
  const double tail = min(at_low, at_high);
  const double fall = is_forward ? per_c_low : per_c_high;
  const double rise = (is_forward ? high.eta : low.eta) <= crest ? 0
                      : is_forward                               ? per_c_high
                                                                 : per_c_low;
  const auto excess = [&](double q) {
    return weir_law(head - q * fall, tail + q * rise, coefficient) - q;
  };
  double below = 0;
  double at_below = excess(0);
  if (at_below <= 0) return 0;
  double above = min(at_below, (head - tail) / (fall + rise));
  double at_above = excess(above);
  SKERRY_KEEP_LOOP
  for (int pass = 0; pass < 10; ++pass) {
    const double middle = (below + above) / 2;
    const double found = excess(middle);
    (found > 0 ? below : above) = middle;
    (found > 0 ? at_below : at_above) = found;
  }
  const double q = below + (above - below) * at_below / (at_below - min(at_above, 0.0));
  return is_forward ? q : -q;
}

struct Barrel {
  double width, height;  ///< a pipe has no height
  double coefficient;

  /// [m^3/s], from the levels above the invert at the inlet and the outlet. With both drowned it is
  /// an orifice. Otherwise the inlet rules (Boyd 1987), unless the tailwater lets less pass.
  KOKKOS_INLINE_FUNCTION double discharge(double head, double tail, double gravity) const {
    if (head <= positive_part(tail)) return 0;
    const bool is_pipe = height == 0;
    const double rise = is_pipe ? width : height;
    const double full = min(head / rise, 1.0);
    // The wet share of a pipe, to 2% of its area.
    const double area = is_pipe ? M_PI / 4 * width * width * full * math::sqrt(full) *
                                      (1.697 - full * (0.38 + 0.317 * full))
                                : width * height * full;
    const double orifice = coefficient * area * math::sqrt(2 * gravity * (head - tail));
    if (tail >= rise) return orifice;
    const double e = head / rise;
    const double inlet = math::sqrt(gravity * rise) * width * rise *
                         (is_pipe ? min(0.421 * power(e, 1.63), 0.530 * power(e, 0.63))
                                  : min(0.544 * power(e, 1.5), 0.702 * power(e, 0.61)));
    return tail > 0 ? min(inlet, orifice) : inlet;
  }
};

/// The depth that soaks in of `available`, within a step in which the continuing loss could take
/// `steady`. `room` is what is left of the initial loss.
KOKKOS_FORCEINLINE_FUNCTION double initial_and_continuing_loss(double available, double room,
                                                               double steady) {
  if (available <= room) return available;
  return min(available, room + steady * (1 - room / available));
}

/// The most that soaks in within a step, after Green and Ampt (1911), by the midpoint rule of Li,
/// Stevens and Simons (1976). `steady` is the conductivity times the step, and `storage` the
/// suction times the deficit.
KOKKOS_FORCEINLINE_FUNCTION double green_ampt_loss(double so_far, double storage, double steady) {
  const double b = so_far - steady / 2;
  const double c = 2 * steady * (storage + so_far);
  const double root = math::sqrt(b * b + c);
  return b > 0 ? c / (root + b) : root - b;
}

}  // namespace skerry::shallow_water
