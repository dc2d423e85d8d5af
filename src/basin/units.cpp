#include "basin/units.hpp"

#include "basin/sun.hpp"

#include <algorithm>

namespace skerry::basin {
namespace {

struct Gradient {
  double east, north;
};

/// After Horn (1981). A neighbour without a height continues the slope from the opposite one.
Gradient gradient_at(const Dem& dem, Cell cell) {
  const auto rise = [&](int direction) {
    const Cell next = dem.neighbour(cell, direction % 8);
    return next < 0 ? NAN : dem.heights[next] - dem.heights[cell];
  };
  Gradient sum{0, 0};
  for (int direction = 0; direction < 8; ++direction) {
    const double own = std::isnan(rise(direction)) ? -rise(direction + 4) : rise(direction);
    const double weighted = std::isnan(own) ? 0 : (direction % 2 == 0 ? 2 : 1) * own;
    sum.east += weighted * Dem::east_of[direction];
    sum.north += weighted * Dem::north_of[direction];
  }
  const auto [east, north] = dem.spacing[cell / dem.columns];
  return {sum.east / (8 * east), sum.north / (8 * north)};
}

constexpr int azimuths = 24;

/// The tangent of the horizon's angle, clockwise from north.
std::array<double, azimuths> horizon_at(const Dem& dem, Cell cell) {
  constexpr double farthest = 30000;  // [m]
  const auto [east, north] = dem.spacing[cell / dem.columns];
  const double shortest = max(east, north);
  std::array<double, azimuths> horizon{};
  for (int k = 0; k < azimuths; ++k) {
    const double columns_a_metre = std::sin(2 * M_PI * k / azimuths) / east;
    const double rows_a_metre = std::cos(2 * M_PI * k / azimuths) / north;
    for (double way = 2 * shortest; way < farthest; way += max(shortest, 0.05 * way)) {
      const auto across = static_cast<int>(std::lround(way * columns_a_metre));
      const auto along = static_cast<int>(std::lround(way * rows_a_metre));
      const int column = cell % dem.columns + across;
      const int row = cell / dem.columns + along;
      if (row < 0 || row >= dem.rows || column < 0 || column >= dem.columns) break;
      const double tangent = (dem.heights[row * dem.columns + column] - dem.heights[cell]) /
                             std::sqrt(squared(across * east) + squared(along * north));
      if (tangent > horizon[k]) horizon[k] = tangent;
    }
  }
  return horizon;
}

/// The sun at each quarter of an hour of a table of illumination.
struct SunSample {
  SunDirection direction;
  double azimuth;  ///< in steps of the horizon
  double tangent;  ///< of its height
};

std::vector<SunSample> sun_samples(double latitude) {
  std::vector<SunSample> all;
  for (int k = 0; k < declinations * 96; ++k) {
    const int declination = k / 96;
    const SunDirection sun(latitude, tilt * (2.0 * declination / (declinations - 1) - 1),
                           (k % 96 + 0.5) / 4);
    all.push_back({sun, (std::atan2(sun.east, sun.north) / (2 * M_PI) + 1) * azimuths,
                   sun.up / std::hypot(sun.east, sun.north)});
  }
  return all;
}

/// Sets the sky's share and the illumination from a part of the sample, with each cell's own slope
/// and horizon (Dozier & Frew 1990).
void illuminate(UnitTerrain& unit, const Dem& dem, const std::vector<SunSample>& suns) {
  constexpr int stride = 4;
  constexpr double share = 1.0 * stride / UnitTerrain::samples;
  unit.illumination.assign(declinations * 24, 0);
  for (int k = 0; k < UnitTerrain::samples; k += stride) {
    const Gradient gradient = gradient_at(dem, unit.sample[k]);
    const std::array<double, azimuths> horizon = horizon_at(dem, unit.sample[k]);
    for (const double tangent : horizon) unit.sky_view += share / azimuths / (1 + squared(tangent));
    for (std::size_t j = 0; j < suns.size(); ++j) {
      const auto& [sun, azimuth, tangent] = suns[j];
      const auto before = static_cast<int>(azimuth);
      const double low = horizon[before % azimuths];
      if (tangent <= low + (azimuth - before) * (horizon[(before + 1) % azimuths] - low)) continue;
      unit.illumination[j / 4] += static_cast<float>(
          share / 4 *
          positive_part(sun.up - gradient.east * sun.east - gradient.north * sun.north));
    }
  }
}

/// Bands of equal depth, at most `most`. A sliver joins the band next to it.
std::vector<std::vector<Cell>> bands_of(const Dem& dem, const std::vector<Cell>& cells, int most) {
  constexpr double usual_depth = 150;  // about a kelvin [m]
  constexpr double least_share = 0.02;
  if (cells.empty()) return {};
  const auto [lowest, highest] = std::minmax_element(
      cells.begin(), cells.end(), [&](Cell a, Cell b) { return dem.heights[a] < dem.heights[b]; });
  const double base = dem.heights[*lowest];
  const double relief = max(dem.heights[*highest] - base, 1.0);
  const int count = min(static_cast<int>(std::ceil(relief / usual_depth)), most);
  const auto band_of = [&](Cell cell) {
    return min(static_cast<int>((dem.heights[cell] - base) / relief * count), count - 1);
  };
  std::vector<double> shares(count);
  for (const Cell cell : cells) shares[band_of(cell)] += 1 / static_cast<double>(cells.size());
  std::vector<int> joined(count);
  double gathered = 0;
  double left = 1;
  for (int band = 0; band + 1 < count; ++band) {
    gathered += shares[band];
    left -= shares[band];
    const bool is_whole = gathered >= least_share && left >= least_share;
    joined[band + 1] = joined[band] + (is_whole ? 1 : 0);
    if (is_whole) gathered = 0;
  }
  std::vector<std::vector<Cell>> bands(joined.back() + 1);
  for (const Cell cell : cells) bands[joined[band_of(cell)]].push_back(cell);
  return bands;
}

/// The cells that face north, and the others, unless the two get about the same sun.
std::vector<std::vector<Cell>> exposures_of(const Dem& dem, const std::vector<Cell>& cells) {
  constexpr double least_contrast = 0.15;  // between their mean gradients
  constexpr double least_share = 0.1;
  std::vector<std::vector<Cell>> sides(2);
  std::array<double, 2> sums{};
  for (const Cell cell : cells) {
    const double northward = gradient_at(dem, cell).north;
    sides[northward < 0 ? 0 : 1].push_back(cell);
    sums[northward < 0 ? 0 : 1] += northward;
  }
  const auto first = static_cast<double>(sides[0].size());
  const auto second = static_cast<double>(sides[1].size());
  if (min(first, second) < least_share * (first + second) ||
      sums[1] / second - sums[0] / first < least_contrast)
    return {cells};
  return sides;
}

UnitTerrain unit_from(const Dem& dem, const SubBasins& basins, const std::vector<Cell>& cells) {
  UnitTerrain unit;
  Gradient sum{0, 0};
  for (const Cell cell : cells) {
    const double area = dem.area_km2(cell);
    const Gradient gradient = gradient_at(dem, cell);
    unit.area_km2 += area;
    unit.elevation += area * dem.heights[cell];
    unit.distance_km += area * basins.distance_km[cell];
    unit.slope += area * std::atan(std::hypot(gradient.east, gradient.north)) / degree;
    sum = {sum.east + area * gradient.east, sum.north + area * gradient.north};
  }
  for (double* total : {&unit.elevation, &unit.distance_km, &unit.slope}) *total /= unit.area_km2;
  unit.aspect = std::fmod(std::atan2(sum.east, sum.north) / degree + 180, 360);
  // One cell of each stratum, at a place that does not repeat with the rows.
  for (int k = 0; k < UnitTerrain::samples; ++k) {
    const double place = (k + std::fmod(0.5 + 0.6180339887 * k, 1)) / UnitTerrain::samples;
    unit.sample.push_back(
        cells[static_cast<std::size_t>(place * static_cast<double>(cells.size()))]);
  }
  return unit;
}

}  // namespace

SubBasins::SubBasins(const Dem& dem, const Drainage& drainage, const std::vector<Cell>& gauges)
    : gauge_of(dem.size(), -1),
      distance_km(dem.size()),
      downstream(gauges.size(), -1),
      reach_km(gauges.size()) {
  for (std::size_t k = 0; k < gauges.size(); ++k)
    gauge_of[gauges[k]] = static_cast<std::int16_t>(k);
  for (const Cell cell : drainage.order) {
    const std::int8_t direction = drainage.directions[cell];
    if (direction == Drainage::none) continue;
    const Cell below = dem.neighbour(cell, direction);
    const double way = distance_km[below] + dem.distance(cell, direction) / 1000;
    if (gauge_of[cell] >= 0) {
      downstream[gauge_of[cell]] = gauge_of[below];
      reach_km[gauge_of[cell]] = gauge_of[below] >= 0 ? way : 0;
    } else {
      gauge_of[cell] = gauge_of[below];
      distance_km[cell] = static_cast<float>(way);
    }
  }
}

UnitMap group_cells(const Dem& dem, const SubBasins& basins, const Mask& ice, double latitude) {
  const auto gauges = static_cast<int>(basins.downstream.size());
  const int most_bands = clamp(30 / gauges, 5, 14);
  std::vector<std::vector<Cell>> classes(2 * gauges);
  for (Cell cell = 0; cell < dem.size(); ++cell) {
    if (basins.gauge_of[cell] >= 0)
      classes[2 * basins.gauge_of[cell] + (ice.empty() ? 0 : ice[cell])].push_back(cell);
  }
  const std::vector<SunSample> suns = sun_samples(latitude);
  UnitMap map{{}, std::vector<std::int32_t>(dem.size(), -1)};
  for (int k = 0; k < 2 * gauges; ++k) {
    for (const std::vector<Cell>& band : bands_of(dem, classes[k], most_bands)) {
      for (const std::vector<Cell>& cells : exposures_of(dem, band)) {
        for (const Cell cell : cells) map.unit_of[cell] = static_cast<int>(map.units.size());
        UnitTerrain& unit = map.units.emplace_back(unit_from(dem, basins, cells));
        unit.gauge = k / 2;
        unit.is_ice = k % 2 == 1;
        illuminate(unit, dem, suns);
      }
    }
  }
  return map;
}

}  // namespace skerry::basin
