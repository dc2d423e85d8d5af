#pragma once

// All that differs between backends: tile sizes and launch shapes. On a CPU a team is one thread,
// and the short fixed loops inside a kernel become vector instructions.

#include "core/launch.hpp"

namespace skerry::tuning {

template <class Exec>
struct Sort {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int threads = gpu ? 128 : 1;
  static constexpr int keys_per_thread = gpu ? 15 : 16384;  ///< odd on a GPU: no bank conflicts
  static constexpr int digit_bits = gpu ? 5 : 8;
};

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

/// The gridder's kernel for a few channels.
template <class Exec, class Real>
struct GridMap {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int tile_width = 4;
  static constexpr int tile_height = gpu && sizeof(Real) == 8 ? 2 : 4;
  static constexpr int threads = gpu ? 32 : 1;
  static constexpr int teams_per_sm = 16;
  static constexpr int run = 128;                    ///< terms summed in Real, by one thread
  static constexpr int part = gpu ? 4096 : 1 << 16;  ///< samples that justify another team
};

/// The gridder's kernel for spectra.
template <class Exec, class Real>
struct GridCube {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int tile_width = gpu ? 4 : 2;
  static constexpr int tile_height = gpu ? 4 : 2;
  static constexpr int max_threads = gpu ? 256 : 1;
  static constexpr int teams_per_sm = 2;
  static constexpr int lanes = gpu ? 32 : 1;  ///< threads that read adjacent channels
  static constexpr int channels_per_thread = (gpu ? 16 : 64) / sizeof(Real);
  static constexpr int channels_per_team = gpu ? max_threads * channels_per_thread : 4096;
  static constexpr int run =
      gpu ? 2048 / sizeof(Real) : 48;  ///< samples staged and summed in Real at a time
  static constexpr int rows_in_flight = gpu ? 32 / sizeof(Real) : 1;
  static constexpr int prefetch_distance = 2 * channels_per_thread;  ///< channels; CPU only
};

template <class Exec>
struct Grid {
  static constexpr bool gpu = is_gpu<Exec>;
  /// Samples sorted at a time: bounds the workspace and, on a CPU, keeps the gather near cache.
  static constexpr std::int64_t batch = gpu ? 1 << 24 : 1 << 20;
  static constexpr std::int64_t transfer_bytes = 32 << 20;  ///< between host and GPU at a time
  static constexpr int transpose_side = 64;
  static constexpr int transpose_threads = gpu ? 256 : 1;
};

/// On a flag rather than an execution space, so that the CPU's backends share their machine code.
template <bool Gpu>
struct Wsm5 {
  static constexpr int segment = Gpu ? 1 : 64;  ///< columns of a row in one work item
  static constexpr bool interleaved_scratch = Gpu;
  using Schedule = Kokkos::Schedule<std::conditional_t<Gpu, Kokkos::Static, Kokkos::Dynamic>>;
  static constexpr int threads = 128;
  template <class Real>
  static constexpr int fall_blocks_per_sm = sizeof(Real) == 4 ? 8 : 5;
  template <class Real>
  static constexpr int convert_blocks_per_sm = sizeof(Real) == 4 ? 10 : 6;
  static constexpr std::int64_t cells_at_a_time = Gpu ? 1 << 24 : 1 << 20;
  static constexpr std::int64_t cells_a_slab = 1 << 19;  ///< between host and GPU at a time
};

}  // namespace skerry::tuning
