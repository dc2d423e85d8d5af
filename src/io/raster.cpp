#include "io/raster.hpp"

#include "core/text.hpp"
#include "io/gdal.hpp"
#include "io/netcdf/grid.hpp"
#include "io/text_file.hpp"
#include "io/text_grids.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace skerry::io {
namespace {

/// Has a raster that reads in the file's order count its columns and rows toward greater x and y.
void make_rising(Raster& raster, bool x_falls, bool y_falls) {
  raster.read = [=, read = std::move(raster.read), columns = raster.x.count,
                 rows = raster.y.count](RasterWindow window) {
    if (x_falls) window.column = columns - window.column - window.columns;
    if (y_falls) window.row = rows - window.row - window.rows;
    std::vector<double> values = read(window);
    const auto row = [&](std::int64_t k) { return values.begin() + k * window.columns; };
    for (std::int64_t k = 0; k < window.rows && x_falls; ++k) std::reverse(row(k), row(k + 1));
    for (std::int64_t k = 0; k < window.rows / 2 && y_falls; ++k)
      std::swap_ranges(row(k), row(k + 1), row(window.rows - 1 - k));
    return values;
  };
}

/// The first band of a TIFF, unpacked and in the file's order.
struct TiffBand {
  std::vector<double> operator()(const RasterWindow& window) {
    GDALRasterBandH band = SKERRY_GDAL(GDALGetRasterBand)(file->get(), 1);
    GDALRasterBandH valid = SKERRY_GDAL(GDALGetMaskBand)(band);
    const auto columns = static_cast<int>(window.columns);
    const double scale = SKERRY_GDAL(GDALGetRasterScale)(band, nullptr);
    const double offset = SKERRY_GDAL(GDALGetRasterOffset)(band, nullptr);
    const bool is_packed = scale != 1 || offset != 0;
    const auto transfer = SKERRY_GDAL(GDALRasterIO);
    const auto read_row = [&](GDALRasterBandH from, std::int64_t row, void* to, GDALDataType type) {
      SKERRY_REQUIRE(
          transfer(from, GF_Read, static_cast<int>(window.column), static_cast<int>(row), columns,
                   1, to, columns, 1, type, 0, 0) == CE_None,
          path << ", row " << row << ": the file is truncated or damaged: " << file->cause());
    };
    int block_columns = 0;
    int block_rows = 0;
    SKERRY_GDAL(GDALGetBlockSize)(band, &block_columns, &block_rows);
    std::vector<double> values;
    std::vector<std::uint8_t> mask(columns);
    for (std::int64_t row = window.row; row < window.row + window.rows; ++row) {
      // GDAL would keep what it has decoded until that fills 5% of the machine's memory.
      if (decoded > most_decoded && (row == window.row || row % block_rows == 0)) {
        file->forget();
        decoded = 0;
      }
      decoded += std::max(columns, block_columns);
      values.resize(values.size() + columns);  // not on the header's word alone
      double* own = &values[values.size() - columns];
      read_row(band, row, own, GDT_Float64);
      read_row(valid, row, mask.data(), GDT_Byte);
      for (int k = 0; k < columns; ++k)
        own[k] = mask[k] == 0 ? NAN : factor * (is_packed ? scale * own[k] + offset : own[k]);
    }
    return values;
  }

