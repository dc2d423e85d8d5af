#pragma once

#include <cstdint>

namespace skerry::tuning {

struct MicrophysicsTransfer {
  /// Between host and GPU at a time. Short slabs overlap the host's copies best; many steps on
  /// each favour long ones.
  static constexpr std::int64_t cells_a_slab(bool host_copies, std::int64_t steps) {
    return steps >= 10 ? 1 << 24 : host_copies ? 1 << 19 : 1 << 20;
  }
};

}  // namespace skerry::tuning
