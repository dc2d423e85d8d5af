#pragma once

// A made-up mountain basin, for the example deck and the benchmark.

#include <skerry/core/arithmetic.hpp>
#include <skerry/snow/setup.hpp>

namespace skerry::workflows {

inline double wave(double x, double length, double phase = 0) {
  return std::sin(2 * M_PI * x / length + phase);
}

/// From 0 to 1.
inline double relative_height(double row, double column) {
  return 0.5 + 0.35 * wave(column, 389) + 0.15 * wave(row, 277, M_PI / 2);
}

/// Slopes of up to 34 degrees in every direction. About half is forest, in patches.
inline snow::Site mountain_site(double row, double column) {
  const double a = wave(column, 97) * wave(row, 131, M_PI / 2);
  const double b = wave(column, 53, 1 + M_PI / 2) * wave(row, 71, 0.5);
  snow::Site site;
  site.drift_factor = 1 + 0.2 * b;
  if (wave(column, 41, 2) + wave(row, 59, 1) + 0.6 * b > 0) {
    site.canopy_cover = 0.55 + 0.25 * a;
    site.canopy_height = 15 + 5 * a;
    site.leaf_area_index = 3 + 1.5 * b;
  }
  site.slope = 17.5 + 12 * a + 5 * b;
  site.aspect = std::fmod(std::atan2(b, a) / degree + 360, 360);
  site.latitude = 41.86;
  site.longitude = -111.5;
  site.monthly_range.fill(8);
  return site;
}

}  // namespace skerry::workflows
