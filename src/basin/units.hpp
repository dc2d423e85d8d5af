#pragma once

// Groups a basin's cells into hydrologic response units, by gauge, height, exposure and ice.

#include "basin/drainage.hpp"

namespace skerry::basin {

/// The cells that each gauge is the first to see.
struct SubBasins {
  SubBasins(const Dem& dem, const Drainage& drainage, const std::vector<Cell>& gauges);

  std::vector<std::int16_t> gauge_of;  ///< by cell; -1 outside
  std::vector<float> distance_km;      ///< by cell, along the flow to that gauge
  std::vector<int> downstream;         ///< by gauge, the next one or -1
  std::vector<double> reach_km;        ///< by gauge, to that one
};

/// Means over a unit's area.
struct UnitTerrain {
  static constexpr int samples = 256;

  int gauge = 0;
  bool is_ice = false;
  double area_km2 = 0, elevation = 0, distance_km = 0;
  double slope = 0, aspect = 0;  ///< [degrees], the second clockwise from north
  double sky_view = 0;
  std::vector<Cell> sample;         ///< of its cells, evenly spread
  std::vector<float> illumination;  ///< [declination][hour]; see sun.hpp
};

struct UnitMap {
  std::vector<UnitTerrain> units;     ///< by gauge, and rising
  std::vector<std::int32_t> unit_of;  ///< by cell; -1 outside
};

/// `ice` is by cell, or empty.
UnitMap group_cells(const Dem& dem, const SubBasins& basins, const Mask& ice, double latitude);

}  // namespace skerry::basin
