#pragma once

#include "io/crs.hpp"

#include <functional>

namespace skerry::io {

/// Some of a raster's values, whose columns and rows count toward greater x and y.
struct RasterWindow {
  std::int64_t column, row, columns, rows;
  std::int64_t frame = 0;
};

/// Gives a window row by row, with NaN for no data.
using ReadWindow = std::function<std::vector<double>(const RasterWindow&)>;

/// One map on a regular grid, or a series of them.
struct Raster {
  struct Axis {
    std::int64_t count = 1;
    double first = 0, step = 1;  ///< of the centres, which rise
    double low = 0, high = 0;    ///< the pixels' outer edges or, in NetCDF, the outer nodes
  };

  /// In seconds. They are empty for a single map that has no time.
  struct Times {
    std::vector<double> values;    ///< rising; with bounds, the lower ones
    std::vector<double> ends;      ///< the upper bounds, if there are any
    std::optional<double> origin;  ///< since 1970 UTC, if they count from a date
  };

  Axis x, y;
  Times times;
  std::vector<double> values;  ///< from read_raster(): row by row toward greater y

  /// From open_raster(). It keeps the file open, and allows one thread at a time.
  ReadWindow read;
  std::array<std::int64_t, 2> block = {1, 1};  ///< the columns and rows that are packed together

  std::optional<Crs> crs;                 ///< its own
  std::optional<double> metres_per_unit;  ///< of x and y, if the file says
  bool is_in_degrees = false;             ///< whether it says so, by its system or by its axes
  bool has_unit = false;                  ///< whether the file says what the values are in
};

struct RasterOptions {
  std::string variable;  ///< of a NetCDF file; by default its only map
  std::string unit;      ///< that values of a stated unit get; with "m" they are positive upward
  std::optional<Crs> assumed_crs;  ///< gives x and y their unit, if the file has no system
  bool allows_degrees = false;     ///< NetCDF's longitude and latitude, by default on WGS 84

  /// Takes a NetCDF variable in time, or GeoClaw's dtopo file of type 2 or 3. If the unit is a
  /// rate, amounts are divided by the length of their time's bounds.
  bool allows_times = false;

  /// A grid in text that has more values is unpacked into a nameless file, and not into memory.
  double most_held = HUGE_VAL;
};

/// Opens a GeoTIFF, an ESRI ASCII grid or a NetCDF map, which may be gzipped or come through a
/// pipe. Beside it, only a .prj file and a TIFF's world file count. x and y come in the unit of the
/// coordinate system, or else in metres. Throws InputError, naming the file and the place, and so
/// does reading a window.
Raster open_raster(const std::string& path, const RasterOptions& options = {});

/// The same with all of its values.
Raster read_raster(const std::string& path, const RasterOptions& options = {});

}  // namespace skerry::io
