#pragma once

// The default tolerance of the adaptation.

#include "shallow_water/far_field.hpp"
#include "shallow_water/fixtures.hpp"

namespace skerry::shallow_water {

/// Along each row and column of one level, the greatest relief within an unbroken stretch of
/// water. So two still lakes at different heights have none. It takes one band of rows.
struct FindRelief {
  Initial initial;
  Constants constants;
  int level;
  bool of_velocity;  ///< as the height of a wave that has it, and not of the surface
  std::int64_t first_row, rows;
  Span<Interval> stretches;  ///< in which the band before left each column

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t line, double& relief) const {
    const bool is_row = line < rows;
    const auto across = static_cast<std::uint32_t>(is_row ? first_row + line : line - rows);
    const std::int64_t end = is_row ? stretches.extent_int(0) : first_row + rows;
    Interval span = is_row || first_row == 0 ? Interval{HUGE_VAL, -HUGE_VAL} : stretches[across];
    for (auto k = static_cast<std::uint32_t>(is_row ? 0 : first_row); k < end; ++k) {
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
    if (!is_row) stretches[across] = span;
  }
};

/// False if the initial surface, or else the initial velocity, is the same everywhere.
inline bool may_have_relief(const Case& setup, bool of_velocity) {
  if (!of_velocity)
    return !setup.level.is_constant() || !setup.patches.empty() || !setup.faults.empty();
  const auto is_zero = [](const Surface& speed) {
    return speed.is_constant() && speed.values[0] == 0;
  };
  return !is_zero(setup.u) || !is_zero(setup.v) ||
         std::any_of(setup.patches.begin(), setup.patches.end(),
                     [](const Patch& patch) { return patch.u != 0 || patch.v != 0; });
}

/// By default a share of the height of the case's waves. The same on every rank. Fences.
template <class Exec>
static double tolerance_of(const Exec& exec, const Case& setup, const Initial& initial,
                           BedStore<Exec>& bed, const Constants& constants, const FarField& far) {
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
  const std::int64_t columns = setup.domain.nx << level;
  const auto stretches =
      uninitialized<Vector<Interval, Exec>>("skerry::shallow_water::relief", columns);
  for (const bool of_velocity : {false, true}) {
    if (!may_have_relief(setup, of_velocity)) continue;
    double relief = 0;
    bed.for_each_band(exec, level, [&](std::int64_t first, std::int64_t rows) {
      const FindRelief search{
          initial.over(bed.view()), constants, level, of_velocity, first, rows, stretches};
      relief = max(relief, greatest(rows + columns, search));
    });
    if (follows(relief)) break;
  }
  follows(greatest_displacement(setup));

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
