#pragma once

// The first half of a step: each cell's slopes, and its water half a step on.

#include "shallow_water/step.hpp"

namespace skerry::shallow_water {

/// From the differences over a cell's width toward its neighbours.
KOKKOS_FORCEINLINE_FUNCTION Values second_order_slope(double h, const Values& low,
                                                      const Values& high, double steepest) {
  const double of_surface = max(math::fabs(low[1]), math::fabs(high[1]));
  // A slope steeper than minmod's can pass the neighbour's surface, which dams a sheet on a hill.
  const double drop =
      min(of_surface, max(math::fabs(low[1] - low[0]), math::fabs(high[1] - high[0])));
  return limited_slope(low, high,
                       h < 3 * drop ? clamp(0.5 + h / (2 * drop), 1.0, steepest) : steepest);
}

KOKKOS_FORCEINLINE_FUNCTION Values difference(const Values& from, const Values& to) {
  return Values::map([](auto a, auto b) { return b - a; }, from, to);
}

/// What acts on a wet cell within its step, beside its slopes.
struct CellForces {
  CellMetric metric;
  double dt, gravity;
  double roughness;  ///< g n^2
  double rain;       ///< less the steady loss [m/s]
  bool turns;
};

/// The change of the water in half a step. Sets the `inertia`.
KOKKOS_FORCEINLINE_FUNCTION Primitive half_step(const Primitive& own, const Primitive& x,
                                                const Primitive& y, double celerity,
                                                const CellForces& forces, float& inertia) {
  // A slope spans half a width, so these give the changes in half of the step.
  const double dt = forces.dt;
  const double per_x = dt * forces.metric.per_x;
  const double per_y = dt * forces.metric.per_y();
  double dh = dt / 2 * forces.rain -
              (per_x * (own.u * x.h + own.h * x.u) + per_y * (own.v * y.h + own.h * y.v));
  double du = -(per_x * (own.u * x.u + forces.gravity * x.eta) + per_y * (own.v * y.u));
  double dv = -(per_y * (own.v * y.v + forces.gravity * y.eta) + per_x * (own.u * x.v));
  if (forces.turns) {
    const double angle = dt / 2 * forces.metric.turning(own.u);
    dh += dt / 2 * own.h * own.v * (forces.metric.per_south - forces.metric.per_north);
    du += angle * own.v;
    dv -= angle * own.u;
  }
  dh = max(dh, -own.h);
  inertia = 1;
  if (forces.roughness > 0) {
    // How often friction acts within the step, at the present speed and at the one that the slopes
    // would sustain. If often, the water takes the greater of the two: the slopes leave out the
    // steps at the faces, which drive it too.
    const double drag = dt * manning_drag(own.h, forces.roughness);
    const double present = drag * math::sqrt(squared(own.u) + squared(own.v));
    // The second is kept squared, since a root would lift a slope of mere rounding to 1e-9.
    const double sustained_squared = 2 * drag * math::sqrt(squared(du) + squared(dv));
    const double greater = max(max(present, math::sqrt(sustained_squared)), 1e-100);
    const double damping =
        greater /
        (greater * (1 + present / 2 + positive_part(squared(present) - sustained_squared)) +
         sustained_squared / 2);
    du = (du - present / 2 * own.u) * damping;
    dv = (dv - present / 2 * own.v) * damping;
    const double courant = celerity * (per_x + per_y) / 2;
    inertia = static_cast<float>(courant / (courant + greater));
  }
  return {dh, dh, du, dv};
}

/// Shares a cell's water, of the depth `h`, among its faces, in proportion to the most that HLL
/// would pass from its own state. Below a Courant number of 1 a smooth flow needs less than that.
KOKKOS_FORCEINLINE_FUNCTION Release release_of(double h, const Primitive& centre,
                                               const Primitive& x, const Primitive& y,
                                               double celerity, const CellMetric& metric,
                                               float inertia) {
  const auto pull = [&](double depth, double outward) {
    return positive_part(depth) * (positive_part(outward) + celerity / 2);
  };
  const double pulls[4] = {
      pull(centre.h - x.h, x.u - centre.u), pull(centre.h + x.h, centre.u + x.u),
      pull(centre.h - y.h, y.v - centre.v), pull(centre.h + y.h, centre.v + y.v)};
  const double total = (pulls[0] + pulls[1]) * metric.per_x +
                       (pulls[2] * metric.per_south + pulls[3] * metric.per_north);
  const double share = total > 1e-100 ? (1 - 1e-6) * h / total : 0;  // the margin is for the floats
  Release release{0, inertia};
  SKERRY_UNROLL
  for (int side = 0; side < 4; ++side) release.add_supply(side, share * pulls[side]);
  return release;
}

template <bool IsLocal>
struct Predict {
  StepParameters step;
  int starting;   ///< the highest class whose step begins
  bool is_fresh;  ///< no cell has a prediction yet

  static constexpr std::uint32_t skipped = 0;

  KOKKOS_FORCEINLINE_FUNCTION int groups() const {
    const Clock& clock = step.clocks[0];
    return is_fresh                                            ? -1
           : clock.ending < 0 || clock.of_class[0].length == 0 ? 0
                                                               : clock.predicted_groups;
  }

  /// Of a cell that may be in the middle of a longer step.
  KOKKOS_FORCEINLINE_FUNCTION Values now(int cell) const {
    if constexpr (IsLocal) {
      const int own = step.classes[cell];
      if (own > starting) return step.half.centre_at(cell, step.clocks[0].of_class[own].now);
    }
    return values_of(step.water[cell]);
  }

