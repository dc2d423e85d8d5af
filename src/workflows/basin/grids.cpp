// Weather and snow in NetCDF, as means over each unit's sample of points.

#include "core/text.hpp"
#include "io/netcdf/coordinates.hpp"
#include "io/text_file.hpp"
#include "workflows/basin/records.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::workflows::basins {
namespace {

namespace netcdf = io::netcdf;

bool goes_by(const netcdf::Reader& file, const netcdf::Variable& variable, Element element) {
  const std::vector<std::string>& names = info_of(element).names;
  const auto mentions = [&](const char* attribute, const char* word) {
    return upper_case(file.text(variable, attribute)).find(word) != std::string::npos;
  };
  if (element == Element::daylight_shortwave)
    return mentions("long_name", "DAYLIGHT") && goes_by(file, variable, Element::shortwave);
  if (element <= Element::lowest && goes_by(file, variable, Element::temperature) &&
      mentions("cell_methods", element == Element::lowest ? "TIME: MIN" : "TIME: MAX"))
    return true;
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    const std::string upper = upper_case(name);
    return upper == upper_case(variable.name) ||
           upper == upper_case(file.text(variable, "standard_name")) ||
           upper == upper_case(file.text(variable, "long_name"));
  });
}

/// Which of a variable's cells lie under the basin's units.
class GridSample {
 public:
  /// `y` and `x` are places among its dimensions.
  GridSample(const netcdf::Reader& file, const netcdf::Variable& variable, int y, int x,
             const Terrain& terrain)
      : file_(file), variable_(variable), terrain_(terrain), y_(y), x_(x) {
    if (!by_axes()) by_nearest();
    std::size_t outside = 0;
    std::array<std::int64_t, 2> last = {0, 0};
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      if (rows_[k] < 0 || columns_[k] < 0) {
        rows_[k] = -1;
        ++outside;
        continue;
      }
      first_ = {min(first_[0], rows_[k]), min(first_[1], columns_[k])};
      last = {max(last[0], rows_[k]), max(last[1], columns_[k])};
    }
    const Terrain::Point& point =
        terrain.points[std::min_element(rows_.begin(), rows_.end()) - rows_.begin()];
    SKERRY_REQUIRE(
        100 * outside <= rows_.size(),
        file.path()
            << ": " << variable.name << " does not cover the basin: " << extent_
            << fmt::format(
                   ", but the basin reaches {:.9g},{:.9g}, at latitude {:.3f} and longitude {:.3f}",
                   point.x, point.y, point.latitude, point.longitude));
    count_ = {last[0] - first_[0] + 1, last[1] - first_[1] + 1};
  }

  /// The box of the cells in use, with one index along each other dimension.
  netcdf::Box box_of(std::size_t dimensions, int y, int x) const {
    netcdf::Box box{std::vector<std::size_t>(dimensions, 0),
                    std::vector<std::size_t>(dimensions, 1)};
    box.start[y] = first_[0];
    box.start[x] = first_[1];
    box.count[y] = count_[0];
    box.count[x] = count_[1];
    return box;
  }

  /// A point's row and column within that box; the row is negative if it lies outside.
  std::array<std::int64_t, 2> cell_of(std::size_t point) const {
    return {rows_[point] - first_[0], columns_[point] - first_[1]};
  }

  /// By unit. Without a map of its own, a cell is at the mean height of the basin within it.
  void set_heights(Record& record) const {
    constexpr int samples = basin::UnitTerrain::samples;
    std::map<std::array<std::int64_t, 2>, std::array<double, 2>>
        ground;  // area, and that times height
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const double area = terrain_.units[k / samples].area_km2;
      ground[cell_of(k)][0] += area;
      ground[cell_of(k)][1] += area * terrain_.points[k].elevation;
    }
    std::vector<double> own;
    for (const char* name : {"elevation", "orog", "orography", "altitude", "HGT"}) {
      auto map = file_.find(name);
      const auto convert = io::find_conversion(map ? map->units : "", "m");
      if (!convert || !is_over_cells(*map)) continue;
      map->conversion = *convert;
      const netcdf::Box box = box_of(2, 0, 1);
      own = file_.read(*map, box.start, box.count);
    }
    record.has_own_height = !own.empty();
    record.heights.assign(terrain_.units.size(), 0);
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const auto [row, column] = cell_of(k);
      const double stated = own.empty() || row < 0 ? NAN : own[row * count_[1] + column];
      record.heights[k / samples] +=
          (std::isnan(stated) ? ground[cell_of(k)][1] / ground[cell_of(k)][0] : stated) / samples;
    }
  }

 private:
  bool is_over_cells(const netcdf::Variable& map) const {
    return map.dimensions.size() == 2 && map.dimensions[0].name == variable_.dimensions[y_].name &&
           map.dimensions[1].name == variable_.dimensions[x_].name;
  }

  std::optional<netcdf::Variable> find_map(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      if (auto map = file_.find(name); map && is_over_cells(*map)) return map;
    }
    return std::nullopt;
  }

  /// The cell of an axis that holds each place, or -1.
  static std::vector<std::int64_t> cells_along(const netcdf::Coordinate& axis,
                                               const std::vector<double>& places,
                                               bool is_longitude) {
    std::vector<double> centres = axis.values;
    for (std::size_t k = 1; k < centres.size() && is_longitude; ++k)
      centres[k] -= 360 * std::round((centres[k] - centres[k - 1]) / 360);
    const double sign = centres.back() < centres.front() ? -1 : 1;
    const double middle = (centres.front() + centres.back()) / 2;
    for (double& centre : centres) centre *= sign;
    SKERRY_REQUIRE(std::isfinite(middle) && std::is_sorted(centres.begin(), centres.end()),
                   axis.place << " must rise or fall throughout");
    const std::size_t size = centres.size();
    // A lone cell does not tell its size, so it is taken for one of a coarse model.
    const double lone =
        axis.is_in_degrees()
            ? 1
            : io::find_conversion("km", axis.units).value_or(io::Conversion{1000})(100);
    std::vector<double> edges = {centres[0] - (size > 1 ? centres[1] - centres[0] : lone) / 2};
    for (std::size_t k = 1; k < size; ++k) edges.push_back((centres[k - 1] + centres[k]) / 2);
    edges.push_back(2 * centres.back() - edges.back());
    std::vector<std::int64_t> cells;
    cells.reserve(places.size());
    for (double place : places) {
      if (is_longitude) place -= 360 * std::round((place - middle) / 360);
      const auto above = std::upper_bound(edges.begin(), edges.end(), sign * place);
      cells.push_back(above == edges.end() ? -1 : above - edges.begin() - 1);
    }
    return cells;
  }

  /// False if the grid is placed only by maps of longitude and latitude.
  bool by_axes() {
    const auto y_variable = file_.find(variable_.dimensions[y_].name);
    const auto x_variable = file_.find(variable_.dimensions[x_].name);
    if (!y_variable || !x_variable || y_variable->dimensions.size() != 1) return false;
    const netcdf::Coordinate y(file_, *y_variable);
    const netcdf::Coordinate x(file_, *x_variable);
    extent_ = x.describe() + ", and " + y.describe();
    const bool is_angle = x.is_in_degrees() && upper_case(x.name) != "RLON";
    if (!is_angle && find_map({"lat", "latitude", "XLAT", "nav_lat"}) && terrain_.is_placed)
      return false;
    std::vector<double> east;
    std::vector<double> north;
    const std::optional<io::Crs> crs =
        is_angle || !terrain_.is_placed ? std::nullopt : io::Crs::of(file_, variable_);
    for (const Terrain::Point& point : terrain_.points) {
      east.push_back(is_angle || crs ? point.longitude : point.x);
      north.push_back(is_angle || crs ? point.latitude : point.y);
    }
    SKERRY_REQUIRE(
        !crs || io::Crs::parse("EPSG:4326").transform(*crs, east, north),
        file_.path() << ": the basin has no place in its coordinate system, " << crs->name());
    const auto to_metres = io::find_conversion(x.units, "m");
    const double metres = crs ? crs->metres_per_unit() : terrain_.metres_per_unit;
    if (!is_angle && to_metres && std::fabs(metres / to_metres->factor - 1) > 1e-4) {
      SKERRY_REQUIRE(metres > 0,
                     x.place << " is in " << x.units
                             << " and the DEM in degrees, but the file has no grid mapping");
      for (double& value : east) value *= metres / to_metres->factor;
      for (double& value : north) value *= metres / to_metres->factor;
    }
    rows_ = cells_along(y, north, false);
    columns_ = cells_along(x, east, is_angle);
    return true;
  }

  void by_nearest() {
    const auto latitude_map = find_map({"lat", "latitude", "XLAT", "nav_lat"});
    const auto longitude_map = find_map({"lon", "longitude", "XLONG", "nav_lon"});
    SKERRY_REQUIRE(latitude_map && longitude_map,
                   file_.path() << ": " << variable_.name << " has no coordinates");
    const std::vector<double> latitudes = file_.read(*latitude_map);
    const std::vector<double> longitudes = file_.read(*longitude_map);
    extent_ = "it is placed by " + latitude_map->name + " and " + longitude_map->name;
    const std::int64_t width = variable_.dimensions[x_].length;
    const std::int64_t height = variable_.dimensions[y_].length;
    const auto distance = [&](std::int64_t cell, double longitude, double latitude) {
      const auto from = terrain_.offset_km(longitudes[cell], latitudes[cell]);
      const auto to = terrain_.offset_km(longitude, latitude);
      return std::fmin(std::hypot(from[0] - to[0], from[1] - to[1]), HUGE_VAL);
    };
    std::int64_t cell = 0;
    for (std::int64_t other = 0; other < width * height; ++other) {
      if (distance(other, terrain_.longitude, terrain_.latitude) <
          distance(cell, terrain_.longitude, terrain_.latitude))
        cell = other;
    }
    for (const Terrain::Point& point : terrain_.points) {  // each walks on from the last one's cell
      double nearest = distance(cell, point.longitude, point.latitude);
      double reach = 0;
      for (std::int64_t from = -1; from != cell;) {
        from = cell;
        reach = width * height == 1 ? 100 : 0;
        for (int k = 0; k < 9; ++k) {
          const std::int64_t row = from / width + k / 3 - 1;
          const std::int64_t column = from % width + k % 3 - 1;
          if (row < 0 || row >= height || column < 0 || column >= width) continue;
          const double own = distance(row * width + column, point.longitude, point.latitude);
          if (own < HUGE_VAL)
            reach = max(reach, distance(row * width + column, longitudes[from], latitudes[from]));
          if (own < nearest) cell = row * width + column;
          nearest = min(nearest, own);
        }
      }
      rows_.push_back(nearest <= 0.55 * reach ? cell / width : -1);
      columns_.push_back(cell % width);
    }
  }

  const netcdf::Reader& file_;
  const netcdf::Variable& variable_;
  const Terrain& terrain_;
  int y_, x_;
  std::string extent_;
  std::vector<std::int64_t> rows_, columns_;  ///< by point
  std::array<std::int64_t, 2> first_ = {INT64_MAX, INT64_MAX}, count_ = {};
};

