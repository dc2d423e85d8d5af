#pragma once

// Neighbours among cells in Morton order. Where the cells between two have one size, the distance
// of their keys gives the index at once. Otherwise a directory of the keys bounds a short search.

#include "core/tuning/mesh.hpp"
#include "mesh/keys.hpp"
#include "mesh/query.hpp"

namespace skerry::mesh::detail {

/// Owned cells with the keys from `first` to `last`, then ghosts. Each part is in order.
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
