#pragma once

// Surfaces whose nodes lie closer than the finest cells, as means over those cells.

#include "shallow_water/case.hpp"

namespace skerry::workflows {

/// Where the finest cells lie among a surface's nodes, along one axis. Positions count nodes.
struct CellsAmongNodes {
  /// `axis` is 0 for x and 1 for y.
  CellsAmongNodes(const mesh::water::Case& setup, const mesh::water::Nodes& nodes, int axis);

  double edge(std::int64_t cell) const { return start + static_cast<double>(cell) * width; }

  std::int64_t count;
  double start, width;
  std::int64_t first_node, last_node;  ///< that are within a spacing of the domain, so are valid
};

/// Of one of the case's surfaces, if its nodes are closer than the cells along either axis. The
/// initial level is judged against the bed, so that must still have its own nodes.
std::optional<mesh::water::Surface> means_over_cells(const mesh::water::Case& setup,
                                                     const mesh::water::Surface& surface);

}  // namespace skerry::workflows
