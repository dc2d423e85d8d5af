#include "core/host_threads.hpp"
#include "shallow_water/subgrid.hpp"

#include <algorithm>
#include <queue>

namespace skerry::shallow_water {
namespace {

/// Along one axis, the places where the ground is looked at: the nodes in each cell and on its
/// edges. A cell of few nodes adds its middle, so that on a plane its lowest point is below its
/// bed.
struct Lines {
  explicit Lines(const CellsAmongNodes& cells) {
    for (std::int64_t cell = 0; cell < cells.count; ++cell) {
      const auto from = std::llround(std::ceil(cells.edge(cell) - rounding));
      const auto to = std::llround(std::floor(cells.edge(cell + 1) + rounding));
      for (std::int64_t node = max<std::int64_t>(from, cells.first_node);
           node <= min<std::int64_t>(to, cells.last_node); ++node)
        positions.push_back(static_cast<double>(node));
      const double middle = cells.edge(cell) + cells.width / 2;
      if (cells.width < 2 - rounding || positions.size() == static_cast<std::size_t>(first.back()))
        positions.insert(
            std::lower_bound(positions.begin() + first.back(), positions.end(), middle), middle);
      first.push_back(static_cast<std::int64_t>(positions.size()));
    }
  }

  std::vector<double> positions;
  std::vector<std::int64_t> first = {0};  ///< of each cell, and one past the last
};

/// Whether the cells' centres miss so little of the ground that no ridge is lost.
bool is_resolved(const CellsAmongNodes& cells) {
  const double centre = cells.start + cells.width / 2;
  return cells.width < 0.2 ||
         (std::fabs(cells.width - 1) < rounding && std::fabs(centre - std::round(centre)) < 1e-3);
}

struct Node {
  std::int64_t column, row;
};

/// The ground under some rows of cells.
class Ground {
 public:
  Ground(const Surface& dem, const Lines& x, const Lines& y, std::int64_t first_cell_row,
         std::int64_t last_cell_row)
      : x_(x), y_(y), first_row_(y.first[first_cell_row]) {
    heights_.reserve((y.first[last_cell_row + 1] - first_row_) * x.positions.size());
    for (std::int64_t row = first_row_; row < y.first[last_cell_row + 1]; ++row) {
      for (const double column : x.positions)
        heights_.push_back(interpolate(dem.values.data(), dem.nodes, column, y.positions[row]));
    }
  }

  /// Of equals, the nearest to the middle: the cell then belongs to the wider side of a levee.
  Node lowest_in(std::int64_t i, std::int64_t j) const {
    const auto rank = [&](const Node& p) {
      return std::pair(at(p), std::abs(2 * p.column + 1 - x_.first[i] - x_.first[i + 1]) +
                                  std::abs(2 * p.row + 1 - y_.first[j] - y_.first[j + 1]));
    };
    Node best{x_.first[i], y_.first[j]};
    for (std::int64_t row = y_.first[j]; row < y_.first[j + 1]; ++row) {
      for (std::int64_t column = x_.first[i]; column < x_.first[i + 1]; ++column) {
        if (at({column, row}) <= at(best) && rank({column, row}) < rank(best)) best = {column, row};
      }
    }
    return best;
  }

  /// The highest ground on a way along x and then along y, which no lowest pass exceeds.
  double highest_on_the_way(const Node& from, const Node& to) const {
    double highest = -HUGE_VAL;
    for (auto k = min(from.column, to.column); k <= max(from.column, to.column); ++k)
      highest = max(highest, at({k, from.row}));
    for (auto k = min(from.row, to.row); k <= max(from.row, to.row); ++k)
      highest = max(highest, at({to.column, k}));
    return highest;
  }

  /// Floods the cell (i, j) and the next along `axis`, lowest ground first.
  double lowest_pass(const Node& from, const Node& to, std::int64_t i, std::int64_t j, int axis) {
    const Node low{x_.first[i], y_.first[j]};
    const std::int64_t columns = x_.first[i + 2 - axis] - low.column;
    const std::int64_t rows = y_.first[j + 1 + axis] - low.row;
    is_reached_.assign(columns * rows, false);
    using Entry = std::pair<double, std::int64_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> rim;
    const auto reach = [&](std::int64_t column, std::int64_t row) {
      if (column < 0 || column >= columns || row < 0 || row >= rows) return;
      if (is_reached_[row * columns + column]) return;
      is_reached_[row * columns + column] = true;
      rim.emplace(at({low.column + column, low.row + row}), row * columns + column);
    };
    reach(from.column - low.column, from.row - low.row);
    for (double level = -HUGE_VAL;;) {
      level = max(level, rim.top().first);
      const std::int64_t column = rim.top().second % columns;
      const std::int64_t row = rim.top().second / columns;
      if (low.column + column == to.column && low.row + row == to.row) return level;
      rim.pop();
      for (const int step : {-1, 1}) {
        reach(column + step, row);
        reach(column, row + step);
      }
    }
  }

 private:
  double at(const Node& p) const {
    return heights_[(p.row - first_row_) * x_.positions.size() + p.column];
  }

  const Lines &x_, &y_;
  std::int64_t first_row_;
  std::vector<double> heights_;
  std::vector<bool> is_reached_;
};

}  // namespace

std::vector<double> find_crests(const Case& setup, const Surface& dem) {
  if (dem.is_constant()) return {};
  const CellsAmongNodes across(setup, dem.nodes, 0);
  const CellsAmongNodes up(setup, dem.nodes, 1);
  if (is_resolved(across) && is_resolved(up)) return {};
  const Lines x(across);
  const Lines y(up);
  const double dx = across.width * dem.nodes.dx;
  const double dy = up.width * dem.nodes.dy;
  const auto bed = [&](std::int64_t i, std::int64_t j) {
    return value_at(setup.bed, setup.extent.west + (static_cast<double>(i) + 0.5) * dx,
                    setup.extent.south + (static_cast<double>(j) + 0.5) * dy);
  };
  // Less than a survey can tell, or in a tank less than a slope of 0.1%, is no crest.
  const double least_rise = min(0.01, 1e-3 * min(dx, dy) * setup.metres_per_unit[0]);
  std::vector<double> crests(2 * across.count * up.count, -HUGE_VAL);
  for_each_block(up.count, 8, [&](std::int64_t first, std::int64_t last) {
    const std::int64_t top = min(last, up.count - 1);
    Ground ground(dem, x, y, first, top);
    std::vector<Node> lowest;
    for (std::int64_t j = first; j <= top; ++j) {
      for (std::int64_t i = 0; i < across.count; ++i) lowest.push_back(ground.lowest_in(i, j));
    }
    for (std::int64_t face = 2 * first * across.count; face < 2 * last * across.count; ++face) {
      const int axis = static_cast<int>(face % 2);
      const std::int64_t i = face / 2 % across.count;
      const std::int64_t j = face / 2 / across.count;
      if (i + 1 - axis == across.count || j + axis == up.count) continue;
      const Node& from = lowest[(j - first) * across.count + i];
      const Node& to = lowest[(j + axis - first) * across.count + i + 1 - axis];
      const double least = max(bed(i, j), bed(i + 1 - axis, j + axis)) + least_rise;
      if (ground.highest_on_the_way(from, to) <= least) continue;
      if (const double pass = ground.lowest_pass(from, to, i, j, axis); pass > least)
        crests[face] = pass;
    }
  });
  if (std::none_of(crests.begin(), crests.end(), [](double h) { return std::isfinite(h); }))
    return {};
  return crests;
}

}  // namespace skerry::shallow_water
