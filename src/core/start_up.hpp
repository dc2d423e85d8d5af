#pragma once

// What the command and the bindings need around skerry::Runtime.

#include <skerry/core/runtime.hpp>

#include <functional>

namespace skerry {

/// Whether OpenMP may give a team fewer threads than it asks for (OMP_DYNAMIC). Kokkos would leave
/// the missing threads' work undone.
bool has_dynamic_teams();

/// Ranks on one host share its cores and take its GPUs in turn, where neither `asked` nor the
/// host program has chosen.
RuntimeOptions share_of_host(RuntimeOptions asked, int rank_on_host, int ranks_on_host);

/// Runs `release` when Kokkos stops, whoever stops it, while Views can still be freed.
void before_kokkos_stops(std::function<void()> release);

/// What mpirun or srun says of this process in its environment. Reading it needs no MPI library.
struct Launcher {
  bool is_present;
  bool has_several_ranks;
  int rank_on_host;
  int ranks_on_host;
};

Launcher launcher();

}  // namespace skerry
