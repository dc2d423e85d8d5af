#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io {

/// One map, for a GIS.
struct GeoTiff {
  std::int64_t columns, rows;
  std::array<double, 4> edges;  ///< west, east, south and north
  std::string wkt;              ///< of the coordinate system; may be empty
  std::string description, unit, software;

  /// If there are any, the values are classes from 1 on, and have these colours, as 0xRRGGBB.
  std::vector<std::uint32_t> class_colours = {};
};

/// Tiled and compressed, and whole or not at all. The values run row by row toward greater y, with
/// NaN for no data. Threads may write different files at once.
void write_geotiff(const std::string& path, const GeoTiff& map, const std::vector<float>& values);

}  // namespace skerry::io
