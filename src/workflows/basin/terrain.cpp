#include "workflows/basin/terrain.hpp"

#include "basin/sun.hpp"
#include "io/netcdf/coordinates.hpp"
#include "io/netcdf/writer.hpp"
#include "io/plot/charts.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows::basins {
namespace {

namespace netcdf = io::netcdf;

constexpr netcdf::StoredFormat terrain_format{"skerry basin", 1};

template <class Struct>
struct StoredField {
  const char *name, *units;
  double Struct::*member;
};

constexpr std::array<StoredField<basin::UnitTerrain>, 6> unit_fields = {
    {{"hru_area", "km2", &basin::UnitTerrain::area_km2},
     {"hru_elevation", "m", &basin::UnitTerrain::elevation},
     {"hru_flow_length", "km", &basin::UnitTerrain::distance_km},
     {"hru_slope", "degree", &basin::UnitTerrain::slope},
     {"hru_aspect", "degree", &basin::UnitTerrain::aspect},
     {"hru_sky_view", "1", &basin::UnitTerrain::sky_view}}};

constexpr std::array<StoredField<Terrain::Gauge>, 4> gauge_fields = {
    {{"gauge_x", "", &Terrain::Gauge::x},
     {"gauge_y", "", &Terrain::Gauge::y},
     {"gauge_area", "km2", &Terrain::Gauge::area_km2},
     {"gauge_reach", "km", &Terrain::Gauge::reach_km}}};

constexpr std::array<StoredField<Terrain::Point>, 5> point_fields = {
    {{"sample_x", "", &Terrain::Point::x},
     {"sample_y", "", &Terrain::Point::y},
     {"sample_longitude", "degree", &Terrain::Point::longitude},
     {"sample_latitude", "degree", &Terrain::Point::latitude},
     {"sample_elevation", "m", &Terrain::Point::elevation}}};

/// A variable that describes the units or the gauges.
struct StoredList {
  netcdf::Definition definition;
  std::vector<double> values;
};

std::vector<StoredList> lists_of(const Terrain& terrain) {
  const netcdf::Dimension hru{"hru", static_cast<std::int64_t>(terrain.units.size())};
  const netcdf::Dimension gauge{"gauge", static_cast<std::int64_t>(terrain.gauges.size())};
  std::vector<StoredList> lists;
  const auto add = [&](const std::string& name, const char* units,
                       const std::vector<netcdf::Dimension>& shape, const auto& all, auto member) {
    std::string title = name;
    std::replace(title.begin(), title.end(), '_', ' ');
    lists.push_back(
        {{name, shape, netcdf::Type::float64, {{"long_name", title}, {"units", units}}}, {}});
    for (const auto& one : all) lists.back().values.push_back(one.*member);
  };
  for (const auto& field : unit_fields)
    add(field.name, field.units, {hru}, terrain.units, field.member);
  add("hru_gauge", "", {hru}, terrain.units, &basin::UnitTerrain::gauge);
  add("hru_ice", "1", {hru}, terrain.units, &basin::UnitTerrain::is_ice);
  for (const auto& field : gauge_fields)
    add(field.name, field.units, {gauge}, terrain.gauges, field.member);
  add("gauge_downstream", "", {gauge}, terrain.gauges, &Terrain::Gauge::downstream);
  for (const auto& field : point_fields)
    add(field.name, field.units, {hru, {"sample", basin::UnitTerrain::samples}}, terrain.points,
        field.member);
  lists.push_back({{"hru_illumination",
                    {hru, {"declination", basin::declinations}, {"solar_hour", 24}},
                    netcdf::Type::float64,
                    {{"long_name", "share of the direct beam on the map area"}, {"units", "1"}}},
                   {}});
  for (const basin::UnitTerrain& unit : terrain.units) {
    std::vector<double>& values = lists.back().values;
    values.insert(values.end(), unit.illumination.begin(), unit.illumination.end());
  }
  return lists;
}

netcdf::Definition axis_of(const netcdf::Dimension& dimension, double metres_per_unit) {
  const bool is_x = dimension.name == "x";
  const bool is_angle = metres_per_unit == 0;
  return {dimension.name,
          {dimension},
          netcdf::Type::float64,
          {{"standard_name", is_angle ? (is_x ? "longitude" : "latitude")
                                      : "projection_" + dimension.name + "_coordinate"},
           {"axis", is_x ? "X" : "Y"},
           {"units", is_angle ? (is_x ? "degrees_east" : "degrees_north")
                     : std::fabs(metres_per_unit / 0.3048 - 1) < 1e-3 ? "ft"
                     : metres_per_unit == 1000                        ? "km"
                                                                      : "m"}}};
}

}  // namespace

double Terrain::area_km2() const {
  double area = 0;
  for (const basin::UnitTerrain& unit : units) area += unit.area_km2;
  return area;
}

