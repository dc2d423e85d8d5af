#pragma once

// The search index. Neighbouring targets form tiles. The sky is cut into latitude bands and each
// band into longitude cells, about a third of the support wide. Only cells within reach of a tile
// get a key, so an all-sky list of targets with an arcsecond kernel costs no more than a compact
// one. Keys ascend by band and then by cell, which makes a tile's samples a few ranges of the
// sorted samples.

#include <skerry/core/math.hpp>
#include <skerry/grid/targets.hpp>

#include <cstdint>
#include <vector>

namespace skerry::grid::detail {

/// The same longitude within [0, 360].
KOKKOS_FORCEINLINE_FUNCTION double wrap_longitude(double lon) {
  return min(max(lon - 360 * math::floor(lon * (1.0 / 360)), 0.0), 360.0);
}

struct Point {
  double x, y, z;
};

KOKKOS_FORCEINLINE_FUNCTION Point unit_vector(double lon, double lat) {
  const SinCos l = sincos_degrees(wrap_longitude(lon));
  const SinCos b = sincos_degrees(lat);
  return {b.cos * l.cos, b.cos * l.sin, b.sin};
}

struct Band {
  std::int64_t number;
  double cells;  ///< in the whole circle of longitude
  std::uint32_t first_range;
  std::uint32_t last_range;  ///< one past

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t cell(double wrapped_lon) const {
    return static_cast<std::int64_t>(min(wrapped_lon * (cells * (1.0 / 360)), cells - 1));
  }
};

/// Adjacent cells of one band that have keys.
struct CellRange {
  std::int64_t first_cell;
  std::uint32_t cells;
  std::uint32_t first_key;
};

/// The keys from `first` up to, but not including, `last`.
struct KeyRange {
  std::uint32_t first;
  std::uint32_t last;
};

/// Finds keys in tables that lie in the caller's memory space.
struct CellLookup {
  Span<const Band> bands;
  Span<const CellRange> cell_ranges;
  double bands_per_degree;
  std::uint32_t out_of_reach;  ///< the key of all other places, one above the last cell's

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t band_number(double lat) const {
    return static_cast<std::int64_t>((lat + 90) * bands_per_degree);
  }

  /// The index in `bands`, or a negative number.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t find_band(std::int64_t number) const {
    const auto count = static_cast<std::int64_t>(bands.size());
    std::int64_t i = number - bands[0].number;  // right unless there are gaps between the bands
    if (i < 0 || (i < count && bands[i].number == number)) return i;
    i = partition_point<std::int64_t>(0, count,
                                      [&](std::int64_t k) { return bands[k].number < number; });
    return i < count && bands[i].number == number ? i : -1;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t key(const Band& band, std::int64_t cell) const {
    const std::uint32_t next =
        partition_point(band.first_range + 1, band.last_range,
                        [&](std::uint32_t k) { return cell_ranges[k].first_cell <= cell; });
    const CellRange& cells = cell_ranges[next - 1];
    const std::int64_t within = cell - cells.first_cell;
    if (within < 0 || within >= cells.cells) return out_of_reach;
    return cells.first_key + static_cast<std::uint32_t>(within);
  }

  /// For a finite position. There must be at least one band.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t key(double lon, double lat) const {
    const std::int64_t i = find_band(band_number(lat));
    return i < 0 ? out_of_reach : key(bands[i], bands[i].cell(wrap_longitude(lon)));
  }
};

inline constexpr std::int32_t no_target = -1;

struct CellPlan {
  /// width * height targets for each tile, the last of which may be no_target. None is farther from
  /// its tile's first than 8 supports, so float offsets from that one keep 1e-6 of the support.
  std::vector<std::int32_t> tiles;
  std::vector<Band> bands;
  std::vector<CellRange> cell_ranges;
  double bands_per_degree = 0;
  std::uint32_t key_count = 0;
  std::vector<KeyRange> ranges;           ///< that hold every sample within reach of each tile
  std::vector<std::int64_t> first_range;  ///< for each tile, and one more for the end
};

/// Leaves out targets that are off the sky. Throws InputError if the cells outnumber 32-bit keys.
CellPlan plan_cells(const Targets& targets, int width, int height, double support);

}  // namespace skerry::grid::detail
