#pragma once

// Limited slopes along one axis. A slope is given as the change from a cell's middle to its high
// side.

#include "shallow_water/scheme.hpp"

namespace skerry::shallow_water {

/// The one nearer to 0 if they have the same sign, else 0. For numbers or vectors of them.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T minmod(T a, T b) {
  return max(min(a, b), min(max(a, b), T{}));
}

/// From the differences over a cell's width toward its low and high neighbours. A `steepness` of 1
/// gives the minmod limiter, and 2 the monotonized central one (van Leer 1977).
KOKKOS_FORCEINLINE_FUNCTION Values limited_slope(const Values& low, const Values& high,
                                                 double steepness) {
  return Values::map(
      [=](auto a, auto c) { return minmod((a + c) / 4, steepness / 2 * minmod(a, c)); }, low, high);
}

/// The same of fourth order, from the next differences too. Its bounds widen where three curvatures
/// are within a factor of two, so the crest of a smooth wave is not clipped (after Suresh and Huynh
/// 1997). Widening for any three of one sign would let a bore grow ripples.
KOKKOS_FORCEINLINE_FUNCTION Values fourth_order_slope(const Values& far_low, const Values& low,
                                                      const Values& high, const Values& far_high) {
  return Values::map(
      [](auto far_a, auto a, auto c, auto far_c) {
        const decltype(a) zero{};
        const auto lowest = min(min(a - far_a, far_c - c), c - a);
        const auto highest = max(max(a - far_a, far_c - c), c - a);
        const auto slack = max(max(2 * lowest - highest, lowest - 2 * highest), zero) / 4;
        const auto bound = minmod(a, c);
        return clamp((7 * (a + c) - (far_a + far_c)) / 24, min(bound, zero) - slack,
                     max(bound, zero) + slack);
      },
      far_low, low, high, far_high);
}

/// In a cell at the domain's edge, from its one difference. The bed keeps its slope, and the
/// surface follows that as far as it does toward the neighbour: not in a lake, wholly in a river.
KOKKOS_FORCEINLINE_FUNCTION Primitive edge_slope(const Values& difference) {
  const double of_bed = difference[1] - difference[0];
  const double of_surface = minmod(difference[1], of_bed);
  return {(of_surface - of_bed) / 2, of_surface / 2, 0, 0};
}

}  // namespace skerry::shallow_water
