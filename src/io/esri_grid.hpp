#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io {

/// An ESRI ASCII grid, as GIS programs export it.
struct EsriGrid {
  std::int64_t columns, rows;
  double x, y;  ///< of the centre of the south-western cell
  double dx, dy;
  std::vector<double> values;  ///< row by row from the north, with NaN for no data
};

/// Throws InputError, naming the line.
EsriGrid read_esri_grid(const std::string& path);

}  // namespace skerry::io
