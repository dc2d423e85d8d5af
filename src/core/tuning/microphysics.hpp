#pragma once

#include <cstdint>

namespace skerry::tuning {

/// Cells that go through the microphysics together. This bounds the scratch, and the indices.
inline constexpr std::int64_t microphysics_cells_at_a_time = 1 << 24;

/// On a CPU a team is one thread.
template <class Real>
struct MicrophysicsOnHost {
  /// Columns that it advances side by side. Two vectors of AVX2 hide each other's latency.
  static constexpr int lanes = 64 / sizeof(Real);
  static constexpr int shortest_segment = 64;  ///< columns of a row that it takes at a time
  static constexpr int longest_segment = 512;
  /// Taller columns fall one at a time. Side by side, a layer costs as many arrival cells as the
  /// columns' falls differ by, so the time would grow with the square of the levels.
  static constexpr int tallest_side_by_side = 512;
  static constexpr int prefetched = 32;  ///< columns ahead, where it reads a column at a time
};

template <class Real>
struct MicrophysicsOnGpu {
  static constexpr int columns = 128 / sizeof(Real);  ///< of a team
  static constexpr int threads = 256;
  static constexpr int teams_per_sm = 5;
  static constexpr int diagnosing_teams_per_sm = 3;  ///< for the reflectivity
  /// The fall of taller columns than this allows works in the GPU's main memory.
  static constexpr int most_scratch_bytes = 40000;

  /// Of the kernels that take cells by themselves.
  static constexpr int cells_a_thread = 4;
  static constexpr int cell_threads = 64;
  static constexpr int cell_teams_per_sm = sizeof(Real) == 4 ? 16 : 10;
};

}  // namespace skerry::tuning
