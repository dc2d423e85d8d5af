#include "shallow_water/subgrid.hpp"

#include "core/host_threads.hpp"

namespace skerry::shallow_water {
namespace {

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

}  // namespace

CellsAmongNodes::CellsAmongNodes(const Case& setup, const Nodes& nodes, int axis)
    : count((axis == 0 ? setup.domain.nx : setup.domain.ny) << setup.domain.max_level) {
  const Box& box = setup.extent;
  start = axis == 0 ? (box.west - nodes.x) / nodes.dx : (box.south - nodes.y) / nodes.dy;
  width = (axis == 0 ? (box.east - box.west) / nodes.dx : (box.north - box.south) / nodes.dy) /
          static_cast<double>(count);
  const std::int64_t last = (axis == 0 ? nodes.columns : nodes.rows) - 1;
  first_node = clamp<std::int64_t>(std::llround(std::floor(start + rounding)), 0, last);
  last_node = clamp<std::int64_t>(std::llround(std::ceil(edge(count) - rounding)), 0, last);
}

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

}  // namespace skerry::shallow_water
