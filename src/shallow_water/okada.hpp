#pragma once

// The rise of the surface of an elastic half-space over rectangular faults (Okada 1985).

#include <skerry/shallow_water/case.hpp>

namespace skerry::shallow_water {

/// Of all the case's faults, as surfaces that add up: one over the whole domain and, if the finest
/// cells are too many for that, a finer correction around the faults. Empty without faults.
std::vector<Surface> fault_uplift(const Case& setup);

}  // namespace skerry::shallow_water
