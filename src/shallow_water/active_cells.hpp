#pragma once

// The cells that a step visits: groups of consecutive ones, in a list that grows on the device as
// water reaches them. Dry land and still water cost nothing. No result depends on the list.

#include "core/tuning/mesh.hpp"
#include "shallow_water/sites.hpp"

namespace skerry::shallow_water {

struct ActiveCells {
  static constexpr int group_size = 32;

  Span<int> is_listed;  ///< by group
  Span<int> groups;
  Span<int> count;  ///< one
  std::int64_t owned;

  KOKKOS_FORCEINLINE_FUNCTION void wake(std::int64_t cell) const {
    if (cell < 0 || cell >= owned) return;
    const auto group = static_cast<int>(cell / group_size);
    if (is_listed[group] == 0 && Kokkos::atomic_exchange(&is_listed[group], 1) == 0)
      groups[Kokkos::atomic_fetch_add(&count[0], 1)] = group;
  }

  /// For a cell that begins to move: those within one face change in this step, and those within
  /// two may begin to move in the next. What lies beyond a ghost is always listed.
  KOKKOS_INLINE_FUNCTION void wake_around(const Sites& sites, std::int64_t cell) const {
    wake(cell);
    SKERRY_KEEP_LOOP
    for (int face = 0; face < 8; ++face) {
      const std::int32_t near = sites.across(cell, face);
      SKERRY_KEEP_LOOP
      for (int next = 0; next <= 8 && near >= 0 && near < owned; ++next)
        wake(next < 8 ? sites.across(near, next) : near);
    }
  }
};

/// Calls a kernel for the cells of the first kernel.groups() listed groups, or of all groups if
/// that is negative, but not for those on the border if it `skips_border`.
template <class Kernel, int ThreadsAGroup>
struct OverGroups {
  Kernel kernel;
  ActiveCells active;
  int stride;  ///< the groups of one launch
  bool skips_border;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t thread) const {
    constexpr int size = ActiveCells::group_size;
    const int listed = kernel.groups();
    const int count = listed < 0 ? stride : listed;
    SKERRY_KEEP_LOOP
    for (auto slot = static_cast<int>(thread / ThreadsAGroup); slot < count; slot += stride) {
      const int first = (listed < 0 ? slot : active.groups[slot]) * size;
      const int end = static_cast<int>(min<std::int64_t>(first + size, active.owned));
      SKERRY_KEEP_LOOP
      for (int cell = first + static_cast<int>(thread % ThreadsAGroup); cell < end;
           cell += ThreadsAGroup) {
        const Stencil stencil = kernel.step.sites.stencils[cell];
        if (!skips_border || !stencil.has(Stencil::border)) kernel(cell, stencil);
        if (ThreadsAGroup == size) break;
      }
    }
  }
};

template <class Kernel>
struct OverBorder {
  Kernel kernel;
  Span<const std::int32_t> border;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    if (kernel.groups() != 0) kernel(border[k], kernel.step.sites.stencils[border[k]]);
  }
};

}  // namespace skerry::shallow_water
