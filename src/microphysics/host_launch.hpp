#pragma once

// The kernels on a CPU. They are compiled once for each real type, so that fused multiply-adds fall
// in the same places whichever backend or thread runs them.

#include "microphysics/kernels.hpp"

#include <skerry/core/lanes.hpp>

#include <atomic>

namespace skerry::microphysics {

template <class Real>
void advance_on_host(const HostThreads& threads, const Tile<Real>& tile, const StepOptions& options,
                     const Span<Real>& scratch) {
  using Shape = tuning::MicrophysicsOnHost<Real>;
  if (tile.nx == 0 || tile.ny == 0) return;
  const std::int64_t carried = carried_size(tile);
  const std::int64_t workspace = workspace_size(tile.nz, Shape::lanes);
  const std::int64_t workspaces = (static_cast<std::int64_t>(scratch.size()) - carried) / workspace;
  // A row's segments are of about one length.
  const std::int64_t segments = ceil_div(tile.nx, Shape::segment);
  const std::int64_t length = ceil_div(tile.nx, segments * Shape::lanes) * Shape::lanes;

  const auto launch = [&](const char* label, const auto& shared) {
    const std::int64_t items = segments * shared.tile.ny;
    std::atomic<std::int64_t> next = 0;  // storms cost many times what clear air does
    const auto work = [&](int thread) {
      const FloatingPointTrapGuard guard;
      const auto kernel = shared;  // since a load through a reference cannot leave its branch
      const Span<Real> own = span(scratch, carried + thread * workspace, workspace);
      for (std::int64_t item = next++; item < items; item = next++) {
        const std::int64_t first = item % segments * length;
        kernel(HostTeam<Real>{static_cast<int>(first),
                              static_cast<int>(min(first + length, tile.nx)),
                              static_cast<int>(item / segments), own});
      }
    };
    threads.run(label, static_cast<int>(min<std::int64_t>(threads.count, min(workspaces, items))),
                std::cref(work));
  };
  launch_kernels(tile, options, span(scratch, 0, carried), launch);
}

}  // namespace skerry::microphysics
