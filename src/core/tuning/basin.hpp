#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Basin {
  static constexpr bool gpu = is_gpu<Exec>;
  using Schedule = Kokkos::Schedule<std::conditional_t<gpu, Kokkos::Static, Kokkos::Dynamic>>;
  static constexpr int max_threads = 32;

  /// The size of a team. A basin has few items, each a long chain of steps, and a warp is as slow
  /// as all its threads' branches together. So warps stay part empty until each multiprocessor, of
  /// up to 2048 threads, has four.
  static int threads(const Exec& exec, std::int64_t items) {
    if (!gpu) return 1;
    const std::int64_t warps = 4 * ceil_div(exec.concurrency(), 2048);
    return static_cast<int>(clamp<std::int64_t>(ceil_div(items, warps), 1, max_threads));
  }
};

}  // namespace skerry::tuning
