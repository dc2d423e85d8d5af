#include "io/raster.hpp"

#include "core/text.hpp"
#include "io/gdal.hpp"
#include "io/netcdf/grid.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace skerry::io {
namespace {

/// Puts rows and columns that run toward lesser y or x in rising order.
void make_rising(Raster& raster, bool x_falls, bool y_falls) {
  const auto row = [&](std::int64_t k) { return raster.values.begin() + k * raster.x.count; };
  const std::int64_t rows = raster.y.count;
  for (std::int64_t k = 0; k < rows && x_falls; ++k) std::reverse(row(k), row(k + 1));
  for (std::int64_t k = 0; k < rows / 2 && y_falls; ++k)
    std::swap_ranges(row(k), row(k + 1), row(rows - 1 - k));
}

Raster::Axis pixel_axis(std::int64_t count, double first, double step) {
  return {count, first, step, first - step / 2, first + (static_cast<double>(count) - 0.5) * step};
}

/// The first band, unpacked and in the file's order.
std::vector<double> read_band(const GdalDataset& file, const std::string& path,
                              const Raster& raster) {
  GDALRasterBandH band = SKERRY_GDAL(GDALGetRasterBand)(file.get(), 1);
  const auto columns = static_cast<int>(raster.x.count);
  const double scale = SKERRY_GDAL(GDALGetRasterScale)(band, nullptr);
  const double offset = SKERRY_GDAL(GDALGetRasterOffset)(band, nullptr);
  const bool is_packed = scale != 1 || offset != 0;
  const auto read_row = [&](GDALRasterBandH from, int row, void* to, GDALDataType type) {
    SKERRY_REQUIRE(
        SKERRY_GDAL(GDALRasterIO)(from, GF_Read, 0, row, columns, 1, to, columns, 1, type, 0, 0) ==
            CE_None,
        path << ", row " << row << ": the file is truncated or damaged: " << file.cause());
  };
  std::vector<double> values;
  std::vector<std::uint8_t> mask(columns);
  for (int row = 0; row < raster.y.count; ++row) {
    values.resize(values.size() + columns);  // not on the header's word alone
    double* own = &values[values.size() - columns];
    read_row(band, row, own, GDT_Float64);
    read_row(SKERRY_GDAL(GDALGetMaskBand)(band), row, mask.data(), GDT_Byte);
    for (int k = 0; k < columns; ++k)
      own[k] = mask[k] == 0 ? NAN : is_packed ? scale * own[k] + offset : own[k];
  }
  return values;
}

Raster read_geotiff(const InputFile& input, const RasterOptions& options) {
  const std::string& path = input.path();
  const GdalDataset file(input, "GTiff");
  // The TIFF library passes over a tag that is cut off, such as the value for no data.
  SKERRY_REQUIRE(file.get() != nullptr && file.cause().find("IO error") == std::string::npos,
                 path << ": the file is truncated or damaged: " << file.cause());
  // GDAL may follow this name, which can be a URL, when it looks for overviews or a mask.
  SKERRY_REQUIRE(
      SKERRY_GDAL(GDALGetMetadataItem)(file.get(), "OVERVIEW_FILE", "OVERVIEWS") == nullptr,
      path << ": it names another file for its overviews; copy it with gdal_translate");
  GDALRasterBandH band = SKERRY_GDAL(GDALGetRasterBand)(file.get(), 1);
  const int bands = SKERRY_GDAL(GDALGetRasterCount)(file.get());
  SKERRY_REQUIRE(bands == 1 || (bands == 2 && SKERRY_GDAL(GDALGetMaskFlags)(band) & GMF_ALPHA),
                 path << ": it has " << bands << " bands; take one with gdal_translate -b");
  std::array<double, 6> t{};
  const std::string local = std::filesystem::absolute(path);
  SKERRY_REQUIRE(SKERRY_GDAL(GDALGetGeoTransform)(file.get(), t.data()) == CE_None ||
                     SKERRY_GDAL(GDALReadWorldFile)(local.c_str(), nullptr, t.data()) != 0,
                 path << ": neither it nor a world file says where its pixels lie");
  SKERRY_REQUIRE(t[2] == 0 && t[4] == 0 && std::isnormal(t[1] * t[5]) && std::isfinite(t[0] + t[3]),
                 path << ": its rows do not run along x; resample it with gdalwarp");
  const auto axis = [](int count, double edge, double step) {
    return pixel_axis(count, edge + step * (step > 0 ? 0.5 : count - 0.5), std::fabs(step));
  };
  Raster raster;
  raster.x = axis(SKERRY_GDAL(GDALGetRasterXSize)(file.get()), t[0], t[1]);
  raster.y = axis(SKERRY_GDAL(GDALGetRasterYSize)(file.get()), t[3], t[5]);
  raster.values = read_band(file, path, raster);
  make_rising(raster, t[1] < 0, t[5] < 0);
  const std::string wkt = SKERRY_GDAL(GDALGetProjectionRef)(file.get());
  raster.crs = wkt.empty() ? Crs::beside(path) : named_at(path, [&] { return Crs::parse(wkt); });
  const std::string unit = SKERRY_GDAL(GDALGetRasterUnitType)(band);
  raster.has_unit = !unit.empty();
  if (unit.empty() || options.unit.empty()) return raster;
  const bool is_survey_foot = unit == "US survey foot";  // as a vertical system names it
  const double factor = conversion(is_survey_foot ? "m" : unit, options.unit, path).factor *
                        (is_survey_foot ? 1200.0 / 3937 : 1);
  for (double& value : raster.values) value *= factor;
  return raster;
}

/// Not through GDAL, which reads a wrong word as 0 and "1D3" as 1, passes over surplus values, and
/// rounds the header's numbers, whose bits checkpoints hold.
Raster read_esri(const std::string& path) {
  static const std::set<std::string> keys = {"NCOLS",     "NROWS",       "XLLCORNER", "YLLCORNER",
                                             "XLLCENTER", "YLLCENTER",   "CELLSIZE",  "DX",
                                             "DY",        "NODATA_VALUE"};
  Raster raster;
  std::map<std::string, double> header;
  std::string key;
  LineReader lines(path);
  while (lines.next()) {
    for (std::string_view rest = lines.line(); !(rest = trimmed(rest)).empty();) {
      std::string word(rest.substr(0, rest.find_first_of(" \t")));
      rest.remove_prefix(word.size());
      if (raster.values.empty() && key.empty() && keys.count(upper_case(word)) != 0) {
        key = upper_case(word);
        continue;
      }
      SKERRY_REQUIRE(!header.empty() || !key.empty(),
                     path << ": neither NetCDF nor an ESRI ASCII grid nor a GeoTIFF: it starts "
                          << excerpt(word));
      // GIS programs write decimal commas in some locales, and never marks of thousands.
      std::replace(word.begin(), word.end(), ',', '.');
      const auto value = parse_number(word);
      SKERRY_REQUIRE(value && !std::isinf(*value),
                     lines.place() << ": " << excerpt(word) << " is not a number");
      (key.empty() ? raster.values.emplace_back() : header[std::exchange(key, "")]) = *value;
    }
  }
  const auto entry = [&](const std::string& name, const std::string& otherwise = "") {
    const auto found = header.find(header.count(name) != 0 ? name : otherwise);
    SKERRY_REQUIRE(found != header.end() && std::isfinite(found->second),
                   path << ": the header lacks " << name);
    return found->second;
  };
  const auto axis = [&](const std::string& name, const std::string& size) {
    const double length = entry(size);
    const double step = entry("CELLSIZE", "D" + name);
    SKERRY_REQUIRE(length >= 1 && length < 0x1p31 && length == std::floor(length) && step > 0,
                   path << ": " << size << " is " << length << " and CELLSIZE " << step
                        << ", but both must be positive, and the first whole");
    const double half = header.count(name + "LLCORNER") != 0 ? step / 2 : 0;
    return pixel_axis(static_cast<std::int64_t>(length),
                      entry(name + "LLCORNER", name + "LLCENTER") + half, step);
  };
  raster.x = axis("X", "NCOLS");
  raster.y = axis("Y", "NROWS");
  SKERRY_REQUIRE(static_cast<std::int64_t>(raster.values.size()) == raster.x.count * raster.y.count,
                 lines.place() << ": there are " << raster.values.size()
                               << " values, but the header says " << raster.y.count << " rows of "
                               << raster.x.count);
  const double no_data = header.emplace("NODATA_VALUE", -9999).first->second;
  std::replace(raster.values.begin(), raster.values.end(), no_data, double{NAN});
  make_rising(raster, false, true);
  raster.crs = Crs::beside(path);
  return raster;
}

/// What takes a coordinate to the unit of a system, or without one to metres.
double factor_of(const netcdf::Coordinate& axis, const std::optional<Crs>& crs, bool is_own) {
  const std::string unit = upper_case(axis.units);
  const double wanted = crs ? crs->metres_per_unit() : 1;
  const bool is_in_feet = unit.find("FOOT") != std::string::npos ||
                          unit.find("FEET") != std::string::npos ||
                          unit.find("FT") != std::string::npos;
  // The several feet differ by millimetres in a kilometre, which matters far from the origin.
  if (is_in_feet && std::fabs(wanted / 0.3048 - 1) < 1e-4) return 1;
  SKERRY_REQUIRE(!axis.is_in_degrees(),
                 axis.place << " is in degrees; project the grid to metres first");
  if (unit.empty()) return 1;
  const double metres = conversion(axis.units, "m", axis.place).factor;
  SKERRY_REQUIRE(!is_own || wanted == 1 || std::fabs(metres / wanted - 1) < 1e-9,
                 axis.place << " is in " << axis.units << ", but its coordinate system in "
                            << crs->unit_name() << "; correct the one that is wrong");
  return metres / wanted;
}

Raster::Axis node_axis(const netcdf::Coordinate& axis, double factor) {
  const std::vector<double>& values = axis.values;
  const auto count = static_cast<std::int64_t>(values.size());
  SKERRY_REQUIRE(values.front() != values.back(),
                 axis.place << " needs at least two different values");
  const double step = (values.back() - values.front()) / static_cast<double>(count - 1);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double error = std::fabs(values[k] - values[0] - static_cast<double>(k) * step);
    SKERRY_REQUIRE(error < 0.01 * std::fabs(step) + 1.2e-7 * std::fabs(values[k]),
                   axis.place << " is not evenly spaced at index " << k);
  }
  const double first = factor * values[0];
  const auto [low, high] =
      std::minmax({first, first + static_cast<double>(count - 1) * (factor * step)});
  return {count, low, std::fabs(factor * step), low, high};
}

