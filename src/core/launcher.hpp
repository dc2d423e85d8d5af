#pragma once

namespace skerry {

/// What mpirun or srun says of this process in its environment. Reading it needs no MPI library.
struct Launcher {
  bool is_present;
  bool has_several_ranks;
  int rank_on_host;
  int ranks_on_host;
};

Launcher launcher();

}  // namespace skerry
