#pragma once

#include <cstdint>

namespace skerry::tuning {

/// How a host's arrays go through the GPU.
struct MicrophysicsTransfer {
  /// Slabs of one call that are under way at once.
  static constexpr int streams = 3;
  static constexpr int most_streams = 48;  ///< of all threads together
  static constexpr std::int64_t cells_a_host_block = 4096;

  /// Short slabs overlap best, but each costs four launches, which threads make in turn. A thread
  /// that copies alone takes longer over a slab than all threads do, and many steps on each slab
  /// favour long ones.
  static constexpr std::int64_t cells_a_slab(bool host_copies, bool in_parallel,
                                             std::int64_t steps) {
    if (steps >= 10) return 1 << 22;
    return host_copies && !in_parallel ? 1 << 17 : 1 << 19;
  }
};

}  // namespace skerry::tuning
