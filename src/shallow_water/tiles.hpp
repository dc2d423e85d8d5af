#pragma once

// Heights as the cells of any level see them, made on the host in square tiles of one level. A cell
// has the mean of its children, by their true areas, and the extremes of its descendants, so
// nothing narrow is missed between the centres of coarse cells.

#include "shallow_water/subgrid.hpp"

#include <atomic>
#include <functional>

namespace skerry::shallow_water {

struct TileId {
  static constexpr int side_bits = 5;
  static constexpr int side = 1 << side_bits;  ///< in cells

  /// Of the tile that holds a cell. No key is 0.
  SKERRY_ANYWHERE static std::uint64_t key_of(std::uint64_t i, std::uint64_t j, int level) {
    return std::uint64_t{1U + level} << 56 | j >> side_bits << 28 | i >> side_bits;
  }
  static TileId with(std::uint64_t key) {
    return {static_cast<std::int64_t>(key & 0xfffffff),
            static_cast<std::int64_t>(key >> 28 & 0xfffffff), static_cast<int>(key >> 56) - 1};
  }

  std::uint64_t key() const { return key_of(i * side, j * side, level); }
  TileId parent() const { return {i / 2, j / 2, level - 1}; }

  // Its cells, as far as they lie in the domain.

  IndexRange columns(const mesh::Domain& domain) const {
    return {i * side, min((i + 1) * side, domain.nx << level) - 1};
  }
  IndexRange rows(const mesh::Domain& domain) const {
    return {j * side, min((j + 1) * side, domain.ny << level) - 1};
  }

  std::int64_t i, j;
  int level;
};

/// A solid cell has the mean NaN and infinite extremes. One that is partly solid has the mean and
/// the lowest of its other parts.
struct Heights {
  double mean, lowest, highest;
};

struct Tile {
  static constexpr int side = TileId::side;
  static constexpr int faces = side * (side + 1);  ///< across one axis

  /// These take a cell's own i and j.
  SKERRY_ANYWHERE static int cell_at(std::uint64_t i, std::uint64_t j) {
    return static_cast<int>(j % side * side + i % side);
  }
  SKERRY_ANYWHERE static int face_at(std::uint64_t i, std::uint64_t j, int which) {
    return which < mesh::bottom ? cell_at(i, j) + static_cast<int>(j % side) + which
                                : faces + cell_at(i, j) + (which - mesh::bottom) * side;
  }

  /// On the finest level, `highest` is what a cell adds to its parent's.
  std::array<Heights, std::size_t{side} * side> heights;
  std::array<double, std::size_t{side} * side> open;  ///< the share of a cell that is not solid
  bool has_crests = false;
  std::array<double, std::size_t{2} * faces> crests;  ///< on the finest level, or minus infinity
};

/// A tile has planes of values: its means, and then its lowest and highest or else its crests.
struct TileEntry {
  static constexpr std::int64_t plane_size = Tile::faces;

  std::uint64_t key = 0;  ///< 0 in an empty slot
  double constant = NAN;  ///< of a tile without planes
  std::int32_t first_plane = 0, planes = 0;
};

/// Writes a tile's planes, if it needs any, after those that `planes` has counted at `to`.
TileEntry pack_tile(const mesh::Domain& domain, std::uint64_t key, const Tile& tile,
                    std::atomic<std::int32_t>& planes, double* to);

class TileSource {
 public:
  explicit TileSource(const Case& setup) : setup_(setup) {}
  TileSource(const TileSource&) = delete;
  TileSource& operator=(const TileSource&) = delete;
  virtual ~TileSource() = default;

  const Case& setup() const { return setup_; }

  /// Makes the tiles with these keys, which must rise, and calls take(place among them, tile) on
  /// many threads at once. A tile's bits do not depend on which others are asked for.
  void make(const std::vector<std::uint64_t>& keys,
            const std::function<void(std::int64_t, const Tile&)>& take) const;

  /// False if the tile must be made from the next finer level.
  virtual bool fill(const TileId& id, Tile& tile) const = 0;

 private:
  const Case& setup_;
};

/// In proportion to the area of the cells in a row of a level.
double area_weight(const Case& setup, std::int64_t j, int level);

/// Calls work(index) on the host's threads, for items whose costs differ.
void for_each_item(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace skerry::shallow_water
