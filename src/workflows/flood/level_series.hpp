#pragma once

#include "shallow_water/case.hpp"

#include <string>

namespace skerry::workflows {

/// Fills a boundary's times and levels from a table. Throws InputError, naming the line.
void read_level_series(const std::string& path, mesh::water::Boundary& boundary);

}  // namespace skerry::workflows
