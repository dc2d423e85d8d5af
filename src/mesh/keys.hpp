#pragma once

// Moving about the finest grid by arithmetic on interleaved bits.

#include "mesh/domain.hpp"

#include <skerry/core/math.hpp>
#include <skerry/mesh/detail/morton.hpp>

namespace skerry::mesh::detail {

inline constexpr Key no_key = ~Key{0};
inline constexpr Key end_of_keys = Key{1} << 62;

KOKKOS_FORCEINLINE_FUNCTION int depth_of(Id id) { return trailing_zeros(id) / 2; }

KOKKOS_FORCEINLINE_FUNCTION bool covers(Id id, Key key) {
  return key - first_key(id) < area_of(id);
}

struct Cell {
  std::uint32_t i, j;
  int level;

  KOKKOS_FORCEINLINE_FUNCTION Cell parent() const { return {i / 2, j / 2, level - 1}; }
  KOKKOS_FORCEINLINE_FUNCTION Cell child(int a, int b) const {
    return {2 * i + a, 2 * j + b, level + 1};
  }

  /// May lie outside, where i or j wraps to a large number.
  KOKKOS_FORCEINLINE_FUNCTION Cell across(int side) const {
    return {i + (side == right) - (side == left), j + (side == top) - (side == bottom), level};
  }

  /// The one that a cell on the far side of `side` stores as its neighbour.
  KOKKOS_FORCEINLINE_FUNCTION Cell child_facing(int side) const {
    return child(side == left, side == bottom);
  }

  /// Its place in Morton order within a tile of 4 x 4.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t in_tile() const {
    return (i & 1) | (j & 1) << 1 | (i & 2) << 1 | (j & 2) << 2;
  }
};

KOKKOS_FORCEINLINE_FUNCTION Cell cell_with(Id id, int max_level) {
  const Key place = id >> (2 * depth_of(id) + 1);
  return {static_cast<std::uint32_t>(gathered(place)),
          static_cast<std::uint32_t>(gathered(place >> 1)), max_level - depth_of(id)};
}

/// The finest grid.
struct Grid {
  Key x_end, y_end;
  int max_level;

  static Grid of(const Domain& domain) {
    return {spread(domain.nx << domain.max_level), spread(domain.ny << domain.max_level) << 1,
            domain.max_level};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool holds(Key key) const {
    return (key & x_bits) < x_end && (key & y_bits) < y_end;
  }

  /// The first key of the cell of the same size beyond a side, or no_key.
  KOKKOS_FORCEINLINE_FUNCTION Key across(Id id, int side) const {
    const Key bits = side < bottom ? x_bits : y_bits;
    const Key step = side < bottom ? area_of(id) : 2 * area_of(id);
    const Key first = first_key(id);
    const Key moved = (side % 2 == 0 ? (first & bits) - step : (first | ~bits) + step) & bits;
    return moved < (side < bottom ? x_end : y_end) ? moved | (first & ~bits) : no_key;
  }

  /// The position just beyond a side, at its lower or left end or, if `is_second`, at its middle.
  /// `beyond` is what across() gave.
  KOKKOS_FORCEINLINE_FUNCTION static Key touching(Id id, int side, Key beyond,
                                                  bool is_second = false) {
    const Key area = area_of(id);
    const Key nearest = side % 2 == 0 ? (area - 1) & (side == left ? x_bits : y_bits) : 0;
    return beyond | nearest | (is_second ? area / (side < bottom ? 2 : 4) : 0);
  }

  /// The first key from this one on that the grid holds, or end_of_keys.
  KOKKOS_FORCEINLINE_FUNCTION Key next_held(Key key) const {
    // An aligned square whose corner is outside lies wholly outside.
    while (key < end_of_keys && !holds(key)) key += Key{1} << (trailing_zeros(key) / 2 * 2);
    return key;
  }

  Key last_key() const { return ((x_end - 1) & x_bits) | ((y_end - 1) & y_bits); }

  std::string describe(Id id) const {
    const Cell cell = cell_with(id, max_level);
    return detail::describe(cell.i, cell.j, cell.level);
  }
};

}  // namespace skerry::mesh::detail
