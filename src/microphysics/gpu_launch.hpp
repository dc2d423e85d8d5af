#pragma once

// The kernels on a GPU.

#include "microphysics/kernels.hpp"

namespace skerry::microphysics {

/// Gives each team the next columns, through the rows. With `HasWorkspace`, the team's scratch
/// holds its workspace.
template <class Exec, class Real, class Kernel, bool HasWorkspace>
struct TeamsOfColumns {
  using Threads = GpuTeam<Real, Team<Exec>>;

  Kernel kernel;
  Span<Real> workspaces;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Exec>& member) const {
    const auto nx = static_cast<std::uint32_t>(kernel.tile.nx);
    const auto columns = nx * static_cast<std::uint32_t>(kernel.tile.ny);
    const std::uint32_t rank = member.team_rank();
    const std::uint32_t place = rank % Threads::width;
    const std::uint32_t wanted = member.league_rank() * Threads::width + place;
    const std::uint32_t column = min(wanted, columns - 1);
    const std::int64_t size = workspace_size(kernel.tile.nz, Threads::width);
    auto& scratch = team_scratch<typename Threads::Scratch>(member);
    Span<Real> workspace;
    if constexpr (HasWorkspace) {
      auto* const shared = static_cast<Real*>(member.team_shmem().get_shmem(size * sizeof(Real)));
      assume_in_scratch(shared);
      workspace = span_at(shared + place, size - place);
    } else if constexpr (Kernel::needs_workspace) {
      workspace = span(workspaces, member.league_rank() * size + place, size - place);
    }
    kernel(
        Threads{member, scratch, static_cast<int>(rank / Threads::width), workspace},
        Columns<1>{static_cast<int>(column % nx), static_cast<int>(column / nx), wanted < columns});
  }

  void launch(const char* label, const Exec& exec) const {
    using Shape = tuning::MicrophysicsOnGpu<Real>;
    constexpr int teams_per_sm =
        Kernel::needs_workspace ? Shape::teams_per_sm : Shape::diagnosing_teams_per_sm;
    const std::int64_t teams = ceil_div(kernel.tile.nx * kernel.tile.ny, Shape::columns);
    const std::size_t own =
        HasWorkspace ? workspace_size(kernel.tile.nz, Shape::columns) * sizeof(Real) : 0;
    Kokkos::TeamPolicy<Exec, LaunchBounds<Shape::threads, teams_per_sm>> policy(
        exec, static_cast<int>(teams), Shape::threads);
    policy.set_scratch_size(0,
                            Kokkos::PerTeam(scratch_bytes<typename Threads::Scratch> + 32 + own));
    Kokkos::parallel_for(label, light_weight(policy), *this);
  }
};

/// Gives each thread a few levels of a column, which share the work of finding them.
template <class Kernel, int Count>
struct StacksOfCells {
  Kernel kernel;
  std::uint32_t stacks = static_cast<std::uint32_t>(ceil_div(kernel.tile.nz, Count));  ///< a column

  int threads() const { return static_cast<int>(kernel.tile.nx * stacks * kernel.tile.ny); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int thread) const {
    const auto nx = static_cast<std::uint32_t>(kernel.tile.nx);
    const std::uint32_t line = static_cast<std::uint32_t>(thread) / nx;
    const Columns<1> column{static_cast<int>(thread - line * nx), static_cast<int>(line / stacks),
                            1};
    // Levels that lie apart, so that the threads' shares of the clouds are about equal.
    SKERRY_KEEP_LOOP
    for (int k = static_cast<int>(line % stacks); k < static_cast<int>(kernel.tile.nz); k += stacks)
      kernel(column, k);
  }
};

/// The two kernels of a launch stay apart here, since the cells' needs more registers than the
/// columns' can spare.
template <class Exec, class Real>
void advance_on_gpu(const Exec& exec, const Tile<Real>& tile, const StepOptions& options,
                    const Span<Real>& scratch) {
  using Shape = tuning::MicrophysicsOnGpu<Real>;
  if (tile.nx == 0 || tile.ny == 0) return;
  const std::int64_t carried = carried_size(tile);
  const Span<Real> workspaces = span(scratch, carried, scratch.size() - carried);
  const bool is_in_team = has_workspace_in_team(tile);

  const auto launch = [&](const char* label, const TileViews<Real>& /*rows*/,
                          const auto& of_columns, const auto& of_cells) {
    using OfColumns = std::decay_t<decltype(of_columns)>;
    using OfCells = std::decay_t<decltype(of_cells)>;
    if constexpr (is_kernel<OfColumns>) {
      if (is_in_team) {
        TeamsOfColumns<Exec, Real, OfColumns, OfColumns::needs_workspace>{of_columns, {}}.launch(
            label, exec);
      } else {
        TeamsOfColumns<Exec, Real, OfColumns, false>{of_columns, workspaces}.launch(label, exec);
      }
    }
    if constexpr (is_kernel<OfCells>) {
      using Policy =
          Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>,
                              LaunchBounds<Shape::cell_threads, Shape::cell_teams_per_sm>>;
      const StacksOfCells<OfCells, Shape::cells_a_thread> stacks{of_cells};
      Kokkos::parallel_for(label, light_weight(Policy(exec, 0, stacks.threads())), stacks);
    }
  };
  launch_kernels(tile, options, span(scratch, 0, carried), launch);
}

}  // namespace skerry::microphysics
