#pragma once

// The second half of a MUSCL-Hancock step. Each cell gathers its fluxes in a fixed order.

#include "shallow_water/predictor.hpp"

namespace skerry::shallow_water {

/// What a step tells the host.
struct StepStatus {
  ExactSum inflow = {};         ///< as a depth over one coarse cell
  Word first_fault = ~Word{0};  ///< a cell whose depth is negative or not finite
};

/// Overwrites the state. It reads none of it, so a step can be taken again.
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

/// Runs a kernel on the listed `border` cells, or without a list on those of the interior.
template <class Kernel>
struct InZone {
  Kernel kernel;
  Span<const std::int32_t> border;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t cell = border.size() > 0 ? border[index] : index;
    if (border.size() > 0 || kernel.step.topology.zone(cell) == Zone::interior) kernel(cell);
  }
};

}  // namespace skerry::shallow_water
