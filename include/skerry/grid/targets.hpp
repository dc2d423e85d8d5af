#pragma once

#include <cstdint>
#include <vector>

namespace skerry::grid {

/// The places to grid onto, in degrees: a map's pixel centres row by row, or any sight lines.
/// A target with a NaN coordinate is off the sky and gets no samples.
struct Targets {
  std::vector<double> lon;
  std::vector<double> lat;
  /// A map's width in pixels, or 0 for sight lines. It only helps to group neighbours.
  std::int64_t row_length = 0;
};

/// What a gridder holds for each channel and target. K is the kernel, w a weight and x a value.
enum class Quantity {
  mean,    ///< sum / weight, the map; NaN where weight is 0
  weight,  ///< the sum of K w
  sum,     ///< the sum of K w x
};

}  // namespace skerry::grid
