#pragma once

// The forward semi-Lagrangian remap of Juang & Hong (2010). Layers move with their interfaces to
// arrival cells, which are mapped back to the grid. Levels count from 0 at the ground, and
// interface k is the base of layer k.
//
// A team works on the levels at which any of its columns holds the species. A column's own empty
// levels then add exact zeros, so its result does not depend on its neighbours.

#include "core/fast_math.hpp"
#include "microphysics/team.hpp"

namespace skerry::microphysics {

/// Every thread of the team must make every call, with the same levels.
template <class Real, class Team>
class Sedimentation {
 public:
  static constexpr int lanes = Team::lanes;
  using Values = PerLane<Real, lanes>;

  /// For species up to the level `top`.
  KOKKOS_FORCEINLINE_FUNCTION Sedimentation(const Team& team, const TileViews<Real>& tile,
                                            const Columns<lanes>& columns, int top)
      : team_(team), tile_(tile), columns_(columns), nz_(static_cast<int>(tile.nz)) {
    const int highest = min(top + 2, nz_);
    for_each_level(team, {1, highest},
                   [&](int k) { set(height, k, load(tile.data[delz], k - 1)); });
    team.barrier();
    if (team.first_level != 0) return;  // move() has a barrier before others read the heights
    Values z = {};
    set(height, 0, z);
    for (int k = 1; k <= highest; ++k) {
      for_each_lane<lanes>([&](int l) { z[l] += at(height, k, l); });
      set(height, k, z);
    }
  }

  /// Finds the arrival cells. speed(k, stretch) gives the layers' speeds if their mixing ratios
  /// were `stretch` times what they are. With `refine`, those after a trial move count for half.
  template <class Speed>
  KOKKOS_FORCEINLINE_FUNCTION void move(Levels held, Real dt, bool refine,
                                        const Speed& speed) const {
    SKERRY_KEEP_LOOP
    for (int pass = 0; pass <= (refine ? 1 : 0); ++pass) {
      for_each_level(team_, pass == 0 ? around(held, 3, 2) : held, [&](int k) {
        const Values speeds = speed(k, pass == 0 ? ones() : stretch(k));
        if (pass == 0) {
          for_each_lane<lanes>([&](int l) { at(descent, k, l) = speeds[l] * dt; });
        } else {
          for_each_lane<lanes>(
              [&](int l) { at(descent, k, l) = (at(descent, k, l) + speeds[l] * dt) / 2; });
        }
      });
      team_.barrier();
      if (team_.first_level == 0) move_interfaces(around(held, 1, 1));
      team_.barrier();
    }
  }

  /// Sets a species that has been moved to the means of its arrival cells. The thread of level 0
  /// gets the mass that reaches the ground [kg/m^2].
  KOKKOS_FORCEINLINE_FUNCTION Values remap(const Span<Real>& amount, Levels held) const {
    for_each_level(team_, around(held, 1, 1), [&](int k) {
      const Values ratio = load(amount, k);
      const Values density = load(tile_.data[den], k);
      const Values factor = stretch(k);
      for_each_lane<lanes>(
          [&](int l) { at(mean, k, l) = density[l] * positive_part(ratio[l]) * factor[l]; });
    });
    team_.barrier();
    for_each_level(team_, held, [&](int k) { set(gradient, k, limited_gradient(k)); });
    team_.barrier();
    int first = team_.first_level - Team::level_step;
    for_each_level(team_, {0, held.top}, [&](int k) {
      first =
          lowest_overlap(k, skerry::clamp(first + Team::level_step, held.bottom, held.top), held);
      if (k >= held.bottom || starts_below(first, k + 1)) regrid(amount, k, {first, held.top});
    });
    const Values landed = team_.first_level == 0 ? fallout(held) : Values{};
    team_.barrier();
    return landed;
  }

 private:
  /// The workspace's arrays. The layers' descents make way for the arrival cells' mean densities.
  enum Quantity { height, base, gradient, descent };
  static constexpr Quantity mean = descent;  // as an enumerator, nvcc drops its value on the host
  static_assert(descent + 1 == workspace_arrays);

