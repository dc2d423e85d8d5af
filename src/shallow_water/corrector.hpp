#pragma once

// The second half of a step. Each cell gathers its fluxes in a fixed order. With local steps a face
// takes the shorter step of its two cells, and the slower one adds those up (Sanders 2008).

#include "shallow_water/maps.hpp"
#include "shallow_water/step.hpp"

namespace skerry::shallow_water {

/// Where the special cells add what crosses their faces.
struct Tallies {
  static constexpr int lanes = 16;  ///< of each boundary total, so that few cells share an address

  /// The volumes in and out [m^3], then for each step the sections' discharges [m^3/s].
  Span<ExactSum> sums;
  int sections;

  static int count(int sections) { return 2 * lanes + most_steps * sections; }
  KOKKOS_FORCEINLINE_FUNCTION static int of_boundary(bool is_out, int lane) {
    return (is_out ? lanes : 0) + lane;
  }
  KOKKOS_FORCEINLINE_FUNCTION int of_section(int step, int section) const {
    return 2 * lanes + step * sections + section;
  }

  KOKKOS_INLINE_FUNCTION void add(int index, double term) const {
    if (term == 0 || !is_finite(term)) return;
    ExactSum part;
    part.add(term);
    add_atomically(&sums[index], part);
  }
};

/// Adds the impulses of the surface's slopes within a cell, and of the Earth's turning and
/// curvature.
KOKKOS_FORCEINLINE_FUNCTION void add_forces(Conserved& gain, const Primitive& middle,
                                            double slope_x, double slope_y,
                                            const CellMetric& metric, double seconds,
                                            double gravity, bool turns) {
  const double depth_time = positive_part(middle.h) * seconds;
  gain.qx -= 2 * gravity * depth_time * (metric.per_x * slope_x);
  gain.qy -= 2 * gravity * depth_time * (metric.per_y() * slope_y);
  if (!turns) return;
  gain.qx += depth_time * metric.turning(middle.u) * middle.v;
  gain.qy -= depth_time * metric.turning(middle.u) * middle.u;
}

/// The water at the end of a step, from that at its start and what it gained. `drag` is the step
/// times g n^2.
KOKKOS_FORCEINLINE_FUNCTION Primitive after_step(const Primitive& own, const Conserved& gain,
                                                 double drag, const Constants& constants) {
  const double h = own.h + gain.h;
  if (constants.is_dry(h)) return {positive_part(h), 0, 0, 0};  // what is left to clip is rounding
  const double per_depth = 1 / h;
  const double kept = own.h * per_depth;
  Primitive after{h, 0, own.u * kept, own.v * kept};
  if (drag > 0) {
    accelerate_with_friction(after, gain.qx * per_depth, gain.qy * per_depth,
                             manning_drag(h, drag));
  } else {
    after.u += gain.qx * per_depth;
    after.v += gain.qy * per_depth;
  }
  if (kept > 4) {
    // What a draining cell keeps of its momentum is mostly error. Its water runs no faster than the
    // front of a dam break from it would.
    const double most =
        math::fabs(own.u) + math::fabs(own.v) + 2 * math::sqrt(constants.gravity * own.h);
    const double speed = math::sqrt(squared(after.u) + squared(after.v));
    if (speed > most) after = {h, 0, after.u * (most / speed), after.v * (most / speed)};
  }
  return {h, 0, Constants::flush_to_zero(after.u), Constants::flush_to_zero(after.v)};
}

/// Special cells have a kernel of their own, whose registers the others need not pay for.
template <bool IsLocal, bool IsSpecial>
struct Correct {
  StepParameters step;
  Fields state;                     ///< for the bed and what has soaked in
  Span<const std::uint8_t> visits;  ///< the least class of a cell and its neighbours
  Span<Conserved> gains;            ///< so far, of the cells that are visited within their steps
  Span<const ForcingState> forcings;
  Span<double> depths;  ///< of the probes
  Tallies tallies;
  PeakRecorder peaks;

  static constexpr std::uint32_t skipped = IsSpecial ? 0U : Stencil::special;

  KOKKOS_FORCEINLINE_FUNCTION int groups() const {
    return step.clocks[0].ending < 0 ? 0 : step.active.count[0];
  }

