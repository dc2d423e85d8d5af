#pragma once

// A boundary's given level through time.

#include "mesh/water/scheme.hpp"

#include <algorithm>

namespace skerry::mesh::water {

inline EdgeNow edge_at(const Boundary& boundary, double time) {
  const std::vector<double>& times = boundary.times;
  if (boundary.kind != Edge::level) return {boundary.kind, 0};
  if (times.size() == 1 || time <= times[0]) return {Edge::level, boundary.levels[0]};
  if (time > times.back()) return {Edge::open, 0};
  const auto k = std::lower_bound(times.begin(), times.end(), time) - times.begin();
  return {Edge::level, boundary.levels[k] + (boundary.levels[k - 1] - boundary.levels[k]) *
                                                (times[k] - time) / (times[k] - times[k - 1])};
}

/// For a boundary whose level is given at `from`.
inline double highest_level(const Boundary& boundary, double from, double to) {
  const auto& times = boundary.times;
  double highest = edge_at(boundary, from).level;
  for (auto row = std::upper_bound(times.begin(), times.end(), from); row != times.end(); ++row) {
    highest = larger(highest, edge_at(boundary, smaller(*row, to)).level);
    if (*row >= to) break;
  }
  return highest;
}

/// While all is dry, only this keeps a step from passing over the rows of a series.
inline double longest_step(const Boundary& boundary, double time, double shortest) {
  const auto next = std::upper_bound(boundary.times.begin(), boundary.times.end(), time);
  if (next == boundary.times.end()) return HUGE_VAL;
  return next == boundary.times.begin() ? larger(*next - time, shortest) : next[0] - next[-1];
}

}  // namespace skerry::mesh::water
