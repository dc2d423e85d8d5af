#pragma once

// The water outside the domain.

#include "shallow_water/initial.hpp"

#include <algorithm>

namespace skerry::shallow_water {

/// One side of the domain at one time.
struct BoundaryState {
  BoundaryKind kind;
  double level;

  KOKKOS_FORCEINLINE_FUNCTION bool has_level() const {
    return kind == BoundaryKind::level || kind == BoundaryKind::wave;
  }
};

inline BoundaryState boundary_at(const Boundary& boundary, double time) {
  const std::vector<double>& times = boundary.times;
  if (times.empty()) return {boundary.kind, 0};
  if (times.size() == 1 || time <= times[0]) return {boundary.kind, boundary.levels[0]};
  if (time > times.back()) return {BoundaryKind::open, 0};
  const auto k = std::lower_bound(times.begin(), times.end(), time) - times.begin();
  return {boundary.kind, boundary.levels[k] + (boundary.levels[k - 1] - boundary.levels[k]) *
                                                  (times[k] - time) / (times[k] - times[k - 1])};
}

/// For a boundary whose level is given at `from`.
inline double highest_level(const Boundary& boundary, double from, double to) {
  const auto& times = boundary.times;
  double highest = boundary_at(boundary, from).level;
  for (auto row = std::upper_bound(times.begin(), times.end(), from); row != times.end(); ++row) {
    highest = max(highest, boundary_at(boundary, min(*row, to)).level);
    if (*row >= to) break;
  }
  return highest;
}

/// While all is dry, only this keeps a step from passing over the rows of a series.
inline double longest_step(const Boundary& boundary, double time, double shortest) {
  const auto next = std::upper_bound(boundary.times.begin(), boundary.times.end(), time);
  if (next == boundary.times.end()) return HUGE_VAL;
  return next == boundary.times.begin() ? max(*next - time, shortest) : next[0] - next[-1];
}

/// The water that each face on the domain's edge had at the start: for each side, a row of faces
/// for each level, the coarsest first.
struct FarField {
  std::int64_t nx, ny;
  int finest;             ///< that is stored; a finer cell takes its ancestor's
  Span<Primitive> faces;  ///< empty if all sides are walls

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t faces_before(int side) const {
    return (min(side, 2) * ny + positive_part(side - 2) * nx) * ((std::int64_t{2} << finest) - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Primitive& at(const Cell& c, int side) const {
    const int level = min(c.level, finest);
    return faces[faces_before(side) + (side < bottom ? ny : nx) * ((std::int64_t{1} << level) - 1) +
                 ((side < bottom ? c.j : c.i) >> (c.level - level))];
  }

  /// The cell at a place `along` a side, in the row that is `inward` from it, or else the last.
  KOKKOS_INLINE_FUNCTION Cell cell(int side, int level, std::int64_t along,
                                   std::int64_t inward) const {
    const std::int64_t count = (side < bottom ? nx : ny) << level;
    inward = min(inward, count - 1);
    const auto a = static_cast<std::uint32_t>(along);
    const auto b = static_cast<std::uint32_t>(side % 2 == 0 ? inward : count - 1 - inward);
    return {side < bottom ? b : a, side < bottom ? a : b, level};
  }
};

/// Fills `faces`, unless all sides are walls. Does not fence.
template <class Exec>
static FarField far_field_of(const Exec& exec, const Case& setup, const Initial& initial,
                             const Constants& constants, Vector<Primitive, Exec>& faces) {
  constexpr std::int64_t most_faces = 1 << 20;  // along one side
  FarField far{setup.domain.nx, setup.domain.ny, setup.domain.max_level, {}};
  if (std::all_of(setup.boundaries.begin(), setup.boundaries.end(),
                  [](const Boundary& boundary) { return boundary.kind == BoundaryKind::wall; }))
    return far;
  while (far.finest > 0 && max(far.nx, far.ny) << far.finest > most_faces) --far.finest;
  reserve(faces, "skerry::shallow_water::far_field", far.faces_before(4));
  far.faces = faces;
  for (int side = 0; side < 4; ++side) {
    for (int level = 0; level <= far.finest; ++level) {
      par_for(
          "skerry::shallow_water::fill_far_field", exec, (side < bottom ? far.ny : far.nx) << level,
          KOKKOS_LAMBDA(std::int64_t along) {
            const Cell edge = far.cell(side, level, along, 0);
            Primitive own = initial.water(edge, constants);
            const Primitive inner = initial.water(far.cell(side, level, along, 1), constants);
            if (!constants.is_dry(inner.h))
              own.eta += edge_slope(values_of({own.h - inner.h, own.eta - inner.eta, 0, 0})).eta;
            if (constants.is_dry(own.h)) own.eta = -HUGE_VAL;
            far.at(edge, side) = own;
          });
    }
  }
  return far;
}

/// Beyond a face that is no wall. Here u points into the domain. The Riemann invariant u - 2c
/// always comes from inside. A held level gives the depth; otherwise u + 2c comes from the `far`
/// water and the incoming wave (Flather 1976; Blayo and Debreu 2005).
KOKKOS_FORCEINLINE_FUNCTION Primitive characteristic_state(const Primitive& inner,
                                                           const Primitive& far,
                                                           const BoundaryState& edge,
                                                           double gravity) {
  const auto depth_under = [&](double level) {
    return positive_part(inner.h + (level - inner.eta));
  };
  const Primitive none{0, inner.eta - inner.h, min(inner.u, 0.0), inner.v};
  const double c_inner = math::sqrt(gravity * inner.h);
  const double h_far = depth_under(far.eta);
  const double c_far = math::sqrt(gravity * h_far);
  const double h = edge.has_level() ? depth_under(edge.level) : h_far;
  const double c = math::sqrt(gravity * h);
  if (h == 0) return none;
  // A level cannot drive an inflow that is faster than its waves, unless that already ran so.
  const double fastest = max(far.u, c);
  if (edge.kind == BoundaryKind::level)
    return {h, edge.level, min(inner.u + 2 * (c - c_inner), fastest), inner.v};
  const double u = min(far.u + 2 * (c - c_far), fastest);
  if (u >= c) return {h, inner.eta + (h - inner.h), u, far.v};
  const double gain = max((u - inner.u) / 4 + (c - c_inner) / 2, (u + 2 * c) / 3 - c_inner);
  if (c_inner + gain <= 0) return none;
  const double rise = gain * (2 * c_inner + gain) / gravity;
  return {positive_part(inner.h + rise), inner.eta + rise, u + 2 * (c - c_inner - gain), far.v};
}

}  // namespace skerry::shallow_water
