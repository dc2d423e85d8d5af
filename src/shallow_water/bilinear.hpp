#pragma once

// What cells of any level have of a surface that the finest cells sample at their centres. Between
// two nodes those samples lie on a line, so the cost follows the nodes and not the finest cells.

#include "shallow_water/tiles.hpp"

namespace skerry::shallow_water {

/// Along one axis, the finest cells within each of some cells, in runs that lie between two nodes.
struct SampleRuns {
  /// `axis` is 0 for x and 1 for y.
  SampleRuns(const Case& setup, const CellsAmongNodes& among, int axis, const IndexRange& cells,
             int level);

  struct Run {
    std::int64_t node, next;
    double first, last, centroid;  ///< as shares of the way from one node to the next
    double weight;                 ///< the run's share of its cell
  };

  std::vector<Run> runs;
  std::vector<std::size_t> starts = {0};  ///< of each cell's runs, and one past the last
};

/// Of a cell, counted from the first of `x` and of `y`, in the surface value(column, row).
template <class Value>
Heights heights_over(const Value& value, const SampleRuns& x, const SampleRuns& y, std::size_t i,
                     std::size_t j) {
  std::optional<double> base;  // summing differences keeps a constant exact
  Heights found{0, HUGE_VAL, -HUGE_VAL};
  for (std::size_t b = y.starts[j]; b < y.starts[j + 1]; ++b) {
    for (std::size_t a = x.starts[i]; a < x.starts[i + 1]; ++a) {
      const SampleRuns::Run& across = x.runs[a];
      const SampleRuns::Run& up = y.runs[b];
      const double south_west = value(across.node, up.node);
      const double north_west = value(across.node, up.next);
      const double south_rise = value(across.next, up.node) - south_west;
      const double north_rise = value(across.next, up.next) - north_west;
      const auto at = [&](double east, double north) {
        const double below = south_west + east * south_rise;
        return below + north * (north_west + east * north_rise - below);
      };
      const double mean = at(across.centroid, up.centroid);
      base = base.value_or(mean);
      found.mean += across.weight * up.weight * (mean - *base);
      if (across.first == across.last && up.first == up.last) {
        found = {found.mean, min(found.lowest, mean), max(found.highest, mean)};
        continue;
      }
      for (const double corner : {at(across.first, up.first), at(across.last, up.first),
                                  at(across.first, up.last), at(across.last, up.last)})
        found = {found.mean, min(found.lowest, corner), max(found.highest, corner)};
    }
  }
  found.mean += base.value_or(0);
  return {found.mean, min(found.lowest, found.mean), max(found.highest, found.mean)};
}

}  // namespace skerry::shallow_water
