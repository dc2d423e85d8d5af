#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Runoff {
  /// The routing's items. On a CPU they fill several vectors, whose long chains of products
  /// overlap.
  static constexpr int items_per_thread = is_gpu<Exec> ? 1 : 16;
  using RoutingBounds = LaunchBounds<256, 4>;
  static constexpr int hydrographs_per_thread = is_gpu<Exec> ? 1 : 64;
};

}  // namespace skerry::tuning
