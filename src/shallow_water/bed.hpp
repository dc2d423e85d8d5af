#pragma once

// The bed as kernels see it: the ground, and how far that has risen.

#include "shallow_water/ground.hpp"
#include "shallow_water/okada.hpp"
#include "shallow_water/terrain.hpp"
#include "shallow_water/uplift.hpp"

#include <map>

namespace skerry::shallow_water {

/// A cell has the mean of its children, so splitting and merging keep the volume below a level.
struct Bed {
  Geometry geometry;
  Tiles ground;
  Tiles uplift, next_uplift;  ///< at the last frame of a movement, and at the next
  double progress;            ///< from the one to the other
  bool may_have_crests, may_have_solids;

  KOKKOS_FORCEINLINE_FUNCTION bool varies() const { return ground.varies() || has_moved(); }
  KOKKOS_FORCEINLINE_FUNCTION bool has_moved() const { return uplift.varies(); }
  KOKKOS_FORCEINLINE_FUNCTION bool has_crests() const { return may_have_crests; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_solids() const { return may_have_solids; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_solid(const Cell& c) const {
    return !is_finite(ground.mean(c));
  }

  /// `of` takes Tiles.
  template <class Of>
  KOKKOS_FORCEINLINE_FUNCTION double moved(double height, const Of& of) const {
    if (!has_moved()) return height;
    const double rise = of(uplift);
    return height + (progress > 0 ? rise + progress * (of(next_uplift) - rise) : rise);
  }

  /// NaN if the cell is solid, and of its other parts if it is partly so.
  KOKKOS_INLINE_FUNCTION double mean(const Cell& c) const {
    return moved(ground.mean(c), [&](const Tiles& tiles) { return tiles.mean(c); });
  }
  KOKKOS_INLINE_FUNCTION double lowest(const Cell& c) const {
    return moved(ground.lowest(c), [&](const Tiles& tiles) { return tiles.lowest(c); });
  }

  /// With the crests within a cell that is not of the finest level. Infinite if any part is solid.
  KOKKOS_INLINE_FUNCTION double highest(const Cell& c) const {
    return moved(ground.highest(c), [&](const Tiles& tiles) { return tiles.highest(c); });
  }

  /// Of a face between two finest cells, or minus infinity.
  KOKKOS_INLINE_FUNCTION double crest(const Cell& c, int side) const {
    const double height = ground.crest(c, side, -HUGE_VAL);
    if (!is_finite(height)) return height;
    return moved(height, [&](const Tiles& tiles) { return tiles.crest(c, side, tiles.mean(c)); });
  }

  Bed before_movement() const {
    return {geometry, ground, {}, {}, 0, may_have_crests, may_have_solids};
  }
};

/// Of `layers.mean`, for the `listed` cells, or else for those of a level from the index `first`
/// on.
template <class Layers>
struct ListMeans {
  Layers layers;
  Span<const Cell> listed;
  int level;
  std::int64_t first;
  Span<double> means;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    means[k] =
        layers.mean(listed.size() > 0 ? listed[k] : layers.geometry.in_grid(first + k, level));
  }
};

/// Fences.
template <class Exec, class Layers>
std::vector<double> means_of(const Exec& exec, const Layers& layers,
                             const std::vector<Cell>& cells) {
  const char* label = "skerry::shallow_water::list_means";
  const auto listed = upload(exec, label, cells);
  const auto means = uninitialized<Vector<double, Exec>>(label, cells.size());
  par_for(label, exec, cells.size(), ListMeans<Layers>{layers, listed, 0, 0, means});
  return download(exec, means);
}

/// Holds a case's bed, at first as it is at the time 0. The case must outlive it. Every call that
/// takes `exec` may fence, and ends the use of an earlier view(); none needs another rank.
template <class Exec>
class BedStore {
 public:
  BedStore(const Exec& exec, const Case& setup, int ranks)
      : setup_(setup), is_alone_(ranks == 1), faults_(fault_uplift(setup)) {
    auto ground = std::make_unique<const Ground>(setup);
    may_have_crests_ = ground->may_have_crests();
    const double nodes = ground->nodes();
    if (!ground->is_level()) ground_.emplace(exec, std::move(ground), whole_levels(nodes));
    if (ground_ && ground_->is_whole()) may_have_crests_ = ground_->has_crests();
    move_to(exec, 0);
  }

  /// Kernels may ask it for the cells of the last hold(), for their parents and their children.
  Bed view() const {
    const Tiles level{{}, {}, ground_ ? 0 : setup_.bed.values[0]};
    return {Geometry::of(setup_),
            ground_ ? ground_->view() : level,
            uplifts_.empty() ? Tiles{} : uplifts_.begin()->second.view(),
            uplifts_.empty() ? Tiles{} : uplifts_.rbegin()->second.view(),
            progress_,
            may_have_crests_,
            ground_ && setup_.gaps_are_walls};
  }

  /// For a rank's own cells and ghosts, after each change of them and after move_to().
  void hold(const Exec& exec, const Forest<Exec>& forest) {
    for_each_store([&](auto& store) { store.hold(exec, forest.topology(), forest.size()); });
  }

  /// Lets kernels ask for the cells of these tiles too, until the next call.
  void visit(const Exec& exec, const std::vector<std::uint64_t>& tiles) {
    for_each_store([&](auto& store) { store.visit(exec, tiles); });
  }

