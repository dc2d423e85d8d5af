#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Mesh {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int cells_a_bucket = 8;                ///< of the curve's directory, at least
  static constexpr int buckets_a_thread = gpu ? 1 : 512;  ///< that follow from one full search

  static constexpr int cells_a_paged_query = gpu ? 1 : 32;  ///< whose cache misses overlap

  // Of shallow water.
  template <bool HasLocalSteps>
  using StepBounds = LaunchBounds<128, HasLocalSteps ? 4 : 5>;  ///< the most without spills
};

}  // namespace skerry::tuning