  /// At a cell's side, in the middle of the face's step, with u toward the side `frame`.
  KOKKOS_FORCEINLINE_FUNCTION FaceState at_face(int cell, int side, int frame, int own_class,
                                                int face_class) const {
    const Clock::Step& own = step.clocks[0].of_class[own_class];
    const Prediction& half = step.half;
    const Values centre =
        IsLocal ? half.centre_at(cell, own.middles[face_class]) : values_of(half.centres[cell]);
    const Values slope = values_of((side < bottom ? half.slopes_x : half.slopes_y)[cell]);
    const double sign = side % 2 == 0 ? -1 : 1;
    const Release release = half.releases[cell];
    return {toward(frame, Values::map([=](auto a, auto s) { return a + sign * s; }, centre, slope)),
            min(release.inertia, 1.0F), release.supply(side) * own.per_planned};
  }

  /// Calls visit(fixture) for those of a role at a side, or for a side of -1 in the cell.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_fixtures(int cell, Stencil stencil, Role role, int side,
                                                const Visit& visit) const {
    if (!stencil.has(Stencil::pinned)) return;
    step.fixtures.for_each(step.sites.first_fixture[cell], [&](const Fixture& fixture) {
      if (fixture.role == role && fixture.side == side) visit(fixture);
    });
  }

  /// Out through the domain's edge.
  KOKKOS_FORCEINLINE_FUNCTION Flux edge_flux(int cell, Stencil stencil, int side,
                                             FaceState own) const {
    const double gravity = step.constants.gravity;
    const Cell c = cell_of(step.sites.topology, cell);
    const int index = step.fixtures.boundary_of(c, side);
    const ForcingState& forcing = forcings[index];
    own.water.h = positive_part(own.water.h);
    const Primitive inner = mirrored(own.water);
    Flux flux{};
    if (forcing.boundary.has_outer_water()) {
      const Primitive outer = step.outer_state(c, side, inner, forcing.boundary);
      flux = hll_flux(own, {mirrored(outer), own.inertia, HUGE_VAL}, -HUGE_VAL, step.constants);
    } else {
      Primitive outer = brink_state(inner, gravity);
      // No outlet acts on a flow that arrives faster than its waves.
      const bool is_supercritical = inner.u < 0 && squared(inner.u) > gravity * inner.h;
      if (forcing.boundary.kind == BoundaryKind::discharge ||
          (forcing.boundary.kind == BoundaryKind::normal_depth && !is_supercritical)) {
        double q = 0;
        if (forcing.boundary.kind == BoundaryKind::normal_depth) {
          const double slope = step.fixtures.forcings[index].slope;
          q = max(-conveyance(inner.h) *
                      math::sqrt(slope * gravity / max(step.sites.roughness[cell], 1e-100)),
                  outer.h * outer.u);
        }
        for_fixtures(cell, stencil, Role::inlet, side, [&](const Fixture& inlet) {
          for (int k = 0; k < 2; ++k)
            q += forcing.weights[k] * inlet.weight * conveyance(forcing.stages[k] - inlet.height);
        });
        outer = given_flow_state(inner, q, gravity);
      }
      flux = flux_of(mirrored(outer), inner.h, gravity);
      flux = within_supply(flux.mass, flux.normal, own, {mirrored(outer), 1, HUGE_VAL});
    }
    const double volume =
        flux.mass * step.sites.metrics.face_length(c, side) * step.clocks[0].of_class[0].length;
    tallies.add(Tallies::of_boundary(volume > 0, cell % Tallies::lanes), math::fabs(volume));
    return flux;
  }

  /// Replaces the flux through a face whose crest is a weir's, and is not below the ground.
  KOKKOS_FORCEINLINE_FUNCTION void over_weir(int cell, Stencil stencil, int side,
                                             const FaceState& low, const FaceState& high,
                                             double crest, Flux& flux) const {
    double coefficient = -1;
    for_fixtures(cell, stencil, Role::weir, side, [&](const Fixture& weir) {
      if (weir.height == crest) coefficient = weir.weight;
    });
    if (coefficient < 0 ||
        crest + 1e-9 < max(low.water.eta - low.water.h, high.water.eta - high.water.h))
      return;
    const double gravity = step.constants.gravity;
    const double q = clamp(weir_discharge(low.water, high.water, crest, coefficient, gravity),
                           -high.supply, low.supply);
    Primitive inner = mirrored(low.water);
    inner.h = positive_part(inner.h);
    flux = {q, flux_of(given_flow_state(inner, -q, gravity), inner.h, gravity).normal,
            q * (q > 0 ? low.water.v : high.water.v)};
  }

  struct Surroundings {
    bool has_dry;
    int slowest;  ///< the highest class, as if on cells of this one's size
  };

