#include "io/netcdf/coordinates.hpp"
#include "io/polygons.hpp"
#include "io/text_file.hpp"
#include "run/memory.hpp"
#include "workflows/basin/terrain.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace skerry::workflows::basins {
namespace {

using basin::Cell;
using basin::Drainage;
using basin::Mask;

/// The lengths of a degree on the WGS 84 ellipsoid [m].
basin::Dem::Spacing degree_lengths(double latitude) {
  constexpr double radius = 6378137;
  constexpr double eccentricity_squared = 0.00669437999;
  const double w = 1 - eccentricity_squared * squared(std::sin(latitude * degree));
  const double normal = radius / std::sqrt(w);
  return {degree * normal * std::cos(latitude * degree),
          degree * normal * (1 - eccentricity_squared) / w};
}

/// Fills a Delineation, step by step.
class Delineator {
 public:
  Delineator(const Session& session, const Config& config, Delineation& result)
      : session_(session),
        config_(config),
        result_(result),
        grid_(result.grid),
        dem_(result.dem),
        terrain_(result.terrain) {}

  void run() {
    read_dem();
    measure_cells();
    const std::vector<Cell> voids = basin::fill_voids(dem_);
    const Mask outline = config_.outline.empty() ? Mask() : cells_within(config_.outline, true);
    result_.drainage.emplace(dem_);
    find_outlets(outline);
    basin::SubBasins basins(dem_, *result_.drainage, result_.outlets);
    if (outline.empty()) {
      check_divide(basins);
    } else {
      basins = follow_outline(outline, basins);
    }
    const auto filled = std::count_if(voids.begin(), voids.end(),
                                      [&](Cell cell) { return basins.gauge_of[cell] >= 0; });
    if (filled > 0) {
      session_.warn(fmt::format(
          "{}: {} cell(s) in the basin have no data, and take their heights from around them",
          config_.dem, filled));
    }
    locate(basins);
    describe(basins);
  }

 private:
  double x_of(Cell cell) const { return grid_.x.first + cell % dem_.columns * grid_.x.step; }
  double y_of(Cell cell) const {
    const int row = cell / dem_.columns;
    return grid_.y.first + row * grid_.y.step;
  }
  bool is_in_degrees() const { return terrain_.metres_per_unit == 0; }

  std::string extent() const {
    return fmt::format("x from {:.9g} to {:.9g} and y from {:.9g} to {:.9g}", grid_.x.low,
                       grid_.x.high, grid_.y.low, grid_.y.high);
  }

  void read_dem() {
    io::RasterOptions options;
    options.unit = "m";
    options.allows_degrees = true;
    grid_ = io::open_raster(config_.dem, options);
    const auto cells = static_cast<double>(grid_.x.count) * static_cast<double>(grid_.y.count);
    SKERRY_REQUIRE(grid_.x.count >= 3 && grid_.y.count >= 3 && cells < 2e9,
                   config_.dem << ": it has " << grid_.y.count << " rows of " << grid_.x.count
                               << " cells, but needs at least 3 of 3, and under 2e9 in all");
    require_host_memory(40 * cells, "the maps of " + config_.dem, "cut or coarsen the DEM");
    const bool fits_only_degrees = grid_.x.step <= 0.5 && grid_.x.low >= -361 &&
                                   grid_.x.high <= 361 && grid_.y.low >= -91 && grid_.y.high <= 91;
    const bool is_angle = grid_.is_in_degrees || (!grid_.metres_per_unit && fits_only_degrees);
    if (is_angle && !grid_.crs) grid_.crs = io::Crs::parse("EPSG:4326");
    terrain_.metres_per_unit = is_angle ? 0 : grid_.metres_per_unit.value_or(1);
    terrain_.is_placed = grid_.crs.has_value();
    SKERRY_REQUIRE(
        terrain_.is_placed || config_.latitude,
        config_.dem
            << ": it has no coordinate system, so give the basin's place with --latlon LAT,LON");

    const double scale = metres_per_height();
    dem_ = {static_cast<int>(grid_.y.count),
            static_cast<int>(grid_.x.count),
            std::exchange(grid_.read, nullptr)({0, 0, grid_.x.count, grid_.y.count}),
            {}};
    for (Cell cell = 0; cell < dem_.size(); ++cell) {
      double& height = dem_.heights[cell];
      const bool is_fill = height <= -999 || height == 32767 || height == 65535 || height > 99998;
      height = is_fill ? NAN : scale * height;
      SKERRY_REQUIRE(
          !(height > possible_heights.high),
          config_.dem << ": it has a height of " << height << " m at " << x_of(cell) << ","
                      << y_of(cell)
                      << "; give its unit with --dem-unit, or mark the value as no data");
    }
  }

