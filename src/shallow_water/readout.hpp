#pragma once

// Kernels that read the state for outputs.

#include "mesh/curve.hpp"
#include "shallow_water/model.hpp"
#include "shallow_water/terrain.hpp"

namespace skerry::mesh::water {

template <class Real>
struct TakeSamples {
  detail::Curve curve;
  Topology topology;
  State state;
  const detail::Key* keys;  ///< or null for the centres of the pixels
  Frame frame;
  int raster_level;
  Sample<Real>* samples;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    const Cell pixel = frame.in_grid(k, raster_level);
    const detail::Id id = detail::id_of(pixel.i, pixel.j, curve.grid.max_level - raster_level);
    const detail::Key key =
        keys != nullptr ? keys[k] : detail::first_key(id) + detail::area_of(id) / 4 * 3;
    samples[k] = {0, 0, 0, 0, -1};
    if (curve.owned == 0 || key < curve.first || key > curve.last) return;
    std::int64_t uncounted = 0;
    const std::int32_t cell = curve.locate(key, uncounted);
    samples[k] = {Real(state.h[cell]), Real(state.qx[cell]), Real(state.qy[cell]),
                  Real(state.b[cell]), topology.level(cell)};
  }
};

struct ListBed {
  Bed bed;
  int level;
  double* heights;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t pixel) const {
    heights[pixel] = bed.mean(bed.frame.in_grid(pixel, level));
  }
};

struct BedAtPoints {
  Bed bed;
  const detail::Key* keys;
  double* heights;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    heights[k] =
        bed.mean({static_cast<std::uint32_t>(detail::gathered(keys[k])),
                  static_cast<std::uint32_t>(detail::gathered(keys[k] >> 1)), bed.max_level});
  }
};

struct GlobalNeighbours {
  Topology topology;
  const std::int32_t* indices;
  int side;
  std::int32_t* neighbours;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const std::int32_t other = topology.neighbour(cell, side);
    neighbours[cell] = other < 0 ? other : indices[other];
  }
};

}  // namespace skerry::mesh::water
