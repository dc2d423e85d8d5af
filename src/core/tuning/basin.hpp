#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Basin {
  static constexpr bool gpu = is_gpu<Exec>;
  using Schedule = Kokkos::Schedule<std::conditional_t<gpu, Kokkos::Static, Kokkos::Dynamic>>;
  static constexpr int max_threads = warp_size<Exec>;

  /// The size of a team. A basin has few items, each a long chain of steps, and a warp is as slow
  /// as all its threads' branches together. So warps stay part empty until each multiprocessor has
  /// four.
  static int threads(const Exec& /*exec*/, std::int64_t items) {
    if (!gpu) return 1;
    const std::int64_t warps = std::int64_t{4} * gpu_limits().multiprocessors;
    return static_cast<int>(clamp<std::int64_t>(ceil_div(items, warps), 1, max_threads));
  }
};

}  // namespace skerry::tuning
