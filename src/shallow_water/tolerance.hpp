#pragma once

// The default tolerance of the adaptation, from the height of the waves that a case puts in.

#include "shallow_water/boundaries.hpp"

#include <skerry/core/parallel.hpp>

namespace skerry::shallow_water {

/// Along each row and column of one level, the greatest relief within an unbroken stretch of
/// water. So two still lakes at different heights have none.
struct FindRelief {
  Initial initial;
  Constants constants;
  int level;
  bool of_velocity;  ///< as the height of a wave that has it, and not of the surface

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t line, double& relief) const {
    const std::int64_t columns = initial.bed.geometry.nx << level;
    const std::int64_t rows = initial.bed.geometry.ny << level;
    const bool is_row = line < rows;
    const auto across = static_cast<std::uint32_t>(is_row ? line : line - rows);
    Interval span{HUGE_VAL, -HUGE_VAL};
    for (std::uint32_t k = 0; k < (is_row ? columns : rows); ++k) {
      const Primitive w =
          initial.water({is_row ? k : across, is_row ? across : k, level}, constants);
      if (constants.is_dry(w.h)) {
        span = {HUGE_VAL, -HUGE_VAL};
        continue;
      }
      const double height =
          of_velocity ? math::sqrt((squared(w.u) + squared(w.v)) * w.h / constants.gravity) : w.eta;
      span = {min(span.lowest, height), max(span.highest, height)};
      relief = max(relief, span.highest - span.lowest);
    }
  }
};

/// The greatest distance of a level from the water that lies along a side at the start.
struct FindStepAtSide {
  Span<const Primitive> faces;
  double level;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t face, double& step) const {
    if (is_finite(faces[face].eta)) step = max(step, math::fabs(level - faces[face].eta));
  }
};

/// Fences. The same on every rank.
template <class Exec>
double tolerance_of(const Exec& exec, const Case& setup, const Initial& initial,
                    const FarField& far) {
  if (setup.tolerance) return *setup.tolerance;
  if (setup.criterion == Criterion::relative_depth) return 0.1;  // CLAMR's
  constexpr double most = 0.01;                                  // [m]
  if (setup.domain.max_level == 0) return most;
  const double share = setup.criterion == Criterion::wave ? 0.05 : 0.005;
  double tolerance = most;
  const auto follows = [&](double height) {
    if (height > setup.dry_depth) tolerance = min(tolerance, share * height);
    return height > setup.dry_depth;
  };
  const auto greatest = [&](std::int64_t count, const auto& search) {
    double found = 0;
    par_reduce("skerry::shallow_water::wave_height", exec, count, search,
               Kokkos::Max<double>(found));
    return found;
  };

  const Domain& domain = setup.domain;
  const int level = setup.finest_level_within(0x1p22);
  const auto relief = [&](bool of_velocity) {
    return greatest((domain.nx + domain.ny) << level,
                    FindRelief{initial, {setup.gravity, setup.dry_depth}, level, of_velocity});
  };
  if (!follows(relief(false))) follows(relief(true));

  for (int side = 0; side < 4; ++side) {
    const std::vector<double>& levels = setup.boundaries[side].levels;
    if (levels.empty()) continue;
    const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
    if (follows(*high - *low)) continue;
    const std::int64_t faces = far.faces_before(side + 1) - far.faces_before(side);
    follows(greatest(faces, FindStepAtSide{span(far.faces, far.faces_before(side), faces), *low}));
  }
  return tolerance;
}

}  // namespace skerry::shallow_water
