#pragma once

#include "workflows/snow/case.hpp"

namespace skerry::workflows {

/// Of a deck's simulated cells: the watershed file's `elevation`, or else from the first air
/// pressure.
struct CellHeights {
  /// Throws InputError.
  explicit CellHeights(const SnowCase& deck);

  /// How far a point at `elevation` lies above the height at which a cell's weather holds, if that
  /// is known [m].
  std::optional<double> above(std::int64_t cell, double elevation) const;

  std::vector<double> values;  ///< [m]
  bool is_from_pressure = false;
  bool is_of_weather = true;  ///< false if one pressure serves cells whose temperatures differ
};

}  // namespace skerry::workflows
