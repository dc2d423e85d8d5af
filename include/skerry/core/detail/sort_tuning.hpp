#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Sort {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int threads = gpu ? 128 : 1;
  static constexpr int keys_per_thread = gpu ? 15 : 16384;  ///< odd on a GPU: no bank conflicts
  static constexpr int digit_bits = gpu ? 5 : 8;
};

}  // namespace skerry::tuning
