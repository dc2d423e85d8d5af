#include "shallow_water/subgrid.hpp"

#include "core/host_threads.hpp"

#include <algorithm>
#include <queue>

namespace skerry::shallow_water {
namespace {

constexpr double rounding = 1e-6;  ///< of a position among nodes

double value_at(const Surface& surface, double x, double y) {
  const Nodes& nodes = surface.nodes;
  return surface.is_constant() ? surface.values[0]
                               : interpolate(surface.values.data(), nodes, (x - nodes.x) / nodes.dx,
                                             (y - nodes.y) / nodes.dy);
}

/// Where the finest cells lie among a surface's nodes, along one axis. Positions count nodes.
struct CellsAmongNodes {
  /// `axis` is 0 for x and 1 for y.
  CellsAmongNodes(const Case& setup, const Nodes& nodes, int axis)
      : count((axis == 0 ? setup.domain.nx : setup.domain.ny) << setup.domain.max_level) {
    const Box& box = setup.extent;
    start = axis == 0 ? (box.west - nodes.x) / nodes.dx : (box.south - nodes.y) / nodes.dy;
    width = (axis == 0 ? (box.east - box.west) / nodes.dx : (box.north - box.south) / nodes.dy) /
            static_cast<double>(count);
    const std::int64_t last = (axis == 0 ? nodes.columns : nodes.rows) - 1;
    first_node = clamp<std::int64_t>(std::llround(std::floor(start + rounding)), 0, last);
    last_node = clamp<std::int64_t>(std::llround(std::ceil(edge(count) - rounding)), 0, last);
  }

  double edge(std::int64_t cell) const { return start + static_cast<double>(cell) * width; }

  std::int64_t count;
  double start, width;
  std::int64_t first_node, last_node;  ///< that are within a spacing of the domain
};

/// One axis of the result: the finest cells if the nodes are closer, or else the nodes themselves.
/// A node stands for the pixel around it.
struct Axis {
  Axis(const Case& setup, const Nodes& nodes, int axis) : cells(setup, nodes, axis) {
    is_averaged = cells.width > 1 + rounding;
    if (is_averaged) return;
    cells.count = axis == 0 ? nodes.columns : nodes.rows;
    cells.start = -0.5;
    cells.width = 1;
    cells.first_node = 0;
    cells.last_node = cells.count - 1;
  }

  /// Calls visit(node, fraction of the cell, middle of their overlap less the node).
  template <class Visit>
  void for_each_node(std::int64_t cell, const Visit& visit) const {
    const auto node_at = [&](double position) {
      return clamp<std::int64_t>(std::llround(position), cells.first_node, cells.last_node);
    };
    const std::int64_t first = node_at(cells.edge(cell) + rounding);
    const std::int64_t last = node_at(cells.edge(cell + 1) - rounding);
    for (std::int64_t node = first; node <= last; ++node) {
      const auto own = static_cast<double>(node);
      const double from = node == first ? cells.edge(cell) : own - 0.5;
      const double to = node == last ? cells.edge(cell + 1) : own + 0.5;
      visit(node, (to - from) / cells.width, (from + to) / 2 - own);
    }
  }

  /// A pixel that a cell cuts has a limited slope, so that a plane stays one.
  template <class Value>
  double mean(std::int64_t cell, const Value& value) const {
    std::optional<double> base;  // summing differences keeps a constant exact
    double sum = 0;
    for_each_node(cell, [&](std::int64_t node, double weight, double offset) {
      const double own = value(node);
      base = base.value_or(own);
      sum += weight * (own - *base + (offset != 0 ? offset * slope(node, value) : 0));
    });
    return *base + sum;
  }

  template <class Value>
  double slope(std::int64_t node, const Value& value) const {
    if (cells.first_node == cells.last_node) return 0;
    const std::int64_t before = max(node - 1, cells.first_node);
    const std::int64_t after = min(node + 1, cells.last_node);
    const double a = value(before + 1) - value(before);
    const double c = value(after) - value(after - 1);
    return max(min(a, c), min(max(a, c), 0.0));
  }

