#pragma once

// The kernels on a GPU.

#include "microphysics/kernels.hpp"

namespace skerry::microphysics {

/// Gives each team the next columns, through the rows.
template <class Exec, class Real, class Kernel>
struct TeamsOfColumns {
  using Threads = GpuTeam<Real, Team<Exec>>;

  Kernel kernel;
  Span<Real> workspaces;  ///< empty if each team has its own in its scratch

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
    if constexpr (Kernel::needs_workspace) {
      workspace =
          workspaces.data()
              ? span(workspaces, member.league_rank() * size, size)
              : span_at(static_cast<Real*>(member.team_shmem().get_shmem(size * sizeof(Real))),
                        size);
      workspace = span(workspace, place, size - place);
    }
    kernel(Threads{member,
                   scratch,
                   {static_cast<int>(column % nx), static_cast<int>(column / nx), wanted < columns},
                   static_cast<int>(rank / Threads::width),
                   workspace});
  }
};

template <class Exec, class Real>
void advance_on_gpu(const Exec& exec, const Tile<Real>& tile, const StepOptions& options,
                    const Span<Real>& scratch) {
  using Shape = tuning::MicrophysicsOnGpu<Real>;
  using Policy = Kokkos::TeamPolicy<Exec, LaunchBounds<Shape::threads, Shape::teams_per_sm>>;
  if (tile.nx == 0 || tile.ny == 0) return;
  const std::int64_t carried = carried_size(tile);
  const bool is_in_team = has_workspace_in_team(tile);
  const Span<Real> workspaces =
      is_in_team ? Span<Real>() : span(scratch, carried, scratch.size() - carried);

  const auto launch = [&](const char* label, const auto& kernel) {
    using Kernel = std::decay_t<decltype(kernel)>;
    using Teams = TeamsOfColumns<Exec, Real, Kernel>;
    std::size_t bytes = scratch_bytes<typename Teams::Threads::Scratch> + 32;
    if (Kernel::needs_workspace && is_in_team)
      bytes += workspace_size(tile.nz, Shape::columns) * sizeof(Real);
    Policy policy(exec, static_cast<int>(ceil_div(tile.nx * kernel.tile.ny, Shape::columns)),
                  Shape::threads);
    policy.set_scratch_size(0, Kokkos::PerTeam(bytes));
    Kokkos::parallel_for(label, light_weight(policy), Teams{kernel, workspaces});
  };
  launch_kernels(tile, options, span(scratch, 0, carried), launch);
}

}  // namespace skerry::microphysics
