#pragma once

// Comparing a backend with Serial, value by value.

#include "support/catch.hpp"

#include <algorithm>
#include <cmath>

namespace skerry::testing {

/// Serial, or OpenMP in a build without it. Compared with itself, it shows that a run repeats.
inline Backend reference_backend() { return built_backends().back(); }

/// Checks that each value is within `tolerance` of the largest expected magnitude, plus `floor`.
/// The scale is the whole array's, since a difference of large terms keeps their rounding errors.
template <class T>
void check_each(const std::vector<T>& got, const std::vector<T>& expected, double tolerance,
                double floor = 0) {
  REQUIRE(got.size() == expected.size());
  double scale = 0;
  for (const double value : expected) scale = std::max(scale, std::fabs(value));
  double error = 0;
  std::size_t worst = 0;
  for (std::size_t k = 0; k < got.size() && !std::isnan(error); ++k) {
    const double own = std::fabs(double{got[k]} - expected[k]);
    if (own <= error) continue;
    error = own;
    worst = k;
  }
  CAPTURE(worst, got.size(), scale);
  CHECK(error <= tolerance * scale + floor);
}

}  // namespace skerry::testing
