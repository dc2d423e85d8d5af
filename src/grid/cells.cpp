#include "grid/cells.hpp"

#include "grid/streaming_gridder.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

namespace skerry::grid::detail {
namespace {

struct TargetPoint {
  std::array<double, 3> at;
  std::int32_t target;
};

/// A k-d split into tiles, at multiples of the tile size so that they come out full.
void split(TargetPoint* first, TargetPoint* last, int tile_size, double max_chord,
           std::vector<std::int32_t>& tiles) {
  const std::int64_t count = last - first;
  const auto is_near = [&](const TargetPoint& point) {
    const auto square = [&](int axis) { return squared(point.at[axis] - first->at[axis]); };
    return square(0) + square(1) + square(2) <= squared(max_chord);
  };
  if (count <= tile_size && std::all_of(first, last, is_near)) {
    for (int i = 0; i < tile_size; ++i) tiles.push_back(i < count ? first[i].target : no_target);
    return;
  }
  const auto along = [](std::int64_t axis) {
    return [axis](const TargetPoint& a, const TargetPoint& b) { return a.at[axis] < b.at[axis]; };
  };
  std::array<double, 3> length{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::minmax_element(first, last, along(axis));
    length[axis] = high->at[axis] - low->at[axis];
  }
  const std::int64_t longest = std::max_element(length.begin(), length.end()) - length.begin();
  TargetPoint* const middle =
      first + (count <= tile_size ? count / 2 : ceil_div(count, tile_size) / 2 * tile_size);
  std::nth_element(first, middle, last, along(longest));
  split(first, middle, tile_size, max_chord, tiles);
  split(middle, last, tile_size, max_chord, tiles);
}

std::vector<std::int32_t> make_tiles(const Targets& targets, int width, int height,
                                     double support) {
  const std::int64_t row_length = targets.row_length;
  std::vector<std::int32_t> tiles;
  std::vector<TargetPoint> points;
  const auto tile_block = [&](std::int64_t corner, std::int64_t rows, std::int64_t columns) {
    points.clear();
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t start = corner + row * row_length;
      for (std::int64_t target = start; target < start + columns; ++target) {
        if (!is_finite(targets.lon[target]) || !is_finite(targets.lat[target])) continue;
        const Point point = unit_vector(targets.lon[target], targets.lat[target]);
        points.push_back({{point.x, point.y, point.z}, static_cast<std::int32_t>(target)});
      }
    }
    if (points.empty()) return;
    split(points.data(), points.data() + points.size(), width * height, 8 * support * degree,
          tiles);
  };
  const auto count = static_cast<std::int64_t>(targets.lon.size());
  for (std::int64_t first = 0; first < count; first += strip_size(row_length)) {
    const std::int64_t last = min(first + strip_size(row_length), count);
    if (row_length == 0) tile_block(first, 1, last - first);
    // A map goes down each column of tiles before moving right, so that tiles which share samples
    // run close together in time.
    for (std::int64_t left = 0; left < row_length; left += width) {
      for (std::int64_t top = first; top < last; top += height * row_length) {
        tile_block(top + left, min<std::int64_t>(height, (last - top) / row_length),
                   min<std::int64_t>(width, row_length - left));
      }
    }
  }
  return tiles;
}

/// A tile's range of latitudes and of longitudes. The latter may reach past 0 and 360.
struct Box {
  double south, north, west, east;
};

Box bounding_box(const Targets& targets, const std::int32_t* tile, int tile_size) {
  const double origin = wrap_longitude(targets.lon[tile[0]]);
  Box box{90, -90, origin, origin};
  for (int i = 0; i < tile_size && tile[i] != no_target; ++i) {
    const double lon = origin + wrap_longitude(targets.lon[tile[i]] - origin + 180) - 180;
    const double lat = targets.lat[tile[i]];
    box = {std::min(box.south, lat), std::max(box.north, lat), std::min(box.west, lon),
           std::max(box.east, lon)};
  }
  return box;
}

double haversine(double angle) { return squared(sincos_degrees(angle / 2).sin); }

/// Calls visit(band, first cell, last cell) for the cells within `support` of a box: one or two
/// ranges in each band, in key order.
template <class Visit>
void for_each_range(const Box& box, double support, double band_height, const Visit& visit) {
  const double reach = std::min(support * (1 + 1e-5) + 1e-11, 180.0);  // the margin covers rounding
  const double reach_haversine = haversine(reach);
  const CellLookup numbering{{}, {}, 1 / band_height, 0};
  const double box_cos = sincos_degrees(std::max(-box.south, box.north)).cos;
  const std::int64_t last = numbering.band_number(std::min(box.north + reach, 90.0));
  for (auto number = numbering.band_number(std::max(box.south - reach, -90.0)); number <= last;
       ++number) {
    const double south = static_cast<double>(number) * band_height - 90;
    const double north = std::min(south + band_height, 90.0);
    const double band_cos = sincos_degrees(std::max(-south, north)).cos;
    const Band band{number, std::max(std::floor(360 * band_cos / band_height), 1.0), 0, 0};
    // From hav d = hav(gap) + cos b1 cos b2 hav(margin), with the smallest gap and cosines.
    const double gap = std::max({south - box.north, box.south - north, 0.0});
    const double room = std::max(reach_haversine - haversine(gap), 0.0);
    const double cosines = box_cos * band_cos;
    const double margin =
        room >= cosines ? 180 : 2 * std::asin(std::sqrt(room / cosines)) / degree + 1e-11;
    const double width = box.east - box.west + 2 * margin;
    const double west = wrap_longitude(box.west - margin);
    const std::int64_t first_cell = band.cell(west);
    const std::int64_t end_of_band = band.cell(360);
    if (west + width < 360) {
      visit(band, first_cell, band.cell(west + width));
    } else if (const std::int64_t wrapped = band.cell(west + width - 360); wrapped < first_cell) {
      visit(band, 0, wrapped);
      visit(band, first_cell, end_of_band);
    } else {
      visit(band, 0, end_of_band);
    }
  }
}

/// The cells of one band that some tile reaches.
struct Coverage {
  using Range = std::pair<std::int64_t, std::int64_t>;  // first and last cell

