#pragma once

// One species falling through one column: the forward semi-Lagrangian remap of Juang & Hong (2010).
// Layers move with their interfaces to arrival cells, which are mapped back to the grid. Levels
// count from 0 at the ground. Only those up to the first empty one above the species take part.

#include "wsm5/properties.hpp"

#include <skerry/core/launch.hpp>

namespace skerry::wsm5::detail {

/// A column of an array.
template <class Real>
struct Levels {
  Span<Real> values;  ///< from the lowest level to the highest
  std::int64_t stride;

  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int k) const { return values[k * stride]; }
};

template <class Real>
struct FallingColumn {
  int levels;
  Real dt;
  Levels<Real> amount;  ///< the mixing ratio
  Levels<const Real> density;
  Levels<const Real> thickness;
  Levels<Real> height;  ///< scratch, levels + 1 long: of the interfaces, before and after the move
  Levels<Real> value;   ///< scratch: the layers' speeds, and after the move their mass densities

  /// `speed(k, mixing ratio)` is called for positive amounts. With `refine`, the speeds are
  /// averaged with those after a trial move. Returns the mass that reaches the ground [kg/m^2].
  template <class Speed>
  KOKKOS_FORCEINLINE_FUNCTION Real fall(const Speed& speed, bool refine) const {
    int bottom = levels;
    int top = -1;
    for (int k = 0; k < levels; ++k) {
      if (!(amount[k] > 0)) continue;
      bottom = min(bottom, k);
      top = k;
    }
    if (top < 0) return 0;
    const int count = min(top + 2, levels);
    const auto speed_or_zero = [&](int k, Real ratio) {
      return ratio > 0 ? speed(k, ratio) : Real(0);
    };

    Real z = 0;
    for (int k = 0; k < count; ++k) {
      const Real below = z;
      z += thickness[k];
      value[k] = speed_or_zero(k, amount[k]);
      height[k] = below;
    }
    height[count] = z;
    if (refine) {
      advect(count, bottom,
             [&](int k, Real old_speed, Real /*base*/, Real /*depth*/, Real stretch) {
               value[k] = (old_speed + speed_or_zero(k, amount[k] * stretch)) / 2;
             });
    }
    Real fallout = 0;
    const Real highest = z - value[count - 1] * dt;
    advect(count, 0, [&](int k, Real /*speed*/, Real base, Real depth, Real stretch) {
      const Real mass = density[k] * positive_part(amount[k]) * stretch;
      fallout += mass * min(positive_part(-base), depth);  // as in WRF, without the layer's slope
      height[k] = base;
      value[k] = mass;
    });
    height[count] = highest;
    remap(count, top);
    return fallout;
  }

  /// From the top down to `last`, calls visit(k, speed, base, depth, old depth / depth) for each
  /// arrival cell, after reading value[k] and height[k].
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void advect(int count, int last, const Visit& visit) const {
    Real above = 0;
    Real own = value[count - 1];
    Real below = value[count - 2];
    Real upper_speed = own;
    Real upper_height = height[count] - upper_speed * dt;
    for (int k = count - 1; k >= last; --k) {
      const Real two_below = k >= 2 ? value[k - 2] : 0;
      const Real old_depth = thickness[k];
      Real base_speed = Real(9) / 16 * (own + below) - Real(1) / 16 * (above + two_below);
      if (k == 1 || k == levels - 1) base_speed = (own + below) / 2;
      if (own == 0) base_speed = below;
      if (k == 0) base_speed = own;
      const Real most_closing = Real(0.05) * old_depth / dt;  // no layer shrinks by more than 5%
      base_speed = max(base_speed, upper_speed - most_closing);
      const Real base = height[k] - base_speed * dt;
      const Real depth = upper_height - base;
      visit(k, own, base, depth, old_depth / depth);
      upper_speed = base_speed;
      upper_height = base;
      above = own;
      own = below;
      below = two_below;
    }
  }

  /// An arrival cell, whose piecewise-linear density runs from mean - slope at its base to
  /// mean + slope at its top.
  struct ArrivalCell {
    int k;
    Real base, depth, mean, slope;

    KOKKOS_FORCEINLINE_FUNCTION Real fraction(Real z) const { return (z - base) / depth; }
    /// The mass below `x`, from 0 to 1, over the depth.
    KOKKOS_FORCEINLINE_FUNCTION Real integral(Real x) const {
      return (slope * x + (mean - slope)) * x;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION ArrivalCell arrival_cell(int k, int count) const {
    const Real base = height[k];
    const Real roof = height[k + 1];
    ArrivalCell layer{k, base, roof - base, value[k], 0};
    if (k == 0 || k + 1 == count || layer.mean == 0) return layer;
    const Real up = (value[k + 1] - layer.mean) / (height[k + 2] - base);
    const Real down = (layer.mean - value[k - 1]) / (roof - height[k - 1]);
    const Real slope = layer.depth * (up + down) / 2;
    if (up * down > 0 && math::fabs(slope) <= layer.mean) layer.slope = slope;
    return layer;
  }

  /// Sets amount[0] to amount[top] to the means of the arrival cells.
  KOKKOS_FORCEINLINE_FUNCTION void remap(int count, int top) const {
    // As in WRF, a grid layer that reaches above the base of the column's highest layer is emptied.
    const Real ceiling = count == levels ? height[count - 1] : height[count];
    int next = 0;
    while (next + 1 < count && height[next + 1] < 0) ++next;
    ArrivalCell low = arrival_cell(next, count);
    Real from = low.fraction(0);
    Real z = 0;
    for (int k = 0; k <= top; ++k) {
      z += thickness[k];
      if (z > ceiling) {
        amount[k] = 0;
        continue;
      }
      Real mass = low.depth * (low.mean - low.integral(from));
      Real depth = low.depth * (1 - from);
      for (; next + 1 < count && height[next + 1] < z; ++next) {
        if (next == low.k) continue;
        const Real whole = height[next + 1] - height[next];
        mass += whole * value[next];
        depth += whole;
      }
      Real mean = 0;
      if (next == low.k) {
        const Real to = low.fraction(z);
        mean = low.slope * (from + to) + (low.mean - low.slope);
        from = to;
      } else {
        low = arrival_cell(next, count);
        from = low.fraction(z);
        mean = (mass + low.depth * low.integral(from)) / (depth + low.depth * from);
      }
      amount[k] = positive_part(mean / density[k]);
    }
  }
};

}  // namespace skerry::wsm5::detail
