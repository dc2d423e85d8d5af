#pragma once

// What the kernels of a MUSCL-Hancock step (van Leer 1984) share.

#include "shallow_water/active_cells.hpp"
#include "shallow_water/clock.hpp"
#include "shallow_water/far_field.hpp"

namespace skerry::shallow_water {

/// How readily a cell gives its water away.
struct alignas(16) Release {
  /// In place of an inertia, for a cell that is dry, or at rest and level with its neighbours.
  /// Nothing passes between two such cells.
  static constexpr float idle = 2;

  Word supplies;  ///< for each side, the upper 16 bits of a float
  float inertia;

  /// The most that may leave within the cell's step, through each metre of a side [m^2].
  KOKKOS_FORCEINLINE_FUNCTION float supply(int side) const {
    return same_bits<float>(static_cast<std::uint32_t>(supplies >> 16 * side) << 16);
  }
  KOKKOS_FORCEINLINE_FUNCTION void add_supply(int side, double supply) {
    supplies |= Word{same_bits<std::uint32_t>(static_cast<float>(supply)) >> 16} << 16 * side;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_idle() const { return inertia == idle; }
};

/// The water half a step on, by cell.
struct Prediction {
  PrimitiveField centres, slopes_x, slopes_y;
  PrimitiveField changes;  ///< since the step began; only with local steps
  Span<Release> releases;

  /// `ahead` halves of the cell's step beyond its middle.
  KOKKOS_FORCEINLINE_FUNCTION Values centre_at(int cell, double ahead) const {
    const Values centre = values_of(centres[cell]);
    if (ahead == 0) return centre;
    // Friction that rules a cell has already brought its speed to the end.
    const double of_speed = ahead > 0 ? ahead * min(releases[cell].inertia, 1.0F) : ahead;
    return Values::map([](auto own, auto change, auto share) { return own + share * change; },
                       centre, values_of(changes[cell]),
                       values_of({ahead, ahead, of_speed, of_speed}));
  }
};

struct StepParameters {
  Sites sites;
  Constants constants;
  Fixtures fixtures;
  FarField far_field;
  Span<Clock> clocks;  ///< one
  ActiveCells active;
  PrimitiveField water;  ///< at the start of each cell's step
  Prediction half;
  Span<const std::uint8_t> classes;  ///< with local steps
  Span<const CulvertMouth> mouths;

  /// Beyond a side with outer water. u points into the domain, in and out.
  KOKKOS_FORCEINLINE_FUNCTION Primitive outer_state(const Cell& c, int side, const Primitive& inner,
                                                    const BoundaryState& boundary) const {
    return characteristic_state(inner, toward(side ^ 1, values_of(far_field.at(c, side))), boundary,
                                constants.gravity);
  }

  /// The Courant number for a step of 1 s. `per_u` and `per_v` are inverse widths.
  KOKKOS_FORCEINLINE_FUNCTION double rate_of(const Primitive& w, double per_u, double per_v) const {
    const double c = math::sqrt(constants.gravity * w.h);
    return (math::fabs(w.u) + c) * per_u + (math::fabs(w.v) + c) * per_v;
  }

  /// Of a cell and the water outside it, where boundary(index) gives that. Infinite if the water is
  /// not finite.
  template <bool IsSpecial, class BoundaryOf>
  KOKKOS_FORCEINLINE_FUNCTION double rate_in(int cell, Stencil stencil, const CellMetric& metric,
                                             const Primitive& own,
                                             const BoundaryOf& boundary) const {
    double rate = rate_of(own, metric.per_x, metric.per_y());
    if (!is_finite(rate)) return HUGE_VAL;
    if constexpr (IsSpecial) {
      SKERRY_KEEP_LOOP
      for (int side = 0; side < 4; ++side) {
        if (stencil.beyond(side) != Beyond::edge) continue;
        const Cell c = cell_of(sites.topology, cell);
        const BoundaryState state = boundary(fixtures.boundary_of(c, side));
        if (!state.has_outer_water()) continue;
        const Primitive inner = toward(side ^ 1, values_of(own));
        const bool is_x = side < bottom;
        rate = max(rate,
                   rate_of(outer_state(c, side, inner, state), is_x ? metric.per_x : metric.per_y(),
                           is_x ? metric.per_y() : metric.per_x));
      }
    }
    return rate;
  }

  /// What culverts take of a special cell's water, and add to it.
  KOKKOS_INLINE_FUNCTION CulvertMouth mouth_in(int cell, Stencil stencil) const {
    CulvertMouth sum{0, 0};
    if (mouths.size() == 0 || !stencil.has(Stencil::pinned)) return sum;
    fixtures.for_each(sites.first_fixture[cell], [&](const Fixture& fixture) {
      if (fixture.role == Role::culvert)
        sum = {sum.taken + mouths[fixture.index].taken, sum.added + mouths[fixture.index].added};
    });
    return sum;
  }
};

}  // namespace skerry::shallow_water
