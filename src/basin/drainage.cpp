#include "basin/drainage.hpp"

#include <skerry/core/arithmetic.hpp>

#include <queue>
#include <tuple>

namespace skerry::basin {
namespace {

/// Marks the cells that are joined to the marked `front` by cells for which `joins` holds.
template <class Joins>
void spread(const Dem& dem, std::vector<Cell> front, Mask& marked, const Joins& joins) {
  while (!front.empty()) {
    const Cell cell = front.back();
    front.pop_back();
    for (int direction = 0; direction < 8; ++direction) {
      const Cell next = dem.neighbour(cell, direction);
      if (next < 0 || marked[next] != 0 || !joins(next)) continue;
      marked[next] = 1;
      front.push_back(next);
    }
  }
}

}  // namespace

double Dem::area_km2(Cell cell) const {
  return spacing[cell / columns].east * spacing[cell / columns].north / 1e6;
}

double Dem::distance(Cell cell, int direction) const {
  const auto [east, north] = spacing[cell / columns];
  return std::sqrt(squared(east * east_of[direction]) + squared(north * north_of[direction]));
}

Cell Dem::neighbour(Cell cell, int direction) const {
  const int row = cell / columns + north_of[direction];
  const int column = cell % columns + east_of[direction];
  return row < 0 || row >= rows || column < 0 || column >= columns ? -1 : row * columns + column;
}

bool Dem::is_on_edge(Cell cell) const {
  for (int direction = 0; direction < 8; ++direction) {
    const Cell next = neighbour(cell, direction);
    if (next < 0 || std::isnan(heights[next])) return true;
  }
  return false;
}

std::vector<Cell> fill_voids(Dem& dem) {
  const auto is_void = [&](Cell cell) { return std::isnan(dem.heights[cell]); };
  Mask is_done(dem.size());
  std::vector<Cell> border;
  for (Cell cell = 0; cell < dem.size(); ++cell) {
    if (!is_void(cell) || (dem.neighbour(cell, 1) >= 0 && dem.neighbour(cell, 5) >= 0)) continue;
    is_done[cell] = 1;
    border.push_back(cell);
  }
  spread(dem, border, is_done, is_void);

  const auto mean_around = [&](Cell cell) {
    double sum = 0;
    double count = 0;
    for (int direction = 0; direction < 8; ++direction) {
      if (is_void(dem.neighbour(cell, direction))) continue;
      sum += dem.heights[dem.neighbour(cell, direction)];
      ++count;
    }
    return count > 0 ? sum / count : NAN;
  };
  std::vector<Cell> voids;  // from each hole's rim inward
  for (Cell cell = 0; cell < dem.size(); ++cell) {
    if (!is_void(cell) || is_done[cell] != 0 || std::isnan(mean_around(cell))) continue;
    is_done[cell] = 1;
    voids.push_back(cell);
  }
  for (std::size_t k = 0; k < voids.size(); ++k) {
    dem.heights[voids[k]] = mean_around(voids[k]);
    for (int direction = 0; direction < 8; ++direction) {
      const Cell next = dem.neighbour(voids[k], direction);
      if (!is_void(next) || is_done[next] != 0) continue;
      is_done[next] = 1;
      voids.push_back(next);
    }
  }
  return voids;
}

Drainage::Drainage(const Dem& dem) {
  Mask open(dem.size());
  std::vector<Cell> edge;
  for (Cell cell = 0; cell < dem.size(); ++cell) {
    open[cell] = std::isnan(dem.heights[cell]) ? 0 : 1;
    if (open[cell] != 0 && dem.is_on_edge(cell)) edge.push_back(cell);
  }
  flood(dem, std::move(open), edge, false);
}

Drainage::Drainage(const Dem& dem, const Mask& inside, const std::vector<Cell>& outlets) {
  flood(dem, inside, outlets, true);
}

void Drainage::flood(const Dem& dem, Mask open, const std::vector<Cell>& outlets,
                     bool keeps_outlets) {
  directions.assign(dem.size(), none);
  filled.assign(dem.size(), NAN);
  // Of equal heights the earliest goes first, so that water crosses a flat by the shortest way.
  using Entry = std::tuple<float, Cell, Cell>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> rising;
  std::queue<Cell> drowned;
  Cell entries = 0;
  for (const Cell cell : outlets) {
    open[cell] = 0;
    filled[cell] = static_cast<float>(dem.heights[cell]);
    rising.emplace(filled[cell], entries++, cell);
  }
  while (!drowned.empty() || !rising.empty()) {
    const bool is_drowned = !drowned.empty();
    const Cell cell = is_drowned ? drowned.front() : std::get<2>(rising.top());
    is_drowned ? drowned.pop() : rising.pop();
    order.push_back(cell);
    const bool may_drain = !keeps_outlets || directions[cell] != none;
    double steepest = 0;
    for (int direction = 0; direction < 8; ++direction) {
      const Cell next = dem.neighbour(cell, direction);
      if (next < 0) continue;
      if (open[next] != 0) {
        open[next] = 0;
        directions[next] = static_cast<std::int8_t>((direction + 4) % 8);
        filled[next] = max(static_cast<float>(dem.heights[next]), filled[cell]);
        filled[next] == filled[cell] ? drowned.push(next)
                                     : void(rising.emplace(filled[next], entries++, next));
      } else if (may_drain && filled[next] < filled[cell]) {
        const double slope = (filled[cell] - filled[next]) / dem.distance(cell, direction);
        if (slope > steepest) directions[cell] = static_cast<std::int8_t>(direction);
        steepest = max(steepest, slope);
      }
    }
  }
  upstream_km2.assign(dem.size(), 0);
  for (auto cell = order.rbegin(); cell != order.rend(); ++cell) {
    upstream_km2[*cell] += dem.area_km2(*cell);
    if (directions[*cell] != none)
      upstream_km2[dem.neighbour(*cell, directions[*cell])] += upstream_km2[*cell];
  }
}

Cell Drainage::snap(const Dem& dem, Cell near) const {
  constexpr int reach = 3;
  const int row = near / dem.columns;
  const int column = near % dem.columns;
  std::vector<std::pair<int, Cell>> around;  // with the square of the distance
  double largest = 0;
  for (int r = max(row - reach, 0); r <= min(row + reach, dem.rows - 1); ++r) {
    for (int c = max(column - reach, 0); c <= min(column + reach, dem.columns - 1); ++c) {
      around.emplace_back(squared(r - row) + squared(c - column), r * dem.columns + c);
      largest = max(largest, upstream_km2[around.back().second]);
    }
  }
  std::tuple<int, double, Cell> best{squared(2 * reach), 0, -1};
  for (const auto& [distance, cell] : around) {
    if (largest > 0 && upstream_km2[cell] >= largest / 2)
      best = std::min(best, std::tuple{distance, -upstream_km2[cell], cell});
  }
  return std::get<2>(best);
}

Mask Drainage::above_hollows(const Dem& dem, const Mask& inside, double depth) const {
  const auto depth_at = [&](Cell cell) {
    return inside[cell] != 0 ? filled[cell] - static_cast<float>(dem.heights[cell]) : 0;
  };
  Mask above(dem.size());
  std::vector<Cell> deep;
  for (const Cell cell : order) {
    if (depth_at(cell) <= depth) continue;
    above[cell] = 1;
    deep.push_back(cell);
  }
  spread(dem, deep, above, [&](Cell cell) { return depth_at(cell) > 0; });
  for (const Cell cell : order) {
    if (directions[cell] != none) above[cell] |= above[dem.neighbour(cell, directions[cell])];
  }
  return above;
}

}  // namespace skerry::basin