  double metres_per_height() const {
    const std::optional<double> vertical =
        grid_.crs ? grid_.crs->metres_per_vertical_unit() : std::nullopt;
    if (grid_.has_unit || vertical) {
      if (!config_.dem_unit.empty())
        session_.warn(config_.dem +
                      ": it states the unit of its heights, so --dem-unit is not used");
      return grid_.has_unit ? 1 : *vertical;
    }
    if (!config_.dem_unit.empty())
      return io::conversion(config_.dem_unit, "m", "--dem-unit: the DEM").factor;
    SKERRY_REQUIRE(
        is_in_degrees() || terrain_.metres_per_unit >= 1,
        config_.dem << ": x and y are in " << grid_.crs->unit_name()
                    << ", and it does not say what its heights are in; give --dem-unit m or ft");
    return 1;
  }

  /// A projection's own lengths serve unless they are off by over 1%, as Web Mercator's are.
  void measure_cells() {
    const auto ground_at = [&](double y) {
      const double unit = terrain_.metres_per_unit;
      const auto ground = grid_.crs && !is_in_degrees()
                              ? grid_.crs->ground_metres_at((grid_.x.low + grid_.x.high) / 2, y)
                              : std::nullopt;
      const bool is_off =
          ground && std::fabs((*ground)[0] * (*ground)[1] / squared(unit) - 1) > 0.01;
      return is_off ? *ground : std::array{unit, unit};
    };
    const std::array<double, 2> south = ground_at(grid_.y.low);
    const std::array<double, 2> north = ground_at(grid_.y.high);
    for (int row = 0; row < dem_.rows; ++row) {
      const double share = (row + 0.5) / dem_.rows;
      const basin::Dem::Spacing unit =
          is_in_degrees() ? degree_lengths(y_of(row * dem_.columns))
                          : basin::Dem::Spacing{south[0] + share * (north[0] - south[0]),
                                                south[1] + share * (north[1] - south[1])};
      dem_.spacing.push_back({unit.east * grid_.x.step, unit.north * grid_.y.step});
    }
  }

  /// The first row or column whose centre lies at `place` or beyond.
  static int first_from(const io::Raster::Axis& axis, double place) {
    return static_cast<int>(
        clamp(std::ceil((place - axis.first) / axis.step), 0.0, static_cast<double>(axis.count)));
  }

  /// Give or take two cells, since a DEM is often cut to an outline.
  bool is_on_dem(double x, double y) const {
    const auto holds = [](const io::Raster::Axis& axis, double place) {
      return place >= axis.low - 2 * axis.step && place <= axis.high + 2 * axis.step;
    };
    return holds(grid_.x, x) && holds(grid_.y, y);
  }

  /// A file that states no system is in the DEM's, unless it fits only GeoJSON's usual degrees.
  std::vector<io::Polygon> polygons_on_dem(const std::string& path) const {
    io::Features<io::Polygon> file = io::read_polygons(path);
    const auto [first_x, first_y] = file.all[0][0][0];
    if (!file.crs && !is_in_degrees() && !is_on_dem(first_x, first_y) &&
        std::fabs(first_x) <= 360 && std::fabs(first_y) <= 90)
      file.crs = io::Crs::parse("EPSG:4326");
    if (!file.crs || !grid_.crs || file.crs->is_same(*grid_.crs)) return file.all;
    std::vector<double> x;
    std::vector<double> y;
    const auto for_each_point = [&](const auto& visit) {
      for (io::Polygon& polygon : file.all) {
        for (io::Line& ring : polygon) std::for_each(ring.begin(), ring.end(), visit);
      }
    };
    for_each_point([&](const std::array<double, 2>& point) {
      x.push_back(point[0]);
      y.push_back(point[1]);
    });
    SKERRY_REQUIRE(file.crs->transform(*grid_.crs, x, y),
                   path << ": its points in " << file.crs->name() << " have no place in the DEM's "
                        << grid_.crs->name());
    std::size_t next = 0;
    for_each_point([&](std::array<double, 2>& point) {
      point = {x[next], y[next]};
      ++next;
    });
    return file.all;
  }

