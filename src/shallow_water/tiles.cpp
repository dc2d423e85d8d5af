#include "shallow_water/tiles.hpp"

#include "core/host_threads.hpp"

#include <algorithm>
#include <memory>

namespace skerry::shallow_water {
namespace {

/// From four children: the southern two and then the northern. `north` is the share of the area
/// that the northern row has.
void merge_children(const Tile& tile, int first, double north, Heights& parent, double& open) {
  const std::array<int, 4> cells = {first, first + 1, first + Tile::side, first + Tile::side + 1};
  const auto mean = [&](int k) { return tile.heights[cells[k]].mean; };
  double total = ((mean(0) + mean(3)) + (mean(1) + mean(2))) / 4;
  parent = {0, HUGE_VAL, -HUGE_VAL};
  for (const int cell : cells) {
    parent.lowest = min(parent.lowest, tile.heights[cell].lowest);
    parent.highest = max(parent.highest, tile.heights[cell].highest);
  }
  open = 1;
  if (north != 0.5 || std::isinf(parent.highest)) {
    double above_lowest = open = 0;  // summing differences keeps a constant exact
    for (int k = 0; k < 4; ++k) {
      const double share = tile.open[cells[k]] * (k < 2 ? 1 - north : north) / 2;
      open += share;
      if (share > 0) above_lowest += share * (mean(k) - parent.lowest);
    }
    total = open > 0 ? parent.lowest + above_lowest / open : NAN;
  }
  parent = {total, min(parent.lowest, total), max(parent.highest, total)};
}

/// Walks down from the wanted tiles to those that a source can fill.
class TileMaker {
 public:
  using Take = std::function<void(std::int64_t, const Tile&)>;

  struct Job {
    TileId id;
    std::int64_t place;  ///< among the wanted, or -1 if this job does not deliver it
    Tile* parent;        ///< that is made from it, if any
    std::unique_ptr<Tile> tile = nullptr;
  };

  TileMaker(const TileSource& source, const std::vector<std::uint64_t>& keys, const Take& take)
      : source_(source), setup_(source.setup()), keys_(keys), take_(take) {}

  std::int64_t place_of(const TileId& id) const {
    const auto found = std::lower_bound(keys_.begin(), keys_.end(), id.key());
    return found != keys_.end() && *found == id.key() ? found - keys_.begin() : -1;
  }

  /// Goes level by level until all threads have work, and from there on in depth.
  void run(std::vector<Job> jobs) const {
    if (jobs.size() >= 64)
      return for_each_item(jobs.size(), [&](std::size_t k) { visit(jobs[k]); });
    if (jobs.empty()) return;
    std::vector<std::vector<Job>> families(jobs.size());
    for_each_item(jobs.size(), [&](std::size_t k) { families[k] = start(jobs[k]); });
    std::vector<Job> children;
    for (std::vector<Job>& family : families)
      std::move(family.begin(), family.end(), std::back_inserter(children));
    run(std::move(children));
    for_each_item(jobs.size(), [&](std::size_t k) { finish(jobs[k]); });
  }

 private:
  void visit(Job& job) const {
    for (Job& child : start(job)) visit(child);
    finish(job);
  }

  /// Returns the jobs that must come before its finish.
  std::vector<Job> start(Job& job) const {
    job.tile.reset(new Tile);  // NOLINT(modernize-make-unique): that would clear it
    const bool is_filled = source_.fill(job.id, *job.tile);
    std::vector<Job> children;
    for (int k = 0; k < 4 && job.id.level < setup_.domain.max_level; ++k) {
      const TileId child{2 * job.id.i + k % 2, 2 * job.id.j + k / 2, job.id.level + 1};
      if (child.columns(setup_.domain).size() <= 0 || child.rows(setup_.domain).size() <= 0)
        continue;
      const std::int64_t place = job.place >= 0 ? place_of(child) : -1;
      if (!is_filled || place >= 0)
        children.push_back({child, place, is_filled ? nullptr : job.tile.get()});
    }
    return children;
  }

  void finish(Job& job) const {
    const std::unique_ptr<Tile> tile = std::move(job.tile);
    if (job.place >= 0) take_(job.place, *tile);
    if (job.parent == nullptr) return;
    const IndexRange columns = job.id.columns(setup_.domain);
    const IndexRange rows = job.id.rows(setup_.domain);
    for (std::int64_t j = rows.first; j < rows.last; j += 2) {
      const double upper = area_weight(setup_, j + 1, job.id.level);
      const double north = upper / (upper + area_weight(setup_, j, job.id.level));
      for (std::int64_t i = columns.first; i < columns.last; i += 2) {
        const int at = Tile::cell_at(i / 2, j / 2);
        merge_children(*tile, Tile::cell_at(i, j), north, job.parent->heights[at],
                       job.parent->open[at]);
      }
    }
  }

  const TileSource& source_;
  const Case& setup_;
  const std::vector<std::uint64_t>& keys_;
  const Take& take_;
};

}  // namespace

void TileSource::make(const std::vector<std::uint64_t>& keys,
                      const std::function<void(std::int64_t, const Tile&)>& take) const {
  const TileMaker maker(*this, keys, take);
  std::vector<TileMaker::Job> roots;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const TileId id = TileId::with(keys[k]);
    if (id.level == 0 || maker.place_of(id.parent()) < 0)
      roots.push_back({id, static_cast<std::int64_t>(k), nullptr});
  }
  maker.run(std::move(roots));
}

TileEntry pack_tile(const mesh::Domain& domain, std::uint64_t key, const Tile& tile,
                    std::atomic<std::int32_t>& planes, double* to) {
  const TileId id = TileId::with(key);
  const std::int64_t columns = id.columns(domain).size();
  const std::int64_t end = id.rows(domain).size() * Tile::side;
  const double first = tile.heights[0].mean;
  const auto is_like_first = [&](const Heights& cell) {
    return std::isnan(first) ? std::isnan(cell.mean)
                             : cell.lowest == first && cell.highest == first;
  };
  bool is_flat = !tile.has_crests;
  for (std::int64_t row = 0; row < end && is_flat; row += Tile::side)
    is_flat = std::all_of(&tile.heights[row], &tile.heights[row] + columns, is_like_first);
  if (is_flat) return {key, first, 0, 0};

  const bool is_finest = id.level == domain.max_level;
  const std::int32_t count = is_finest && !tile.has_crests ? 1 : 3;
  const TileEntry entry{key, NAN, planes.fetch_add(count), count};
  to += entry.first_plane * TileEntry::plane_size;
  for (std::int64_t row = 0; row < end; row += Tile::side) {
    for (std::int64_t cell = row; cell < row + columns; ++cell) {
      to[cell] = tile.heights[cell].mean;
      if (is_finest) continue;
      to[TileEntry::plane_size + cell] = tile.heights[cell].lowest;
      to[2 * TileEntry::plane_size + cell] = tile.heights[cell].highest;
    }
  }
  if (tile.has_crests)
    std::copy(tile.crests.begin(), tile.crests.end(), to + TileEntry::plane_size);
  return entry;
}

// sin(north) - sin(south) is 2 cos(middle) sin(half the height).
double area_weight(const Case& setup, std::int64_t j, int level) {
  return setup.is_on_sphere ? std::cos(setup.box_of(0, j, level).y() * degree) : 1;
}

void for_each_item(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  for_each_block(static_cast<std::int64_t>(count), 1, [&](std::int64_t, std::int64_t) {
    for (std::size_t item = next++; item < count; item = next++) work(item);
  });
}

}  // namespace skerry::shallow_water
