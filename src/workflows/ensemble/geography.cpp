#include "workflows/ensemble/geography.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::workflows {
namespace {

/// By simulated cell, a coordinate that CF puts beside a projected grid's; or empty.
std::vector<double> map_of(const SnowCase& snow_case, std::initializer_list<const char*> names) {
  const io::ueb::Watershed& grid = snow_case.watershed();
  for (const char* name : names) {
    const auto variable = grid.file().find(name);
    if (!variable || variable->dimensions.size() != 2) continue;
    std::vector<double> values(snow_case.simulated().size());
    io::ueb::GridVariable(grid.file(), name, grid).read(snow_case.simulated(), 0, 1, values.data());
    return values;
  }
  return {};
}

}  // namespace

assim::Position Plane::position(LatLon place) const {
  return {km_a_degree * std::cos(origin.latitude * degree) *
              std::remainder(place.longitude - origin.longitude, 360),
          km_a_degree * (place.latitude - origin.latitude)};
}

LatLon Plane::place(const assim::Position& position) const {
  return {origin.latitude + position.y / km_a_degree,
          origin.longitude + position.x / km_a_degree / std::cos(origin.latitude * degree)};
}

Geography::Geography(const SnowCase& snow_case)
    : case_(snow_case),
      y_(snow_case.watershed().file(), snow_case.watershed().y()),
      x_(snow_case.watershed().file(), snow_case.watershed().x()),
      size_(cell_size(y_, x_)) {
  const auto cells = static_cast<std::int64_t>(case_.simulated().size());
  SKERRY_REQUIRE(cells > 0, case_.deck().files[0] << ": no cell is simulated");
  const auto is_mapped = [&](const std::string& code) {
    const auto& codes = io::ueb::site_codes;
    return !case_.deck()
                .site[std::find(codes.begin(), codes.end(), code) - codes.begin()]
                .file.empty();
  };
  const std::vector<double> latitudes = map_of(case_, {"lat", "latitude"});
  const std::vector<double> longitudes = map_of(case_, {"lon", "longitude"});
  const bool is_in_watershed = !latitudes.empty() && !longitudes.empty();
  const bool has_maps = is_in_watershed || (is_mapped("latitude") && is_mapped("longitude"));
  const auto place_of = [&](std::int64_t index) {
    if (is_in_watershed) return LatLon{latitudes[index], longitudes[index]};
    const snow::Site site = case_.site(index);
    return LatLon{site.latitude, site.longitude};
  };
  const LatLon first = place_of(0);
  const LatLon last = place_of(cells - 1);
  plane_.origin =
      y_.is_in_degrees
          ? LatLon{y_.middle, x_.middle}
          : LatLon{(first.latitude + last.latitude) / 2,
                   first.longitude + std::remainder(last.longitude - first.longitude, 360) / 2};
  const io::ueb::Watershed& grid = case_.watershed();
  for (std::int64_t index = 0; index < cells; ++index) {
    const std::int64_t cell = case_.simulated()[index];
    positions_.push_back(has_maps ? plane_.position(place_of(index))
                                  : offset(grid.y_values()[cell / grid.columns()],
                                           grid.x_values()[cell % grid.columns()]));
    SKERRY_REQUIRE(std::isfinite(positions_.back().x + positions_.back().y),
                   grid.file().path()
                       << ", " << grid.describe(cell) << ": a coordinate is missing");
  }
}

assim::Position Geography::offset(double y, double x) const {
  return y_.is_in_degrees
             ? plane_.position({y, x})
             : assim::Position{(x - x_.middle) * x_.km_a_unit, (y - y_.middle) * y_.km_a_unit};
}

assim::Position Geography::position(double y, double x) const {
  // From the nearest cell, since maps of latitude and longitude may turn the grid.
  const io::ueb::Watershed& grid = case_.watershed();
  const assim::Position point = offset(y, x);
  assim::Position best;
  double least = HUGE_VAL;
  for (std::size_t index = 0; index < positions_.size(); ++index) {
    const std::int64_t cell = case_.simulated()[index];
    const assim::Position own =
        offset(grid.y_values()[cell / grid.columns()], grid.x_values()[cell % grid.columns()]);
    const double distance = squared(point.x - own.x) + squared(point.y - own.y);
    if (distance >= least) continue;
    least = distance;
    best = {positions_[index].x + point.x - own.x, positions_[index].y + point.y - own.y};
  }
  return best;
}

std::pair<std::int64_t, bool> Geography::nearest(const assim::Position& point) const {
  const auto distance = [&](const assim::Position& cell) {
    return squared(cell.x - point.x) + squared(cell.y - point.y);
  };
  const auto found =
      std::min_element(positions_.begin(), positions_.end(),
                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  const double half_diagonal = std::hypot(size_.north_per_row, size_.east_per_column) / 2000;
  return {found - positions_.begin(), distance(*found) <= squared(half_diagonal)};
}

void Geography::set_elevations(const std::vector<double>& elevations) {
  for (std::size_t k = 0; k < positions_.size(); ++k) positions_[k].elevation = elevations[k];
}

}  // namespace skerry::workflows
