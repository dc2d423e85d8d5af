#include "core/start_up.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

namespace skerry {
namespace {

/// The value of the first of these environment variables that is set, or -1.
int first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* text = std::getenv(name))
      return static_cast<int>(std::strtol(text, nullptr, 10));
  }
  return -1;
}

}  // namespace

Launcher launcher() {
  const int rank =
      first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK"});
  const int ranks = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"});
  const int local_rank = first_set({"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                    "MPI_LOCALRANKID", "SLURM_LOCALID"});
  const int local_ranks = first_set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE",
                                     "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"});
  return {rank >= 0, rank > 0 || ranks > 1, std::max(local_rank, 0), std::max(local_ranks, 1)};
}

}  // namespace skerry
