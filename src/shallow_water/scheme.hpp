#pragma once

// The scheme along one axis: limited slopes, the hydrostatic reconstruction of Audusse et al.
// (2004) with the HLL flux, and friction. Only operations that IEEE 754 defines are used, and none
// is fused, so every backend gives the same bits.

#include "mesh/adaptation.hpp"

#include <skerry/core/lanes.hpp>

namespace skerry::shallow_water {

using mesh::detail::minmod;

/// The primitive variables: depth, surface and velocity. Along an axis, u is the normal part and v
/// the tangential one.
struct alignas(32) Primitive {
  double h, eta, u, v;
};

/// Primitives by cell, in two halves, since 16 bytes are the most that a GPU's thread moves at
/// once. Whole records would make each access touch twice the memory.
struct PrimitiveField {
  using Half = Packet<double, 2>;

  Span<Half> heights, velocities;

  KOKKOS_FORCEINLINE_FUNCTION Primitive operator[](std::int64_t cell) const {
    const Half height = heights[cell];
    const Half velocity = velocities[cell];
    return {height.lane[0], height.lane[1], velocity.lane[0], velocity.lane[1]};
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(std::int64_t cell, const Primitive& water) const {
    heights[cell] = {{water.h, water.eta}};
    velocities[cell] = {{water.u, water.v}};
  }
  std::vector<Span<Half>> columns() const { return {heights, velocities}; }
};

struct Conserved {
  double h, qx, qy;
};

struct Constants {
  double gravity, dry_depth, per_gravity;

