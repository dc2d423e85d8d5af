#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

/// The gridder's kernel for a few channels.
template <class Exec, class Real>
struct GridMap {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int tile_width = 4;
  static constexpr int tile_height = gpu ? 2 : 4;
  static constexpr int threads = warp_size<Exec>;
  /// Registers for 768 or 512 threads a multiprocessor. As a count of teams of one warp, that would
  /// be more than some GPUs hold.
  using Bounds = LaunchBounds<128, sizeof(Real) == 4 ? 6 : 4>;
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
  static constexpr int lanes = warp_size<Exec>;  ///< threads that read adjacent channels
  static constexpr int channels_per_thread = (gpu ? 16 : 64) / sizeof(Real);
  static constexpr int channels_per_team = gpu ? max_threads * channels_per_thread : 4096;
  /// Samples staged and summed in Real at a time, where scratch has room for so many.
  static constexpr int max_run = gpu ? 2048 / sizeof(Real) : 48;
  static constexpr int rows_in_flight = gpu ? 32 / sizeof(Real) : 1;
  /// The same for spectra that are aligned on the way, of which a channel reads two values.
  static constexpr int shifted_rows_in_flight = !gpu ? 1 : sizeof(Real) == 4 ? 3 : 2;
  static constexpr int slipping_rows_in_flight = gpu ? 8 / sizeof(Real) : 1;  ///< three values
  static constexpr int targets_in_flight =
      gpu ? 4 : 1;  ///< whose sums are read before any is written
  static constexpr int band_edge_channels_per_thread = gpu ? 1 : channels_per_thread;
  static constexpr int prefetch_distance = 2 * channels_per_thread;  ///< channels; CPU only
};

template <class Exec>
struct Grid {
  static constexpr bool gpu = is_gpu<Exec>;
  /// Samples sorted at a time: bounds the workspace and, on a CPU, keeps the gather near cache.
  static constexpr std::int64_t batch = gpu ? 1 << 24 : 1 << 20;
  static constexpr std::int64_t transfer_bytes = 32 << 20;  ///< between host and GPU at a time
  static constexpr int spectrum_threads =
      warp_size<Exec>;  ///< for a baseline, or moments and noise
  static constexpr int baseline_channels_per_thread = gpu ? 4 : 8;
  static constexpr int row_threads = gpu ? 128 : 1;  ///< that share a plain loop over a spectrum
  static constexpr int transpose_side = 64;
  static constexpr int transpose_threads = gpu ? 256 : 1;
};

}  // namespace skerry::tuning
