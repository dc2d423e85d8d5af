#pragma once

#include <skerry/core/math.hpp>

namespace skerry::grid::detail {

/// The same longitude within [0, 360].
KOKKOS_FORCEINLINE_FUNCTION double wrap_longitude(double lon) {
  return min(max(lon - 360 * math::floor(lon * (1.0 / 360)), 0.0), 360.0);
}

struct Point {
  double x, y, z;
};

KOKKOS_FORCEINLINE_FUNCTION Point unit_vector(double lon, double lat) {
  const SinCos l = sincos_degrees(wrap_longitude(lon));
  const SinCos b = sincos_degrees(lat);
  return {b.cos * l.cos, b.cos * l.sin, b.sin};
}

/// The unit tangent at (lon, lat) whose bearing, from north through east, has this sine and cosine.
KOKKOS_FORCEINLINE_FUNCTION Point tangent(double lon, double lat, SinCos bearing) {
  const SinCos l = sincos_degrees(wrap_longitude(lon));
  const SinCos b = sincos_degrees(lat);
  return {-bearing.cos * b.sin * l.cos - bearing.sin * l.sin,
          -bearing.cos * b.sin * l.sin + bearing.sin * l.cos, bearing.cos * b.cos};
}

}  // namespace skerry::grid::detail