  /// What leaves through a side in the steps that end now [m^2]. u points out of the cell.
  KOKKOS_FORCEINLINE_FUNCTION Flux outflow(int cell, Stencil stencil, int side, int own_class,
                                           bool is_idle, Surroundings& around) const {
    const Clock& clock = step.clocks[0];
    const double gravity = step.constants.gravity;
    const Beyond beyond = stencil.beyond(side);
    Flux sum{};
    std::int32_t other = step.sites.nears[cell].lane[side];
    SKERRY_KEEP_LOOP
    for (int faces = beyond == Beyond::finer ? 2 : 1; faces > 0; --faces) {
      const int other_class = IsLocal ? step.classes[other] : 0;
      const int face_class = min(own_class, other_class);
      double seconds = clock.of_class[face_class].length;
      if ((!IsLocal || (face_class <= clock.ending && seconds > 0)) &&
          !(is_idle && step.half.releases[other].is_idle())) {
        const FaceState own = at_face(cell, side, side, own_class, face_class);
        Flux flux{};
        if (beyond < Beyond::wall) {
          const FaceState facing = at_face(other, side ^ 1, side, other_class, face_class);
          const double crest = step.sites.crest(cell, stencil, side);
          flux = hll_flux(own, facing, crest, step.constants);
          if constexpr (IsSpecial) over_weir(cell, stencil, side, own, facing, crest, flux);
          around.has_dry = around.has_dry || step.constants.is_dry(facing.water.h);
          around.slowest = max(around.slowest, other_class + (beyond == Beyond::finer     ? 1
                                                              : beyond == Beyond::coarser ? -1
                                                                                          : 0));
        } else if (IsSpecial && beyond == Beyond::edge) {
          flux = edge_flux(cell, stencil, side, own);
        } else {
          flux = wall_flux(own.water.h, own.water.u, gravity);
        }
        if constexpr (IsSpecial) {
          for_fixtures(cell, stencil, Role::section, side, [&](const Fixture& section) {
            tallies.add(tallies.of_section(clock.steps - 1, section.index),
                        (side % 2 == 0 ? -1 : 1) * section.weight * flux.mass);
          });
        }
        if (beyond == Beyond::finer) seconds /= 2;
        sum = {sum.mass + seconds * flux.mass, sum.normal + seconds * flux.normal,
               sum.tangential + seconds * flux.tangential};
      }
      if (faces == 2) other = step.sites.topology.beside(other, side);
    }
    return sum;
  }

  /// Through both sides along an axis, with the normal part as qx.
  KOKKOS_FORCEINLINE_FUNCTION Conserved gain_along(int axis, int cell, Stencil stencil,
                                                   const CellMetric& metric, int own_class,
                                                   bool is_idle, Surroundings& around) const {
    Conserved gain{};
    const auto add = [&](int side, const Flux& out) {
      const double per_width = metric.of(side);
      gain = {gain.h - per_width * out.mass,
              gain.qx + (side % 2 == 0 ? per_width : -per_width) * out.normal,
              gain.qy - per_width * out.tangential};
    };
    if constexpr (IsSpecial) {
      SKERRY_KEEP_LOOP
      for (int side = 2 * axis; side < 2 * axis + 2; ++side)
        add(side, outflow(cell, stencil, side, own_class, is_idle, around));
    } else {
      add(2 * axis, outflow(cell, stencil, 2 * axis, own_class, is_idle, around));
      add(2 * axis + 1, outflow(cell, stencil, 2 * axis + 1, own_class, is_idle, around));
    }
    return gain;
  }

