#pragma once

// The order of the kernels in a call, on an execution space or on the calling thread.

#include "wsm5/kernels.hpp"

#include <algorithm>

namespace skerry::wsm5::detail {

/// Stands for an execution space where Kokkos cannot be entered: inside the host's own threads.
struct CallingThread {};

template <class Exec>
struct ShapeFor {
  using type = tuning::Wsm5<is_gpu<Exec>>;
};

template <>
struct ShapeFor<CallingThread> {
  using type = tuning::Wsm5<false>;
};

template <int BlocksPerSm, class Exec, class Kernel>
void launch(const char* label, const Exec& exec, const Kernel& kernel) {
  using Shape = typename ShapeFor<Exec>::type;
  if constexpr (std::is_same_v<Exec, CallingThread>) {
    for (std::int64_t item = 0; item < kernel.items(); ++item) kernel(item);
  } else {
    using Policy =
        Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, typename Shape::Schedule,
                            Kokkos::LaunchBounds<Shape::threads, BlocksPerSm>>;
    Kokkos::parallel_for(label, light_weight(Policy(exec, 0, kernel.items())), kernel);
  }
}

/// The most rows that have no more than `cells` cells, but at least one.
template <class Real>
std::int64_t rows_within(const Tile<Real>& tile, std::int64_t cells) {
  return std::clamp<std::int64_t>(cells / (tile.nx * tile.nz), 1, tile.ny);
}

/// Elements of scratch that advance() needs: always fewer than the tile's state has.
template <class Exec, class Real>
std::int64_t scratch_size(const Tile<Real>& tile) {
  using Shape = typename ShapeFor<Exec>::type;
  if (tile.nx == 0 || tile.ny == 0) return 0;
  const Step<Real, Shape> step{
      TileViews<Real>(tile.rows(0, rows_within(tile, Shape::cells_at_a_time)))};
  return step.scratch_size();
}

/// For a valid tile and request. Does not fence.
template <class Exec, class Real>
void advance(const Exec& exec, const Tile<Real>& tile, const Request& request,
             const Span<Real>& scratch) {
  using Shape = typename ShapeFor<Exec>::type;
  if (tile.nx == 0 || tile.ny == 0) return;
  constexpr Real longest_minor_step = 120;
  const auto dt = static_cast<Real>(request.dt);
  const auto minor_steps = std::max(std::lround(dt / longest_minor_step), 1L);
  Step<Real, Shape> step{TileViews<Real>(tile),
                         Coefficients<Real>::of(request.constants, request.at_init),
                         dt / static_cast<Real>(minor_steps), scratch};
  constexpr int fall_blocks = Shape::template fall_blocks_per_sm<Real>;
  constexpr int convert_blocks = Shape::template convert_blocks_per_sm<Real>;

  const std::int64_t rows = rows_within(tile, Shape::cells_at_a_time);
  for (std::int64_t first = 0; first < tile.ny; first += rows) {
    step.tile = TileViews<Real>(tile.rows(first, std::min(rows, tile.ny - first)));
    for (std::int64_t i = 0; i < request.steps * minor_steps; ++i) {
      step.is_first = i % minor_steps == 0;
      step.is_last = (i + 1) % minor_steps == 0;
      launch<fall_blocks>("skerry::wsm5::sedimentation", exec, Sedimentation<Real, Shape>{step});
      launch<convert_blocks>("skerry::wsm5::processes", exec, Processes<Real, Shape>{step});
    }
    if (tile.data[re_cloud] || tile.data[re_ice] || tile.data[re_snow]) {
      launch<1>("skerry::wsm5::radii", exec, EffectiveRadii<Real, Shape>{step});
    }
    if (tile.data[refl_10cm]) {
      const Radar radar{request.at_init.denr, request.at_init.dens, MeltingBins::get()};
      launch<1>("skerry::wsm5::reflectivity", exec, Reflectivity<Real, Shape>{step, radar});
    }
  }
}

}  // namespace skerry::wsm5::detail