std::string only_map(const netcdf::Reader& file) {
  std::vector<std::string> names;
  for (const std::string& name : file.names()) {
    if (is_map(file.require(name))) names.push_back(name);
  }
  const std::string remedy =
      fmt::format("; choose among {} with {{file = ..., variable = ...}}", fmt::join(names, ", "));
  SKERRY_REQUIRE(names.size() == 1, file.path() << ": it has " << names.size()
                                                << " variables of two dimensions"
                                                << (names.empty() ? "" : remedy));
  return names[0];
}

/// Through NetCDF's own library, so that units and packing are read as in every other input.
Raster read_netcdf(const std::string& path, const RasterOptions& options) {
  const auto file = std::make_shared<const netcdf::Reader>(path);
  const netcdf::Grid grid(file, options.variable.empty() ? only_map(*file) : options.variable);
  const netcdf::Variable& map = grid.variable();
  Raster raster;
  raster.crs = Crs::of(*file, map);
  const std::optional<Crs>& crs = raster.crs ? raster.crs : options.assumed_crs;
  raster.x = node_axis(grid.x(), factor_of(grid.x(), crs, raster.crs.has_value()));
  raster.y = node_axis(grid.y(), factor_of(grid.y(), crs, raster.crs.has_value()));
  const bool is_x_first = map.dimensions.back().name != grid.x().dimensions[0].name;
  if (!crs && !(is_x_first ? grid.x() : grid.y()).units.empty()) raster.metres_per_unit = 1;
  raster.has_unit = !map.units.empty();
  double scale = options.unit == "m" && upper_case(file->text(map, "positive")) == "DOWN" ? -1 : 1;
  if (!options.unit.empty() && raster.has_unit)
    scale *= conversion(map.units, options.unit, path + ": " + map.name).factor;
  raster.values = netcdf::GridVariable(*file, map.name, grid).read_all();
  for (double& value : raster.values) value *= scale;
  const auto falls = [](const auto& axis) { return axis.values.back() < axis.values[0]; };
  make_rising(raster, falls(grid.x()), falls(grid.y()));
  return raster;
}

}  // namespace

Raster read_raster(const std::string& path, const RasterOptions& options) {
  const InputFile file(path);
  const std::string start = file.read_text(0, 4);
  const auto starts = [&](std::string_view magic) { return start.rfind(magic, 0) == 0; };
  const bool is_tiff = starts("II*") || starts("II+") || starts({"MM\0", 3});
  Raster raster = starts("CDF") || starts("\x89HDF") ? read_netcdf(path, options)
                  : is_tiff                          ? read_geotiff(file, options)
                                                     : read_esri(path);
  if (raster.crs) raster.metres_per_unit = raster.crs->metres_per_unit();
  return raster;
}

}  // namespace skerry::io
