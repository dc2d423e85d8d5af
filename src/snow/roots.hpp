#pragma once

// The search for the temperature at which a skin's heat balances. The balance can have several
// roots, so the search takes UEB's steps from UEB's start, and ends at the same one.

#include "snow/constants.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::snow::detail {

inline constexpr int most_newton_steps = 20;

/// In kelvin.
template <class Real>
struct Search {
  Real tolerance;
  Real drop;  ///< Newton's method gives up this far below the air's temperature
  Real bisection_tolerance;
  bool is_uebs;  ///< where the first bracket holds no root
};

/// Moves the bracket towards the root until the sign changes. A skin that has no root within 90 K
/// exchanges no heat, and takes the air's temperature.
///
/// UEB tries one wide bracket instead, which reaches beyond the range of its vapour pressures and
/// so can miss the root. It then takes 0 C, which is counted in `failures`.
template <class Real, class Balance>
KOKKOS_FORCEINLINE_FUNCTION Real bisect(const Balance& balance, Real air,
                                        const Search<Real>& search, int& failures) {
  constexpr Real stride = 7.5;  // a quarter of the first bracket, so it ends as narrow
  constexpr int most_moves = 11;
  Real low = air - 20;
  Real high = air + 10;
  SKERRY_KEEP_LOOP
  for (int moves = 0;; ++moves) {
    const Real at_low = balance(low);
    if (!(at_low * balance(high) > 0)) break;
    if (moves == most_moves) return air;
    if (!search.is_uebs) {
      low = at_low > 0 ? high : low - stride;
      high = low + stride;
    } else if (moves == 0) {
      low = air - 150;
      high = air + 100;
    } else {
      ++failures;
      return 0;
    }
  }
  Real middle = 0;
  for (Real width = (high - low) / 2; width >= search.bisection_tolerance; width /= 2) {
    middle = (low + high) / 2;
    if (balance(middle) > 0) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return middle;
}

/// Newton's method with a backward difference, then bisection if that fails.
template <class Real, class Balance>
KOKKOS_FORCEINLINE_FUNCTION Real find_root(const Balance& balance, Real start, Real air,
                                           const Search<Real>& search, int& failures) {
  Real t = start;
  SKERRY_KEEP_LOOP
  for (int count = 0; count < most_newton_steps; ++count) {
    const Real difference = (t + Real(kelvin)) * (search.tolerance / 273);
    const Real here = balance(t);
    const Real below = balance(t - difference);
    if (here == below) break;
    const Real step = difference * here / (here - below);
    t -= step;
    if (!(t >= air - search.drop)) break;
    if (math::fabs(step) <= search.tolerance) return t;
  }
  return bisect(balance, air, search, failures);
}

}  // namespace skerry::snow::detail
