#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

template <class Exec>
struct Runoff {
  /// Of the routing. On a CPU that is several vectors, whose long chains of products overlap.
  static constexpr int items_a_thread = is_gpu<Exec> ? 1 : 16;
};

}  // namespace skerry::tuning
