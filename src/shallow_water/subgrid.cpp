#include "shallow_water/subgrid.hpp"

#include "core/host_threads.hpp"

#include <algorithm>

namespace skerry::shallow_water {
namespace {

/// Calls visit(node, fraction of the entry, middle of their overlap less the node).
template <class Visit>
void for_each_node(const CellsAmongNodes& axis, std::int64_t entry, const Visit& visit) {
  if (!axis.is_averaged) return visit(entry, 1.0, 0.0);
  const auto node_at = [&](double position) {
    return clamp<std::int64_t>(std::llround(position), axis.near.first, axis.near.last);
  };
  const double start = max(axis.edge(entry), axis.low);
  const double end = min(axis.edge(entry + 1), axis.high);
  const double length = start == axis.low || end == axis.high ? end - start : axis.width;
  const std::int64_t first = node_at(start + node_rounding);
  const std::int64_t last = node_at(end - node_rounding);
  for (std::int64_t node = first; node <= last; ++node) {
    const auto own = static_cast<double>(node);
    const double from = node == first ? start : own - 0.5;
    const double to = node == last ? end : own + 0.5;
    visit(node, (to - from) / length, (from + to) / 2 - own);
  }
}

template <class Value>
double limited_pixel_slope(const IndexRange& nodes, std::int64_t node, const Value& value) {
  if (nodes.size() == 1) return 0;
  const std::int64_t before = max(node - 1, nodes.first);
  const std::int64_t after = min(node + 1, nodes.last);
  const double a = value(before + 1) - value(before);
  const double c = value(after) - value(after - 1);
  return std::isnan(a + c) ? 0 : max(min(a, c), min(max(a, c), 0.0));
}

template <class Value>
double mean_along(const CellsAmongNodes& axis, std::int64_t entry, bool has_slopes,
                  const Value& value) {
  std::optional<double> base;  // summing differences keeps a constant exact
  double sum = 0;
  for_each_node(axis, entry, [&](std::int64_t node, double weight, double offset) {
    const double own = value(node);
    base = base.value_or(own);
    const double rise =
        has_slopes && offset != 0 ? offset * limited_pixel_slope(axis.near, node, value) : 0;
    sum += weight * (own - *base + rise);
  });
  return base.value_or(NAN) + sum;
}

/// Calls visit(column, row, fraction of the entry).
template <class Visit>
void for_each_pixel(const CellsAmongNodes& x, const CellsAmongNodes& y, std::int64_t i,
                    std::int64_t j, const Visit& visit) {
  for_each_node(y, j, [&](std::int64_t row, double tall, double) {
    for_each_node(
        x, i, [&](std::int64_t column, double wide, double) { visit(column, row, wide * tall); });
  });
}

/// The level of a cell that is dry in part is that of its wet nodes: a file may mark dry land with
/// any level up to the bed's. Nothing if all are wet.
std::optional<double> level_at_shore(const Case& setup, const CellsAmongNodes& x,
                                     const CellsAmongNodes& y, std::int64_t i, std::int64_t j) {
  const Nodes& nodes = setup.level.nodes;
  std::optional<double> base;
  double wet = 0;
  double above_base = 0;
  double top = 0;  // the mean of the surface, or of the bed where that is dry
  double lowest_dry = HUGE_VAL;
  for_each_pixel(x, y, i, j, [&](std::int64_t column, std::int64_t row, double weight) {
    const double level = setup.level.values[row * nodes.columns + column];
    const double ground = bed_at_point(setup, nodes.x + static_cast<double>(column) * nodes.dx,
                                       nodes.y + static_cast<double>(row) * nodes.dy);
    top += weight * (std::isnan(ground) ? Case::highest : max(level, ground));
    if (!(level - ground > setup.dry_depth)) {
      lowest_dry = min(lowest_dry, level);
      return;
    }
    base = base.value_or(level);
    wet += weight;
    above_base += weight * (level - *base);
  });
  if (std::isinf(lowest_dry)) return std::nullopt;
  return base ? min(*base + above_base / wet, top) : lowest_dry;
}

/// Beside a gap it is the value of the pixel that holds the point.
double value_at(const Surface& surface, double x, double y) {
  const Nodes& nodes = surface.nodes;
  const Between column((x - nodes.x) / nodes.dx, nodes.columns);
  const Between row((y - nodes.y) / nodes.dy, nodes.rows);
  const NodeValues values(surface, {column.node, column.next()}, {row.node, row.next()});
  const double value = interpolate(values, column, row);
  const auto nearest = [](const Between& at) { return at.share < 0.5 ? at.node : at.next(); };
  return std::isnan(value) ? values(nearest(column), nearest(row)) : value;
}

}  // namespace

NodeValues::NodeValues(const Surface& surface, const IndexRange& columns, const IndexRange& rows)
    : columns_(columns),
      rows_(rows),
      values_(surface.values.data()),
      stride_(surface.nodes.columns) {
  if (!surface.values.empty()) return;
  read_ = surface.read({columns.first, rows.first, columns.size(), rows.size()});
  values_ = read_.data();
  stride_ = columns.size();
  first_ = rows.first * stride_ + columns.first;
}

bool NodeValues::is_flat() const {
  const double first = (*this)(columns_.first, rows_.first);
  for (std::int64_t row = rows_.first; row <= rows_.last; ++row) {
    for (std::int64_t column = columns_.first; column <= columns_.last; ++column) {
      if ((*this)(column, row) != first) return false;
    }
  }
  return true;
}

CellsAmongNodes::CellsAmongNodes(const Case& setup, const Nodes& grid, int axis)
    : cells((axis == 0 ? setup.domain.nx : setup.domain.ny) << setup.domain.max_level),
      nodes(axis == 0 ? grid.columns : grid.rows) {
  const Box& box = setup.extent;
  start = axis == 0 ? (box.west - grid.x) / grid.dx : (box.south - grid.y) / grid.dy;
  width = (axis == 0 ? (box.east - box.west) / grid.dx : (box.north - box.south) / grid.dy) /
          static_cast<double>(cells);
  near = {Between(start + node_rounding, nodes).node,
          Between(edge(cells) - node_rounding, nodes).next()};
  is_averaged = setup.averages_surfaces && width > 1 + node_rounding;
}

IndexRange CellsAmongNodes::nodes_around(const IndexRange& some) const {
  return IndexRange{Between(edge(some.first), nodes).node - 2,
                    Between(edge(some.last + 1), nodes).next() + 2}
      .within({0, nodes - 1});
}

bool CellsAmongNodes::is_resolved() const {
  return width < 0.2 || (std::fabs(width - 1) < node_rounding &&
                         std::fabs(centre(0) - std::round(centre(0))) < 1e-3);
}

EntryMeans::EntryMeans(const Surface& surface, const CellsAmongNodes& x, const CellsAmongNodes& y,
                       const IndexRange& some_columns, const IndexRange& some_rows)
    : columns(some_columns),
      rows(some_rows),
      means(columns.size() * rows.size()),
      shares(means.size(), 1) {
  const IndexRange across = x.is_averaged ? x.nodes_around(columns) : columns;
  const NodeValues values(surface, across, y.is_averaged ? y.nodes_around(rows) : rows);
  const bool has_slopes = !surface.is_stepwise;
  std::vector<double> strip(across.size());
  for (std::int64_t j = rows.first; j <= rows.last; ++j) {
    for (std::int64_t column = across.first; column <= across.last; ++column) {
      strip[column - across.first] =
          mean_along(y, j, has_slopes, [&](std::int64_t row) { return values(column, row); });
    }
    for (std::int64_t i = columns.first; i <= columns.last; ++i) {
      double& mean = means[index(i, j)];
      mean = mean_along(x, i, has_slopes,
                        [&](std::int64_t column) { return strip[column - across.first]; });
      if (!std::isnan(mean)) continue;
      double& share = shares[index(i, j)] = 0;
      double above_first = 0;
      for_each_pixel(x, y, i, j, [&](std::int64_t column, std::int64_t row, double weight) {
        const double value = values(column, row);
        if (std::isnan(value)) return;
        if (std::isnan(mean)) mean = value;
        share += weight;
        above_first += weight * (value - mean);
      });
      if (share > 0) mean += above_first / share;
    }
  }
}

std::int64_t rows_at_a_time(const CellsAmongNodes& x, const CellsAmongNodes& y,
                            std::int64_t columns) {
  const double nodes_a_row = static_cast<double>(columns) * max(x.width, 1.0) * max(y.width, 1.0);
  return std::llround(max(0x1p17 / nodes_a_row, 2.0));
}

double bed_at_point(const Case& setup, double x, double y) {
  for (auto bed = setup.nested_beds.rbegin(); bed != setup.nested_beds.rend(); ++bed) {
    if (!bed->extent.contains(x, y)) continue;
    if (const double height = value_at(bed->heights, x, y); !std::isnan(height)) return height;
  }
  return value_at(setup.bed, x, y);
}

void average_over_cells(const Case& setup, Surface& surface) {
  if (surface.is_constant()) return;
  const Nodes old = surface.nodes;
  const CellsAmongNodes x(setup, old, 0);
  const CellsAmongNodes y(setup, old, 1);
  if (!x.is_averaged && !y.is_averaged) return;
  std::vector<double> means(x.entries() * y.entries());
  for_each_block(y.entries(), 4, [&](std::int64_t first, std::int64_t end) {
    const EntryMeans part(surface, x, y, {0, x.entries() - 1}, {first, end - 1});
    for (std::int64_t j = first; j < end; ++j) {
      for (std::int64_t i = 0; i < x.entries(); ++i) {
        const auto at_shore =
            &surface == &setup.level ? level_at_shore(setup, x, y, i, j) : std::nullopt;
        means[j * x.entries() + i] = at_shore.value_or(part.means[part.index(i, j)]);
      }
    }
  });
  const auto first = [](const CellsAmongNodes& a) { return a.is_averaged ? a.centre(0) : 0; };
  const auto step = [](const CellsAmongNodes& a) { return a.is_averaged ? a.width : 1; };
  surface.values = std::move(means);
  surface.nodes = {
      x.entries(),      y.entries(),     old.x + first(x) * old.dx, old.y + first(y) * old.dy,
      step(x) * old.dx, step(y) * old.dy};
}

}  // namespace skerry::shallow_water
