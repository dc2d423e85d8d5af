#pragma once

// The deepest water and the wave's arrival on a fixed raster, which no merging blurs. A cell
// writes one entry of a pyramid, at its own level or else the raster's, and a map joins the levels.

#include "shallow_water/initial.hpp"

namespace skerry::shallow_water {

/// A word that orders as its number does. 0 is below all, and stands for none.
KOKKOS_FORCEINLINE_FUNCTION Word ordered(double value) {
  const auto bits = same_bits<Word>(value);
  return bits >> 63 != 0 ? ~bits : bits | Word{1} << 63;
}

KOKKOS_FORCEINLINE_FUNCTION double unordered(Word word) {
  return word == 0 ? -HUGE_VAL : same_bits<double>(word >> 63 != 0 ? word << 1 >> 1 : ~word);
}

struct MapPyramids {
  Bed bed;
  int level;            ///< of the raster
  Span<Word> peaks;     ///< of the surface, but on the raster's level of the depth
  Span<Word> arrivals;  ///< times, negated so that the earliest is the greatest

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t entry(const Cell& c, int at) const {
    return bed.geometry.in_pyramid({c.i >> (c.level - at), c.j >> (c.level - at), at});
  }
};

struct RecordPeaks {
  MapPyramids pyramids;
  Topology topology;
  Initial initial;
  Constants constants;
  Fields state;
  double time, arrival_change;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const double h = state.h[cell];
    if (constants.is_dry(h)) return;
    const Cell c = cell_of(topology, cell);
    const std::int64_t at = pyramids.entry(c, min(c.level, pyramids.level));
    const double eta = h + state.b[cell];
    if (c.level >= pyramids.level || eta >= pyramids.bed.highest(c)) {
      raise_to(&pyramids.peaks[at], ordered(c.level < pyramids.level ? eta : h));
    } else {  // partly wet, so its surface says nothing of the pixels' depths
      const int depth = pyramids.level - c.level;
      for (std::uint32_t k = 0; k < 1U << 2 * depth; ++k) {
        const Cell pixel{(c.i << depth) + k % (1U << depth), (c.j << depth) + (k >> depth),
                         pyramids.level};
        raise_to(&pyramids.peaks[pyramids.entry(pixel, pixel.level)], ordered(h));
      }
    }
    if (pyramids.arrivals[at] == 0 && math::fabs(h - initial.at(c).h) > arrival_change) {
      raise_to(&pyramids.arrivals[at], ordered(-time));
    }
  }
};

template <class Exec>
class MapRecorder {
 public:
  MapRecorder(const Exec& exec, const Bed& bed, int level)
      : first_pixel_(bed.geometry.cells_before(level)),
        pixels_(bed.geometry.cells_before(level + 1) - first_pixel_),
        peaks_(zeros<Word>(exec, "skerry::shallow_water::peaks", first_pixel_ + pixels_)),
        arrivals_(zeros<Word>(exec, "skerry::shallow_water::arrivals", first_pixel_ + pixels_)),
        pyramids_{bed, level, peaks_, arrivals_} {}

  const MapPyramids& pyramids() const { return pyramids_; }

  /// Fences.
  Maps read(const Exec& exec) const {
    using Map = Vector<double, Exec>;
    const auto max_depth = uninitialized<Map>("skerry::shallow_water::maps", pixels_);
    const auto arrival = uninitialized<Map>("skerry::shallow_water::maps", pixels_);
    const MapPyramids all = pyramids_;
    par_for(
        "skerry::shallow_water::join_levels", exec, pixels_, KOKKOS_LAMBDA(std::int64_t pixel) {
          const Cell c = all.bed.geometry.in_grid(pixel, all.level);
          max_depth[pixel] = 0;
          arrival[pixel] = HUGE_VAL;
          for (int level = 0; level <= c.level; ++level) {
            const std::int64_t at = all.entry(c, level);
            const double ground = level < c.level ? all.bed.mean(c) : 0;
            max_depth[pixel] = max(max_depth[pixel], unordered(all.peaks[at]) - ground);
            arrival[pixel] = min(arrival[pixel], -unordered(all.arrivals[at]));
          }
        });
    return {download(exec, max_depth), download(exec, arrival)};
  }

  /// Fences.
  void load(const Exec& exec, const Maps& maps) {
    if (maps.max_depth.empty()) return;
    std::vector<Word> words(pixels_);
    for (std::int64_t k = 0; k < pixels_; ++k) words[k] = ordered(maps.max_depth[k]);
    overwrite(exec, part_of(peaks_, first_pixel_, pixels_), words.data());
    for (std::int64_t k = 0; k < pixels_; ++k)
      words[k] = std::isinf(maps.arrival_time[k]) ? 0 : ordered(-maps.arrival_time[k]);
    overwrite(exec, part_of(arrivals_, first_pixel_, pixels_), words.data());
  }

 private:
  std::int64_t first_pixel_, pixels_;
  Vector<Word, Exec> peaks_, arrivals_;
  MapPyramids pyramids_;
};

}  // namespace skerry::shallow_water
