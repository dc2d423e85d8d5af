#pragma once

// Tiles in a backend's memory. A small source is held whole. Of a large one only the tiles in use
// are, and the host makes others when cells come to need them.

#include "mesh/forest.hpp"
#include "shallow_water/tiles.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

namespace skerry::shallow_water {

using mesh::Topology;
using mesh::detail::Cell;

KOKKOS_FORCEINLINE_FUNCTION Cell cell_of(const Topology& topology, std::int64_t cell) {
  return {static_cast<std::uint32_t>(topology.i(cell)),
          static_cast<std::uint32_t>(topology.j(cell)), topology.level(cell)};
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t tile_of(const Cell& c) {
  return TileId::key_of(c.i, c.j, c.level);
}

/// Where a key is in a table of 2^(64 - shift) slots, or else where it would go.
template <class Table>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t tile_slot(const Table& table, int shift,
                                                   std::uint64_t key) {
  std::uint64_t slot = key * 0x9e3779b97f4a7c15 >> shift;
  while (table[slot].key != key && table[slot].key != 0) slot = (slot + 1) << shift >> shift;
  return static_cast<std::int64_t>(slot);
}

/// For kernels, which may ask only for cells whose tiles are held.
struct Tiles {
  Span<const TileEntry> table;  ///< empty if all cells have the one `constant`
  Span<const double> planes;
  double constant = 0;
  int shift = 0, max_level = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool varies() const { return table.size() > 0; }

  KOKKOS_FORCEINLINE_FUNCTION double mean(const Cell& c) const { return value(c, 0); }
  KOKKOS_FORCEINLINE_FUNCTION double lowest(const Cell& c) const { return extreme(c, 1); }
  KOKKOS_FORCEINLINE_FUNCTION double highest(const Cell& c) const { return extreme(c, 2); }

  /// Of a finest cell.
  KOKKOS_FORCEINLINE_FUNCTION double crest(const Cell& c, int side, double otherwise) const {
    if (!varies()) return otherwise;
    const TileEntry& tile = table[tile_slot(table, shift, tile_of(c))];
    return tile.planes < 3 ? otherwise
                           : planes[(tile.first_plane + 1) * TileEntry::plane_size +
                                    Tile::face_at(c.i, c.j, side)];
  }

  KOKKOS_FORCEINLINE_FUNCTION double value(const Cell& c, int plane) const {
    if (!varies()) return constant;
    const TileEntry& tile = table[tile_slot(table, shift, tile_of(c))];
    return tile.planes == 0 ? tile.constant
                            : planes[(tile.first_plane + plane) * TileEntry::plane_size +
                                     Tile::cell_at(c.i, c.j)];
  }

  KOKKOS_FORCEINLINE_FUNCTION double extreme(const Cell& c, int plane) const {
    const double height = value(c, c.level < max_level ? plane : 0);
    return is_finite(height) ? height : HUGE_VAL;
  }
};

/// The tiles that a mesh needs: those of each cell, of its parent and of its children.
struct TilesInUse {
  Topology topology;
  Tiles tiles;
  int whole_levels;  ///< that are always held

  /// The finest of a cell's, from which the others follow.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t finest_of(std::int64_t cell) const {
    const Cell c = cell_of(topology, cell);
    return tile_of(c.level < tiles.max_level ? c.child(0, 0) : c);
  }

  /// Calls visit(key, slot), unless the cell before this one has the same tiles.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(std::int64_t cell, const Visit& visit) const {
    const int level = topology.level(cell);
    if (level + 1 < whole_levels) return;
    if (cell > 0 && topology.level(cell - 1) == level && finest_of(cell - 1) == finest_of(cell))
      return;
    Cell c = cell_of(topology, cell);
    if (level < tiles.max_level) c = c.child(0, 0);
    for (; c.level >= max(level - 1, whole_levels); c = c.parent())
      visit(tile_of(c), tile_slot(tiles.table, tiles.shift, tile_of(c)));
  }
};

