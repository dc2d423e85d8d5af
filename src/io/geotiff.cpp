#include "io/geotiff.hpp"

#include "io/gdal.hpp"
#include "io/output_file.hpp"

#include <skerry/core/error.hpp>

#include <cpl_error.h>
#include <cpl_vsi.h>

#include <cmath>

namespace skerry::io {
namespace {

void set_class_colours(GDALRasterBandH band, const std::vector<std::uint32_t>& colours) {
  const std::unique_ptr<void, decltype(&GDALDestroyColorTable)> table(
      SKERRY_GDAL(GDALCreateColorTable)(GPI_RGB), SKERRY_GDAL(GDALDestroyColorTable));
  for (std::size_t k = 0; k < colours.size(); ++k) {
    const auto channel = [&](int shift) { return static_cast<short>(colours[k] >> shift & 255); };
    const GDALColorEntry entry{channel(16), channel(8), channel(0), 255};
    SKERRY_GDAL(GDALSetColorEntry)(table.get(), static_cast<int>(k) + 1, &entry);
  }
  SKERRY_GDAL(GDALSetRasterColorTable)(band, table.get());
}

/// Leaves a failure as GDAL's last error.
void encode_geotiff(const std::string& name, const GeoTiff& map, const std::vector<float>& values) {
  static void* const driver = gdal_driver("GTiff");
  const bool has_classes = !map.class_colours.empty();
  const auto columns = static_cast<int>(map.columns);
  const auto rows = static_cast<int>(map.rows);
  const std::array<const char*, 5> options = {"TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1",
                                              has_classes ? nullptr : "PREDICTOR=3", nullptr};
  SKERRY_GDAL(CPLErrorReset)();
  const auto close = [](GDALDatasetH open) { SKERRY_GDAL(GDALClose)(open); };
  const std::unique_ptr<void, decltype(close)> data(
      SKERRY_GDAL(GDALCreate)(driver, name.c_str(), columns, rows, 1,
                              has_classes ? GDT_Byte : GDT_Float32, options.data()),
      close);
  if (!data) return;
  const auto [west, east, south, north] = map.edges;
  std::array<double, 6> transform = {west, (east - west) / columns, 0, north,
                                     0,    (south - north) / rows};
  SKERRY_GDAL(GDALSetGeoTransform)(data.get(), transform.data());
  if (!map.wkt.empty()) SKERRY_GDAL(GDALSetProjection)(data.get(), map.wkt.c_str());
  SKERRY_GDAL(GDALSetMetadataItem)(data.get(), "TIFFTAG_SOFTWARE", map.software.c_str(), nullptr);
  GDALRasterBandH band = SKERRY_GDAL(GDALGetRasterBand)(data.get(), 1);
  const float missing = has_classes ? 0 : -9999;
  SKERRY_GDAL(GDALSetRasterNoDataValue)(band, missing);
  SKERRY_GDAL(GDALSetDescription)(band, map.description.c_str());
  if (has_classes) set_class_colours(band, map.class_colours);
  if (!has_classes) SKERRY_GDAL(GDALSetRasterUnitType)(band, map.unit.c_str());
  std::vector<float> row(columns);
  for (int k = 0; k < rows; ++k) {
    const float* own = &values[(rows - 1 - k) * map.columns];
    for (int i = 0; i < columns; ++i) row[i] = std::isnan(own[i]) ? missing : own[i];
    if (SKERRY_GDAL(GDALRasterIO)(band, GF_Write, 0, k, columns, 1, row.data(), columns, 1,
                                  GDT_Float32, 0, 0) != CE_None)
      return;
  }
}

}  // namespace

// In memory first, so that GDAL never sees a user's path, and leaves no file beside it.
void write_geotiff(const std::string& path, const GeoTiff& map, const std::vector<float>& values) {
  OutputFile file(path);
  const std::string name =
      "/vsimem/skerry" + std::to_string(reinterpret_cast<std::uintptr_t>(&file)) + ".tif";
  encode_geotiff(name, map, values);
  const bool has_failed = SKERRY_GDAL(CPLGetLastErrorType)() >= CE_Failure;
  const std::string cause = SKERRY_GDAL(CPLGetLastErrorMsg)();
  vsi_l_offset size = 0;
  const std::unique_ptr<void, decltype(&VSIFree)> bytes(
      SKERRY_GDAL(VSIGetMemFileBuffer)(name.c_str(), &size, 1), SKERRY_GDAL(VSIFree));
  SKERRY_GDAL(VSIUnlink)((name + ".aux.xml").c_str());
  if (has_failed || !bytes) throw Error(path + ": cannot write it: " + cause);
  file.write(0, bytes.get(), static_cast<std::int64_t>(size));
  file.commit();
}

}  // namespace skerry::io