double Terrain::mean_elevation() const {
  double sum = 0;
  for (const basin::UnitTerrain& unit : units) sum += unit.area_km2 * unit.elevation;
  return sum / area_km2();
}

std::array<double, 2> Terrain::offset_km(double place_longitude, double place_latitude) const {
  return {netcdf::km_a_degree * std::remainder(place_longitude - longitude, 360) *
              std::cos(latitude * degree),
          netcdf::km_a_degree * (place_latitude - latitude)};
}

Terrain Terrain::read(const Config& config) {
  const std::string path = config.in_folder("basin.nc");
  const std::string remedy = "; run skerry basin init " + config.path;
  std::error_code ignored;
  SKERRY_REQUIRE(std::filesystem::exists(path, ignored), path << " does not exist" << remedy);
  const netcdf::Reader file(path);
  terrain_format.require(file);
  SKERRY_REQUIRE(
      file.text("settings") == config.terrain_settings(),
      config.path << ": its terrain or outlets are no longer those of " << path << remedy);
  const auto list = [&](const char* name, std::size_t count, double low = -1e9, double high = 1e9) {
    std::vector<double> values = file.read(file.require(name));
    SKERRY_REQUIRE(values.size() == count && count > 0 &&
                       std::all_of(values.begin(), values.end(),
                                   [&](double value) { return value >= low && value <= high; }),
                   path << ": " << name << " is damaged" << remedy);
    return values;
  };
  const auto fill = [&](const auto& fields, auto& all) {
    for (const auto& field : fields) {
      const std::vector<double> values = list(field.name, all.size());
      for (std::size_t k = 0; k < all.size(); ++k) all[k].*field.member = values[k];
    }
  };
  Terrain terrain;
  terrain.latitude = netcdf::stored_number(file, "latitude", -90, 90);
  terrain.longitude = netcdf::stored_number(file, "longitude", -360, 360);
  terrain.metres_per_unit = netcdf::stored_number(file, "metres_per_unit", 0, 1e6);
  terrain.is_placed = netcdf::stored_number(file, "is_placed", 0, 1) == 1;
  const std::size_t gauges = config.gauges.size();
  const std::size_t units = file.read(file.require("hru_area")).size();
  terrain.gauges.resize(gauges);
  terrain.units.resize(units);
  terrain.points.resize(units * basin::UnitTerrain::samples);
  fill(gauge_fields, terrain.gauges);
  fill(unit_fields, terrain.units);
  fill(point_fields, terrain.points);
  const auto last_gauge = static_cast<double>(gauges - 1);
  const std::vector<double> downstream = list("gauge_downstream", gauges, -1, last_gauge);
  for (std::size_t k = 0; k < gauges; ++k) {
    const auto next = terrain.gauges[k].downstream = static_cast<int>(downstream[k]);
    SKERRY_REQUIRE(next < 0 || terrain.gauges[next].area_km2 > terrain.gauges[k].area_km2,
                   path << ": gauge_downstream is damaged" << remedy);
  }
  constexpr std::ptrdiff_t table = basin::declinations * 24;
  const std::vector<double> own_gauge = list("hru_gauge", units, 0, last_gauge);
  const std::vector<double> ice = list("hru_ice", units, 0, 1);
  const std::vector<double> shares = list("hru_illumination", units * table, 0);
  auto next = shares.begin();
  for (std::size_t k = 0; k < units; ++k, next += table) {
    terrain.units[k].gauge = static_cast<int>(own_gauge[k]);
    terrain.units[k].is_ice = ice[k] == 1;
    terrain.units[k].illumination.assign(next, next + table);
  }
  return terrain;
}

