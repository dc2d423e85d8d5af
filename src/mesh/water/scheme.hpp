#pragma once

// Finite volumes with hydrostatic reconstruction (Audusse et al. 2004) and the HLL flux, along one
// axis. Nothing here knows of the mesh.

#include "core/launch.hpp"
#include "mesh/water/case.hpp"

namespace skerry::mesh::water {

/// Depth, surface and velocity. Along an axis, u is the normal part and v the tangential one.
struct alignas(16) Water {
  double h, eta, u, v;
};

struct Constants {
  double gravity, dry_depth;

  KOKKOS_FORCEINLINE_FUNCTION bool is_dry(double h) const { return h <= dry_depth; }

  KOKKOS_FORCEINLINE_FUNCTION Water water(double h, double qx, double qy, double bed) const {
    const double per_depth = is_dry(h) ? 0 : 1 / h;
    return {h, h + bed, qx * per_depth, qy * per_depth};
  }
};

/// a + share (b - c).
KOKKOS_FORCEINLINE_FUNCTION Water moved(const Water& a, double share, const Water& b,
                                        const Water& c = {}) {
  return {a.h + share * (b.h - c.h), a.eta + share * (b.eta - c.eta), a.u + share * (b.u - c.u),
          a.v + share * (b.v - c.v)};
}

KOKKOS_FORCEINLINE_FUNCTION Water mean_of(const Water& a, const Water& b) {
  return {(a.h + b.h) / 2, (a.eta + b.eta) / 2, (a.u + b.u) / 2, (a.v + b.v) / 2};
}

/// Half of minmod(1.5 a, (a + c) / 2, 1.5 c).
KOKKOS_FORCEINLINE_FUNCTION double half_slope(double a, double c) {
  const double nearer = 3 * (math::fabs(a) < math::fabs(c) ? a : c);
  const double sum = a + c;
  return a * c > 0 ? (math::fabs(nearer) < math::fabs(sum) ? nearer : sum) / 4 : 0;
}

/// What lies beyond one side of a cell.
struct Beyond {
  Water water;
  double nearness;  ///< the cell's width over the distance of the centres; 0 if dry, or at the edge
};

/// From the middle of a cell to its high side.
KOKKOS_FORCEINLINE_FUNCTION Water rise_of(const Beyond& low, const Water& own, const Beyond& high) {
  const auto of = [&](double below, double here, double above) {
    return half_slope((here - below) * low.nearness, (above - here) * high.nearness);
  };
  return {of(low.water.h, own.h, high.water.h), of(low.water.eta, own.eta, high.water.eta),
          of(low.water.u, own.u, high.water.u), of(low.water.v, own.v, high.water.v)};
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