/// Counts them all, with repeats, and lists as many as fit.
struct ListMissingTiles {
  TilesInUse in_use;
  Span<std::uint64_t> keys;
  Span<int> count;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    in_use.for_each(cell, [&](std::uint64_t key, std::int64_t slot) {
      if (in_use.tiles.table[slot].key == key) return;
      const int place = Kokkos::atomic_fetch_add(&count[0], 1);
      if (place < keys.extent_int(0)) keys[place] = key;
    });
  }
};

struct MarkTilesInUse {
  TilesInUse in_use;
  Span<std::uint8_t> is_used;  ///< by slot

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    in_use.for_each(cell, [&](std::uint64_t, std::int64_t slot) { is_used[slot] = 1; });
  }
};

struct GatherPlanes {
  Span<const std::int32_t> sources;
  Span<const double> old;
  Span<double> next;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    constexpr std::int64_t size = TileEntry::plane_size;
    next[index] = old[sources[index / size] * size + index % size];
  }
};

/// Every call that takes `exec` may fence, and ends the use of an earlier view().
template <class Exec>
class TileStore {
 public:
  /// The coarsest `whole_levels` are held throughout.
  TileStore(const Exec& exec, std::unique_ptr<const TileSource> source, int whole_levels)
      : source_(std::move(source)), domain_(source_->setup().domain), whole_levels_(whole_levels) {
    std::vector<std::uint64_t> keys;
    for (int level = 0; level < whole_levels; ++level) {
      for (std::int64_t j = 0; j < domain_.ny << level; j += TileId::side) {
        for (std::int64_t i = 0; i < domain_.nx << level; i += TileId::side)
          keys.push_back(TileId::key_of(i, j, level));
      }
    }
    add(exec, keys, keys);
  }

  Tiles view() const {
    return {span(table_, 0, entries_.size()), pool_, 0, shift_, domain_.max_level};
  }
  bool holds_level(int level) const { return level < whole_levels_; }
  bool is_whole() const { return holds_level(domain_.max_level); }

  /// Of the tiles that it has made.
  bool has_crests() const { return has_crests_; }

  /// For the first `count` cells of a mesh, until the next call. They must not change meanwhile.
  void hold(const Exec& exec, const Topology& topology, std::int64_t count) {
    if (is_whole()) return;
    topology_ = topology;
    cells_ = count;
    int missing = 0;
    do {
      reserve(missing_, "skerry::shallow_water::missing_tiles", max(missing, 1024));
      par_for("skerry::shallow_water::list_missing_tiles", exec, count,
              ListMissingTiles{in_use(), missing_, count_.reset(exec)});
    } while ((missing = count_.read(exec)) > missing_.extent_int(0));
    if (missing > 0) visit(exec, download(exec, head(missing_, missing)));
  }

  /// Holds these tiles too, at least until the next call.
  void visit(const Exec& exec, std::vector<std::uint64_t> keys) {
    if (is_whole()) return;
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    std::vector<std::uint64_t> missing;
    std::copy_if(keys.begin(), keys.end(), std::back_inserter(missing),
                 [&](std::uint64_t key) { return entries_[slot_of(key)].key != key; });
    if (!missing.empty()) add(exec, missing, keys);
  }

 private:
  using HostPlanes = Kokkos::View<double*, Kokkos::HostSpace>;
  static constexpr std::int64_t plane_size = TileEntry::plane_size;
  static constexpr const char* label = "skerry::shallow_water::tiles";

  TilesInUse in_use() const { return {*topology_, view(), whole_levels_}; }
  std::int64_t slot_of(std::uint64_t key) const { return tile_slot(entries_.data(), shift_, key); }

