#pragma once

// Grids in text, for open_raster(). Their rows come from the north, as in the file.

#include "io/raster.hpp"

namespace skerry::io {

/// An ESRI ASCII grid, or GeoClaw's topo file of type 2 or 3, whose header has each number before
/// its name; or, if times are allowed, GeoClaw's dtopo file of type 2 or 3. Not through GDAL, which
/// reads a wrong word as 0 and "1D3" as 1, passes over surplus values, and rounds the header's
/// numbers, whose bits checkpoints hold.
Raster open_text_grid(const InputFile& file, const RasterOptions& options);

/// Whose first centre and spacing are these.
inline Raster::Axis pixel_axis(std::int64_t count, double first, double step) {
  return {count, first, step, first - step / 2, first + (static_cast<double>(count) - 0.5) * step};
}

}  // namespace skerry::io
