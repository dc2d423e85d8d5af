#pragma once

// The search index. The sky is cut into latitude bands and each band into longitude cells, about a
// third of the support wide. Only cells within reach of a tile get a key, so an all-sky list of
// targets with an arcsecond kernel costs no more than a compact one. Keys ascend by band and then
// by cell, which makes a tile's samples a few runs, or spans, of the sorted samples.

#include "grid/sphere.hpp"

#include <skerry/grid/targets.hpp>

#include <cstdint>
#include <vector>

namespace skerry::grid::detail {

struct Band {
  std::int64_t number;
  double cells;  ///< round the whole band
  std::uint32_t first_stretch;
  std::uint32_t last_stretch;  ///< one past

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t cell(double wrapped_lon) const {
    return static_cast<std::int64_t>(min(wrapped_lon * (cells * (1.0 / 360)), cells - 1));
  }
};

/// Adjacent cells of one band that have keys.
struct Stretch {
  std::int64_t first_cell;
  std::uint32_t cells;
  std::uint32_t first_key;
};

/// The keys from `first` up to, but not including, `last`.
struct KeySpan {
  std::uint32_t first;
  std::uint32_t last;
};

/// Finds keys in tables that lie in the caller's memory space.
struct CellLookup {
  const Band* bands;
  const Stretch* stretches;
  std::int64_t band_count;
  double bands_per_degree;
  std::uint32_t out_of_reach;  ///< the key of all other places, one above the last cell's

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t band_number(double lat) const {
    return static_cast<std::int64_t>((lat + 90) * bands_per_degree);
  }

  KOKKOS_FORCEINLINE_FUNCTION const Band* find_band(std::int64_t number) const {
    std::int64_t i = number - bands[0].number;  // right unless there are gaps between the bands
    if (i < 0) return nullptr;
    if (i < band_count && bands[i].number == number) return bands + i;
    i = partition_point<std::int64_t>(0, band_count,
                                      [&](std::int64_t k) { return bands[k].number < number; });
    return i < band_count && bands[i].number == number ? bands + i : nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t key(const Band& band, std::int64_t cell) const {
    const std::uint32_t next =
        partition_point(band.first_stretch + 1, band.last_stretch,
                        [&](std::uint32_t k) { return stretches[k].first_cell <= cell; });
    const Stretch& stretch = stretches[next - 1];
    const std::int64_t within = cell - stretch.first_cell;
    if (within < 0 || within >= stretch.cells) return out_of_reach;
    return stretch.first_key + static_cast<std::uint32_t>(within);
  }

  /// For a finite position. There must be at least one band.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t key(double lon, double lat) const {
    const Band* band = find_band(band_number(lat));
    return band ? key(*band, band->cell(wrap_longitude(lon))) : out_of_reach;
  }
};

struct CellPlan {
  std::vector<Band> bands;
  std::vector<Stretch> stretches;
  double bands_per_degree = 0;
  std::uint32_t key_count = 0;
  std::vector<KeySpan> spans;            ///< that hold every sample within reach of each tile
  std::vector<std::int64_t> first_span;  ///< for each tile, and one more for the end

  CellLookup lookup(const Band* band_table, const Stretch* stretch_table) const {
    return {band_table, stretch_table, static_cast<std::int64_t>(bands.size()), bands_per_degree,
            key_count};
  }
};

/// `tiles` is from make_tiles. Throws InputError if the cells outnumber 32-bit keys.
CellPlan plan_cells(const Targets& targets, const std::vector<std::int32_t>& tiles, int width,
                    int height, double support);

}  // namespace skerry::grid::detail