  /// The difference from the low cell to the high across a side, over one width of this cell. It is
  /// 0 unless both are in one body of water. `near` has the neighbour's water, and gets the mean of
  /// two.
  KOKKOS_FORCEINLINE_FUNCTION Values difference_across(int cell, Stencil stencil, int side,
                                                       const Values& own, Values& near,
                                                       bool& is_regular) const {
    const Beyond beyond = stencil.beyond(side);
    double h = near[0];
    double weight = beyond == Beyond::coarser ? 2.0 / 3 : 1;
    if (beyond == Beyond::finer) {
      const Values second =
          now(step.sites.topology.beside(step.sites.nears[cell].lane[side], side));
      near = Values::map([](auto a, auto b) { return (a + b) / 2; }, near, second);
      h = min(h, second[0]);
      weight = 4.0 / 3;
    }
    if (step.constants.is_dry(h) || (stencil.has(Stencil::crest, side) &&
                                     step.sites.crests[cell].lane[side] >= min(own[1], near[1])))
      weight = 0;
    is_regular = is_regular && weight == 1 && stencil.has(Stencil::far_cell, side);
    const Values whole = side % 2 == 0 ? difference(near, own) : difference(own, near);
    return Values::map([=](auto a) { return a * weight; }, whole);
  }

  KOKKOS_FORCEINLINE_FUNCTION Primitive slope(int cell, Stencil stencil, int axis,
                                              const Values& own) const {
    const int side = 2 * axis;
    const Links& near = step.sites.nears[cell];
    const Links& far = step.sites.fars[cell];
    Values below = now(near.lane[side]);
    Values above = now(near.lane[side + 1]);
    const Values before = now(far.lane[side]);
    const Values after = now(far.lane[side + 1]);
    bool is_regular = !step.constants.is_dry(min(before[0], after[0]));
    const Values far_low = difference(before, below);
    const Values far_high = difference(above, after);
    const Values low = difference_across(cell, stencil, side, own, below, is_regular);
    const Values high = difference_across(cell, stencil, side + 1, own, above, is_regular);
    const Beyond beyond_low = stencil.beyond(side);
    const Beyond beyond_high = stencil.beyond(side + 1);
    Primitive found =
        is_regular && 4 * max(math::fabs(low[1]), math::fabs(high[1])) < own[0]
            ? primitive_of(fourth_order_slope(far_low, low, high, far_high))
        : max(beyond_low, beyond_high) >= Beyond::wall
            ? edge_slope(Values::map([](auto a, auto b) { return a + b; }, low, high))  // one is 0

            : primitive_of(second_order_slope(
                  own[0], low, high, max(beyond_low, beyond_high) == Beyond::finer ? 1.5 : 2));
    found.h = clamp(found.h, -own[0], own[0]);
    return found;
  }

  /// Whether a wet cell and its neighbours are still, under one surface but for rounding.
  KOKKOS_FORCEINLINE_FUNCTION bool is_at_rest(int cell, Stencil stencil,
                                              const Primitive& own) const {
    if (own.u != 0 || own.v != 0 || step.sites.infiltration != InfiltrationKind::none) return false;
    bool is_level = true;
    step.sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
      const Primitive near = primitive_of(now(other));
      const double rounding = 0x1p-51 * (math::fabs(own.eta) + own.h + near.h);
      is_level = is_level && near.u == 0 && near.v == 0 && near.eta >= own.eta - rounding &&
                 (near.eta <= own.eta + rounding || step.constants.is_dry(near.h));
    });
    return is_level;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int cell, Stencil stencil) const {
    const int own_class = IsLocal ? step.classes[cell] : 0;
    if (own_class > starting) return;
    const Prediction& half = step.half;
    const Sites& sites = step.sites;
    const Primitive own = step.water[cell];
    const bool is_dry = step.constants.is_dry(own.h);
    const double rain = sites.rain[cell];
    const bool is_idle =
        !stencil.has(Stencil::special) && rain == 0 && (is_dry || is_at_rest(cell, stencil, own));
    const bool was_idle = is_fresh || half.releases[cell].is_idle();
    if (is_idle && was_idle && !is_fresh && half.centres[cell].h == own.h) return;
    if (was_idle && (!is_idle || stencil.has(Stencil::border)))
      step.active.wake_around(sites, cell, stencil);

    const CellMetric metric = sites.metric(cell, stencil.level());
    const double celerity = math::sqrt(step.constants.gravity * own.h);
    Primitive x{};
    Primitive y{};
    Primitive change{};
    float inertia = is_idle ? Release::idle : 1;
    if (!is_idle && !is_dry) {
      x = slope(cell, stencil, 0, values_of(own));
      y = slope(cell, stencil, 1, values_of(own));
      const CellForces forces{metric,
                              step.clocks[0].of_class[own_class].planned,
                              step.constants.gravity,
                              sites.roughness[cell],
                              rain > 0 ? positive_part(rain - sites.loss_rate[cell]) : 0,
                              sites.turns()};
      change = half_step(own, x, y, celerity, forces, inertia);
    }
    const Primitive centre{own.h + change.h, own.eta + change.eta, own.u + change.u,
                           own.v + change.v};
    const double kept = stencil.has(Stencil::special) ? 1 - step.mouth_in(cell, stencil).taken : 1;
    half.centres.set(cell, centre);
    half.slopes_x.set(cell, x);
    half.slopes_y.set(cell, y);
    if (half.changes.heights.size() > 0 && (own_class > 0 || is_idle))
      half.changes.set(cell, change);
    half.releases[cell] = release_of(kept * own.h, centre, x, y, celerity, metric, inertia);
  }
};

}  // namespace skerry::shallow_water
