#pragma once

// Fluxes through the domain's edge. Here u and the flux point into the domain.

#include "shallow_water/scheme.hpp"

#include <skerry/shallow_water/case.hpp>

namespace skerry::shallow_water {

/// The same water with u the other way.
KOKKOS_FORCEINLINE_FUNCTION Primitive mirrored(const Primitive& w) {
  return {w.h, w.eta, -w.u, w.v};
}

/// A boundary at one time.
struct BoundaryState {
  BoundaryKind kind;
  double level;

  KOKKOS_FORCEINLINE_FUNCTION bool has_level() const {
    return kind == BoundaryKind::level || kind == BoundaryKind::wave;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool has_outer_water() const {
    return has_level() || kind == BoundaryKind::open;
  }
};

/// Beyond a face with outer water. The Riemann invariant u - 2c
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

/// Of the water `outer` at the face, less the pressure of that inside.
KOKKOS_FORCEINLINE_FUNCTION Flux flux_of(const Primitive& outer, double inner_depth,
                                         double gravity) {
  const double q = outer.h * outer.u;
  return {q, q * outer.u + gravity / 2 * (outer.h - inner_depth) * (outer.h + inner_depth),
          q * outer.v};
}

/// At the brink of a free drop: critical on the invariant that comes from inside, or what arrives
/// if that is faster.
KOKKOS_FORCEINLINE_FUNCTION Primitive brink_state(const Primitive& inner, double gravity) {
  const double c_inner = math::sqrt(gravity * inner.h);
  if (-inner.u >= c_inner) return inner;
  const double c = positive_part(2 * c_inner - inner.u) / 3;
  return {c * c / gravity, 0, -c, inner.v};
}

/// At a face through which the discharge `q` enters, or if negative leaves. The depth lies on the
/// linearised invariant from inside, but water does not enter faster than its waves.
KOKKOS_FORCEINLINE_FUNCTION Primitive given_flow_state(const Primitive& inner, double q,
                                                       double gravity) {
  const double cubed = q * q / gravity;
  const double critical = cubed > 1e-100 ? cubed * squared(inverse_cube_root(cubed)) : 0;
  const double least = q > 0 ? critical : min(critical, inner.h);
  if (max(inner.h, least) == 0) return {};
  const double h =
      max(inner.h + (q / max(inner.h, least) - inner.u) * math::sqrt(inner.h / gravity), least);
  return {h, 0, h > 0 ? q / h : 0, q < 0 ? inner.v : 0};
}

}  // namespace skerry::shallow_water
