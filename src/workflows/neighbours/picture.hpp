#pragma once

#include "io/plot/charts.hpp"
#include "mesh/neighbour_query.hpp"

namespace skerry::workflows {

/// The cells of all ranks in the colour of `value(index among the rank's own)`, with outlines if
/// they are wanted and there is room. `aspect` is the domain's width over its height. The raster is
/// filled on rank 0. Collective. Many threads call `value` at once.
io::plot::Raster paint(const Communicator& ranks, const mesh::Domain& domain, double aspect,
                       const mesh::detail::HostCells& own,
                       const std::function<double(std::int64_t)>& value, bool outlines);

}  // namespace skerry::workflows
