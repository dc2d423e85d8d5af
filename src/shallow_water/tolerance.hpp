#pragma once

// The default tolerance of the adaptation.

#include "shallow_water/far_field.hpp"
#include "shallow_water/fixtures.hpp"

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

/// By default a share of the height of the case's waves. The same on every rank. Fences.
template <class Exec>
static double tolerance_of(const Exec& exec, const Case& setup, const Initial& initial,
                           const Constants& constants, const FarField& far) {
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

  const int level = setup.finest_level_within(0x1p22);
  const std::int64_t lines = (setup.domain.nx + setup.domain.ny) << level;
  for (const bool of_velocity : {false, true}) {
    if (follows(greatest(lines, FindRelief{initial, constants, level, of_velocity}))) break;
  }

  for (const Stretch& stretch : stretches_of(setup)) {
    const int side = stretch.side;
    const std::vector<double>& levels = stretch.boundary.series.values;
    if (levels.empty() || stretch.boundary.kind == BoundaryKind::discharge) continue;
    const auto [low, high] = std::minmax_element(levels.begin(), levels.end());
    if (follows(*high - *low)) continue;
    // The greatest distance of the one level from the water that lies along the side at the start.
    const double held = *low;
    const std::int64_t first = far.faces_before(side);
    const auto find_step = KOKKOS_LAMBDA(std::int64_t face, double& step) {
      const double eta = far.faces[first + face].eta;
      if (is_finite(eta)) step = max(step, math::fabs(held - eta));
    };
    follows(greatest(far.faces_before(side + 1) - first, find_step));
  }
  return tolerance;
}

}  // namespace skerry::shallow_water
