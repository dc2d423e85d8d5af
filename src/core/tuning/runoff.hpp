#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Runoff {
  /// The routing's items. On a CPU they fill several vectors, whose long chains of products
  /// overlap.
  static constexpr int items_per_thread = is_gpu<Exec> ? 1 : 16;
  /// More spare launches and passes over the volumes, but lengthen the sweep's start and end.
  static constexpr int substeps_per_launch = 4;
  using RoutingBounds = LaunchBounds<256, 3>;
  static constexpr int hydrographs_per_thread = is_gpu<Exec> ? 1 : 64;
};

}  // namespace skerry::tuning
