#pragma once

// The backend of a job whose user has named none.

#include <skerry/workflows/session.hpp>

namespace skerry::workflows {

/// The kinds of work, each with what it counts as an item and as a step.
enum class Work {
  snow,          ///< a member of a cell; a step of the model
  soil,          ///< a particle of a lumped basin; a step of the model
  routing,       ///< a particle of a cell; a substep
  basin_snow,    ///< a member of a unit; a step of the snow
  basin_soil,    ///< a member of a zone; a day
  flood,         ///< a cell; a step
  microphysics,  ///< a cell; a step
  gridding,      ///< a channel of a sample at one target; one step
  neighbours     ///< a cell; one step
};

/// Of a whole job or a part of one, over all ranks. The steps follow one another, and the items of
/// one can be taken side by side.
struct JobSize {
  Work work;
  double items, steps;
};

/// The fastest that was built for the host.
Backend host_backend();

/// Whether a GPU would finish sooner than the host's cores, with its start. This depends on the job
/// alone, and not on the machine, the threads or the ranks, since backends differ in their bits.
bool repays_gpu(const std::vector<JobSize>& parts);

/// Settles the backend of the job, says which it is, and has a GPU start meanwhile. A job calls
/// this once on each rank that computes, before it asks for the session's backend or origin. A run
/// that continues another passes what Session::origin() was then, and stays on the GPU or on the
/// host.
void choose_backend(Session& session, const std::vector<JobSize>& parts,
                    const std::string& earlier_origin = "");

}  // namespace skerry::workflows
