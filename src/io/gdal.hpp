#pragma once

// GDAL brings over a hundred libraries, so it is loaded on first use: other jobs start without it.

#include "io/input_file.hpp"

#include <gdal.h>

#include <string_view>

/// A function of GDAL's C interface, whose header must be included.
#define SKERRY_GDAL(name) (reinterpret_cast<decltype(&(name))>(skerry::io::gdal_symbol(#name)))

namespace skerry::io {

/// Throws Error if the library cannot be loaded.
void* gdal_symbol(const char* name);

/// The only drivers in use. None follows a reference to another source.
enum class GdalDriver { geotiff, esri_ascii, netcdf };

/// Registers the driver.
GDALDriverH gdal_driver(GdalDriver driver);

/// A raster that GDAL opens from memory, with one driver. It never sees a user's path, so a URL or
/// a /vsi name means nothing, and no file beside it is opened.
class GdalDataset {
 public:
  /// The bytes must outlive it. `path` is for messages.
  GdalDataset(std::string path, std::string_view bytes, GdalDriver driver);

  /// `variable` is for NetCDF.
  GdalDataset(const InputFile& file, GdalDriver driver, const std::string& variable = "");
  GdalDataset(const GdalDataset&) = delete;
  GdalDataset& operator=(const GdalDataset&) = delete;
  ~GdalDataset();

  GDALDatasetH get() const { return handle_; }  ///< null if GDAL could not open it
  const std::string& path() const { return path_; }
  std::string cause() const;  ///< GDAL's last error or warning

 private:
  void open(std::string_view bytes, GdalDriver driver, const std::string& variable);

  std::string path_, name_;
  std::shared_ptr<void> mapping_;
  GDALDatasetH handle_ = nullptr;
};

}  // namespace skerry::io
