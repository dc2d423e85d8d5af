#pragma once

#include "mesh/water/case.hpp"

#include <string>

namespace skerry::cli {

/// Fills a boundary's times and levels from a table. Throws InputError, naming the line.
void read_level_series(const std::string& path, mesh::water::Boundary& boundary);

}  // namespace skerry::cli
