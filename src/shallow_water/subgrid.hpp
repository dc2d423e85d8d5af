#pragma once

// Surfaces between their nodes, and what the finest cells keep of nodes that lie closer than they
// do.

#include <skerry/shallow_water/case.hpp>

namespace skerry::shallow_water {

inline constexpr double node_rounding = 1e-6;  ///< of a position among nodes

/// Bilinear, at a column and a row that need not be whole. `values` is a pointer or a View.
template <class Values>
SKERRY_ANYWHERE double interpolate(const Values& values, const Nodes& nodes, double x, double y) {
  x = clamp(x, 0.0, static_cast<double>(nodes.columns - 1));
  y = clamp(y, 0.0, static_cast<double>(nodes.rows - 1));
  const auto column = static_cast<std::int64_t>(x);
  const auto row = static_cast<std::int64_t>(y);
  const std::int64_t next_column = min(column + 1, nodes.columns - 1);
  const double east = x - static_cast<double>(column);
  const std::int64_t first = row * nodes.columns;
  const std::int64_t second = min(row + 1, nodes.rows - 1) * nodes.columns;
  const double below =
      values[first + column] + east * (values[first + next_column] - values[first + column]);
  const double above =
      values[second + column] + east * (values[second + next_column] - values[second + column]);
  return below + (y - static_cast<double>(row)) * (above - below);
}

/// From `first` to `last`, which is included.
struct IndexRange {
  std::int64_t first, last;

  std::int64_t size() const { return last + 1 - first; }
  IndexRange within(const IndexRange& other) const {
    return {max(first, other.first), min(last, other.last)};
  }
};

/// A position along an axis of nodes: `share` of the way from `node` to the next.
struct Between {
  Between(double position, std::int64_t count) {
    position = clamp(position, 0.0, static_cast<double>(count - 1));
    node = static_cast<std::int64_t>(position);
    share = position - static_cast<double>(node);
  }

  std::int64_t next() const { return share > 0 ? node + 1 : node; }

  std::int64_t node;
  double share;
};

/// Bilinear in value(column, row), which is not asked for a node without weight.
template <class Value>
double interpolate(const Value& value, const Between& x, const Between& y) {
  const auto along = [&](std::int64_t row) {
    return value(x.node, row) + x.share * (value(x.next(), row) - value(x.node, row));
  };
  const double below = along(y.node);
  return below + y.share * (along(y.next()) - below);
}

/// Some of a surface's values, which are read if it does not hold them.
class NodeValues {
 public:
  NodeValues(const Surface& surface, const IndexRange& columns, const IndexRange& rows);
  NodeValues(const NodeValues&) = delete;
  NodeValues& operator=(const NodeValues&) = delete;

  double operator()(std::int64_t column, std::int64_t row) const {
    return values_[row * stride_ + column - first_];
  }

  bool is_flat() const;  ///< with one value, and no gap

 private:
  IndexRange columns_, rows_;
  std::vector<double> read_;
  const double* values_;
  std::int64_t stride_, first_ = 0;
};

/// Where the finest cells lie among a surface's nodes, along one axis. Positions count nodes, and a
/// node stands for the pixel around it. An entry is a finest cell if the axis `is_averaged`, since
/// its nodes are closer than those, and else a node.
struct CellsAmongNodes {
  /// `axis` is 0 for x and 1 for y.
  CellsAmongNodes(const Case& setup, const Nodes& grid, int axis);

  double edge(std::int64_t cell) const { return start + static_cast<double>(cell) * width; }
  double centre(std::int64_t cell) const {
    return start + (static_cast<double>(cell) + 0.5) * width;
  }
  std::int64_t entries() const { return is_averaged ? cells : nodes; }

  /// Those under some cells, and two more at each end.
  IndexRange nodes_around(const IndexRange& some) const;

  /// Whether the cells' centres miss so little of the ground that no ridge is lost.
  bool is_resolved() const;

  std::int64_t cells, nodes;
  double start, width;
  IndexRange near;  ///< the nodes within a spacing of the domain
  bool is_averaged;
  double low = -HUGE_VAL, high = HUGE_VAL;  ///< a mean leaves out what lies beyond these
};

/// Of some entries, row by row.
struct EntryMeans {
  /// A pixel that a cell cuts has a limited slope, so that a plane stays one.
  EntryMeans(const Surface& surface, const CellsAmongNodes& x, const CellsAmongNodes& y,
             const IndexRange& some_columns, const IndexRange& some_rows);

  std::int64_t index(std::int64_t column, std::int64_t row) const {
    return (row - rows.first) * columns.size() + column - columns.first;
  }

  IndexRange columns, rows;
  std::vector<double> means;   ///< of the pixels that have a value, or NaN
  std::vector<double> shares;  ///< of the area, that those take
};

/// How many rows of cells to take at a time, so that they lie over few enough nodes.
std::int64_t rows_at_a_time(const CellsAmongNodes& x, const CellsAmongNodes& y,
                            std::int64_t columns);

/// Of the last of a case's beds that has a value at a point, or NaN. Zones do not count.
double bed_at_point(const Case& setup, double x, double y);

/// Replaces a surface, other than a bed, whose nodes are closer than the finest cells by its means
/// over those.
void average_over_cells(const Case& setup, Surface& surface);

}  // namespace skerry::shallow_water