  CellsAmongNodes cells;
  bool is_averaged;
};

/// The level of a cell that is dry in part is that of its wet nodes: a file may mark dry land with
/// any level up to the bed's. Nothing if all are wet.
std::optional<double> level_at_shore(const Case& setup, const Axis& x, const Axis& y,
                                     std::int64_t i, std::int64_t j) {
  const Nodes& nodes = setup.level.nodes;
  std::optional<double> base;
  double wet = 0;
  double above_base = 0;
  double top = 0;  // the mean of the surface, or of the bed where that is dry
  double lowest_dry = HUGE_VAL;
  y.for_each_node(j, [&](std::int64_t row, double weight_y, double) {
    x.for_each_node(i, [&](std::int64_t column, double weight_x, double) {
      const double level = setup.level.values[row * nodes.columns + column];
      const double ground = value_at(setup.bed, nodes.x + static_cast<double>(column) * nodes.dx,
                                     nodes.y + static_cast<double>(row) * nodes.dy);
      top += weight_x * weight_y * max(level, ground);
      if (level - ground <= setup.dry_depth) {
        lowest_dry = min(lowest_dry, level);
        return;
      }
      base = base.value_or(level);
      wet += weight_x * weight_y;
      above_base += weight_x * weight_y * (level - *base);
    });
  });
  if (std::isinf(lowest_dry)) return std::nullopt;
  return base ? min(*base + above_base / wet, top) : lowest_dry;
}

/// Of one of the case's surfaces, if its nodes are closer than the cells along either axis. The
/// initial level is judged against the bed, so that must still have its own nodes.
std::optional<Surface> means_over_cells(const Case& setup, const Surface& surface) {
  if (surface.is_constant()) return std::nullopt;
  const Nodes& old = surface.nodes;
  const Axis x(setup, old, 0);
  const Axis y(setup, old, 1);
  if (!x.is_averaged && !y.is_averaged) return std::nullopt;
  std::vector<double> means(x.cells.count * y.cells.count);
  for_each_block(y.cells.count, 4, [&](std::int64_t first, std::int64_t last) {
    std::vector<double> strip(old.columns);
    for (std::int64_t j = first; j < last; ++j) {
      for (std::int64_t column = x.cells.first_node; column <= x.cells.last_node; ++column) {
        strip[column] =
            y.mean(j, [&](std::int64_t row) { return surface.values[row * old.columns + column]; });
      }
      for (std::int64_t i = 0; i < x.cells.count; ++i) {
        const auto at_shore =
            &surface == &setup.level ? level_at_shore(setup, x, y, i, j) : std::nullopt;
        means[j * x.cells.count + i] =
            at_shore ? *at_shore : x.mean(i, [&](std::int64_t column) { return strip[column]; });
      }
    }
  });
  return Surface{
      std::move(means),
      {x.cells.count, y.cells.count, old.x + (x.cells.start + x.cells.width / 2) * old.dx,
       old.y + (y.cells.start + y.cells.width / 2) * old.dy, x.cells.width * old.dx,
       y.cells.width * old.dy}};
}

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

/// The case's bed is already the cells' own, and `dem` is the ground under them.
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

}  // namespace

std::vector<double> average_surfaces(Case& setup) {
  for (Surface* surface : {&setup.level, &setup.manning, &setup.u, &setup.v}) {
    if (auto means = means_over_cells(setup, *surface)) *surface = std::move(*means);
  }
  std::optional<Surface> dem = means_over_cells(setup, setup.bed);
  if (dem) std::swap(*dem, setup.bed);
  return setup.keeps_crests ? find_crests(setup, dem ? *dem : setup.bed) : std::vector<double>();
}

}  // namespace skerry::shallow_water
