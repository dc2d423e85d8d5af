#pragma once

#include "core/launch.hpp"

namespace skerry::tuning {

template <class Exec>
struct Mesh {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int cells_a_bucket = 8;                ///< of the curve's directory, at least
  static constexpr int buckets_a_thread = gpu ? 1 : 512;  ///< that follow from one full search
  static constexpr int terms_a_thread = gpu ? 32 : 4096;  ///< of an exact sum
  static constexpr bool interleaves = gpu;                ///< those terms, so that loads coalesce

  /// Of shallow water. Dry and uniform cells cost little, so host threads share the work as they
  /// go.
  static auto stage_policy(const Exec& exec, std::int64_t cells) {
    using Schedule = Kokkos::Schedule<std::conditional_t<gpu, Kokkos::Static, Kokkos::Dynamic>>;
    Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Kokkos::LaunchBounds<128, 5>,
                        Schedule>
        policy(exec, 0, cells);
    policy.set_chunk_size(
        static_cast<int>(clamped<std::int64_t>(cells / exec.concurrency() / 16, 32, 1024)));
    return light_weight(policy);
  }
};

}  // namespace skerry::tuning