  std::shared_ptr<const GdalDataset> file;
  std::string path;
  double factor;
  std::int64_t most_decoded;  ///< pixels
  std::int64_t decoded = 0;
};

Raster open_geotiff(const InputFile& input, const RasterOptions& options) {
  const std::string& path = input.path();
  const auto opened = std::make_shared<const GdalDataset>(input, "GTiff");
  const GdalDataset& file = *opened;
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
  if (SKERRY_GDAL(GDALGetMetadataItem)(file.get(), "COMPRESSION", "IMAGE_STRUCTURE") != nullptr) {
    std::array<int, 2> block{};
    SKERRY_GDAL(GDALGetBlockSize)(band, block.data(), &block[1]);
    raster.block = {block[0], block[1]};
  }
  const std::string wkt = SKERRY_GDAL(GDALGetProjectionRef)(file.get());
  raster.crs = wkt.empty() ? Crs::beside(path) : named_at(path, [&] { return Crs::parse(wkt); });
  const std::string unit = SKERRY_GDAL(GDALGetRasterUnitType)(band);
  raster.has_unit = !unit.empty();
  const bool is_survey_foot = unit == "US survey foot";  // as a vertical system names it
  const double factor = unit.empty() || options.unit.empty()
                            ? 1
                            : conversion(is_survey_foot ? "m" : unit, options.unit, path).factor *
                                  (is_survey_foot ? 1200.0 / 3937 : 1);
  raster.read = TiffBand{opened, path, factor,
                         std::min<std::int64_t>(raster.x.count * raster.y.count / 16, 1 << 21)};
  make_rising(raster, t[1] < 0, t[5] < 0);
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

/// The place of the first dimension whose own variable holds dates or durations, or -1.
int time_dimension(const netcdf::Reader& file, const netcdf::Variable& variable) {
  for (int d = 0; d < static_cast<int>(variable.dimensions.size()); ++d) {
    const std::string& name = variable.dimensions[d].name;
    const auto own = file.find(name);
    if ((own && find_conversion(own->units, "s")) || netcdf::read_time_axis(file, name)) return d;
  }
  return -1;
}

std::string only_map(const netcdf::Reader& file, bool allows_times) {
  std::vector<std::string> names;
  std::vector<std::string> series;
  for (const std::string& name : file.names()) {
    const netcdf::Variable variable = file.require(name);
    if (is_map(variable)) names.push_back(name);
    if (allows_times && variable.dimensions.size() > 2) series.push_back(name);
  }
  if (!series.empty()) names = series;
  const std::string remedy =
      fmt::format("; choose among {} with {{file = ..., variable = ...}}", fmt::join(names, ", "));
  SKERRY_REQUIRE(names.size() == 1, file.path() << ": it has " << names.size() << " variables of "
                                                << (series.empty() ? "two" : "three")
                                                << " dimensions" << (names.empty() ? "" : remedy));
  return names[0];
}

Raster::Times read_raster_times(const netcdf::Reader& file, const std::string& dimension) {
  Raster::Times times;
  std::vector<double> bounds;
  const auto own = file.find(dimension);
  if (auto dates = netcdf::read_time_axis(file, dimension)) {
    const auto units = own ? parse_time_units(own->units) : std::nullopt;
    const double origin = units                  ? 24.0 * units->origin.day + units->origin.hour
                          : dates->times.empty() ? 0
                                                 : dates->times[0];
    for (std::vector<double>* hours : {&dates->times, &dates->bounds}) {
      // Hours since 1970 have lost all below that.
      for (double& time : *hours) time = std::round((time - origin) * 3.6e7) / 1e4;
    }
    times = {std::move(dates->times), {}, 3600 * (origin - dates->zone.value_or(0))};
    bounds = std::move(dates->bounds);
  } else {
    const auto seconds_in = [&](netcdf::Variable variable) {
      variable.conversion = conversion(own->units, "s", file.path());
      return file.read(variable);
    };
    times.values = seconds_in(*own);
    if (const auto limits = file.find(file.text(*own, "bounds"))) bounds = seconds_in(*limits);
  }
  SKERRY_REQUIRE(!times.values.empty(), file.path() << ": " << dimension << " has no times");
  const bool has_bounds = bounds.size() == 2 * times.values.size();
  for (std::size_t k = 0; k < times.values.size(); ++k) {
    if (has_bounds) times.values[k] = bounds[2 * k];
    if (has_bounds) times.ends.push_back(bounds[2 * k + 1]);
    SKERRY_REQUIRE(std::isfinite(times.values[k]) &&
                       (k == 0 || times.values[k] > times.values[k - 1]) &&
                       (!has_bounds || times.ends[k] > times.values[k]),
                   file.path() << ": " << dimension << " does not rise at index " << k);
  }
  return times;
}

/// What takes the values of each frame to the unit that is wanted.
std::vector<double> frame_factors(const netcdf::Reader& file, const netcdf::Variable& map,
                                  const Raster::Times& times, const std::string& unit) {
  const std::string place = file.path() + ": " + map.name;
  std::vector<double> factors(
      std::max<std::size_t>(times.values.size(), 1),
      unit == "m" && upper_case(file.text(map, "positive")) == "DOWN" ? -1 : 1);
  if (unit.empty() || map.units.empty()) return factors;
  const auto depth = find_conversion(map.units, "m");
  const auto speed = find_conversion("m/s", unit);
  SKERRY_REQUIRE(
      !depth || !speed || times.values.empty() || !times.ends.empty(),
      place << " is an amount in " << excerpt(map.units)
            << ", and no bounds of its times say when that fell; add them, or give a rate");
  for (std::size_t k = 0; k < factors.size(); ++k) {
    factors[k] *= depth && speed && !times.ends.empty()
                      ? depth->factor * speed->factor / (times.ends[k] - times.values[k])
                      : conversion(map.units, unit, place).factor;
  }
  return factors;
}

/// In the file's order, but with y before x.
struct NetcdfFrames {
  std::vector<double> operator()(const RasterWindow& window) const {
    std::vector<std::size_t> start(variable.dimensions.size());
    std::vector<std::size_t> count(start.size(), 1);
    if (time >= 0) start[time] = window.frame;
    std::tie(start[x], count[x]) = std::pair(window.column, window.columns);
    std::tie(start[y], count[y]) = std::pair(window.row, window.rows);
    std::vector<double> stored = file->read(variable, start, count);
    if (const double factor = factors[window.frame]; factor != 1) {
      for (double& value : stored) value *= factor;
    }
    if (y < x) return stored;
    std::vector<double> values(stored.size());
    for (std::int64_t k = 0; k < window.rows * window.columns; ++k)
      values[k] = stored[k % window.columns * window.rows + k / window.columns];
    return values;
  }

  std::shared_ptr<const netcdf::Reader> file;
  netcdf::Variable variable;
  int time, y, x;  ///< places among its dimensions
  std::vector<double> factors;
};

/// Through NetCDF's own library, so that units and packing are read as in every other input.
Raster open_netcdf(const std::string& path, const RasterOptions& options) {
  const auto file = std::make_shared<const netcdf::Reader>(path);
  const netcdf::Variable variable = file->require(
      options.variable.empty() ? only_map(*file, options.allows_times) : options.variable);
  const std::vector<netcdf::Dimension>& dimensions = variable.dimensions;
  const int time = options.allows_times ? time_dimension(*file, variable) : -1;
  netcdf::Variable map = variable;
  if (time >= 0) map.dimensions.erase(map.dimensions.begin() + time);
  SKERRY_REQUIRE(!options.allows_times || time >= 0 || dimensions.size() < 3 || is_map(map),
                 path << ": " << map.name << " has the shape " << shape_of(map)
                      << ", but none of those has times, with units such as 's' or 'hours since "
                         "2009-10-01'");
  const auto [y_name, x_name] = axes_of(*file, map);
  SKERRY_REQUIRE(y_name != x_name, path << ": y and x are both " << y_name);
  const netcdf::Coordinate y(*file, file->require(y_name));
  netcdf::Coordinate x(*file, file->require(x_name));
  const auto place_of = [&](const std::string& name, const netcdf::Coordinate& axis) {
    const auto found = std::find_if(dimensions.begin(), dimensions.end(),
                                    [&](const auto& dimension) { return dimension.name == name; });
    SKERRY_REQUIRE(found->length == axis.dimensions[0].length,
                   axis.place << " does not run along its dimension");
    return static_cast<int>(found - dimensions.begin());
  };

  Raster raster;
  raster.crs = Crs::of(*file, variable);
  raster.is_in_degrees = options.allows_degrees && x.is_in_degrees() && y.is_in_degrees();
  for (std::size_t k = 1; k < x.values.size() && raster.is_in_degrees; ++k) {
    const double step = x.values[k] - x.values[k - 1];
    if (std::fabs(step) > 180 && x.values.size() > 2) x.values[k] -= 360 * std::round(step / 360);
  }
  const std::optional<Crs>& crs = raster.crs ? raster.crs : options.assumed_crs;
  const auto axis = [&](const netcdf::Coordinate& own) {
    return node_axis(own, raster.is_in_degrees ? 1 : factor_of(own, crs, raster.crs.has_value()));
  };
  raster.x = axis(x);
  raster.y = axis(y);
  if (time >= 0) raster.times = read_raster_times(*file, dimensions[time].name);
  const NetcdfFrames frames{file,
                            variable,
                            time,
                            place_of(y_name, y),
                            place_of(x_name, x),
                            frame_factors(*file, variable, raster.times, options.unit)};
  if ((!crs || crs->is_in_degrees()) && !raster.is_in_degrees &&
      !(frames.x < frames.y ? x : y).units.empty())
    raster.metres_per_unit = 1;
  raster.has_unit = !variable.units.empty();
  const std::vector<std::size_t> chunk = file->chunk_of(variable);
  raster.block = {static_cast<std::int64_t>(chunk[frames.x]),
                  static_cast<std::int64_t>(chunk[frames.y])};
  raster.read = frames;
  const auto falls = [](const auto& own) { return own.values.back() < own.values[0]; };
  make_rising(raster, falls(x), falls(y));
  return raster;
}

}  // namespace

Raster open_raster(const std::string& path, const RasterOptions& options) {
  const InputFile file(path);
  const std::string start = file.read_text(0, 4);
  const auto starts = [&](std::string_view magic) { return start.rfind(magic, 0) == 0; };
  const bool is_netcdf = starts("CDF") || starts("\x89HDF");
  const bool is_tiff = starts("II*") || starts("II+") || starts({"MM\0", 3});
  Raster raster = is_netcdf ? open_netcdf(path, options)
                  : is_tiff ? open_geotiff(file, options)
                            : open_text_grid(file, options);
  if (!is_netcdf && !is_tiff) make_rising(raster, false, true);
  if (raster.crs) {
    raster.metres_per_unit = raster.crs->metres_per_unit();
    raster.is_in_degrees = raster.is_in_degrees || raster.crs->is_in_degrees();
  }
  return raster;
}

Raster read_raster(const std::string& path, const RasterOptions& options) {
  Raster raster = open_raster(path, options);
  SKERRY_REQUIRE(
      raster.y.count * raster.x.count < std::int64_t{1} << 31,
      path << ": " << raster.y.count << " x " << raster.x.count << " cells pass the limit of 2^31");
  raster.values = std::exchange(raster.read, {})({0, 0, raster.x.count, raster.y.count});
  if (raster.is_in_degrees && !raster.crs) raster.crs = Crs::parse("EPSG:4326");
  return raster;
}

}  // namespace skerry::io
