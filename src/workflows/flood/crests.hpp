#pragma once

#include "shallow_water/case.hpp"

namespace skerry::workflows {

/// For each face of the finest cells, laid out as Case::crests: the height of the lowest pass
/// between the lowest points of its two cells, through the `dem` under them, where that is above
/// both cells' beds (Adcroft 2013; Hodges 2015). Empty if there is none. The case's bed is already
/// the cells' own.
std::vector<double> find_crests(const mesh::water::Case& setup, const mesh::water::Surface& dem);

}  // namespace skerry::workflows
