#pragma once

// The peaks of a flood on a fixed raster, which no merging blurs. A cell keeps its own at every
// step. Before the mesh changes it raises one entry of a pyramid, at its own level or else the
// raster's, and a map joins the levels.

#include "shallow_water/peaks.hpp"
#include "shallow_water/sites.hpp"

namespace skerry::shallow_water {

/// Of Smith, Davey and Cox (2014), from the squares of the speed and of depth times speed.
KOKKOS_FORCEINLINE_FUNCTION int hazard_class(double h, double speed2, double product2) {
  if (speed2 > 16 || h > 4 || product2 > 16) return 6;
  if (speed2 > 4 || h > 2 || product2 > 1) return 5;
  if (h > 1.2 || product2 > 0.36) return 4;
  return h > 0.5 ? 3 : h > 0.3 || product2 > 0.09 ? 2 : 1;
}

/// Since the cell was made. All are 0 until it is wet.
struct alignas(32) CellPeaks {
  double depth;
  Word arrival;            ///< as in Peaks
  float speed2, product2;  ///< squared
  float time;              ///< of the highest level
  std::int32_t hazard;
};

struct PeakRecorder {
  Span<CellPeaks> cells;  ///< empty if the case keeps no maps
  double arrival_change;

  /// Of a wet cell.
  KOKKOS_FORCEINLINE_FUNCTION void record(std::int64_t cell, const Primitive& water, double bed,
                                          double time, const Property& first_level) const {
    if (cells.size() == 0) return;
    CellPeaks own = cells[cell];
    if (own.depth == 0 || Peaks::rounded(water.eta) > Peaks::rounded(own.depth + bed))
      own.time = static_cast<float>(time);
    own.depth = max(own.depth, water.h);
    const double speed2 = squared(water.u) + squared(water.v);
    const double product2 = speed2 * squared(water.h);
    own.speed2 = max(own.speed2, static_cast<float>(speed2));
    own.product2 = max(own.product2, static_cast<float>(product2));
    if (own.hazard < 6) own.hazard = max(own.hazard, hazard_class(water.h, speed2, product2));
    if (own.arrival == 0 && math::fabs(water.eta - first_level[cell]) > arrival_change)
      own.arrival = Peaks::ordered(-time);
    cells[cell] = own;
  }
};

struct MapPyramid {
  Geometry geometry;
  int level;  ///< of the raster
  Span<Peaks> entries;

  KOKKOS_FORCEINLINE_FUNCTION Peaks& entry(const Cell& c, int at) const {
    return entries[geometry.in_pyramid({c.i >> (c.level - at), c.j >> (c.level - at), at})];
  }
};

/// A cell that is coarser than the pixels gives its level if that covered all its ground, and else
/// its depth.
struct RaisePyramid {
  MapPyramid pyramid;
  Sites sites;
  Span<const double> bed;
  Span<const CellPeaks> cells;

  KOKKOS_INLINE_FUNCTION static void raise(std::uint32_t* most, std::uint32_t value) {
    if (value > *most) Kokkos::atomic_fetch_max(most, value);
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const CellPeaks own = cells[cell];
    if (own.depth == 0) return;
    const Cell c = cell_of(sites.topology, cell);
    const double eta = own.depth + bed[cell];
    const bool is_coarse = c.level < pyramid.level;
    const bool is_submerged = is_coarse && eta >= sites.highest[cell];
    Peaks& entry = pyramid.entry(c, min(c.level, pyramid.level));
    if (!is_submerged) raise_to(&entry.depth, Peaks::ordered(own.depth));
    if (is_submerged || !is_coarse) raise_to(&entry.eta, Peaks::ordered(eta));
    raise_to(&entry.timed_level, Peaks::timed(eta, own.time));
    raise(&entry.speed2, same_bits<std::uint32_t>(own.speed2));
    raise(&entry.product2, same_bits<std::uint32_t>(own.product2));
    raise_to(&entry.arrival, own.arrival);
    raise(&entry.hazard, own.hazard);
  }
};

struct JoinLevels {
  MapPyramid pyramid;
  Span<const double> beds;  ///< of the pixels; NaN where solid
  Span<Peaks> pixels;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t pixel) const {
    const Cell c = pyramid.geometry.in_grid(pixel, pyramid.level);
    const double bed = beds[pixel];
    Peaks all = pyramid.entry(c, c.level);
    for (int level = 0; level < c.level && is_finite(bed); ++level) {
      Peaks coarse = pyramid.entry(c, level);
      const double depth = Peaks::unordered(coarse.depth);
      const double eta = Peaks::unordered(coarse.eta);
      if (coarse.hazard == 0) continue;
      coarse.depth = Peaks::ordered(max(depth, eta - bed));
      coarse.eta = Peaks::ordered(max(eta, depth + bed));
      all = all.joined(coarse);
    }
    pixels[pixel] = all;
  }
};

template <class Exec>
class MapRecorder {
 public:
  MapRecorder(const Exec& exec, const Case& setup) : arrival_change_(setup.arrival_change) {
    if (!setup.keeps_maps) return;
    const Geometry geometry = Geometry::of(setup);
    const int level = setup.pixel_level();
    first_pixel_ = geometry.cells_before(level);
    entries_ = uninitialized<Vector<Peaks, Exec>>("skerry::shallow_water::peaks",
                                                  geometry.cells_before(level + 1));
    par_for("skerry::shallow_water::clear_peaks", exec, entries_.size(),
            mesh::detail::Fill<Peaks>{entries_, {}});
    pyramid_ = {geometry, level, entries_};
  }

  bool is_on() const { return entries_.size() > 0; }
  PeakRecorder recorder() const { return {span(cells_, 0, count_), arrival_change_}; }

  /// For a new mesh of `count` own cells. Does not fence.
  void start(const Exec& exec, std::int64_t count) {
    if (!is_on()) return;
    grow(exec, cells_, "skerry::shallow_water::peaks", count_ = count);
    par_for("skerry::shallow_water::clear_peaks", exec, count,
            mesh::detail::Fill<CellPeaks>{cells_, {}});
  }

  /// While the mesh is still that of start(). Does not fence.
  void keep(const Exec& exec, const Sites& sites, const Fields& state) const {
    if (count_ > 0)
      par_for("skerry::shallow_water::raise_pyramid", exec, count_,
              RaisePyramid{pyramid_, sites, state.b, cells_});
  }

  /// Of what keep() has seen, on the pixels. Fences.
  std::vector<Peaks> read(const Exec& exec, const Span<const double>& beds) const {
    const auto pixels =
        uninitialized<Vector<Peaks, Exec>>("skerry::shallow_water::maps", beds.size());
    par_for("skerry::shallow_water::join_levels", exec, beds.size(),
            JoinLevels{pyramid_, beds, pixels});
    return download(exec, pixels);
  }

  /// Fences.
  void load(const Exec& exec, const std::vector<Peaks>& pixels) {
    if (is_on() && !pixels.empty())
      overwrite(exec, part_of(entries_, first_pixel_, pixels.size()), pixels.data());
  }

 private:
  double arrival_change_;
  std::int64_t first_pixel_ = 0, count_ = 0;
  Vector<Peaks, Exec> entries_;
  Vector<CellPeaks, Exec> cells_;
  MapPyramid pyramid_ = {};
};

}  // namespace skerry::shallow_water
