#pragma once

// The first half of a MUSCL-Hancock step (van Leer 1984): each cell's slopes, and its water half a
// step on.

#include "shallow_water/step_parameters.hpp"

namespace skerry::shallow_water {

/// Fills `water`, and finds how often a second the fastest wave crosses a cell. That is infinite if
/// the water is not finite.
struct CourantRate {
  StepParameters step;
  Fields state;
  Span<Primitive> water;

  KOKKOS_FORCEINLINE_FUNCTION double of(std::int64_t cell) const {
    const Primitive own = water[cell] =
        step.constants.primitive(state.h[cell], state.qx[cell], state.qy[cell], state.b[cell]);
    double rate = rate_in(own, step.per_dx, step.per_dy);
    SKERRY_KEEP_LOOP
    for (int side = 0; side < 4 && step.far_field.faces.size() > 0; ++side) {
      if (step.boundaries[side].kind == BoundaryKind::wall ||
          step.topology.neighbour(cell, side) != outside)
        continue;
      const bool is_x = side < bottom;
      const Primitive inner = is_x ? own : Primitive{own.h, own.eta, own.v, own.u};
      rate = max(rate, rate_in(step.ghost_state(cell, side, inner),
                               is_x ? step.per_dx : step.per_dy, is_x ? step.per_dy : step.per_dx));
    }
    return is_finite(rate) ? rate * power_of_two(step.topology.level(cell)) : HUGE_VAL;
  }

  KOKKOS_FORCEINLINE_FUNCTION double rate_in(const Primitive& w, double per_u, double per_v) const {
    const double c = math::sqrt(step.constants.gravity * w.h);
    return (math::fabs(w.u) + c) * per_u + (math::fabs(w.v) + c) * per_v;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell, double& fastest) const {
    fastest = max(fastest, of(cell));
  }
};

/// The water half a step on, by cell.
struct Prediction {
  /// In place of an inertia, for a cell that is dry, or in a steady uniform state with its
  /// neighbours. Its water at the step's start holds, so nothing else is stored.
  static constexpr float idle = 2;

  Span<const Primitive> start;
  Span<Primitive> centres, slopes_x, slopes_y;
  Span<float> inertias;

  template <int Axis>
  KOKKOS_FORCEINLINE_FUNCTION const Primitive& slope(std::int64_t cell) const {
    return (Axis == 0 ? slopes_x : slopes_y)[cell];
  }

  template <int Axis, bool IsHigh>
  KOKKOS_FORCEINLINE_FUNCTION FaceState at_face(std::int64_t cell) const {
    const float inertia = inertias[cell];
    if (inertia == idle) return {along<Axis>(values_of(start[cell])), 1};
    return {along<Axis>(Values::map([](auto own, auto s) { return IsHigh ? own + s : own - s; },
                                    values_of(centres[cell]), values_of(slope<Axis>(cell)))),
            inertia};
  }
};

/// A cell's differences along one axis.
template <int Axis>
class Stencil {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Stencil(const StepParameters& step,
                                      const Span<const Primitive>& water, std::int64_t cell,
                                      int level, const Values& own)
      : step_(step),
        water_(water),
        level_(level),
        own_(own),
        low_(neighbour(cell, 2 * Axis)),
        high_(neighbour(cell, 2 * Axis + 1)) {}

  KOKKOS_FORCEINLINE_FUNCTION bool is_uniform() const {
    return low_.is_regular && high_.is_regular && are_equal(own_, low_.values) &&
           are_equal(own_, high_.values);
  }

  KOKKOS_FORCEINLINE_FUNCTION Primitive slope() const {
    const Values low = difference(low_.values, own_, low_.inverse_distance);
    const Values high = difference(own_, high_.values, high_.inverse_distance);
    Primitive found = low_.cell < 0    ? edge_slope(high)
                      : high_.cell < 0 ? edge_slope(low)
                                       : primitive_of(inner_slope(low, high));
    found.h = clamp(found.h, -own_[0], own_[0]);
    return found;
  }

 private:
  struct Neighbour {
    std::int32_t cell;
    bool is_regular;          ///< of the same level, and in the same body of water
    double inverse_distance;  ///< the cell's width over the distance of the centres; 0 if not in
                              ///< that body
    Values values;            ///< the mean of two finer cells
  };

  KOKKOS_FORCEINLINE_FUNCTION static Values difference(const Values& from, const Values& to,
                                                       double inverse_distance) {
    return Values::map([=](auto a, auto b) { return (b - a) * inverse_distance; }, from, to);
  }

