#pragma once

// The Morton curve: moving about the finest grid by arithmetic on interleaved bits, and finding
// neighbours among cells in that order.

#include "core/tuning/mesh.hpp"
#include "mesh/domain.hpp"

#include <skerry/core/math.hpp>
#include <skerry/core/workspace.hpp>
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

/// Owned cells with the keys from `first` to `last`, then ghosts. Each part is in order. Where the
/// cells between two have one size, the distance of their keys gives the index at once. Otherwise a
/// directory of the keys bounds a short search.
struct Curve {
  Grid grid;
  Span<const Id> ids;
  std::int32_t owned, size;
  Key first, last;
  Span<const std::int32_t> directory = {};  ///< the cell at the start of each bucket of keys
  int shift = 0;                            ///< from a key to its bucket

  struct Own {
    Id id;
    std::int32_t index;
  };

  KOKKOS_FORCEINLINE_FUNCTION Own cell(std::int32_t index) const { return {ids[index], index}; }

  /// The last in [from, to] that starts at the key or before, or else `from`.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t search(std::int32_t from, std::int32_t to, Key key,
                                                  std::int64_t& probes) const {
    while (from < to) {
      const std::int32_t middle = to - (to - from) / 2;
      const bool is_before = first_key(ids[middle]) <= key;
      from = is_before ? middle : from;
      to = is_before ? to : middle - 1;
      ++probes;
    }
    return from;
  }

  /// The cell that covers a key, or `absent`.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t locate(Key key, std::int64_t& probes) const {
    ++probes;
    if (key < first || key > last) {
      const std::int32_t ghost = search(owned, size - 1, key, probes);
      return ghost < size && covers(ids[ghost], key) ? ghost : absent;
    }
    const Key bucket = (key >> shift) - (first >> shift);
    return search(directory[bucket], directory[bucket + 1], key, probes);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int32_t neighbour(const Own& own, int side,
                                                     std::int64_t& probes) const {
    const Key beyond = grid.across(own.id, side);
    if (beyond == no_key) return outside;
    const std::uint64_t guess =
        own.index +
        (static_cast<std::int64_t>(beyond - first_key(own.id)) >> trailing_zeros(own.id));
    ++probes;
    if (guess < static_cast<std::uint64_t>(size) && ids[guess] == 2 * beyond + area_of(own.id))
      return static_cast<std::int32_t>(guess);
    return locate(Grid::touching(own.id, side, beyond), probes);
  }
};

template <int PerThread>
struct FillDirectory {
  Curve curve;
  Span<std::int32_t> directory;
  std::int64_t entries;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t thread) const {
    std::int64_t uncounted = 0;
    std::int32_t cell = 0;
    for (std::int64_t k = thread * PerThread; k < min(entries, (thread + 1) * PerThread); ++k) {
      const Key key = ((curve.first >> curve.shift) + k) << curve.shift;
      std::int64_t reach = k % PerThread == 0 ? curve.owned : 4;
      while (cell + reach < curve.owned && first_key(curve.ids[cell + reach]) <= key) reach *= 4;
      cell = curve.search(
          cell, static_cast<std::int32_t>(min<std::int64_t>(cell + reach, curve.owned) - 1), key,
          uncounted);
      directory[k] = cell;
    }
  }
};

/// Gives a curve with owned cells its directory, and returns the entries of that. Does not fence.
template <class Exec>
std::int64_t fill_directory(const Exec& exec, Curve& curve, Vector<std::int32_t, Exec>& workspace) {
  using Shape = tuning::Mesh<Exec>;
  const auto buckets = [&] {
    return (curve.last >> curve.shift) - (curve.first >> curve.shift) + 1;
  };
  for (curve.shift = 0; buckets() > static_cast<Key>(curve.owned) / Shape::cells_a_bucket + 2;)
    ++curve.shift;
  const auto entries = static_cast<std::int64_t>(buckets()) + 1;
  grow(exec, workspace, "skerry::mesh::table", entries);
  par_for("skerry::mesh::fill_directory", exec, ceil_div(entries, Shape::buckets_a_thread),
          FillDirectory<Shape::buckets_a_thread>{curve, workspace, entries});
  curve.directory = workspace;
  return entries;
}

}  // namespace skerry::mesh::detail
