#pragma once

// Surfaces between their nodes, and what the finest cells keep of nodes that lie closer than they
// do.

#include <skerry/shallow_water/model.hpp>

namespace skerry::shallow_water {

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

/// Gives each finest cell the means of finer grids. Returns the crests, or nothing if there is
/// none. For the right and the top face of each finest cell, row by row, that is the height of the
/// lowest pass between the lowest points of its two cells, through the bed's own nodes, where that
/// is above both cells' beds, and else minus infinity (Adcroft 2013; Hodges 2015).
std::vector<double> average_surfaces(Case& setup);

/// Defined for each enabled execution space. The case's surfaces are already the cells' own.
template <class Exec>
std::unique_ptr<Model> make_model_on(Case setup, const std::vector<double>& crests,
                                     const Options& options);

}  // namespace skerry::shallow_water