/// A time within each record. Daily ones keep their dates.
std::vector<double> record_hours(const netcdf::TimeAxis& axis, const RecordContext& context,
                                 const std::string& place) {
  std::vector<double> hours = axis.times;
  for (std::size_t k = 0; k < hours.size() && !axis.bounds.empty(); ++k)
    hours[k] = (axis.bounds[2 * k] + axis.bounds[2 * k + 1]) / 2;
  if (!axis.zone || DailyValues(hours, 1, place).is_daily()) return hours;
  for (double& hour : hours) hour += context.utc_offset - *axis.zone;
  return hours;
}

/// False if the variable has no time.
bool read_variable(const netcdf::Reader& file, netcdf::Variable variable, Element element,
                   const RecordContext& context, Record& record) {
  const std::string place = file.path() + ": " + variable.name;
  std::optional<netcdf::TimeAxis> axis;
  int time = -1;
  std::vector<int> others;
  for (int k = 0; k < static_cast<int>(variable.dimensions.size()); ++k) {
    const netcdf::Dimension& dimension = variable.dimensions[k];
    if (!axis && (axis = netcdf::read_time_axis(file, dimension.name))) {
      time = k;
    } else if (dimension.length > 1 || netcdf::runs_north(file, dimension.name) ||
               netcdf::runs_east(file, dimension.name)) {
      others.push_back(k);
    }
  }
  if (!axis) return false;
  const ElementInfo& info = info_of(element);
  const std::string unit =
      element == Element::cover && variable.units.empty() ? "1" : variable.units;
  const bool is_rate =
      !io::find_conversion(unit, info.units[0]) && io::find_conversion(unit, info.units.back());
  try {
    SKERRY_REQUIRE(!unit.empty(), place << " needs the attribute units, such as " << info.units[0]);
    variable.conversion = io::conversion(unit, is_rate ? info.units.back() : info.units[0], place);
  } catch (const InputError& error) {
    if (element <= Element::pet || element >= Element::swe) throw;
    record.unused.emplace_back(error.what());
    return true;
  }
  SKERRY_REQUIRE(others.empty() || others.size() == 2,
                 place << " has the shape " << shape_of(variable)
                       << ", but needs time alone, or time, y and x");

  constexpr int samples = basin::UnitTerrain::samples;
  netcdf::Box box{std::vector<std::size_t>(variable.dimensions.size(), 0),
                  std::vector<std::size_t>(variable.dimensions.size(), 1)};
  std::optional<GridSample> grid;
  if (!others.empty()) {
    if (netcdf::runs_east(file, variable.dimensions[others[0]].name))
      std::swap(others[0], others[1]);
    grid.emplace(file, variable, others[0], others[1], context.terrain);
    box = grid->box_of(variable.dimensions.size(), others[0], others[1]);
    if (is_essential(element) && record.heights.empty()) grid->set_heights(record);
  }
  const auto places = static_cast<int>(grid ? context.terrain.units.size() : 1);
  std::vector<std::map<std::array<std::int64_t, 2>, double>> weights(places);
  if (!grid) weights[0][{0, 0}] = 1;
  for (std::size_t k = 0; grid && k < context.terrain.points.size(); ++k) {
    if (grid->cell_of(k)[0] >= 0) weights[k / samples][grid->cell_of(k)] += 1.0 / samples;
  }

  // A cloudy map says little of a unit; weather that is cut to the basin's outline still serves.
  const double least_share = element >= Element::swe ? 0.5 : 1e-9;
  const basin::Interval possible =
      element >= Element::swe ? info.possible : basin::Interval{-100, 1e5};
  DailyValues days(record_hours(*axis, context, place), places, place);
  const std::size_t batch = max<std::int64_t>((1 << 22) / box.size(), 1);
  std::vector<double> means(places);
  for (std::size_t first = 0; first < axis->times.size(); first += batch) {
    box.start[time] = first;
    box.count[time] = min(batch, axis->times.size() - first);
    const std::vector<double> values = file.read(variable, box.start, box.count);
    std::vector<std::int64_t> strides(box.count.size(), 1);
    for (std::size_t k = strides.size() - 1; k > 0; --k)
      strides[k - 1] = strides[k] * static_cast<std::int64_t>(box.count[k]);
    const std::array<std::int64_t, 2> cell_strides = {grid ? strides[others[0]] : 0,
                                                      grid ? strides[others[1]] : 0};
    for (std::size_t k = 0; k < box.count[time]; ++k) {
      for (int unit_index = 0; unit_index < places; ++unit_index) {
        double sum = 0;
        double share = 0;
        for (const auto& [cell, weight] : weights[unit_index]) {
          const double value =
              values[k * strides[time] + cell[0] * cell_strides[0] + cell[1] * cell_strides[1]];
          if (!(value >= possible.low && value <= possible.high)) continue;
          sum += weight * value;
          share += weight;
        }
        means[unit_index] = share >= least_share ? sum / share : NAN;
      }
      days.add(first + k, means.data());
    }
  }
  days.put(element, is_rate, io::printable(variable.name), record);
  return true;
}

}  // namespace

