#pragma once

#include <skerry/core/launch.hpp>

namespace skerry::tuning {

/// The product of a basis (place, term) and coefficients (term, column).
template <class Exec, class Real>
struct Noise {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int members_per_thread = gpu ? 1 : 8;  ///< that draw their numbers side by side

  // What a thread holds in registers.
  static constexpr int tile_places = gpu ? 8 : 4;
  static constexpr int tile_columns = gpu || sizeof(Real) == 8 ? 8 : 16;

  // What neighbouring threads share through the cache.
  static constexpr int panel_places = 16 * tile_places;
  static constexpr int panel_columns = (gpu ? 8 : 1) * tile_columns;

  using Bounds = LaunchBounds<128, sizeof(Real) == 4 ? 4 : 2>;
};

template <class Exec>
struct Analysis {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int interleaved = warp_size<Exec>;  ///< workers' arrays, so that loads coalesce
  static constexpr std::int64_t max_work_bytes = std::int64_t{1} << (gpu ? 29 : 28);

  // The local filter.
  static constexpr int lanes = gpu ? 32 : 1;  ///< that analyse a row together
  static constexpr int rows_a_team = warp_size<Exec> / lanes;
  using Bounds = LaunchBounds<768, 1>;  ///< so few registers that scratch bounds the resident teams
  static constexpr int shifts = gpu ? 17 : 9;  ///< systems that they solve side by side
  static constexpr std::int64_t max_scratch_bytes = gpu ? 40 << 10 : 0;  ///< of a team

  static std::int64_t max_workers(const Exec& exec) {
    return gpu ? exec.concurrency() / 4 : exec.concurrency();
  }
};

}  // namespace skerry::tuning
