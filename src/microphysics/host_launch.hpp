#pragma once

// The kernels on a CPU. They are compiled once for each real type, so that fused multiply-adds fall
// in the same places whichever backend or thread runs them.

#include "microphysics/kernels.hpp"

#include <skerry/core/lanes.hpp>

#include <atomic>

namespace skerry::microphysics {

/// Columns `first` to `last` of row j, without the last.
struct Segment {
  int first, last, j;

  template <int Lanes, class Visit>
  void for_each_columns(const Visit& visit) const {
    for (int i = first; i < last; i += Lanes) {
      const int start =
          max(min(i, last - Lanes), first);  // so that the last load whole vectors too
      visit(Columns<Lanes>{start, j, min(Lanes, last - start), i - start});
    }
  }
};

template <int Lanes, class Kernel, class Real>
void run_team(const Kernel& kernel, const Segment& segment, const Span<Real>& workspace) {
  const HostTeam<Real, Lanes> team{workspace};
  segment.for_each_columns<Lanes>([&](const auto& columns) { kernel(team, columns); });
}

/// A row's segments are of about one length: long, unless threads would then run out of work.
template <class Real>
std::int64_t segment_length(const Tile<Real>& tile, int threads) {
  using Shape = tuning::MicrophysicsOnHost<Real>;
  const std::int64_t wanted = threads == 1 ? 1 : ceil_div(8 * threads, tile.ny);
  const std::int64_t segments = skerry::clamp(wanted, ceil_div(tile.nx, Shape::longest_segment),
                                              ceil_div(tile.nx, Shape::shortest_segment));
  return ceil_div(tile.nx, segments * Shape::lanes) * Shape::lanes;
}

/// A thread takes a segment through both kernels of a launch, while its cache holds it.
template <class Real>
void advance_on_host(const HostThreads& threads, const Tile<Real>& tile, const StepOptions& options,
                     const Span<Real>& scratch) {
  using Shape = tuning::MicrophysicsOnHost<Real>;
  if (tile.nx == 0 || tile.ny == 0) return;
  const std::int64_t carried = carried_size(tile);
  const std::int64_t workspace = workspace_size(tile.nz, Shape::lanes);
  const std::int64_t workspaces = (static_cast<std::int64_t>(scratch.size()) - carried) / workspace;
  const std::int64_t length = segment_length(tile, threads.count);
  const std::int64_t segments = ceil_div(tile.nx, length);

  const auto launch = [&](const char* label, const TileViews<Real>& rows, const auto& column_kernel,
                          const auto& cell_kernel) {
    const std::int64_t items = segments * rows.ny;
    std::atomic<std::int64_t> next = 0;  // storms cost many times what clear air does
    const auto work = [&](int thread) {
      const FloatingPointTrapGuard guard;
      // Copies, since a load through a reference cannot leave its branch.
      [[maybe_unused]] auto of_columns = column_kernel;
      [[maybe_unused]] auto of_cells = cell_kernel;
      [[maybe_unused]] const Span<Real> own =
          span(scratch, carried + thread * workspace, workspace);
      for (std::int64_t item = next++; item < items; item = next++) {
        const std::int64_t first = item % segments * length;
        const Segment segment{static_cast<int>(first),
                              static_cast<int>(min(first + length, tile.nx)),
                              static_cast<int>(item / segments)};
        if constexpr (is_kernel<decltype(of_columns)>) {
          tile.nz > Shape::tallest_side_by_side ? run_team<1>(of_columns, segment, own)
                                                : run_team<Shape::lanes>(of_columns, segment, own);
        }
        if constexpr (is_kernel<decltype(of_cells)>) {
          for (int k = 0; k < tile.nz; ++k)
            segment.for_each_columns<Shape::lanes>(
                [&](const auto& columns) { of_cells(columns, k); });
        }
      }
    };
    threads.run(label, static_cast<int>(min<std::int64_t>(threads.count, min(workspaces, items))),
                std::cref(work));
  };
  launch_kernels(tile, options, span(scratch, 0, carried), launch);
}

}  // namespace skerry::microphysics
