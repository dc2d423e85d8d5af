#include "grid/cells.hpp"

#include "grid/tiling.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

namespace skerry::grid::detail {
namespace {

double haversine(double angle) {
  const double sine = sincos_degrees(angle / 2).sin;
  return sine * sine;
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

/// Finds the cells within reach of a box.
class ConeSearch {
 public:
  explicit ConeSearch(double support)
      : reach_(std::min(support * (1 + 1e-5) + 1e-11, 180.0)),  // the margin covers rounding
        reach_haversine_(haversine(reach_)),
        band_height_(std::max(support / 3, 1e-9)) {}

  double bands_per_degree() const { return 1 / band_height_; }

  /// Calls visit(band, first cell, last cell) for one or two ranges in each band, in key order.
  template <class Visit>
  void for_each_range(const Box& box, const Visit& visit) const {
    const CellLookup numbering{{}, {}, bands_per_degree(), 0};
    const double box_cos = sincos_degrees(std::max(-box.south, box.north)).cos;
    const std::int64_t last = numbering.band_number(std::min(box.north + reach_, 90.0));
    for (auto number = numbering.band_number(std::max(box.south - reach_, -90.0)); number <= last;
         ++number) {
      const double south = static_cast<double>(number) * band_height_ - 90;
      const double north = std::min(south + band_height_, 90.0);
      const double band_cos = sincos_degrees(std::max(-south, north)).cos;
      const Band band{number, std::max(std::floor(360 * band_cos / band_height_), 1.0), 0, 0};
      const double gap = std::max({south - box.north, box.south - north, 0.0});
      const double margin = lon_margin(gap, box_cos * band_cos);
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

 private:
  /// From hav d = hav(gap) + cos b1 cos b2 hav(margin), with the smallest gap and cosines.
  double lon_margin(double gap, double cosines) const {
    const double room = std::max(reach_haversine_ - haversine(gap), 0.0);
    return room >= cosines ? 180 : 2 * std::asin(std::sqrt(room / cosines)) / degree + 1e-11;
  }

  double reach_;
  double reach_haversine_;
  double band_height_;
};

/// The cells of one band that some tile reaches.
struct Coverage {
  using Range = std::pair<std::int64_t, std::int64_t>;  // first and last cell

  Band band{};
  std::vector<Range> ranges;

  static void append(std::vector<Range>& to, const Range& range) {
    if (to.empty() || range.first > to.back().second + 1 || range.second + 1 < to.back().first) {
      to.push_back(range);
    } else {
      to.back() = {std::min(to.back().first, range.first),
                   std::max(to.back().second, range.second)};
    }
  }

  std::vector<Range> merged() {
    std::sort(ranges.begin(), ranges.end());
    std::vector<Range> result;
    for (const Range& range : ranges) append(result, range);
    return result;
  }
};

void number_cells(std::map<std::int64_t, Coverage>& coverage, CellPlan& plan) {
  std::int64_t keys = 0;
  for (auto& [number, covered] : coverage) {
    Band band = covered.band;
    band.first_range = static_cast<std::uint32_t>(plan.cell_ranges.size());
    for (const auto& [first, last] : covered.merged()) {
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

CellPlan plan_cells(const Targets& targets, const std::vector<std::int32_t>& tiles, int width,
                    int height, double support) {
  const int tile_size = width * height;
  const ConeSearch search(support);
  const auto tile_count = static_cast<std::int64_t>(tiles.size()) / tile_size;
  CellPlan plan;
  plan.bands_per_degree = search.bands_per_degree();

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
    const Box box = bounding_box(targets, &tiles[tile * tile_size], tile_size);
    search.for_each_range(box, [&](const Band& band, std::int64_t first, std::int64_t last) {
      Coverage& covered = coverage[band.number];
      covered.band = band;
      Coverage::append(covered.ranges, {first, last});
      origins.push_back({band.number, first});
      plan.ranges.push_back({0, static_cast<std::uint32_t>(last - first + 1)});
    });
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
    if (tiles[tile * tile_size] / targets.row_length / height % 2 == 0) continue;
    std::reverse(plan.ranges.begin() + plan.first_range[tile],
                 plan.ranges.begin() + plan.first_range[tile + 1]);
  }
  return plan;
}

}  // namespace skerry::grid::detail