  Band band{};
  std::vector<Range> ranges;

  /// Joins the range to the last one if they touch.
  void add(const Range& range) {
    if (ranges.empty() || range.first > ranges.back().second + 1 ||
        range.second + 1 < ranges.back().first)
      return ranges.push_back(range);
    ranges.back() = {min(ranges.back().first, range.first),
                     max(ranges.back().second, range.second)};
  }
};

void number_cells(std::map<std::int64_t, Coverage>& coverage, CellPlan& plan) {
  std::int64_t keys = 0;
  for (auto& [number, covered] : coverage) {
    Band band = covered.band;
    band.first_range = static_cast<std::uint32_t>(plan.cell_ranges.size());
    std::sort(covered.ranges.begin(), covered.ranges.end());
    Coverage merged;
    for (const Coverage::Range& range : covered.ranges) merged.add(range);
    for (const auto& [first, last] : merged.ranges) {
      plan.cell_ranges.push_back(
          {first, static_cast<std::uint32_t>(last - first + 1), static_cast<std::uint32_t>(keys)});
      keys += last - first + 1;
    }
    band.last_range = static_cast<std::uint32_t>(plan.cell_ranges.size());
    plan.bands.push_back(band);
  }
  SKERRY_REQUIRE(keys <= UINT32_MAX, "the targets reach " << keys << " search cells, more than the "
                                                          << UINT32_MAX
                                                          << " of one gridder; split the targets");
  plan.key_count = static_cast<std::uint32_t>(keys);
}

}  // namespace

CellPlan plan_cells(const Targets& targets, int width, int height, double support) {
  const int tile_size = width * height;
  const double band_height = std::max(support / 3, 1e-9);
  CellPlan plan;
  plan.tiles = make_tiles(targets, width, height, support);
  plan.bands_per_degree = 1 / band_height;
  const auto tile_count = static_cast<std::int64_t>(plan.tiles.size()) / tile_size;

  // Until the cells are numbered, a range's keys count from its first cell, which `origins`
  // remembers.
  struct Origin {
    std::int64_t band;
    std::int64_t first_cell;
  };
  std::deque<Origin> origins;
  std::map<std::int64_t, Coverage> coverage;
  for (std::int64_t tile = 0; tile < tile_count; ++tile) {
    plan.first_range.push_back(static_cast<std::int64_t>(origins.size()));
    const Box box = bounding_box(targets, &plan.tiles[tile * tile_size], tile_size);
    const auto add = [&](const Band& band, std::int64_t first, std::int64_t last) {
      Coverage& covered = coverage[band.number];
      covered.band = band;
      covered.add({first, last});
      origins.push_back({band.number, first});
      plan.ranges.push_back({0, static_cast<std::uint32_t>(last - first + 1)});
    };
    for_each_range(box, support, band_height, add);
  }
  plan.first_range.push_back(static_cast<std::int64_t>(origins.size()));
  number_cells(coverage, plan);

  const CellLookup lookup{span_at(plan.bands.data(), plan.bands.size()),
                          span_at(plan.cell_ranges.data(), plan.cell_ranges.size()),
                          plan.bands_per_degree, plan.key_count};
  auto keys = plan.ranges.begin();
  for (const Origin& origin : origins) {
    keys->first = lookup.key(plan.bands[lookup.find_band(origin.band)], origin.first_cell);
    keys->last += keys->first;
    ++keys;
  }
  // Alternate rows of tiles go through their bands backwards. Two tiles then read the spectra that
  // they share at about the same time, and the second finds them in the cache.
  for (std::int64_t tile = 0; tile < tile_count && targets.row_length > 0; ++tile) {
    if (plan.tiles[tile * tile_size] / targets.row_length / height % 2 == 0) continue;
    std::reverse(plan.ranges.begin() + plan.first_range[tile],
                 plan.ranges.begin() + plan.first_range[tile + 1]);
  }
  return plan;
}

}  // namespace skerry::grid::detail
