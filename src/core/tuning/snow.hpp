#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec, class Real>
struct Snow {
  static constexpr bool gpu = is_gpu<Exec>;
  using Schedule = Kokkos::Schedule<std::conditional_t<gpu, Kokkos::Static, Kokkos::Dynamic>>;
  static constexpr int max_threads = 512;  ///< more would leave each too few registers
  static constexpr int cells_per_segment =
      gpu ? 64 : 1024;  ///< that one thread adds to a zone's sum
  /// Cell-steps between two looks at the clock and at signals: under a second's work.
  static constexpr std::int64_t work_per_batch = gpu ? 1 << 26 : 1 << 21;

  /// The size of a team. Few items are spread over all multiprocessors.
  static int threads(const Exec& /*exec*/, std::int64_t items) {
    if (!gpu) return 1;
    constexpr std::int64_t warp = warp_size<Exec>;
    const std::int64_t warps = ceil_div(items, warp * gpu_limits().multiprocessors);
    return static_cast<int>(clamp<std::int64_t>(warp * warps, warp, max_threads));
  }

  /// Groups of items that a thread takes at a time.
  static int groups_per_thread(const Exec& exec, std::int64_t groups) {
    return gpu ? 1 : static_cast<int>(clamp<std::int64_t>(groups / exec.concurrency() / 8, 1, 16));
  }
};

}  // namespace skerry::tuning