  /// `wanted` has the `keys`, and others that must stay.
  void add(const Exec& exec, const std::vector<std::uint64_t>& keys,
           const std::vector<std::uint64_t>& wanted) {
    // Pages that no tile reaches take no memory.
    const auto made = uninitialized<HostPlanes>(label, 3 * keys.size() * plane_size);
    std::vector<TileEntry> added(keys.size());
    std::atomic<std::int32_t> planes = 0;
    source_->make(keys, [&](std::int64_t k, const Tile& tile) {
      added[k] = pack_tile(domain_, keys[k], tile, planes, made.data());
    });
    const std::int64_t size = planes * plane_size;
    if (used_ > 0 && (used_ * plane_size + size > static_cast<std::int64_t>(pool_.size())))
      drop_unused(exec, wanted, planes);
    if (used_ == 0) {
      if constexpr (is_gpu<Exec>) {
        reserve(pool_, label, size);
      } else {
        pool_ = made;
      }
    }
    if (is_gpu<Exec> || used_ > 0)
      Kokkos::deep_copy(exec, part_of(pool_, used_ * plane_size, size), head(made, size));
    if (2 * (tiles_ + added.size()) >= entries_.size()) list_anew(entries_, added.size());
    for (TileEntry& entry : added) {
      has_crests_ =
          has_crests_ || (entry.planes == 3 && TileId::with(entry.key).level == domain_.max_level);
      entry.first_plane += used_;
      entries_[slot_of(entry.key)] = entry;
    }
    tiles_ += added.size();
    used_ += planes;
    refill(exec, table_, label, entries_);
  }

  /// With room for `more` tiles.
  void list_anew(std::vector<TileEntry> entries, std::size_t more) {
    const auto is_empty = [](const TileEntry& entry) { return entry.key == 0; };
    entries.erase(std::remove_if(entries.begin(), entries.end(), is_empty), entries.end());
    tiles_ = entries.size();
    for (shift_ = 60; std::size_t{1} << (64 - shift_) < 3 * (tiles_ + more);) --shift_;
    entries_.assign(std::size_t{1} << (64 - shift_), {});
    for (const TileEntry& entry : entries) entries_[slot_of(entry.key)] = entry;
  }

  /// Moves the others to a new pool, with room for `more` planes and for growth.
  void drop_unused(const Exec& exec, const std::vector<std::uint64_t>& wanted, std::int64_t more) {
    const auto marks = zeros<std::uint8_t>(exec, label, entries_.size());
    if (topology_)
      par_for("skerry::shallow_water::mark_tiles", exec, cells_, MarkTilesInUse{in_use(), marks});
    std::vector<std::uint8_t> is_used = download(exec, marks);
    for (const std::uint64_t key : wanted) is_used[slot_of(key)] = 1;
    std::vector<TileEntry> kept;
    std::vector<std::int32_t> sources;
    for (std::size_t slot = 0; slot < entries_.size(); ++slot) {
      const TileEntry& entry = entries_[slot];
      if (entry.key == 0 || (is_used[slot] == 0 && !holds_level(TileId::with(entry.key).level)))
        continue;
      kept.push_back(
          {entry.key, entry.constant, static_cast<std::int32_t>(sources.size()), entry.planes});
      for (int plane = 0; plane < entry.planes; ++plane)
        sources.push_back(entry.first_plane + plane);
    }
    used_ = static_cast<std::int32_t>(sources.size());
    const auto pool =
        uninitialized<Vector<double, Exec>>(label, ((used_ + more) * 3 / 2 + 512) * plane_size);
    const auto listed = upload(exec, label, sources);
    par_for("skerry::shallow_water::gather_planes", exec, used_ * plane_size,
            GatherPlanes{listed, pool_, pool});
    exec.fence();
    pool_ = pool;
    list_anew(std::move(kept), 0);
  }

  std::unique_ptr<const TileSource> source_;
  mesh::Domain domain_;
  int whole_levels_;
  bool has_crests_ = false;

  std::vector<TileEntry> entries_;  ///< the host's copy of the table
  std::size_t tiles_ = 0;
  int shift_ = 0;
  std::int32_t used_ = 0;  ///< planes
  Vector<TileEntry, Exec> table_;
  Vector<double, Exec> pool_;

  std::optional<Topology> topology_;
  std::int64_t cells_ = 0;
  Vector<std::uint64_t, Exec> missing_;
  DeviceScalar<int, Exec> count_;
};

}  // namespace skerry::shallow_water
