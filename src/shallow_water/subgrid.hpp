#pragma once

// Surfaces between their nodes, and what the finest cells keep of nodes that lie closer than they
// do.

#include <skerry/shallow_water/model.hpp>

namespace skerry::shallow_water {

inline constexpr double rounding = 1e-6;  ///< of a position among nodes

/// Bilinear, at a column and a row that need not be whole. `values` is a pointer or a View.
template <class Values>
SKERRY_ANYWHERE double interpolate(const Values& values, const Nodes& nodes, double x, double y) {
  x = clamp(x, 0.0, static_cast<double>(nodes.columns - 1));
  y = clamp(y, 0.0, static_cast<double>(nodes.rows - 1));
  const auto column = static_cast<std::int64_t>(x);
  const auto row = static_cast<std::int64_t>(y);
  const std::int64_t next_column = min(column + 1, nodes.columns - 1);
  const double east = x - static_cast<double>(column);
  const std::int64_t first = row * nodes.columns;
  const std::int64_t second = min(row + 1, nodes.rows - 1) * nodes.columns;
  const double below =
      values[first + column] + east * (values[first + next_column] - values[first + column]);
  const double above =
      values[second + column] + east * (values[second + next_column] - values[second + column]);
  return below + (y - static_cast<double>(row)) * (above - below);
}

inline double value_at(const Surface& surface, double x, double y) {
  const Nodes& nodes = surface.nodes;
  return surface.is_constant() ? surface.values[0]
                               : interpolate(surface.values.data(), nodes, (x - nodes.x) / nodes.dx,
                                             (y - nodes.y) / nodes.dy);
}

/// Where the finest cells lie among a surface's nodes, along one axis. Positions count nodes.
struct CellsAmongNodes {

  /// `axis` is 0 for x and 1 for y.
  CellsAmongNodes(const Case& setup, const Nodes& nodes, int axis);

  double edge(std::int64_t cell) const { return start + static_cast<double>(cell) * width; }

  std::int64_t count;
  double start, width;
  std::int64_t first_node, last_node;  ///< that are within a spacing of the domain
};

/// Of one of the case's surfaces, if its nodes are closer than the cells along either axis. The
/// initial level is judged against the bed, so that must still have its own nodes.
std::optional<Surface> means_over_cells(const Case& setup, const Surface& surface);

/// For the right and the top face of each finest cell, row by row: the height of the lowest pass
/// between the lowest points of its two cells, through the `dem` under them, where that is above
/// both cells' beds, and else minus infinity (Adcroft 2013; Hodges 2015). Empty if there is none.
/// The case's bed is already the cells' own.
std::vector<double> find_crests(const Case& setup, const Surface& dem);

/// Defined for each enabled execution space. The case's surfaces are already the cells' own.
template <class Exec>
std::unique_ptr<Model> make_model_on(Case setup, const std::vector<double>& crests,
                                     const Options& options);

}  // namespace skerry::shallow_water
