#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec, class Real>
struct Snow {
  static constexpr bool gpu = is_gpu<Exec>;
  using Schedule = Kokkos::Schedule<std::conditional_t<gpu, Kokkos::Static, Kokkos::Dynamic>>;
  /// More would leave each too few registers.
  static constexpr int max_threads = sizeof(Real) == 4 ? 512 : 256;
  static constexpr int cells_per_segment =
      gpu ? 64 : 1024;  ///< that one thread adds to a zone's sum
  /// Cell-steps between two looks at the clock and at signals: under a second's work.
  static constexpr std::int64_t work_per_batch = gpu ? 1 << 26 : 1 << 21;

  /// The size of a team. Few items are spread over all multiprocessors. A warp is as slow as all
  /// its threads' branches together, so warps stay part empty until each multiprocessor has four.
  static int threads(const Exec& /*exec*/, std::int64_t items) {
    if (!gpu) return 1;
    constexpr std::int64_t warp = warp_size<Exec>;
    const std::int64_t each = ceil_div(items, gpu_limits().multiprocessors);
    const std::int64_t size = each <= 4 * warp ? ceil_div(each, 4) : warp * ceil_div(each, warp);
    return static_cast<int>(clamp<std::int64_t>(size, 1, max_threads));
  }

  /// Groups of items that a thread takes at a time.
  static int groups_per_thread(const Exec& exec, std::int64_t groups) {
    return gpu ? 1 : static_cast<int>(clamp<std::int64_t>(groups / exec.concurrency() / 8, 1, 16));
  }
};

}  // namespace skerry::tuning
