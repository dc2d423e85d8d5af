#pragma once

// The water outside the domain.

#include "shallow_water/initial.hpp"

#include <algorithm>

namespace skerry::shallow_water {

/// The water that each face on the domain's edge had at the start: for each side, a row of faces
/// for each level, the coarsest first.
struct FarField {
  std::int64_t nx, ny;
  int finest;             ///< that is stored; a finer cell takes its ancestor's
  Span<Primitive> faces;  ///< empty if all sides are walls

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t faces_before(int side) const {
    return (min(side, 2) * ny + positive_part(side - 2) * nx) * ((std::int64_t{2} << finest) - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Primitive& at(const Cell& c, int side) const {
    const int level = min(c.level, finest);
    return faces[faces_before(side) + (side < bottom ? ny : nx) * ((std::int64_t{1} << level) - 1) +
                 ((side < bottom ? c.j : c.i) >> (c.level - level))];
  }

  /// The cell at a place `along` a side, in the row that is `inward` from it, or else the last.
  KOKKOS_INLINE_FUNCTION Cell cell(int side, int level, std::int64_t along,
                                   std::int64_t inward) const {
    const std::int64_t count = (side < bottom ? nx : ny) << level;
    inward = min(inward, count - 1);
    const auto a = static_cast<std::uint32_t>(along);
    const auto b = static_cast<std::uint32_t>(side % 2 == 0 ? inward : count - 1 - inward);
    return {side < bottom ? b : a, side < bottom ? a : b, level};
  }
};

/// Of the faces from `first` on.
struct FillFarField {
  FarField far;
  Initial initial;
  Constants constants;
  int side, level;
  std::int64_t first;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t face) const {
    const Cell edge = far.cell(side, level, first + face, 0);
    Primitive own = initial.water(edge, constants);
    const Primitive inner = initial.water(far.cell(side, level, first + face, 1), constants);
    if (!constants.is_dry(inner.h))
      own.eta += edge_slope(values_of({own.h - inner.h, own.eta - inner.eta, 0, 0})).eta;
    if (constants.is_dry(own.h)) own.eta = -HUGE_VAL;
    far.at(edge, side) = own;
  }
};

/// Fills `faces` along the sides that are not walls throughout, as they were before the bed moved.
template <class Exec>
FarField far_field_of(const Exec& exec, const Case& setup, const Initial& initial,
                      BedStore<Exec>& bed, const Constants& constants,
                      Vector<Primitive, Exec>& faces) {
  constexpr std::int64_t most_faces = 1 << 20;  // along one side
  constexpr std::int64_t at_a_time = 1 << 13;
  FarField far{setup.domain.nx, setup.domain.ny, setup.domain.max_level, {}};
  while (far.finest > 0 && max(far.nx, far.ny) << far.finest > most_faces) --far.finest;
  for (int side = 0; side < 4; ++side) {
    if (setup.boundaries[side].kind == BoundaryKind::wall &&
        std::none_of(setup.stretches.begin(), setup.stretches.end(),
                     [&](const Stretch& stretch) { return stretch.side == side; }))
      continue;
    reserve(faces, "skerry::shallow_water::far_field", far.faces_before(4));
    far.faces = faces;
    for (int level = 0; level <= far.finest; ++level) {
      const std::int64_t count = (side < bottom ? far.ny : far.nx) << level;
      for (std::int64_t first = 0; first < count; first += at_a_time) {
        const std::int64_t end = min(first + at_a_time, count);
        std::vector<std::uint64_t> tiles;
        for (std::int64_t along = first; along < end; along += TileId::side) {
          for (const int inward : {0, 1})
            tiles.push_back(tile_of(far.cell(side, level, along, inward)));
        }
        bed.visit(exec, tiles);
        par_for("skerry::shallow_water::fill_far_field", exec, end - first,
                FillFarField{far, initial.over(bed.view().before_movement()), constants, side,
                             level, first});
      }
    }
  }
  return far;
}

}  // namespace skerry::shallow_water
