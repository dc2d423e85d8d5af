#pragma once

// The kernels of one step of Heun's method. A stage keeps no slopes or fluxes in memory: each cell
// works out its neighbours' slopes too, and gathers its fluxes in a fixed order.

#include "mesh/sums.hpp"
#include "mesh/water/scheme.hpp"
#include "mesh/water/terrain.hpp"

namespace skerry::mesh::water {

/// What all kernels of a step share.
struct Scene {
  Topology topology;
  Frame frame;
  Constants constants;
  SurfaceView manning;
  EdgeNow edges[4];
  double per_dx, per_dy;  ///< of the coarse cells

  KOKKOS_FORCEINLINE_FUNCTION double left_by_friction(std::int64_t cell, const Conserved& w,
                                                      double seconds) const {
    const double n = manning.values != nullptr ? manning.at(frame.box(cell_of(topology, cell)))
                                               : manning.constant;
    return water::left_by_friction(w.h, w.qx, w.qy, n, seconds, constants);
  }
};

/// How often a second the fastest wave crosses a cell; infinite if the water is not finite.
struct CrossingRate {
  Scene scene;
  State state;
  bool has_given_level;

  KOKKOS_FORCEINLINE_FUNCTION double of(std::int64_t cell) const {
    const Water own = scene.constants.water(state.h[cell], state.qx[cell], state.qy[cell], 0);
    double rate = rate_in(own);
    for (int side = 0; side < 4 && has_given_level; ++side) {
      if (scene.edges[side].kind != Edge::level || scene.topology.neighbour(cell, side) != outside)
        continue;
      const Water inner{own.h, own.h + state.b[cell], side < bottom ? own.u : own.v,
                        side < bottom ? own.v : own.u};
      const Water outer =
          outer_water(inner, scene.edges[side], side % 2 == 0 ? 1 : -1, scene.constants.gravity);
      rate = larger(rate, rate_in({outer.h, 0, side < bottom ? outer.u : outer.v,
                                   side < bottom ? outer.v : outer.u}));
    }
    return is_finite(rate) ? rate * parts_at(scene.topology.level(cell)) : HUGE_VAL;
  }

  KOKKOS_FORCEINLINE_FUNCTION double rate_in(const Water& w) const {
    const double c = math::sqrt(scene.constants.gravity * w.h);
    return (math::fabs(w.u) + c) * scene.per_dx + (math::fabs(w.v) + c) * scene.per_dy;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell, double& fastest) const {
    fastest = larger(fastest, of(cell));
  }
};

/// Applies the first half of the friction.
struct Prepare {
  Scene scene;
  State state;
  double dt;
  Water* water;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t cell) const {
    const Conserved own{state.h[cell], state.qx[cell], state.qy[cell]};
    const double share = scene.left_by_friction(cell, own, dt / 2);
    water[cell] = scene.constants.water(own.h, share * own.qx, share * own.qy, state.b[cell]);
  }
};

/// What the stages of a step tell the host.
struct Outcome {
  ExactSum inflow = {};                         ///< as a depth over one coarse cell
  detail::Word first_fault = ~detail::Word{0};  ///< a cell whose depth is negative or not finite
};

/// The fluxes along one axis.
template <int Axis>
struct Sweep {
  const Scene& scene;
  const Water* water;

  struct Side {
    std::int32_t first;
    int finer;  ///< by how many levels
    double nearness;
    Values values;  ///< the mean of two finer cells

    KOKKOS_FORCEINLINE_FUNCTION Beyond beyond() const { return {values, nearness}; }
  };

  /// `h` is the cell's own depth.
  KOKKOS_FORCEINLINE_FUNCTION Side look(std::int64_t cell, int level, double h, int side) const {
    const std::int32_t first = scene.topology.neighbour(cell, side);
    const std::int64_t other = first < 0 ? cell : first;
    Side seen{first, scene.topology.level(other) - level, 1, values_of(water[other])};
    h = first < 0 ? 0 : smaller(h, seen.values[0]);
    if (seen.finer != 0) seen.nearness = seen.finer > 0 ? 4.0 / 3 : 2.0 / 3;
    if (seen.finer > 0) {
      const Values second = values_of(water[scene.topology.beside(first, side)]);
      seen.values = Values::map([](auto a, auto b) { return (a + b) / 2; }, seen.values, second);
      h = smaller(h, second[0]);
    }
    if (scene.constants.is_dry(h)) seen.nearness = 0;
    return seen;
  }

  /// Through one face. `edge` is this cell's water there, and `back` what the other cell sees of
  /// it.
  template <bool IsHigh>
  KOKKOS_FORCEINLINE_FUNCTION Flux across(const Water& edge, std::int32_t other, int level,
                                          const Values& centre, const Beyond& back) const {
    const Beyond far = look(other, level, centre[0], 2 * Axis + (IsHigh ? 1 : 0)).beyond();
    return between<IsHigh>(
        edge, along<Axis>(at_side<!IsHigh>(
                  centre, IsHigh ? rise_of(back, centre, far) : rise_of(far, centre, back))));
  }

  template <bool IsHigh>
  KOKKOS_FORCEINLINE_FUNCTION Flux between(const Water& edge, const Water& facing) const {
    return IsHigh ? flux_between(edge, facing, true, scene.constants.gravity)
                  : flux_between(facing, edge, false, scene.constants.gravity);
  }

