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

  /// Also of a ghost.
  KOKKOS_FORCEINLINE_FUNCTION bool is_awake(std::int32_t cell) const {
    return (is_listed[min<std::int64_t>(cell, owned - 1) / group_size] | (cell >= owned ? 1 : 0)) !=
           0;
  }

  /// Whether wake_beside() has nothing to do, by loads that do not wait for each other.
  KOKKOS_FORCEINLINE_FUNCTION bool is_awake_beside(const Sites& sites, std::int32_t cell) const {
    cell = static_cast<std::int32_t>(
        min<std::int64_t>(cell, owned - 1));  // any cell will do for a ghost
    const Links near = sites.nears[cell];
    int asleep = sites.stencils[cell].has(Stencil::beside_finer) ? 1 : 0;
    SKERRY_UNROLL
    for (const std::int32_t other : near.lane) asleep += is_awake(other) ? 0 : 1;
    return asleep == 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void wake_beside(const Sites& sites, std::int32_t cell) const {
    SKERRY_KEEP_LOOP
    for (int face = 0; face < (sites.stencils[cell].has(Stencil::beside_finer) ? 8 : 4); ++face)
      wake(sites.across(cell, face));
  }

  /// For a cell that begins to move: those within one face change in this step, and those within
  /// two may begin to move in the next. What lies beyond a ghost is always listed.
  KOKKOS_FORCEINLINE_FUNCTION void wake_around(const Sites& sites, std::int32_t cell,
                                               Stencil stencil) const {
    const Links near = sites.nears[cell];
    int faces = stencil.has(Stencil::beside_finer) ? 0xf0 : 0;
    SKERRY_UNROLL
    for (int side = 0; side < 4; ++side)
      faces |= is_awake_beside(sites, near.lane[side]) ? 0 : 1 << side;
    if (!is_awake_beside(sites, cell) || !is_awake(cell)) faces |= 1 << 8;
    SKERRY_KEEP_LOOP
    for (; faces != 0; faces &= faces - 1) {
      const int face = trailing_zeros(faces);
      const std::int32_t other = face < 8 ? sites.across(cell, face) : cell;
      if (other < 0 || other >= owned) continue;
      wake(other);
      wake_beside(sites, other);
    }
  }
};

/// Calls a kernel for the cells of the first kernel.groups() listed groups, or of all groups if
/// that is negative, but not for those with a `skipped` bit in their stencil.
template <class Kernel, int ThreadsAGroup>
struct OverGroups {
  Kernel kernel;
  ActiveCells active;
  int stride;  ///< the groups of one launch
  std::uint32_t skipped;

  KOKKOS_FORCEINLINE_FUNCTION void visit(int group, int lane) const {
    constexpr int size = ActiveCells::group_size;
    const int end = static_cast<int>(min<std::int64_t>((group + 1LL) * size, active.owned));
    SKERRY_KEEP_LOOP
    for (int cell = group * size + lane; cell < end; cell += ThreadsAGroup) {
      const Stencil stencil = kernel.step.sites.stencils[cell];
      if ((stencil.bits & (skipped | Kernel::skipped)) == 0) kernel(cell, stencil);
      if (ThreadsAGroup == size) break;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t thread) const {
    const int listed = kernel.groups();
    const auto lane = static_cast<int>(thread % ThreadsAGroup);
    auto slot = static_cast<int>(thread / ThreadsAGroup);
    // The usual case is kept out of the loop, which costs a GPU a dozen registers.
    if (ThreadsAGroup == 1 || listed <= stride) {
      if (listed < 0 || slot < listed) visit(listed < 0 ? slot : active.groups[slot], lane);
      return;
    }
    SKERRY_KEEP_LOOP
    for (; slot < listed; slot += stride) visit(active.groups[slot], lane);
  }
};

template <class Kernel>
struct OverList {
  Kernel kernel;
  Span<const std::int32_t> cells;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    const Stencil stencil = kernel.step.sites.stencils[cells[k]];
    if (kernel.groups() != 0 && (stencil.bits & Kernel::skipped) == 0) kernel(cells[k], stencil);
  }
};

}  // namespace skerry::shallow_water
