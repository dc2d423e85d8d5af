#pragma once

// The lengths and areas of cells, on a plane or on the sphere.

#include "shallow_water/terrain.hpp"

namespace skerry::shallow_water {

/// The lengths of a cell's faces over its area [1/m], and the Coriolis parameter there [1/s].
struct alignas(32) CellMetric {
  double per_x, per_south, per_north, coriolis;

  KOKKOS_FORCEINLINE_FUNCTION double per_y() const { return (per_south + per_north) / 2; }
  KOKKOS_FORCEINLINE_FUNCTION double of(int side) const {
    return side < bottom ? per_x : side == bottom ? per_south : per_north;
  }

  /// How fast a current with the eastward speed `u` turns to the right [rad/s]. The faces differ by
  /// tan(latitude) / radius.
  KOKKOS_FORCEINLINE_FUNCTION double turning(double u) const {
    return coriolis + u * (per_south - per_north);
  }
};

struct Metrics {
  bool is_on_sphere;
  double width, height;  ///< of a coarse cell, on the sphere at the equator [m]
  double per_width, per_height;
  double south, rise;  ///< the domain's least latitude, and a coarse cell's span of it [degrees]
  double coriolis;

  static Metrics of(const Case& setup) {
    const Geometry coarse = Geometry::of(setup);
    const double per_degree = setup.earth_radius * degree;
    const double width = coarse.dx * (setup.is_on_sphere ? per_degree : setup.metres_per_unit[0]);
    const double height = coarse.dy * (setup.is_on_sphere ? per_degree : setup.metres_per_unit[1]);
    return {setup.is_on_sphere, width,        height,    1 / width,
            1 / height,         coarse.south, coarse.dy, setup.coriolis};
  }

  /// At a row of a level, which need not be whole.
  KOKKOS_FORCEINLINE_FUNCTION SinCos latitude(double row, int level) const {
    return sincos_degrees(south + row * rise * power_of_two(-level));
  }

  /// As a share of width * height. Those of four children add up to their parent's.
  KOKKOS_FORCEINLINE_FUNCTION double area(const Cell& c) const {
    const double side = power_of_two(-c.level);
    if (!is_on_sphere) return side * side;
    return side * 2 * latitude(c.j + 0.5, c.level).cos * sincos_degrees(side * rise / 2).sin /
           (rise * degree);
  }

  KOKKOS_FORCEINLINE_FUNCTION double face_length(const Cell& c, int side) const {
    const double whole = side < bottom ? height
                         : is_on_sphere
                             ? width * latitude(c.j + (side == top ? 1.0 : 0.0), c.level).cos
                             : width;
    return whole * power_of_two(-c.level);
  }

  KOKKOS_FORCEINLINE_FUNCTION CellMetric on_plane(int level) const {
    const double per_y = per_height * power_of_two(level);
    return {per_width * power_of_two(level), per_y, per_y, coriolis};
  }

  KOKKOS_INLINE_FUNCTION CellMetric at(const Cell& c) const {
    if (!is_on_sphere) return on_plane(c.level);
    const double per_area = 1 / (area(c) * width * height);
    return {face_length(c, left) * per_area, face_length(c, bottom) * per_area,
            face_length(c, top) * per_area, coriolis * latitude(c.j + 0.5, c.level).sin};
  }
};

}  // namespace skerry::shallow_water
