#pragma once

#include "core/launch.hpp"

namespace skerry::tuning {

template <class Exec, class Real>
struct Snow {
  static constexpr bool gpu = is_gpu<Exec>;
  using Schedule = Kokkos::Schedule<std::conditional_t<gpu, Kokkos::Static, Kokkos::Dynamic>>;
  static constexpr int threads = 128;
  static constexpr int blocks_per_sm = sizeof(Real) == 4 ? 5 : 4;
  static constexpr int most_cells_a_chunk = 64;        ///< that a CPU's thread takes at a time
  static constexpr int cells_a_run = gpu ? 64 : 1024;  ///< that one thread adds to a zone's sum
  /// Cell-steps between two looks at the clock and at signals: under a second's work.
  static constexpr std::int64_t work_a_batch = gpu ? 1 << 26 : 1 << 21;
};

}  // namespace skerry::tuning
