#pragma once

// The deepest water and the wave's arrival on a fixed raster, which no merging blurs. A cell
// writes one entry of a pyramid, at its own level or else the raster's, and a map joins the levels.

#include "shallow_water/model.hpp"
#include "shallow_water/scheme.hpp"
#include "shallow_water/terrain.hpp"

namespace skerry::mesh::water {

using detail::Word;

/// A word that orders as its number does. 0 is below all, and stands for none.
KOKKOS_FORCEINLINE_FUNCTION Word ordered(double value) {
  const auto bits = same_bits<Word>(value);
  return bits >> 63 != 0 ? ~bits : bits | Word{1} << 63;
}

KOKKOS_FORCEINLINE_FUNCTION double unordered(Word word) {
  return word == 0 ? -HUGE_VAL : same_bits<double>(word >> 63 != 0 ? word << 1 >> 1 : ~word);
}

struct Pyramids {
  Bed bed;
  int level;       ///< of the raster
  Word* peaks;     ///< of the surface, but on the raster's level of the depth
  Word* arrivals;  ///< times, negated so that the earliest is the greatest

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t entry(const Cell& c, int at) const {
    return bed.frame.in_pyramid({c.i >> (c.level - at), c.j >> (c.level - at), at});
  }
};

struct RecordPeaks {
  Pyramids pyramids;
  Topology topology;
  Initial initial;
  Constants constants;
  State state;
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

struct JoinLevels {
  Pyramids pyramids;
  double *deepest, *arrival;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t pixel) const {
    const Cell c = pyramids.bed.frame.in_grid(pixel, pyramids.level);
    deepest[pixel] = 0;
    arrival[pixel] = HUGE_VAL;
    for (int level = 0; level <= c.level; ++level) {
      const std::int64_t at = pyramids.entry(c, level);
      deepest[pixel] = max(deepest[pixel], unordered(pyramids.peaks[at]) -
                                               (level < c.level ? pyramids.bed.mean(c) : 0));
      arrival[pixel] = min(arrival[pixel], -unordered(pyramids.arrivals[at]));
    }
  }
};

template <class Exec>
class MapKeeper {
 public:
  MapKeeper(const Exec& exec, const Bed& bed, int level)
      : first_pixel_(bed.frame.cells_before(level)),
        pixels_(bed.frame.cells_before(level + 1) - first_pixel_),
        peaks_(zeros<Word>(exec, "skerry::mesh::peaks", first_pixel_ + pixels_)),
        arrivals_(zeros<Word>(exec, "skerry::mesh::arrivals", first_pixel_ + pixels_)),
        pyramids_{bed, level, peaks_.data(), arrivals_.data()} {}

  const Pyramids& pyramids() const { return pyramids_; }

  /// Fences.
  Maps read(const Exec& exec) const {
    const auto both = uninitialized<Vector<double, Exec>>("skerry::mesh::maps", 2 * pixels_);
    par_for("skerry::mesh::join_levels", exec, pixels_,
            JoinLevels{pyramids_, both.data(), both.data() + pixels_});
    return {download(exec, head(both, pixels_)), download(exec, part_of(both, pixels_, pixels_))};
  }

  /// Fences.
  void load(const Exec& exec, const Maps& maps) {
    if (maps.deepest.empty()) return;
    std::vector<Word> words(pixels_);
    for (std::int64_t k = 0; k < pixels_; ++k) words[k] = ordered(maps.deepest[k]);
    overwrite(exec, part_of(peaks_, first_pixel_, pixels_), words.data());
    for (std::int64_t k = 0; k < pixels_; ++k)
      words[k] = std::isinf(maps.arrival[k]) ? 0 : ordered(-maps.arrival[k]);
    overwrite(exec, part_of(arrivals_, first_pixel_, pixels_), words.data());
  }

 private:
  std::int64_t first_pixel_, pixels_;
  Vector<Word, Exec> peaks_, arrivals_;
  Pyramids pyramids_;
};

}  // namespace skerry::mesh::water