  /// Asks for an adaptation if a cell's surface has just risen over the lowest ground of a dry
  /// neighbour that is not of the finest level. No water has reached that one yet.
  KOKKOS_INLINE_FUNCTION void guard_coarse_land(int cell, Stencil stencil, double before,
                                                double eta) const {
    const Sites& sites = step.sites;
    sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
      if (other != cell && sites.topology.level(other) < step.fixtures.max_level &&
          step.constants.is_dry(step.half.centres[other].h) && sites.rain[other] == 0 &&
          before <= sites.lowest[other] && eta > sites.lowest[other])
        raise_to(&step.clocks[0].interruption, needs_adaptation);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION double infiltrate(int cell, double h, double seconds) const {
    const Sites& sites = step.sites;
    const double lost = state.lost[cell];
    const double steady = sites.loss_rate[cell] * seconds;
    const double taken = sites.infiltration == InfiltrationKind::green_ampt
                             ? min(h, green_ampt_loss(lost, sites.loss_storage[cell], steady))
                             : initial_and_continuing_loss(
                                   h, positive_part(sites.loss_storage[cell] - lost), steady);
    state.lost[cell] = lost + taken;
    return h - taken;
  }

  KOKKOS_FORCEINLINE_FUNCTION void update(int cell, Stencil stencil, int own_class, bool adds_up,
                                          bool is_idle) const {
    const Sites& sites = step.sites;
    Clock& clock = step.clocks[0];
    const CellMetric metric = sites.metric(cell, stencil.level());
    Surroundings around{false, 0};
    Conserved gain{};
    const auto add = [&](int axis, const Conserved& part) {
      gain = {gain.h + part.h, gain.qx + (axis == 0 ? part.qx : part.qy),
              gain.qy + (axis == 0 ? part.qy : part.qx)};
    };
    if constexpr (IsSpecial) {
      SKERRY_KEEP_LOOP
      for (int axis = 0; axis < 2; ++axis)
        add(axis, gain_along(axis, cell, stencil, metric, own_class, is_idle, around));
    } else {
      add(0, gain_along(0, cell, stencil, metric, own_class, is_idle, around));
      add(1, gain_along(1, cell, stencil, metric, own_class, is_idle, around));
    }
    if (adds_up) {
      const Conserved earlier = gains[cell];
      gain = {earlier.h + gain.h, earlier.qx + gain.qx, earlier.qy + gain.qy};
      gains[cell] = own_class > clock.ending ? gain : Conserved{};
      if (own_class > clock.ending) return;
    }

    const double seconds = clock.of_class[own_class].length;
    const Primitive middle = primitive_of(
        IsLocal ? step.half.centre_at(cell, clock.of_class[own_class].middles[own_class])
                : values_of(step.half.centres[cell]));
    add_forces(gain, middle, step.half.slopes_x[cell].eta, step.half.slopes_y[cell].eta, metric,
               seconds, step.constants.gravity, sites.turns());
    gain.h += seconds * sites.rain[cell];
    Primitive own = step.water[cell];
    const double level_before = step.constants.is_dry(own.h) ? -HUGE_VAL : own.eta;
    if constexpr (IsSpecial) {
      const CulvertMouth mouth = step.mouth_in(cell, stencil);
      own.h -= mouth.taken * own.h;
      gain.h += mouth.added;
      for_fixtures(cell, stencil, Role::inflow, -1,
                   [&](const Fixture& inflow) { gain.h += forcings[inflow.index].depth; });
    }
    Primitive after = after_step(own, gain, seconds * sites.roughness[cell], step.constants);
    if (sites.infiltration != InfiltrationKind::none) {
      after.h = infiltrate(cell, after.h, seconds);
      if (step.constants.is_dry(after.h)) after.u = after.v = 0;
    }
    const double bed = state.b[cell];
    after.eta = after.h + bed;
    step.water.set(cell, after);

    const double rate = step.rate_in<IsSpecial>(
        cell, stencil, metric, after, [&](int index) { return forcings[index].boundary; });
    if (const double scaled = rate * (1 << own_class); scaled > clock.known_fastest)
      raise_to(&clock.fastest, same_bits<Word>(scaled));
    if (IsLocal && around.slowest > own_class &&
        rate * (1 << around.slowest) * clock.of_class[0].length > 2)
      raise_to(&clock.interruption, needs_classes);
    if constexpr (IsSpecial)
      for_fixtures(cell, stencil, Role::probe, -1,
                   [&](const Fixture& probe) { depths[probe.index] = after.h; });
    if (step.constants.is_dry(after.h)) return;
    peaks.record(cell, after, bed, clock.time, sites.first_level);
    if ((around.has_dry || level_before == -HUGE_VAL) && step.fixtures.max_level > 0)
      guard_coarse_land(cell, stencil, level_before, after.eta);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int cell, Stencil stencil) const {
    const int own_class = IsLocal ? step.classes[cell] : 0;
    const int visit = IsLocal ? visits[cell] : 0;
    if (IsLocal &&
        (visit > step.clocks[0].ending || step.clocks[0].of_class[own_class].length == 0))
      return;
    if constexpr (IsSpecial) return update(cell, stencil, 0, false, false);
    const bool is_idle = step.half.releases[cell].is_idle();
    const bool adds_up = visit < own_class;
    if (is_idle) {
      bool are_all = !adds_up || (gains[cell].h == 0 && gains[cell].qx == 0 && gains[cell].qy == 0);
      step.sites.for_each_neighbour(cell, stencil, [&](std::int32_t other) {
        are_all = are_all && step.half.releases[other].is_idle();
      });
      if (are_all) return;
    }
    update(cell, stencil, own_class, adds_up, is_idle);
  }
};

}  // namespace skerry::shallow_water