  /// The cells with a height whose centres lie in a file's polygons.
  Mask cells_within(const std::string& path, bool needs_all) const {
    const std::vector<io::Polygon> polygons = polygons_on_dem(path);
    Mask inside(dem_.size());
    for (const io::Polygon& polygon : polygons) {
      for (const auto& [x, y] : polygon[0]) {
        SKERRY_REQUIRE(!needs_all || is_on_dem(x, y), path << ": it reaches " << x << "," << y
                                                           << ", outside " << config_.dem
                                                           << ", which has " << extent());
      }
      // Each row is inside from an odd crossing of the rings to the next.
      std::vector<std::pair<int, double>> crossings;
      for (const io::Line& ring : polygon) {
        for (std::size_t k = 0; k < ring.size(); ++k) {
          const auto [x0, y0] = ring[k];
          const auto [x1, y1] = ring[(k + 1) % ring.size()];
          for (int row = first_from(grid_.y, min(y0, y1)); row < first_from(grid_.y, max(y0, y1));
               ++row)
            crossings.emplace_back(row,
                                   x0 + (y_of(row * dem_.columns) - y0) / (y1 - y0) * (x1 - x0));
        }
      }
      std::sort(crossings.begin(), crossings.end());
      for (std::size_t k = 0; k + 1 < crossings.size(); k += 2) {
        const auto row = inside.begin() + crossings[k].first * dem_.columns;
        std::fill(row + first_from(grid_.x, crossings[k].second),
                  row + first_from(grid_.x, crossings[k + 1].second), 1);
      }
    }
    const double whole = area_where([&](Cell cell) { return inside[cell] != 0; });
    for (Cell cell = 0; cell < dem_.size(); ++cell)
      inside[cell] &= std::isnan(dem_.heights[cell]) ? 0 : 1;
    const double known = area_where([&](Cell cell) { return inside[cell] != 0; });
    SKERRY_REQUIRE(!needs_all || (known > 0 && known >= 0.97 * whole),
                   path << ": " << config_.dem << " has heights for "
                        << fmt::format("{:.4g} of its {:.4g}", known, whole) << " km2");
    return inside;
  }

  Cell cell_of(const Config::Gauge& gauge) const {
    double x = gauge.x;
    if (is_in_degrees()) x -= 360 * std::round((x - (grid_.x.low + grid_.x.high) / 2) / 360);
    const double column = std::round((x - grid_.x.first) / grid_.x.step);
    const double row = std::round((gauge.y - grid_.y.first) / grid_.y.step);
    SKERRY_REQUIRE(column >= 0 && column < dem_.columns && row >= 0 && row < dem_.rows,
                   "the outlet " << gauge.x << "," << gauge.y << " lies outside " << config_.dem
                                 << ", which has " << extent()
                                 << "; give X,Y in those coordinates");
    return static_cast<Cell>(row * dem_.columns + column);
  }

  Cell snapped(std::size_t gauge) const {
    const Config::Gauge& own = config_.gauges[gauge];
    const Cell cell = result_.drainage->snap(dem_, cell_of(own));
    SKERRY_REQUIRE(cell >= 0,
                   "the outlet " << own.x << "," << own.y << " lies outside the "
                                 << (has_followed_outline_ ? "outline" : "data of " + config_.dem));
    return cell;
  }

  void require_apart() const {
    for (std::size_t k = 0; k < result_.outlets.size(); ++k) {
      for (std::size_t j = 0; j < k; ++j) {
        SKERRY_REQUIRE(result_.outlets[j] != result_.outlets[k],
                       "the gauges " << io::excerpt(config_.gauges[j].name) << " and "
                                     << io::excerpt(config_.gauges[k].name)
                                     << " fall on the same cell of the DEM");
      }
    }
  }

  void find_outlets(const Mask& outline) {
    for (std::size_t k = 0; k < config_.gauges.size(); ++k)
      result_.outlets.push_back(std::isnan(config_.gauges[k].x) ? outlet_of(outline) : snapped(k));
    require_apart();
  }

  /// The cell that gathers the most of the outline's own water.
  Cell outlet_of(const Mask& outline) const {
    const Drainage& drainage = *result_.drainage;
    std::vector<float> gathered(dem_.size());
    for (auto cell = drainage.order.rbegin(); cell != drainage.order.rend(); ++cell) {
      if (outline[*cell] == 0) continue;
      gathered[*cell] += 1;
      const std::int8_t direction = drainage.directions[*cell];
      const Cell below = direction == Drainage::none ? -1 : dem_.neighbour(*cell, direction);
      if (below >= 0 && outline[below] != 0) gathered[below] += gathered[*cell];
    }
    return static_cast<Cell>(std::max_element(gathered.begin(), gathered.end()) - gathered.begin());
  }