  KOKKOS_FORCEINLINE_FUNCTION Real& at(Quantity quantity, int k, int l) const {
    return team_.workspace[(k * workspace_arrays + quantity) * Team::width + std::ptrdiff_t{l}];
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(Quantity quantity, int k, const Values& values) const {
    for_each_lane<lanes>([&](int l) { at(quantity, k, l) = values[l]; });
  }

  KOKKOS_FORCEINLINE_FUNCTION Values load(const Span<Real>& array, int k) const {
    return columns_.load(array, tile_.field, k);
  }

  template <class Test>
  KOKKOS_FORCEINLINE_FUNCTION static bool in_any(const Test& test) {
    return in_any_lane<Real, lanes>(test);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Values ones() {
    return per_lane<lanes>([](int /*lane*/) { return Real(1); });
  }

  KOKKOS_FORCEINLINE_FUNCTION Levels around(Levels levels, int below, int above) const {
    return {max(levels.bottom - below, 0), min(levels.top + above, nz_ - 1)};
  }

  /// A layer's depth over that of its arrival cell.
  KOKKOS_FORCEINLINE_FUNCTION Values stretch(int k) const {
    return per_lane<lanes>([&](int l) {
      return fast::divide(at(height, k + 1, l) - at(height, k, l),
                          at(base, k + 1, l) - at(base, k, l));
    });
  }

  /// From the top down, since no layer may shrink by more than 5%.
  KOKKOS_FORCEINLINE_FUNCTION void move_interfaces(Levels layers) const {
    Values upper = per_lane<lanes>([&](int l) { return at(descent, layers.top, l); });
    for_each_lane<lanes>(
        [&](int l) { at(base, layers.top + 1, l) = at(height, layers.top + 1, l) - upper[l]; });
    // With `k >= layers.bottom`, CUDA 13.0 runs a level too far: its count of the passes has a
    // three-way maximum, which loses the sign of -nz.
    for (int k = layers.top; k != layers.bottom - 1; --k) {
      const bool is_cubic = k > 1 && k < nz_ - 1;
      const Real near = is_cubic ? Real(9) / 16 : Real(0.5);
      const Real far = is_cubic ? Real(1) / 16 : 0;
      const int above = min(k + 1, nz_ - 1);
      const int below = max(k - 1, 0);
      const int two_below = max(k - 2, 0);
      for_each_lane<lanes>([&](int l) {
        const Real own = at(descent, k, l);
        const Real lower = at(descent, below, l);
        const Real between =
            near * (own + lower) - far * (at(descent, above, l) + at(descent, two_below, l));
        const Real z = at(height, k, l);
        upper[l] =
            max(own == 0 ? lower : between, upper[l] - Real(0.05) * (at(height, k + 1, l) - z));
        at(base, k, l) = z - upper[l];
      });
    }
  }

  /// Of the density in an arrival cell, which is linear in height and nowhere negative.
  KOKKOS_FORCEINLINE_FUNCTION Values limited_gradient(int k) const {
    if (k == 0 || k == nz_ - 1) return {};
    return per_lane<lanes>([&](int l) {
      const Real own = at(mean, k, l);
      const Real floor = at(base, k, l);
      const Real roof = at(base, k + 1, l);
      const Real up = fast::divide(at(mean, k + 1, l) - own, at(base, k + 2, l) - floor);
      const Real down = fast::divide(own - at(mean, k - 1, l), roof - at(base, k - 1, l));
      const Real monotone = up * down > 0 ? up + down : 0;
      return math::fabs(monotone) * (roof - floor) / 2 <= own ? monotone : 0;
    });
  }

  /// Whether an arrival cell starts below an interface of the grid, in any column.
  KOKKOS_FORCEINLINE_FUNCTION bool starts_below(int cell, int interface) const {
    return in_any([&](int l) { return at(base, cell, l) < at(height, interface, l); });
  }

  /// The lowest arrival cell that reaches into layer k in any column, searched from `cell`.
  KOKKOS_FORCEINLINE_FUNCTION int lowest_overlap(int k, int cell, Levels held) const {
    const auto ends_above = [&](int other) {
      return in_any([&](int l) { return at(base, other + 1, l) > at(height, k, l); });
    };
    while (cell > held.bottom && ends_above(cell - 1)) --cell;
    while (cell < held.top && !ends_above(cell)) ++cell;
    return cell;
  }

  /// Sets layer k to the mean of those of the arrival `cells` that overlap it.
  KOKKOS_FORCEINLINE_FUNCTION void regrid(const Span<Real>& amount, int k, Levels cells) const {
    const Values density = load(tile_.data[den], k);
    Values mass = {};
    int cell = cells.bottom;
    do {
      for_each_lane<lanes>([&](int l) {
        const Real floor = at(base, cell, l);
        const Real roof = at(base, cell + 1, l);
        const Real from = max(floor, at(height, k, l));
        const Real to = min(roof, at(height, k + 1, l));
        const Real off_centre = ((from - floor) + (to - roof)) / 2;
        mass[l] +=
            positive_part(to - from) * (at(mean, cell, l) + at(gradient, cell, l) * off_centre);
      });
    } while (++cell <= cells.top && starts_below(cell, k + 1));
    if (cells.top >= nz_ - 2) {
      // As in WRF, a layer that reaches above the base of the highest arrival cell is emptied.
      for_each_lane<lanes>(
          [&](int l) { mass[l] = at(height, k + 1, l) > at(base, nz_ - 1, l) ? 0 : mass[l]; });
    }
    const Values ratio = per_lane<lanes>([&](int l) {
      const Real air = density[l] * (at(height, k + 1, l) - at(height, k, l));
      return mass[l] > 0 ? fast::divide(mass[l], air) : 0;
    });
    columns_.update(amount, tile_.field, k, ratio);
  }

  /// As in WRF, without the cells' gradients.
  KOKKOS_FORCEINLINE_FUNCTION Values fallout(Levels held) const {
    Values mass = {};
    for (int cell = held.bottom; cell <= held.top && starts_below(cell, 0); ++cell) {
      for_each_lane<lanes>([&](int l) {
        const Real floor = at(base, cell, l);
        mass[l] += at(mean, cell, l) * min(positive_part(-floor), at(base, cell + 1, l) - floor);
      });
    }
    return mass;
  }

  const Team& team_;
  const TileViews<Real>& tile_;
  Columns<lanes> columns_;
  int nz_;
};

}  // namespace skerry::microphysics
