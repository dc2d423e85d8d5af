#pragma once

// The search for the temperature at which a skin's heat balances. The balance can have several
// roots, so the search takes UEB's steps from UEB's start, and ends at the same one.

#include "core/launch.hpp"
#include "snow/constants.hpp"

namespace skerry::snow::detail {

inline constexpr int most_newton_steps = 20;

/// In kelvin.
template <class Real>
struct Search {
  Real tolerance;
  Real drop;  ///< Newton's method gives up this far below the air's temperature
  Real bisection_tolerance;
};

/// Returns 0 C, and counts that in `failures`, if no bracket has a change of sign.
template <class Real, class Balance>
KOKKOS_FORCEINLINE_FUNCTION Real bisect(const Balance& balance, Real air, Real tolerance,
                                        int& failures) {
  Real low = air - 20;
  Real high = air + 10;
  for (bool is_wide = false; balance(low) * balance(high) > 0; is_wide = true) {
    if (is_wide) {
      ++failures;
      return 0;
    }
    low = air - 150;
    high = air + 100;
  }
  Real middle = 0;
  for (Real width = (high - low) / 2; width >= tolerance; width /= 2) {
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
  return bisect(balance, air, search.bisection_tolerance, failures);
}

}  // namespace skerry::snow::detail
