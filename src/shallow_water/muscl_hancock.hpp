#pragma once

// The kernels of a MUSCL-Hancock step (van Leer 1984).

#include "shallow_water/boundaries.hpp"

namespace skerry::shallow_water {

/// What all kernels of a step share.
struct StepParameters {
  Topology topology;
  Bed bed;
  Constants constants;
  Pyramid manning;
  FarField far_field;
  BoundaryState boundaries[4];
  double per_dx, per_dy;  ///< of the coarse cells [1/m]

  KOKKOS_FORCEINLINE_FUNCTION bool has_friction() const {
    return manning.surface.varies() || manning.surface.constant > 0;
  }

  /// As manning_drag(), in a cell that is wet.
  KOKKOS_FORCEINLINE_FUNCTION double drag(std::int64_t cell, double h) const {
    return manning_drag(
        h,
        manning.surface.varies() ? manning.mean(cell_of(topology, cell)) : manning.surface.constant,
        constants.gravity);
  }

  /// Of the face toward a neighbour of the same level, or minus infinity.
  KOKKOS_FORCEINLINE_FUNCTION double crest(std::int64_t cell, int level, int side) const {
    return bed.has_crests() && level == bed.max_level ? bed.crest(cell_of(topology, cell), side)
                                                      : -HUGE_VAL;
  }

  /// Beyond a side of a cell at the domain's edge. u is along that side's axis, in and out.
  KOKKOS_FORCEINLINE_FUNCTION Primitive ghost_state(std::int64_t cell, int side,
                                                    Primitive inner) const {
    if (boundaries[side].kind == BoundaryKind::wall) return {inner.h, inner.eta, -inner.u, inner.v};
    const double inward = side % 2 == 0 ? 1 : -1;
    const Primitive first = far_field.at(cell_of(topology, cell), side);
    const Primitive far{first.h, first.eta, inward * (side < bottom ? first.u : first.v),
                        side < bottom ? first.v : first.u};
    inner.u *= inward;
    Primitive outer = characteristic_state(inner, far, boundaries[side], constants.gravity);
    outer.u *= inward;
    return outer;
  }
};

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

/// The first half: each cell's slopes, and its water half a step on.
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

/// What a step tells the host.
struct StepStatus {
  static constexpr Word no_fault = ~Word{0};

  ExactSum inflow = {};         ///< as a depth over one coarse cell
  Word first_fault = no_fault;  ///< a cell whose depth is negative or not finite
};

/// The second half. Each cell gathers its fluxes in a fixed order, and overwrites the state. It
/// reads none of that, so a step can be taken again.
struct Correct {
  StepParameters step;
  double dt;
  Prediction half;
  Fields state;
  Span<StepStatus> status;  ///< one

  /// Nothing crosses between two cells that are dry, or in one steady uniform state.
  KOKKOS_FORCEINLINE_FUNCTION bool is_idle(std::int64_t cell, int level) const {
    if (half.inertias[cell] != Prediction::idle) return false;
    bool are_all = true;
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side) {
      const std::int32_t first = step.topology.neighbour(cell, side);
      if (first < 0) {
        are_all = are_all && step.boundaries[side].kind == BoundaryKind::wall;
        continue;
      }
      const std::int32_t second =
          step.topology.level(first) > level ? step.topology.beside(first, side) : first;
      are_all = are_all && half.inertias[first] == Prediction::idle &&
                half.inertias[second] == Prediction::idle;
    }
    return are_all;
  }

  /// The mean over the faces of one side. Adds what comes from outside the domain to `entering`.
  template <int Axis, bool IsHigh>
  KOKKOS_FORCEINLINE_FUNCTION Flux face_flux(std::int64_t cell, int level, double& entering) const {
    constexpr int side = 2 * Axis + (IsHigh ? 1 : 0);
    FaceState own = half.at_face<Axis, IsHigh>(cell);
    const bool is_own_idle = half.inertias[cell] == Prediction::idle;
    const std::int32_t first = step.topology.neighbour(cell, side);
    const auto between = [&](const FaceState& other, double crest) {
      return IsHigh ? hll_flux(own, other, crest, true, step.constants.gravity)
                    : hll_flux(other, own, crest, false, step.constants.gravity);
    };
    if (first < 0) {
      own.water.h = positive_part(own.water.h);
      const Flux flux = between({step.ghost_state(cell, side, own.water), own.inertia}, -HUGE_VAL);
      if (step.boundaries[side].kind == BoundaryKind::wall) return {0, flux.normal, 0};
      entering += IsHigh ? -flux.mass : flux.mass;
      return flux;
    }
    const int finer = step.topology.level(first) - level;
    const double crest = finer == 0 ? step.crest(cell, level, side) : -HUGE_VAL;
    const double share = finer > 0 ? 0.5 : 1;
    Flux sum{};
    SKERRY_KEEP_LOOP
    for (int face = 0; face < (finer > 0 ? 2 : 1); ++face) {
      const std::int32_t other = face == 0 ? first : step.topology.beside(first, side);
      const FaceState facing = half.at_face<Axis, !IsHigh>(other);
      if (is_own_idle && half.inertias[other] == Prediction::idle &&
          step.constants.is_dry(facing.water.h))
        continue;
      const Flux flux = between(facing, crest);
      sum = {sum.mass + share * flux.mass, sum.normal + share * flux.normal,
             sum.tangential + share * flux.tangential};
    }
    return sum;
  }

  /// The changes in a time of `per_width` times the cell's width.
  template <int Axis>
  KOKKOS_FORCEINLINE_FUNCTION Flux flux_divergence(std::int64_t cell, int level, double per_width,
                                                   double& entering) const {
    double from_outside = 0;
    const Flux in = face_flux<Axis, false>(cell, level, from_outside);
    const Flux out = face_flux<Axis, true>(cell, level, from_outside);
    entering += per_width * from_outside;
    const double pressure =
        half.inertias[cell] == Prediction::idle
            ? 0
            : 2 * step.constants.gravity * half.centres[cell].h * half.slope<Axis>(cell).eta;
    return {per_width * (in.mass - out.mass), per_width * (in.normal - out.normal - pressure),
            per_width * (in.tangential - out.tangential)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const int level = step.topology.level(cell);
    if (is_idle(cell, level)) return;
    double entering = 0;
    const Flux x =
        flux_divergence<0>(cell, level, dt * power_of_two(level) * step.per_dx, entering);
    const Flux y =
        flux_divergence<1>(cell, level, dt * power_of_two(level) * step.per_dy, entering);
    if (entering != 0 && is_finite(entering)) {
      ExactSum part;
      part.add(entering * power_of_two(-2 * level));
      add_atomically(&status[0].inflow, part);
    }
    const Primitive own = half.start[cell];
    const double h = own.h + (x.mass + y.mass);
    const double impulse_x = x.normal + y.tangential;
    const double impulse_y = y.normal + x.tangential;
    if (h < -1e-14 * own.h - 1e-18 || !is_finite(h + impulse_x + impulse_y))
      lower_to(&status[0].first_fault, cell);
    Conserved after{h, own.h * own.u, own.h * own.v};
    if (step.constants.is_dry(h)) {
      after = {positive_part(h), 0, 0};  // what is left to clip is rounding
    } else if (step.has_friction()) {
      after = with_friction(after, impulse_x, impulse_y, step.drag(cell, h), dt);
    } else {
      after = {h, after.qx + impulse_x, after.qy + impulse_y};
    }
    state.h[cell] = after.h;
    state.qx[cell] = after.qx;
    state.qy[cell] = after.qy;
  }
};

}  // namespace skerry::shallow_water