  KOKKOS_FORCEINLINE_FUNCTION Neighbour neighbour(std::int64_t cell, int side) const {
    const std::int32_t first = step_.topology.neighbour(cell, side);
    if (first < 0) return {first, false, 0, own_};
    const int finer = step_.topology.level(first) - level_;
    Neighbour seen{first, false, 1, values_of(water_[first])};
    double h = seen.values[0];
    if (finer != 0) seen.inverse_distance = finer > 0 ? 4.0 / 3 : 2.0 / 3;
    if (finer > 0) {
      const Values second = values_of(water_[step_.topology.beside(first, side)]);
      seen.values = Values::map([](auto a, auto b) { return (a + b) / 2; }, seen.values, second);
      h = min(h, second[0]);
    }
    if (step_.constants.is_dry(h) ||
        (finer == 0 && step_.crest(cell, level_, side) >= min(own_[1], seen.values[1])))
      seen.inverse_distance = 0;
    seen.is_regular = seen.inverse_distance == 1;
    return seen;
  }

  /// The cell beyond a regular neighbour, if that is wet and of the same level too; else `outside`.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t beyond(const Neighbour& near, int side) const {
    const std::int32_t far = near.is_regular ? step_.topology.neighbour(near.cell, side) : outside;
    return far >= 0 && step_.topology.level(far) == level_ && !step_.constants.is_dry(water_[far].h)
               ? far
               : outside;
  }

  KOKKOS_FORCEINLINE_FUNCTION Values inner_slope(const Values& low, const Values& high) const {
    const double h = own_[0];
    const double of_surface = max(math::fabs(low[1]), math::fabs(high[1]));
    if (4 * of_surface < h) {
      const std::int32_t far_low = beyond(low_, 2 * Axis);
      const std::int32_t far_high = beyond(high_, 2 * Axis + 1);
      if (far_low >= 0 && far_high >= 0) {
        return fourth_order_slope(difference(values_of(water_[far_low]), low_.values, 1), low, high,
                                  difference(high_.values, values_of(water_[far_high]), 1));
      }
    }
    // A slope steeper than minmod's can pass the neighbour's surface, which dams a sheet on a hill.
    const double drop =
        min(of_surface, max(math::fabs(low[1] - low[0]), math::fabs(high[1] - high[0])));
    const double steepest = max(low_.inverse_distance, high_.inverse_distance) > 1 ? 1.5 : 2;
    return limited_slope(low, high,
                         h < 3 * drop ? clamp(0.5 + h / (2 * drop), 1.0, steepest) : steepest);
  }

  const StepParameters& step_;
  const Span<const Primitive>& water_;
  int level_;
  Values own_;
  Neighbour low_, high_;
};

struct Predict {
  StepParameters step;
  double dt;
  Prediction half;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Primitive own = half.start[cell];
    if (step.constants.is_dry(own.h)) {
      half.inertias[cell] = Prediction::idle;
      return;
    }
    const int level = step.topology.level(cell);
    const Stencil<0> in_x(step, half.start, cell, level, values_of(own));
    const Stencil<1> in_y(step, half.start, cell, level, values_of(own));
    const bool has_bed_forces = step.has_friction() || step.bed.has_crests();
    if (in_x.is_uniform() && in_y.is_uniform() && (!has_bed_forces || (own.u == 0 && own.v == 0))) {
      half.inertias[cell] = Prediction::idle;
      return;
    }
    const Primitive x = half.slopes_x[cell] = in_x.slope();
    const Primitive y = half.slopes_y[cell] = in_y.slope();

    // A slope spans half a width, so these are the changes in half of the step.
    const double per_x = dt * power_of_two(level) * step.per_dx;
    const double per_y = dt * power_of_two(level) * step.per_dy;
    const double gravity = step.constants.gravity;
    const double dh =
        max(-(per_x * (own.u * x.h + own.h * x.u) + per_y * (own.v * y.h + own.h * y.v)), -own.h);
    double du = -(per_x * (own.u * x.u + gravity * x.eta) + per_y * (own.v * y.u));
    double dv = -(per_y * (own.v * y.v + gravity * y.eta) + per_x * (own.u * x.v));
    double inertia = 1;
    if (step.has_friction()) {
      // How often friction acts within the step, at the present speed and at the one that the
      // slopes would sustain. If often, the water takes the greater of the two: the slopes leave
      // out the steps at the faces, which drive it too.
      const double drag = dt * step.drag(cell, own.h);
      const double present = drag * math::sqrt(squared(own.u) + squared(own.v));
      // The second is kept squared, since a root would lift a slope of mere rounding to 1e-9.
      const double sustained_squared = 2 * drag * math::sqrt(squared(du) + squared(dv));
      const double greater = max(present, math::sqrt(sustained_squared));
      const double sustained = greater > 0 ? sustained_squared / greater : 0;
      const double damping =
          1 / (1 + (present + sustained) / 2 + positive_part(squared(present) - sustained_squared));
      du = (du - present / 2 * own.u) * damping;
      dv = (dv - present / 2 * own.v) * damping;
      const double courant = math::sqrt(gravity * own.h) * (per_x + per_y) / 2;
      inertia = courant / (courant + greater);
    }
    half.centres[cell] = {own.h + dh, own.eta + dh, own.u + du, own.v + dv};
    half.inertias[cell] = static_cast<float>(inertia);
  }
};

}  // namespace skerry::shallow_water
