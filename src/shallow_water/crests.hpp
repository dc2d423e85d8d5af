#pragma once

// The levees and ridges that the means of cells would flatten (Adcroft 2013; Hodges 2015).

#include "shallow_water/subgrid.hpp"

namespace skerry::shallow_water {

/// Finds the lowest pass between the lowest points of two neighbours, through the nodes of `bed`.
/// Both lists have the right and the top face of each of these finest cells, row by row. A pass
/// goes into `crests` only if it is above `least`, which must be infinite at the outer faces.
void find_crests(const Surface& bed, const CellsAmongNodes& x, const CellsAmongNodes& y,
                 const IndexRange& columns, const IndexRange& rows,
                 const std::vector<double>& least, std::vector<double>& crests);

}  // namespace skerry::shallow_water
