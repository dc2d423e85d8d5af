#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

/// On a flag rather than an execution space, so that the CPU's backends share their machine code.
template <bool Gpu>
struct Wsm5 {
  static constexpr int segment = Gpu ? 1 : 64;  ///< columns of a row in one work item
  template <class Real>
  static constexpr int lanes =
      Gpu ? 1 : 32 / sizeof(Real);  ///< cells of it that are converted side by side
  static constexpr bool interleaved_scratch = Gpu;
  using Schedule = Kokkos::Schedule<std::conditional_t<Gpu, Kokkos::Static, Kokkos::Dynamic>>;
  static constexpr int threads = 128;
  template <class Real>
  static constexpr int fall_blocks_per_sm = sizeof(Real) == 4 ? 8 : 5;
  template <class Real>
  static constexpr int convert_blocks_per_sm = sizeof(Real) == 4 ? 10 : 6;
  /// Cells that go through the kernels together. This bounds the scratch, and the indices.
  static constexpr std::int64_t cells_at_a_time = Gpu ? 1 << 24 : 1 << 20;

  /// Between host and GPU at a time. Short slabs overlap the host's copies best; many steps on
  /// each favour long ones.
  static constexpr std::int64_t cells_a_slab(bool host_copies, std::int64_t steps) {
    return steps >= 10 ? cells_at_a_time : host_copies ? 1 << 19 : 1 << 20;
  }
};

}  // namespace skerry::tuning
