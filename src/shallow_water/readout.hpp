#pragma once

// Kernels that read the state for outputs.

#include "mesh/curve.hpp"
#include "shallow_water/terrain.hpp"

namespace skerry::shallow_water {

template <class Real>
struct TakeSamples {
  mesh::detail::Curve curve;
  Topology topology;
  Fields state;
  Span<const Key> keys;  ///< or empty for the centres of the pixels
  Geometry geometry;
  int raster_level;
  Span<Sample<Real>> samples;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    const Cell pixel = geometry.in_grid(k, raster_level);
    const mesh::detail::Id id =
        mesh::detail::id_of(pixel.i, pixel.j, curve.grid.max_level - raster_level);
    const Key key =
        keys.size() > 0 ? keys[k] : mesh::detail::first_key(id) + mesh::detail::area_of(id) / 4 * 3;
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
  Span<double> heights;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t pixel) const {
    heights[pixel] = bed.mean(bed.geometry.in_grid(pixel, level));
  }
};

struct BedAtPoints {
  Bed bed;
  Span<const Key> keys;
  Span<double> heights;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    heights[k] =
        bed.mean({static_cast<std::uint32_t>(mesh::detail::gathered(keys[k])),
                  static_cast<std::uint32_t>(mesh::detail::gathered(keys[k] >> 1)), bed.max_level});
  }
};

struct GlobalNeighbours {
  Topology topology;
  Span<const std::int32_t> indices;
  int side;
  Span<std::int32_t> neighbours;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const std::int32_t other = topology.neighbour(cell, side);
    neighbours[cell] = other < 0 ? other : indices[other];
  }
};

}  // namespace skerry::shallow_water
