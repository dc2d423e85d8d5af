#pragma once

// The way to the kernels, for code that should not compile them.

#include "core/tuning/microphysics.hpp"
#include "microphysics/tile.hpp"

#include <skerry/core/launch.hpp>

#include <functional>

namespace skerry::microphysics {

/// A Tile as kernels hold it. Each array runs from its first cell to its last; an absent one is
/// empty.
template <class Real>
struct TileViews {  // NOLINT(bugprone-reserved-identifier): in the implicit copy of `data`
  Span<Real> data[array_count];
  std::int64_t nx, nz, ny;
  Strides field, plane;

  explicit TileViews(const Tile<Real>& tile)
      : nx(tile.nx), nz(tile.nz), ny(tile.ny), field(tile.field), plane(tile.plane) {
    for (int array = 0; array < array_count; ++array) data[array] = span_of(tile, array);
  }

  static Span<Real> span_of(const Tile<Real>& tile, int array) {
    return span_at(tile.data[array], tile.data[array] ? tile.last_offset(array) + 1 : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int array) const { return data[array].data() != nullptr; }
};

/// Stands for an execution space where Kokkos cannot be entered: inside the host's own threads.
struct CallingThread {
  static int concurrency() { return 1; }
};

/// The most rows that have no more than `cells` cells, but at least one.
template <class Real>
std::int64_t rows_within(const Tile<Real>& tile, std::int64_t cells) {
  return skerry::clamp<std::int64_t>(cells / (tile.nx * tile.nz), 1, tile.ny);
}

/// The rows that go through the kernels together.
template <class Real>
std::int64_t rows_at_a_time(const Tile<Real>& tile) {
  return rows_within(tile, tuning::microphysics_cells_at_a_time);
}

// The scratch starts with what a call's minor steps hand on: two fields and a plane. The teams'
// workspaces for the fall follow.
template <class Real>
std::int64_t carried_size(const Tile<Real>& tile) {
  return (2 * tile.nz + 1) * tile.nx * rows_at_a_time(tile);
}

/// The values that the fall needs for each interface of a column.
inline constexpr int workspace_arrays = 4;

constexpr std::int64_t workspace_size(std::int64_t levels, int columns) {
  return workspace_arrays * (levels + 1) * columns;
}

/// Whether a GPU's teams have room for their workspaces in their own fast memory.
template <class Real>
bool has_workspace_in_team(const Tile<Real>& tile) {
  using Shape = tuning::MicrophysicsOnGpu<Real>;
  constexpr int for_others = 128;  // the team's ranges of levels, and alignment
  const std::int64_t room = scratch_room(gpu_limits(), Shape::threads, Shape::teams_per_sm);
  return workspace_size(tile.nz, Shape::columns) * std::int64_t{sizeof(Real)} <=
         min<std::int64_t>(room - for_others, Shape::most_scratch_bytes);
}

/// Elements of scratch that advance() needs.
template <class Exec, class Real>
std::int64_t scratch_size(const Tile<Real>& tile) {
  if (tile.nx == 0 || tile.ny == 0) return 0;
  const std::int64_t rows = rows_at_a_time(tile);
  using Space = std::conditional_t<std::is_same_v<Exec, CallingThread>,
                                   Kokkos::DefaultHostExecutionSpace, Exec>;
  if constexpr (is_gpu<Space>) {
    constexpr int columns = tuning::MicrophysicsOnGpu<Real>::columns;
    const std::int64_t teams = has_workspace_in_team(tile) ? 0 : ceil_div(tile.nx * rows, columns);
    return carried_size(tile) + teams * workspace_size(tile.nz, columns);
  } else {
    using Shape = tuning::MicrophysicsOnHost<Real>;
    const std::int64_t teams =
        min<std::int64_t>(Exec().concurrency(), ceil_div(tile.nx, Shape::shortest_segment) * rows);
    return carried_size(tile) + teams * workspace_size(tile.nz, Shape::lanes);
  }
}

/// Launches the kernels of a call in order, for a valid tile and options. Does not fence.
template <class Exec, class Real>
void advance(const Exec& exec, const Tile<Real>& tile, const StepOptions& options,
             const Span<Real>& scratch);

/// A CPU's threads behind a pointer, so that all its backends run the same machine code.
struct HostThreads {
  using Work = std::function<void(int thread)>;

  int count;
  /// Calls work(0) to work(threads - 1), and waits for them.
  std::function<void(const char* label, int threads, const Work& work)> run;
};

template <class Real>
void advance_on_host(const HostThreads& threads, const Tile<Real>& tile, const StepOptions& options,
                     const Span<Real>& scratch);

template <class Real>
void advance(CallingThread /*exec*/, const Tile<Real>& tile, const StepOptions& options,
             const Span<Real>& scratch) {
  const auto run = [](const char* /*label*/, int /*threads*/, const HostThreads::Work& work) {
    work(0);
  };
  advance_on_host({1, run}, tile, options, scratch);
}

}  // namespace skerry::microphysics