Record read_grid(const std::string& path, const RecordContext& context,
                 std::optional<Element> snow) {
  const netcdf::Reader file(path);
  Record record;
  record.path = path;
  std::vector<std::string> names = file.names();
  const int first = snow ? static_cast<int>(*snow) : 0;
  for (int k = first; k < (snow ? first + 1 : weather_elements); ++k) {
    const auto element = static_cast<Element>(k);
    // Of several, such as precipitation and rain, that with the earliest of the names.
    const auto rank = [&](const std::string& name) {
      const std::vector<std::string>& known = info_of(element).names;
      return std::find_if(known.begin(), known.end(),
                          [&](const auto& one) { return upper_case(one) == upper_case(name); }) -
             known.begin();
    };
    std::stable_sort(names.begin(), names.end(),
                     [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    for (auto name = names.begin(); name != names.end(); ++name) {
      const netcdf::Variable variable = file.require(*name);
      if (!goes_by(file, variable, element) ||
          !read_variable(file, variable, element, context, record))
        continue;
      names.erase(name);
      break;
    }
  }
  if (const auto rain = record.series.find(Element::precipitation);
      rain != record.series.end() && upper_case(rain->second.source).rfind("RAIN", 0) == 0) {
    SKERRY_REQUIRE(
        !file.find("Snowf") && !file.find("snowfall"),
        path << ": " << rain->second.source << " leaves out the snowfall; give their sum as pr");
  }
  SKERRY_REQUIRE(
      !record.series.empty(),
      path << ": no variable along a time axis is named as "
           << (snow ? fmt::format("{}", fmt::join(info_of(*snow).names, " or "))
                    : "weather is, such as pr or tas")
           << "; it has "
           << io::printable(fmt::format("{}", fmt::join(file.names(), ", ")).substr(0, 300)));
  return record;
}

}  // namespace skerry::workflows::basins