void Delineation::write(const std::string& path, const Session& session,
                        const Config& config) const {
  using netcdf::Type;
  constexpr int fill = -9999;
  const netcdf::Dimension y{"y", dem.rows};
  const netcdf::Dimension x{"x", dem.columns};
  const auto map = [&](const char* name, Type type, const char* title, const char* units) {
    return netcdf::Definition{
        name,
        {y, x},
        type,
        {{"long_name", title}, {"units", units}, {"grid_mapping", grid.crs ? "crs" : ""}},
        type == Type::int8 ? std::nullopt : std::optional<double>(fill)};
  };
  std::vector<netcdf::Definition> variables = {
      axis_of(y, terrain.metres_per_unit),
      axis_of(x, terrain.metres_per_unit),
      map("elevation", Type::float32, "elevation", "m"),
      map("mask", Type::int8, "1 within the basin", ""),
      map("d8", Type::int32, "flow direction: 1 east, 2 south-east, ... 128 north-east", ""),
      map("upstream_km2", Type::float32, "area that drains through the cell", "km2"),
      map("unit", Type::int32, "hydrologic response unit, from 1", "")};
  if (grid.crs) variables.push_back(grid.crs->grid_mapping("crs"));
  const std::vector<StoredList> lists = lists_of(terrain);
  for (const StoredList& list : lists) variables.push_back(list.definition);
  const basin::Cell main = *std::max_element(outlets.begin(), outlets.end(), [&](auto a, auto b) {
    return drainage->upstream_km2[a] < drainage->upstream_km2[b];
  });
  netcdf::Writer file(path, variables,
                      {{"Conventions", "CF-1.8"},
                       {"title", "A basin's terrain"},
                       {"source", session.origin()},
                       {"history", "skerry basin init"},
                       {"format", terrain_format.name},
                       {"settings", config.terrain_settings()}},
                      {{"format_version", terrain_format.version, true},
                       {"latitude", terrain.latitude},
                       {"longitude", terrain.longitude},
                       {"metres_per_unit", terrain.metres_per_unit},
                       {"is_placed", terrain.is_placed, true},
                       {"gauge_row", dem.rows - 1 - main / dem.columns, true},
                       {"gauge_column", main % dem.columns, true}});
  for (const StoredList& list : lists)
    file.write(list.definition.name, 0, list.definition.dimensions[0].length, list.values.data());

  std::vector<double> centres;
  for (int row = dem.rows; row-- > 0;) centres.push_back(grid.y.first + row * grid.y.step);
  file.write("y", 0, dem.rows, centres.data());
  centres.resize(dem.columns);
  for (int column = 0; column < dem.columns; ++column)
    centres[column] = grid.x.first + column * grid.x.step;
  file.write("x", 0, dem.columns, centres.data());
  const auto write_map = [&](const char* name, const auto& value_at) {  // north first
    std::vector<decltype(value_at(0))> values(dem.columns);
    for (int row = 0; row < dem.rows; ++row) {
      for (int column = 0; column < dem.columns; ++column)
        values[column] = value_at((dem.rows - 1 - row) * dem.columns + column);
      file.write(name, row, 1, values.data());
    }
  };
  write_map("elevation", [&](basin::Cell cell) {
    return static_cast<float>(std::isnan(dem.heights[cell]) ? fill : dem.heights[cell]);
  });
  write_map("mask", [&](basin::Cell cell) { return static_cast<std::int8_t>(unit_of[cell] >= 0); });
  write_map("d8", [&](basin::Cell cell) {
    const std::int8_t direction = drainage->directions[cell];
    return unit_of[cell] < 0 ? fill : direction == basin::Drainage::none ? 0 : 1 << direction;
  });
  write_map("upstream_km2", [&](basin::Cell cell) {
    return static_cast<float>(drainage->upstream_km2[cell] > 0 ? drainage->upstream_km2[cell]
                                                               : fill);
  });
  write_map("unit", [&](basin::Cell cell) { return unit_of[cell] < 0 ? fill : unit_of[cell] + 1; });
  file.commit();
}

io::plot::Canvas Delineation::draw() const {
  int west = dem.columns;
  int east = 0;
  int south = dem.rows;
  int north = 0;
  for (basin::Cell cell = 0; cell < dem.size(); ++cell) {
    if (unit_of[cell] < 0) continue;
    west = min(west, cell % dem.columns);
    east = max(east, cell % dem.columns);
    south = min(south, cell / dem.columns);
    north = max(north, cell / dem.columns);
  }
  // A pixel shows the largest stream among its cells, which sampling would break into dots.
  const auto stride = static_cast<int>(ceil_div(max(east - west, north - south) + 1, 400));
  const auto axis = [](const char* title, const io::Raster::Axis& own, int first, int last) {
    return io::plot::linear_axis(title, own.first + (first - 0.5) * own.step,
                                 own.first + (last + 0.5) * own.step, 4);
  };
  io::plot::Raster heights{"Units",
                           (east - west) / stride + 1,
                           (north - south) / stride + 1,
                           {},
                           "Mean elevation (m)",
                           axis("x", grid.x, west, east),
                           axis("y", grid.y, south, north)};
  heights.values.assign(heights.width * heights.height, NAN);
  io::plot::Raster streams = heights;
  streams.title = "Streams";
  streams.value_title = "log10 of the area upstream (km2)";
  for (basin::Cell cell = 0; cell < dem.size(); ++cell) {
    if (unit_of[cell] < 0) continue;
    const std::int64_t pixel = (cell / dem.columns - south) / stride * heights.width +
                               (cell % dem.columns - west) / stride;
    heights.values[pixel] = terrain.units[unit_of[cell]].elevation;
    streams.values[pixel] =
        std::fmax(streams.values[pixel], std::log10(drainage->upstream_km2[cell]));
  }
  return io::plot::draw(heights).beside(io::plot::draw(streams));
}

}  // namespace skerry::workflows::basins
