#pragma once

// Rasters that are too large to hold.

#include "io/raster.hpp"

namespace skerry::io {

/// A grid's values in a nameless file in TMPDIR. Its calls throw Error if there is no room.
class UnpackedGrid {
 public:
  /// `path` names the grid's own file in messages.
  UnpackedGrid(const std::string& path, std::int64_t columns) : file_(path), columns_(columns) {}

  /// `first` counts values, row by row.
  void write(std::int64_t first, const double* values, std::int64_t count) const;
  std::vector<double> operator()(const RasterWindow& window) const;

 private:
  ScratchFile file_;
  std::int64_t columns_;
};

inline constexpr std::int64_t page_side = 256;  ///< in values

/// Reads rasters in square pages, and keeps only the latest of them all.
class RasterPages {
 public:
  RasterPages();

  /// Many threads may call the result at once, and it may outlive this. If the raster's blocks are
  /// far larger than a page, they are first unpacked, since each would else be decoded many times.
  ReadWindow add(const std::string& path, const Raster& raster) const;

 private:
  class Cache;

  std::shared_ptr<Cache> cache_;
};

}  // namespace skerry::io
