#pragma once

#include "io/crs.hpp"

namespace skerry::io {

/// One map on a regular grid.
struct Raster {
  struct Axis {
    std::int64_t count = 1;
    double first = 0, step = 1;  ///< of the centres, which rise
    double low = 0, high = 0;    ///< the pixels' outer edges or, in NetCDF, the outer nodes
  };

  Axis x, y;
  std::vector<double> values;             ///< row by row toward greater y, with NaN for no data
  std::optional<Crs> crs;                 ///< its own
  std::optional<double> metres_per_unit;  ///< of x and y, if the file says
  bool has_unit = false;                  ///< whether the file says what the values are in
};

struct RasterOptions {
  std::string variable;  ///< of a NetCDF file; by default its only map
  std::string unit;      ///< that values of a stated unit get; with "m" they are positive upward
  std::optional<Crs> assumed_crs;  ///< gives x and y their unit, if the file has no system
};

/// Reads a GeoTIFF, an ESRI ASCII grid or a NetCDF map, which may be gzipped or come through a
/// pipe. Beside it, only a .prj file and a TIFF's world file count. x and y come in the unit of the
/// coordinate system, or else in metres. Throws InputError, naming the file and the place.
Raster read_raster(const std::string& path, const RasterOptions& options = {});

}  // namespace skerry::io
