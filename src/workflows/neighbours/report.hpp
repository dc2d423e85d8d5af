#pragma once

// What a user is told and shown of a mesh.

#include "io/plot/charts.hpp"
#include "run/session.hpp"
#include "workflows/neighbours/files.hpp"

namespace skerry::workflows {

void report_mesh(const Session& session, const mesh::Domain& domain, std::int64_t cells);
void report_hash(const Session& session, const mesh::HashReport& report);  ///< rank 0's table
void report_phases(const Session& session, const std::vector<mesh::PhaseTime>& times);

/// The cells of all ranks in the colour of `value(index among the rank's own)`, with outlines if
/// they are wanted and there is room. `aspect` is the domain's width over its height. The raster is
/// filled on rank 0. Collective. Many threads call `value` at once.
io::plot::Raster paint(const Communicator& ranks, const mesh::Domain& domain, double aspect,
                       const HostCells& own, const std::function<double(std::int64_t)>& value,
                       bool outlines);

/// The same for a whole mesh, on this thread alone.
io::plot::Raster paint_alone(const mesh::Domain& domain, double aspect, const HostCells& cells,
                             const std::function<double(std::int64_t)>& value, bool outlines);

}  // namespace skerry::workflows
