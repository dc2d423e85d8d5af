#pragma once

// GDAL brings over a hundred libraries, so it is loaded on first use: other jobs start without it.

#include "io/input_file.hpp"

#include <gdal.h>

/// A function of GDAL's C interface, whose header must be included.
#define SKERRY_GDAL(name) (reinterpret_cast<decltype(&(name))>(skerry::io::gdal_symbol(#name)))

namespace skerry::io {

/// Throws Error if the library cannot be loaded.
void* gdal_symbol(const char* name);

/// Registers the driver of that name. Only GTiff and netCDF are in use.
GDALDriverH gdal_driver(const std::string& name);

/// A raster that GDAL opens from memory, with one driver. It never sees a user's path, so a URL or
/// a /vsi name means nothing, and no file beside it is opened.
class GdalDataset {
 public:
  /// `variable` is for NetCDF.
  GdalDataset(const InputFile& file, const std::string& driver, const std::string& variable = "");
  GdalDataset(const GdalDataset&) = delete;
  GdalDataset& operator=(const GdalDataset&) = delete;
  ~GdalDataset();

  GDALDatasetH get() const { return handle_; }  ///< null if GDAL could not open it
  std::string cause() const;                    ///< GDAL's last error or warning

  /// Frees what it has read and decoded so far.
  void forget() const;

 private:
  std::string name_;
  std::shared_ptr<void> mapping_;
  std::int64_t bytes_;
  GDALDatasetH handle_ = nullptr;
};

}  // namespace skerry::io