  template <class Counts>
  double area_where(const Counts& counts) const {
    double area = 0;
    for (Cell cell = 0; cell < dem_.size(); ++cell) area += counts(cell) ? dem_.area_km2(cell) : 0;
    return area;
  }

  void check_divide(const basin::SubBasins& basins) const {
    constexpr double deep = 20;  // [m]
    Mask inside(dem_.size());
    bool touches_edge = false;
    for (Cell cell = 0; cell < dem_.size(); ++cell) {
      inside[cell] = basins.gauge_of[cell] >= 0 ? 1 : 0;
      // A river may leave the DEM at its gauge.
      touches_edge = touches_edge ||
                     (inside[cell] != 0 && dem_.is_on_edge(cell) && basins.distance_km[cell] > 0);
    }
    if (touches_edge)
      session_.warn("the basin touches the edge of " + config_.dem +
                    ", so a part of it may be missing");
    const Mask above = result_.drainage->above_hollows(dem_, inside, deep);
    const double share =
        area_where([&](Cell cell) { return above[cell] != 0 && inside[cell] != 0; }) /
        area_where([&](Cell cell) { return inside[cell] != 0; });
    if (share > 0.05) {
      session_.warn(fmt::format(
          "{:.0f}% of the basin drains through filled hollows deeper than {} m, whose water may go "
          "elsewhere, as in karst; compare the area with the gauge's, and give an --outline if it "
          "differs",
          100 * share, deep));
    }
    for (std::size_t k = 0; k < result_.outlets.size(); ++k) {
      const Cell cell = result_.outlets[k];
      if (result_.drainage->upstream_km2[cell] < 30 * dem_.area_km2(cell))
        session_.warn(
            "under 30 cells drain to the gauge " + io::excerpt(config_.gauges[k].name) +
            ", so it may lie beside its river; upstream_km2 in basin.nc shows the rivers");
    }
  }

  Cell nearest_within(const Mask& outline, std::size_t gauge, double area_km2) const {
    const Cell from = result_.outlets[gauge];
    if (outline[from] != 0) return from;
    const auto [east, north] = dem_.spacing[from / dem_.columns];
    std::pair<double, Cell> nearest{HUGE_VAL, from};
    for (Cell cell = 0; cell < dem_.size(); ++cell) {
      if (outline[cell] == 0) continue;
      const int rows = cell / dem_.columns - from / dem_.columns;
      nearest = std::min(nearest, {squared(east * (cell % dem_.columns - from % dem_.columns)) +
                                       squared(north * rows),
                                   cell});
    }
    const double km = std::sqrt(nearest.first) / 1000;
    SKERRY_REQUIRE(km <= max(0.1 * std::sqrt(area_km2), 0.005 * max(east, north)),
                   "the outlet of " << io::excerpt(config_.gauges[gauge].name) << " lies "
                                    << fmt::format("{:.1f}", km) << " km outside "
                                    << config_.outline);
    return nearest.second;
  }

  /// Makes all of the outline, and nothing else, drain to the lowest gauges.
  basin::SubBasins follow_outline(const Mask& outline, const basin::SubBasins& natural) {
    const double area = area_where([&](Cell cell) { return outline[cell] != 0; });
    const double own = area_where([&](Cell cell) { return natural.gauge_of[cell] >= 0; });
    std::vector<Cell> lowest;
    for (std::size_t k = 0; k < result_.outlets.size(); ++k) {
      if (natural.downstream[k] < 0)
        lowest.push_back(result_.outlets[k] = nearest_within(outline, k, area));
    }
    require_apart();
    result_.drainage.emplace(dem_, outline, lowest);
    has_followed_outline_ = true;
    for (std::size_t k = 0; k < result_.outlets.size(); ++k) {
      if (natural.downstream[k] >= 0) result_.outlets[k] = snapped(k);
    }
    require_apart();
    basin::SubBasins basins(dem_, *result_.drainage, result_.outlets);
    const double apart = area - area_where([&](Cell cell) { return basins.gauge_of[cell] >= 0; });
    SKERRY_REQUIRE(apart <= 0.01 * area,
                   config_.outline
                       << ": " << fmt::format("{:.4g} of its {:.4g}", apart, area)
                       << " km2 lie apart from any outlet; give the polygon of this basin alone");
    if (std::fabs(own / area - 1) > 0.05) {
      session_.warn(fmt::format(
          "the DEM's divide holds {:.4g} km2, but {} holds {:.4g} km2; the outline is followed",
          own, config_.outline, area));
    }
    return basins;
  }

