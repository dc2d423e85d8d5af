#pragma once

// Finite volumes with hydrostatic reconstruction (Audusse et al. 2004) and the HLL flux, along one
// axis. Nothing here knows of the mesh.

#include "core/lanes.hpp"
#include "mesh/water/case.hpp"

namespace skerry::mesh::water {

/// Depth, surface and velocity. Along an axis, u is the normal part and v the tangential one.
struct alignas(32) Water {
  double h, eta, u, v;
};

struct Constants {
  double gravity, dry_depth;

  KOKKOS_FORCEINLINE_FUNCTION bool is_dry(double h) const { return h <= dry_depth; }

  KOKKOS_FORCEINLINE_FUNCTION Water water(double h, double qx, double qy, double bed) const {
    const double per_depth = is_dry(h) ? 0 : 1 / h;
    return {h, h + bed, settled(qx * per_depth), settled(qy * per_depth)};
  }

  /// Ahead of a wave the scheme spreads ever smaller speeds, down to subnormal numbers, on which a
  /// CPU is slow. Those cut here, in m/s, are lost in the rounding of any wave's speed.
  KOKKOS_FORCEINLINE_FUNCTION static double settled(double speed) {
    return math::fabs(speed) < 1e-20 ? 0 : speed;
  }
};

/// The four values of Water, which reconstruction treats alike.
using Values = Lanes<double, 4>;

KOKKOS_FORCEINLINE_FUNCTION Values values_of(const Water& water) {
  return Values::widen(reinterpret_cast<const Packet<double, 4>&>(water));
}

KOKKOS_FORCEINLINE_FUNCTION bool are_equal(const Values& a, const Values& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2] && a[3] == b[3];
}

template <int Axis>
KOKKOS_FORCEINLINE_FUNCTION Water along(const Values& values) {
  return {values[0], values[1], values[2 + Axis], values[3 - Axis]};
}

KOKKOS_FORCEINLINE_FUNCTION double magnitude(double x) { return math::fabs(x); }

template <class Vector>
KOKKOS_FORCEINLINE_FUNCTION Vector magnitude(Vector x) {
  return x < -x ? -x : x;
}

/// What lies beyond one side of a cell.
struct Beyond {
  Values values;
  double nearness;  ///< the cell's width over the distance of the centres; 0 if dry, or at the edge
};

/// From the middle of a cell to its high side: half of the slope minmod(1.5 a, (a + c) / 2, 1.5 c).
KOKKOS_FORCEINLINE_FUNCTION Values rise_of(const Beyond& low, const Values& own,
                                           const Beyond& high) {
  return Values::map(
      [&](auto below, auto here, auto above) {
        const auto a = (here - below) * low.nearness;
        const auto c = (above - here) * high.nearness;
        const auto nearer = 3 * (magnitude(a) < magnitude(c) ? a : c);
        const auto sum = a + c;
        return a * c > 0 ? (magnitude(nearer) < magnitude(sum) ? nearer : sum) / 4
                         : decltype(here){};
      },
      low.values, own, high.values);
}

/// The water at a cell's high or low side.
template <bool IsHigh>
KOKKOS_FORCEINLINE_FUNCTION Values at_side(const Values& own, const Values& rise) {
  return Values::map([](auto here, auto step) { return IsHigh ? here + step : here - step; }, own,
                     rise);
}

/// Toward the high side, for each metre of a face.
struct Flux {
  double mass, normal, tangential;
};

/// The normal part is less the pressure of the side that `is_low` names, so in still water it is 0.
KOKKOS_FORCEINLINE_FUNCTION Flux flux_between(const Water& low, const Water& high, bool is_low,
                                              double gravity) {
  const double sill = larger(low.eta - low.h, high.eta - high.h);
  // Capped, so that rounding in the bed cannot draw water from a side that has none.
  const double h_low = positive_part(smaller(low.eta - sill, low.h));
  const double h_high = positive_part(smaller(high.eta - sill, high.h));
  if (h_low + h_high == 0) return {};
  const double c_low = math::sqrt(gravity * h_low);
  const double c_high = math::sqrt(gravity * h_high);
  const double slowest = smaller(smaller(low.u - c_low, high.u - c_high), 0.0);
  const double fastest = larger(larger(low.u + c_low, high.u + c_high), 0.0);
  const double per_fan = 1 / (fastest - slowest);
  const double q_low = h_low * low.u;
  const double q_high = h_high * high.u;
  const double pressure_step = gravity / 2 * (h_high - h_low) * (h_high + h_low);
  const double mass =
      (fastest * q_low - slowest * q_high + slowest * fastest * (h_high - h_low)) * per_fan;
  const double normal =
      (fastest * (q_low * low.u) - slowest * (q_high * high.u) +
       slowest * fastest * (q_high - q_low) - (is_low ? slowest : fastest) * pressure_step) *
      per_fan;
  return {mass, normal, mass * (mass > 0 ? low.v : high.v)};
}

/// One side of the domain at one time.
struct EdgeNow {
  Edge kind;
  double level;
};

/// `inward` is 1 on the low side of the domain and -1 on the high one.
KOKKOS_FORCEINLINE_FUNCTION Water outer_water(const Water& inner, const EdgeNow& edge,
                                              double inward, double gravity) {
  if (edge.kind != Edge::level)
    return {inner.h, inner.eta, edge.kind == Edge::wall ? -inner.u : inner.u, inner.v};
  const double h = positive_part(inner.h + (edge.level - inner.eta));
  const double c = math::sqrt(gravity * h);
  // A level alone cannot drive an inflow that is faster than its waves.
  const double entering = smaller(inward * inner.u + 2 * (c - math::sqrt(gravity * inner.h)), c);
  return {h, h > 0 ? edge.level : inner.eta - inner.h, inward * entering, inner.v};
}

/// The share of a discharge that Manning's friction leaves after `seconds`. Exact at a fixed depth.
KOKKOS_FORCEINLINE_FUNCTION double left_by_friction(double h, double qx, double qy, double manning,
                                                    double seconds, const Constants& constants) {
  if (constants.is_dry(h)) return 0;
  if (manning == 0) return 1;
  return 1 / (1 + seconds * constants.gravity * squared(manning) * math::sqrt(qx * qx + qy * qy) /
                      (h * h * std::cbrt(h)));
}

}  // namespace skerry::mesh::water