  /// The mean over the faces of one side.
  template <bool IsHigh>
  KOKKOS_FORCEINLINE_FUNCTION Flux through(const Side& seen, int level, const Values& own,
                                           const Values& rise) const {
    constexpr int side = 2 * Axis + (IsHigh ? 1 : 0);
    const Water edge = along<Axis>(at_side<IsHigh>(own, rise));
    if (seen.first >= 0 && seen.finer == 0)
      return across<IsHigh>(edge, seen.first, level, seen.values, {own, seen.nearness});
    if (seen.first < 0) {
      const Flux flux = between<IsHigh>(
          edge, outer_water(edge, scene.edges[side], IsHigh ? -1 : 1, scene.constants.gravity));
      return scene.edges[side].kind == Edge::wall ? Flux{0, flux.normal, 0} : flux;
    }
    const double share = seen.finer > 0 ? 0.5 : 1;
    Flux sum{};
    SKERRY_KEEP_LOOP
    for (int face = 0; face < (seen.finer > 0 ? 2 : 1); ++face) {
      const std::int32_t other = face == 0 ? seen.first : scene.topology.beside(seen.first, side);
      const Values centre = values_of(water[other]);
      const Flux flux =
          across<IsHigh>(edge, other, level + seen.finer, centre,
                         look(other, level + seen.finer, centre[0], side ^ 1).beyond());
      sum = {sum.mass + share * flux.mass, sum.normal + share * flux.normal,
             sum.tangential + share * flux.tangential};
    }
    return sum;
  }

  /// Three cells that are empty, or alike in size and water: the limiter then leaves no slope in
  /// any, so the middle one's two fluxes are equal.
  KOKKOS_FORCEINLINE_FUNCTION static bool is_idle(const Side& low, const Values& own,
                                                  const Side& high) {
    return own[0] + low.values[0] + high.values[0] == 0 ||
           (are_equal(own, low.values) && are_equal(own, high.values) && low.finer == 0 &&
            high.finer == 0);
  }

  /// The changes in a time of `per_width` times the cell's width. Adds the depth that comes from
  /// outside the domain to `entering`.
  KOKKOS_FORCEINLINE_FUNCTION Flux gain(std::int64_t cell, int level, double per_width,
                                        double& entering) const {
    const Values own = values_of(water[cell]);
    const Side low = look(cell, level, own[0], 2 * Axis);
    const Side high = look(cell, level, own[0], 2 * Axis + 1);
    const bool is_inside = low.first >= 0 && high.first >= 0;
    if (is_inside && is_idle(low, own, high)) return {};
    const Values rise = rise_of(low.beyond(), own, high.beyond());
    const Flux in = through<false>(low, level, own, rise);
    const Flux out = through<true>(high, level, own, rise);
    if (!is_inside)
      entering += per_width * ((low.first < 0 ? in.mass : 0) - (high.first < 0 ? out.mass : 0));
    return {per_width * (in.mass - out.mass),
            per_width * (in.normal - out.normal - 2 * scene.constants.gravity * own[0] * rise[1]),
            per_width * (in.tangential - out.tangential)};
  }
};

template <bool IsLast>
struct Stage {
  Scene scene;
  double dt;
  Water *start, *middle;  ///< before the step, and after its first stage
  State next;             ///< with the present bed
  Outcome* outcome;
  const std::int32_t* border = nullptr;  ///< the cells to take, or else those of the interior

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t cell = border != nullptr ? border[index] : index;
    if (border == nullptr && scene.topology.zone(cell) != Zone::interior) return;
    const Water* water = IsLast ? middle : start;
    const int level = scene.topology.level(cell);
    double entering = 0;
    const Flux x =
        Sweep<0>{scene, water}.gain(cell, level, dt * parts_at(level) * scene.per_dx, entering);
    const Flux y =
        Sweep<1>{scene, water}.gain(cell, level, dt * parts_at(level) * scene.per_dy, entering);
    if (entering != 0 && is_finite(entering)) {
      ExactSum part;
      part.add(entering * parts_at(-2 * level - 1));
      add_atomically(&outcome->inflow, part);
    }
    const Water own = water[cell];
    Conserved after{own.h + (x.mass + y.mass), own.h * own.u + (x.normal + y.tangential),
                    own.h * own.v + (y.normal + x.tangential)};
    if constexpr (IsLast) {
      const Water before = start[cell];
      after = {(before.h + after.h) / 2, (before.h * before.u + after.qx) / 2,
               (before.h * before.v + after.qy) / 2};
    }
    if (after.h < -1e-14 * own.h - 1e-18 || !is_finite(after.h + after.qx + after.qy))
      lower_to(&outcome->first_fault, cell);
    after.h = positive_part(after.h);  // what is left to clip is rounding
    if constexpr (IsLast) {
      const double share = scene.left_by_friction(cell, after, dt / 2);
      next.h[cell] = after.h;
      next.qx[cell] = share * after.qx;
      next.qy[cell] = share * after.qy;
    } else {
      middle[cell] = scene.constants.water(after.h, after.qx, after.qy, next.b[cell]);
    }
  }
};

}  // namespace skerry::mesh::water