  /// Turns x and y into longitude and latitude, if the DEM tells how.
  void to_degrees(std::vector<double>& x, std::vector<double>& y) const {
    SKERRY_REQUIRE(
        is_in_degrees() || grid_.crs->transform(io::Crs::parse("EPSG:4326"), x, y),
        config_.dem << ": its coordinate system, " << grid_.crs->name()
                    << ", does not say where on the globe it lies; give --latlon LAT,LON");
  }

  void locate(const basin::SubBasins& basins) {
    double count = 0;
    for (Cell cell = 0; cell < dem_.size(); ++cell) {
      if (basins.gauge_of[cell] < 0) continue;
      middle_x_ += (x_of(cell) - middle_x_) / ++count;
      middle_y_ += (y_of(cell) - middle_y_) / count;
    }
    std::vector<double> x = {middle_x_};
    std::vector<double> y = {middle_y_};
    try {
      if (terrain_.is_placed) to_degrees(x, y);
    } catch (const InputError&) {
      if (!config_.latitude) throw;
      terrain_.is_placed = false;  // on a local grid
    }
    terrain_.latitude = config_.latitude.value_or(y[0]);
    terrain_.longitude = std::remainder(config_.longitude.value_or(x[0]), 360);
    const auto is_near = [&](double latitude, double longitude) {
      return std::hypot(latitude - y[0], std::remainder(longitude - x[0], 360)) < 3;
    };
    if (!terrain_.is_placed || is_near(terrain_.latitude, terrain_.longitude)) return;
    const std::string clash =
        fmt::format("--latlon is {},{}, but {} puts the basin at {:.2f},{:.2f}", terrain_.latitude,
                    terrain_.longitude, config_.dem, y[0], x[0]);
    SKERRY_REQUIRE(!is_near(terrain_.longitude, terrain_.latitude),
                   clash << "; the latitude comes first");
    session_.warn(clash + "; the first is taken");
    terrain_.is_placed = false;
  }

  void describe(const basin::SubBasins& basins) {
    const Mask ice = config_.ice.empty() ? Mask() : cells_within(config_.ice, false);
    basin::UnitMap map = basin::group_cells(dem_, basins, ice, terrain_.latitude);
    result_.unit_of = std::move(map.unit_of);
    terrain_.units = std::move(map.units);
    if (!ice.empty() && std::none_of(terrain_.units.begin(), terrain_.units.end(),
                                     [](const auto& unit) { return unit.is_ice; }))
      session_.warn(config_.ice + ": none of its polygons lies in the basin");
    for (std::size_t k = 0; k < result_.outlets.size(); ++k) {
      const Cell cell = result_.outlets[k];
      terrain_.gauges.push_back({x_of(cell), y_of(cell), result_.drainage->upstream_km2[cell],
                                 basins.downstream[k], basins.reach_km[k]});
    }
    std::vector<double> x;
    std::vector<double> y;
    for (const basin::UnitTerrain& unit : terrain_.units) {
      for (const Cell cell : unit.sample) {
        terrain_.points.push_back({x_of(cell), y_of(cell), 0, 0, dem_.heights[cell]});
        x.push_back(x_of(cell));
        y.push_back(y_of(cell));
      }
    }
    if (terrain_.is_placed) to_degrees(x, y);
    const auto [east, north] = degree_lengths(terrain_.latitude);
    const basin::Dem::Spacing cell = dem_.spacing[dem_.rows / 2];
    for (std::size_t k = 0; k < x.size(); ++k) {
      terrain_.points[k].longitude =
          terrain_.is_placed
              ? x[k]
              : terrain_.longitude + (x[k] - middle_x_) / grid_.x.step * cell.east / east;
      terrain_.points[k].latitude =
          terrain_.is_placed
              ? y[k]
              : terrain_.latitude + (y[k] - middle_y_) / grid_.y.step * cell.north / north;
    }
  }

  const Session& session_;
  const Config& config_;
  Delineation& result_;
  io::Raster& grid_;
  basin::Dem& dem_;
  Terrain& terrain_;
  bool has_followed_outline_ = false;
  double middle_x_ = 0, middle_y_ = 0;
};

}  // namespace

Delineation::Delineation(const Session& session, const Config& config) {
  Delineator(session, config, *this).run();
}

}  // namespace skerry::workflows::basins