  static Constants of(double gravity, double dry_depth) {
    return {gravity, dry_depth, 1 / gravity};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_dry(double h) const { return h <= dry_depth; }

  KOKKOS_FORCEINLINE_FUNCTION Primitive primitive(double h, double qx, double qy,
                                                  double bed) const {
    const double per_depth = is_dry(h) ? 0 : 1 / h;
    return {h, h + bed, flush_to_zero(qx * per_depth), flush_to_zero(qy * per_depth)};
  }

  /// Ahead of a wave the scheme spreads ever smaller speeds, down to subnormal numbers, on which a
  /// CPU is slow. Those cut here, in m/s, are lost in the rounding of any wave's speed.
  KOKKOS_FORCEINLINE_FUNCTION static double flush_to_zero(double speed) {
    return math::fabs(speed) < 1e-20 ? 0 : speed;
  }
};

/// The four primitive variables, which reconstruction treats alike.
using Values = Lanes<double, 4>;

KOKKOS_FORCEINLINE_FUNCTION Values values_of(const Primitive& water) {
  return Values::widen(reinterpret_cast<const Packet<double, 4>&>(water));
}

KOKKOS_FORCEINLINE_FUNCTION Primitive primitive_of(const Values& values) {
  return {values[0], values[1], values[2], values[3]};
}

KOKKOS_FORCEINLINE_FUNCTION Primitive along(int axis, const Values& values) {
  return {values[0], values[1], axis == 0 ? values[2] : values[3],
          axis == 0 ? values[3] : values[2]};
}

/// With u toward a side of the cell.
KOKKOS_FORCEINLINE_FUNCTION Primitive toward(int side, const Values& values) {
  Primitive water = along(side / 2, values);
  water.u = side % 2 == 0 ? -water.u : water.u;
  return water;
}

/// x^(-1/3) for a positive x in the normal range, to two roundings.
KOKKOS_FORCEINLINE_FUNCTION double inverse_cube_root(double x) {
  const auto high = static_cast<std::uint32_t>(same_bits<std::uint64_t>(x) >> 32);
  auto root = same_bits<double>(std::uint64_t{0x553ef0ffU - high / 3} << 32);  // within 3.5%
  SKERRY_UNROLL
  for (int pass = 0; pass < 2; ++pass) {  // four terms of the series of (1 - error)^(-1/3)
    const double error = 1 - (x * root) * (root * root);
    root += (root * error) * (1.0 / 3 + error * (2.0 / 9 + error * (14.0 / 81)));
  }
  return root;
}

/// h^(5/3), by which Manning's discharge grows. 0 for a depth that is not positive.
KOKKOS_FORCEINLINE_FUNCTION double conveyance(double h) {
  return h > 1e-100 ? h * h * inverse_cube_root(h) : 0;
}

// A slope is given as the change from a cell's middle to its high side.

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
        return clamp((7 * (a + c) - (far_a + far_c)) * (1.0 / 24), min(bound, zero) - slack,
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

/// Toward the high side, for each metre of a face.
struct Flux {
  double mass, normal, tangential;
};

/// The water of one cell at a face.
struct FaceState {
  Primitive water;
  double inertia;  ///< 1 if waves cross the cell undamped, and near 0 if friction rules it
  double supply;   ///< the most that may leave through the face [m^2/s]
};

/// Cuts a flux to what the cell that it leaves can supply, so that no depth goes negative.
KOKKOS_FORCEINLINE_FUNCTION Flux within_supply(double mass, double normal, const FaceState& low,
                                               const FaceState& high) {
  if (mass > low.supply || -mass > high.supply) {
    const double limited = mass > 0 ? low.supply : -high.supply;
    normal += (limited - mass) * (mass > 0 ? low.water.u : high.water.u);
    mass = limited;
  }
  return {mass, normal, mass * (mass > 0 ? low.water.v : high.water.v)};
}

/// hll_flux() against the water's mirror image. `toward` is the velocity into the wall.
KOKKOS_FORCEINLINE_FUNCTION Flux wall_flux(double depth, double toward, double gravity) {
  const double h = positive_part(depth);
  return {0, h * toward * (toward + (math::fabs(toward) + math::sqrt(gravity * h))), 0};
}

/// The discharge of water over a step that leaves it the depth `over_sill`. Slow water passes a low
/// step whole: cutting its discharge would make a rough sea bed damp long waves. That ends at a
/// quarter of the depth, or of the waves' speed.
KOKKOS_FORCEINLINE_FUNCTION double discharge_over(const Primitive& water, double over_sill,
                                                  double per_gravity) {
  const double room = over_sill - 0.75 * water.h - 4 * per_gravity * squared(water.u);
  return water.u * (over_sill + positive_part(min(water.h - over_sill, room)));
}

/// The normal part is less the pressure of the low side, so in still water it is 0. The mirror
/// image of a face has exactly the opposite flux of mass, so each cell can see itself as the low
/// side. `crest` is the height of a ridge on the face, or minus infinity.
KOKKOS_FORCEINLINE_FUNCTION Flux hll_flux(const FaceState& low_side, const FaceState& high_side,
                                          double crest, const Constants& constants) {
  const double gravity = constants.gravity;
  const Primitive& low = low_side.water;
  const Primitive& high = high_side.water;
  const double ground = max(low.eta - low.h, high.eta - high.h);
  const double sill = max(ground, crest);
  // Capped, so that rounding in the bed cannot draw water from a side that has none.
  const double h_low = positive_part(min(low.eta - sill, low.h));
  const double h_high = positive_part(min(high.eta - sill, high.h));
  if (h_low + h_high == 0) return {};
  const double c_low = math::sqrt(gravity * h_low);
  const double c_high = math::sqrt(gravity * h_high);
  const double slowest = min(min(low.u - c_low, high.u - c_high), 0.0);
  const double fastest = max(max(low.u + c_low, high.u + c_high), 0.0);
  const double per_fan = 1 / (fastest - slowest);
  const double q_low = discharge_over(low, h_low, constants.per_gravity);
  const double q_high = discharge_over(high, h_high, constants.per_gravity);
  const double pressure_step = gravity / 2 * (h_high - h_low) * (h_high + h_low);
  double mass =
      (fastest * q_low - slowest * q_high + slowest * fastest * (h_high - h_low)) * per_fan;
  double normal = (fastest * (q_low * low.u) - slowest * (q_high * high.u) +
                   slowest * fastest * (q_high - q_low) - slowest * pressure_step) *
                  per_fan;
  if (low_side.inertia + high_side.inertia < 2 && crest <= ground) {
    // HLL lets a sheet spill over every step of the bed at the speed of its waves, which friction
    // does not allow. There the mass is carried upwind instead, and the step drives it as a slope
    // (Chen and Noelle 2017).
    const double friction =
        1 - (h_low * low_side.inertia + h_high * high_side.inertia) / (h_low + h_high);
    mass += friction * ((positive_part(q_low) + min(q_high, 0.0)) - mass);
    normal -= friction * gravity * h_low * positive_part(sill - high.eta);
  }
  return within_supply(mass, normal, low_side, high_side);
}

/// Manning's friction slows water by this times the square of its speed [1/m]. `roughness` is g
/// n^2.
KOKKOS_FORCEINLINE_FUNCTION double manning_drag(double h, double roughness) {
  return roughness * squared(squared(inverse_cube_root(h)));
}

/// Sets the velocity after a step with friction, in which all other forces add (du, dv). `drag` is
/// manning_drag() times the step. It follows the solution of du/dt = F - k |u| u, so it is exact
/// without other forces, and ends at Manning's speed however long the step is.
KOKKOS_FORCEINLINE_FUNCTION void accelerate_with_friction(Primitive& water, double du, double dv,
                                                          double drag) {
  const double resisted = math::sqrt(1 + drag * math::sqrt(squared(du) + squared(dv)));
  const double share = 1 / (resisted + drag * math::sqrt(squared(water.u) + squared(water.v)));
  water.u = share * (resisted * water.u + du);
  water.v = share * (resisted * water.v + dv);
}

}  // namespace skerry::shallow_water
