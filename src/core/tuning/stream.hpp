#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec, class Real>
struct Stream {
  static constexpr bool gpu = is_gpu<Exec>;
  /// Elements that a thread loads at once: 16 bytes on a GPU, a cache line on a CPU.
  static constexpr int packet = (gpu ? 16 : 64) / sizeof(Real);
  static constexpr int packets_per_thread = gpu ? 1 : 2;  ///< a second costs an H100 1%
  /// Dot's threads live longer, to spread the cost of the reduction.
  static constexpr int dot_packets_per_thread = gpu ? 4 : 1;
  static constexpr int dot_threads = gpu ? 512 : 1;
  static constexpr int dot_teams_per_sm = 2;
  static constexpr int dot_teams = gpu ? 16384 : 1024;
  static constexpr bool dot_interleaved = gpu;  ///< else each team has one stretch of the arrays
  /// Independent multiply-add chains that keep the arithmetic units full.
  static constexpr int fma_chains = gpu ? 16 : 320 / sizeof(Real);
  static constexpr int fma_items_per_thread = gpu ? 4 : 64;
};

}  // namespace skerry::tuning
