#pragma once

// A team takes some neighbouring columns through a kernel. On a GPU each of its threads has a few
// levels of one column. On a CPU it is one thread, which has every level of several columns side by
// side. Kernels are written for either, so they may rely on other levels only after a barrier.

#include "microphysics/advance.hpp"
#include "microphysics/side_by_side.hpp"

namespace skerry::microphysics {

/// Neighbours in a row that a thread has side by side. Spare lanes repeat the last of them.
template <int Lanes>
struct Columns {
  int i, j;
  int count;      ///< 0 for a GPU's spare thread, which stores nothing
  int first = 0;  ///< the lanes before this one are other neighbours' too, and are not stored

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(const Strides& strides, int k) const {
    return i * strides.i + j * strides.j + k * strides.k;
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION PerLane<Real, Lanes> load(const Span<Real>& array,
                                                        const Strides& strides, int k) const {
    const std::int64_t start = at(strides, k);
    PerLane<Real, Lanes> values;
    if (Lanes == 1 || (count == Lanes && strides.i == 1)) {
      for_each_lane<Lanes>([&](int l) { values[l] = array[start + l]; });
    } else {
      for_each_lane<Lanes>(
          [&](int l) { values[l] = array[start + min(l, count - 1) * strides.i]; });
    }
    return values;
  }

  /// Asks a CPU for the cells that lie `ahead` of these in memory.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void prefetch(const Span<Real>& array, const Strides& strides, int k,
                                            std::int64_t ahead) const {
    skerry::prefetch(array.data() + min<std::int64_t>(at(strides, k) + ahead, array.size()));
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Span<Real>& array, const Strides& strides, int k,
                                         const PerLane<Real, Lanes>& values) const {
    const std::int64_t start = at(strides, k);
    if (count == Lanes && (Lanes == 1 || (first == 0 && strides.i == 1))) {
      for_each_lane<Lanes>([&](int l) { array[start + l] = values[l]; });
    } else if (Lanes > 1) {
      for (int l = first; l < count; ++l) array[start + l * strides.i] = values[l];
    }
  }

  /// Most cells do not change, and are not written. Even the sign of their zeros stays.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Span<Real>& array, const Strides& strides, int k,
                                          const PerLane<Real, Lanes>& values) const {
    const PerLane<Real, Lanes> old = load(array, strides, k);
    if (!in_any_lane<Real, Lanes>([&](int l) { return values[l] != old[l]; })) return;
    store(array, strides, k,
          per_lane<Lanes>([&](int l) { return values[l] != old[l] ? values[l] : old[l]; }));
  }
};

/// 1 if the tile's th is a temperature.
template <class Real, int Lanes>
KOKKOS_FORCEINLINE_FUNCTION PerLane<Real, Lanes> load_exner(const TileViews<Real>& tile,
                                                            const Columns<Lanes>& columns, int k) {
  if (tile.has(pii)) return columns.load(tile.data[pii], tile.field, k);
  return per_lane<Lanes>([](int /*lane*/) { return Real(1); });
}

template <class Real, int Lanes>
KOKKOS_FORCEINLINE_FUNCTION PerLane<Real, Lanes> load_temperature(const TileViews<Real>& tile,
                                                                  const Columns<Lanes>& columns,
                                                                  int k) {
  const PerLane<Real, Lanes> theta = columns.load(tile.data[th], tile.field, k);
  const PerLane<Real, Lanes> exner = load_exner(tile, columns, k);
  return per_lane<Lanes>([&](int l) { return theta[l] * exner[l]; });
}

/// From `bottom` to `top`, both included.
struct Levels {
  int bottom = max_levels;
  int top = -1;

  KOKKOS_FORCEINLINE_FUNCTION bool is_empty() const { return top < 0; }
  KOKKOS_FORCEINLINE_FUNCTION Levels with(const Levels& other) const {
    return {min(bottom, other.bottom), max(top, other.top)};
  }
};

template <class Real, int Lanes>
struct HostTeam {
  static constexpr int lanes = Lanes;
  static constexpr int width = lanes;  ///< columns in the workspace
  static constexpr int level_step = 1;
  static constexpr int first_level = 0;

  Span<Real> workspace;

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void join(Levels (&/*own*/)[Count]) const {}
};

template <class Real, class Member>
struct GpuTeam {
  using Shape = tuning::MicrophysicsOnGpu<Real>;
  static constexpr int lanes = 1;
  static constexpr int width = Shape::columns;
  static constexpr int level_step = Shape::threads / width;

  struct Scratch {
    Levels joined[4];
  };

  const Member& member;
  Scratch& scratch;
  int first_level;
  Span<Real> workspace;  ///< from this thread's column on

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { member.team_barrier(); }

  /// Widens each range to that of all threads. Call it once in a kernel.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void join(Levels (&ranges)[Count]) const {
    if (member.team_rank() < Count) scratch.joined[member.team_rank()] = {};
    barrier();
    SKERRY_UNROLL
    for (int n = 0; n < Count; ++n) {
      if (ranges[n].is_empty()) continue;
      Kokkos::atomic_fetch_min(&scratch.joined[n].bottom, ranges[n].bottom);
      Kokkos::atomic_fetch_max(&scratch.joined[n].top, ranges[n].top);
    }
    barrier();
    SKERRY_UNROLL
    for (int n = 0; n < Count; ++n) ranges[n] = scratch.joined[n];
  }
};

/// Calls visit(k), upwards, for this thread's share of the levels.
template <class Team, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_level(const Team& team, Levels levels,
                                                const Visit& visit) {
  SKERRY_KEEP_LOOP
  for (int k = levels.bottom + team.first_level; k <= levels.top; k += Team::level_step) visit(k);
}

}  // namespace skerry::microphysics