  /// Visits all cells of a level in bands of rows, and calls work(first row, count of rows).
  template <class Work>
  void for_each_band(const Exec& exec, int level, const Work& work) {
    const std::int64_t columns = setup_.domain.nx << level;
    const std::int64_t rows = setup_.domain.ny << level;
    bool is_held = true;
    for_each_store([&](auto& store) { is_held = is_held && store.holds_level(level); });
    if (is_held) return work(0, rows);
    const std::int64_t step = TileId::side * ceil_div(1 << 12, columns);
    for (std::int64_t first = 0; first < rows; first += step) {
      std::vector<std::uint64_t> tiles;
      for (std::int64_t j = first; j < min(first + step, rows); j += TileId::side) {
        for (std::int64_t i = 0; i < columns; i += TileId::side)
          tiles.push_back(TileId::key_of(i, j, level));
      }
      visit(exec, tiles);
      work(first, min(step, rows - first));
    }
  }

  std::vector<double> means_at(const Exec& exec, const std::vector<Cell>& cells) {
    std::vector<std::uint64_t> tiles(cells.size());
    std::transform(cells.begin(), cells.end(), tiles.begin(),
                   [](const Cell& c) { return tile_of(c); });
    visit(exec, tiles);
    return means_of(exec, view(), cells);
  }

  /// Of all cells of a level, row by row, after all movement.
  Vector<double, Exec> last_means(const Exec& exec, int level) {
    const char* label = "skerry::shallow_water::list_means";
    const std::int64_t columns = setup_.domain.nx << level;
    auto means = uninitialized<Vector<double, Exec>>(label, columns * (setup_.domain.ny << level));
    const bool will_move = !setup_.movement.times.empty() && time_ < setup_.movement.times.back();
    Uplifts present;
    const double progress = progress_;
    const double time = time_;
    if (will_move) {
      std::swap(present, uplifts_);
      move_to(exec, HUGE_VAL);
    }
    for_each_band(exec, level, [&](std::int64_t first, std::int64_t rows) {
      par_for(
          label, exec, rows * columns,
          ListMeans<Bed>{
              view(), {}, level, first * columns, span(means, first * columns, rows * columns)});
    });
    exec.fence();
    if (will_move) uplifts_ = std::move(present);
    progress_ = progress;
    time_ = time;
    return means;
  }

  /// Whether the bed changes right after a time.
  bool is_moving(double time) const {
    const std::vector<double>& times = setup_.movement.times;
    return !times.empty() && time >= times[0] && time < times.back();
  }

  /// Returns whether the bed is then another.
  bool move_to(const Exec& exec, double time) {
    const std::vector<double>& times = setup_.movement.times;
    const std::size_t begun = std::upper_bound(times.begin(), times.end(), time) - times.begin();
    const bool has_changed = is_moving(time) || uplifts_.size() > 1 ||
                             (uplifts_.empty() ? begun > 0 : uplifts_.begin()->first != begun);
    time_ = time;
    progress_ = is_moving(time) ? (time - times[begun - 1]) / (times[begun] - times[begun - 1]) : 0;
    uplifts_.erase(uplifts_.begin(), uplifts_.lower_bound(begun));
    for (std::size_t count = begun; count <= begun + (is_moving(time) ? 1 : 0); ++count) {
      if (uplifts_.count(count) != 0 || (count == 0 && faults_.empty())) continue;
      std::vector<Surface> parts = faults_;
      if (count > 0) parts.push_back(displacement_in(setup_, count - 1));
      double nodes = 0;
      for (const Surface& part : parts) nodes += static_cast<double>(part.values.size());
      uplifts_.try_emplace(
          count, exec, std::make_unique<const Uplift>(setup_, std::move(parts), may_have_crests_),
          whole_levels(nodes));
    }
    return has_changed;
  }

 private:
  using Uplifts =
      std::map<std::size_t, TileStore<Exec>>;  ///< by the count of frames that have begun

  template <class Visit>
  void for_each_store(const Visit& visit) {
    if (ground_) visit(*ground_);
    for (auto& [begun, store] : uplifts_) visit(store);
  }

  /// A rank that is alone holds the coarse levels that are no finer than the source's nodes. To
  /// find out which other tiles are missing, the host must wait for a GPU. So that holds all levels
  /// if the finest has at most 25 cells a node, beyond which tiles have no crests and are quick to
  /// make.
  int whole_levels(double nodes) const {
    const mesh::Domain& domain = setup_.domain;
    const auto cells = [&](int level) {
      return std::ldexp(static_cast<double>(domain.nx * domain.ny), 2 * level);
    };
    const double most = is_alone_ && is_gpu<Exec> ? clamp(25 * nodes, 0x1p21, 0x1p27) : 0x1p16;
    if (cells(domain.max_level) <= most) return domain.max_level + 1;
    int levels = 0;
    while (is_alone_ && levels <= domain.max_level && cells(levels) <= min(nodes, 0x1p22)) ++levels;
    return levels;
  }

  const Case& setup_;
  bool is_alone_, may_have_crests_;
  std::vector<Surface> faults_;
  std::optional<TileStore<Exec>> ground_;  ///< unless it is level
  Uplifts uplifts_;
  double time_ = 0, progress_ = 0;
};

}  // namespace skerry::shallow_water
