#include "shallow_water/crests.hpp"

#include "core/host_threads.hpp"

#include <algorithm>
#include <functional>

namespace skerry::shallow_water {
namespace {

/// Along one axis, the places where the ground is looked at: the nodes in each cell and on its
/// edges. A cell of few nodes adds its middle, so that on a plane its lowest point is below its
/// bed.
struct SampleLines {
  SampleLines(const CellsAmongNodes& axis, const IndexRange& cells) {
    for (std::int64_t cell = cells.first; cell <= cells.last; ++cell) {
      const IndexRange nodes =
          IndexRange{std::llround(std::ceil(axis.edge(cell) - node_rounding)),
                     std::llround(std::floor(axis.edge(cell + 1) + node_rounding))}
              .within(axis.near);
      const double middle = axis.edge(cell) + axis.width / 2;
      bool needs_middle = axis.width < 2 - node_rounding || nodes.size() <= 0;
      for (std::int64_t node = nodes.first; node <= nodes.last; ++node) {
        if (needs_middle && static_cast<double>(node) >= middle) {
          places.emplace_back(middle, axis.nodes);
          needs_middle = false;
        }
        places.emplace_back(static_cast<double>(node), axis.nodes);
      }
      if (needs_middle) places.emplace_back(middle, axis.nodes);
      first.push_back(static_cast<std::int64_t>(places.size()));
    }
  }

  std::vector<Between> places;
  std::vector<std::int64_t> first = {0};  ///< of each cell, and one past the last
};

struct SamplePoint {
  std::int64_t column, row;
};

/// The ground under some cells, which count from 0. A gap in it is infinitely high.
class SampledGround {
 public:
  SampledGround(const NodeValues& values, const SampleLines& x, const SampleLines& y)
      : x_(x), y_(y), columns_(x.first.back()), heights_(columns_ * y.first.back()) {
    double* next = heights_.data();
    for (const Between& row : y.places) {
      for (const Between& column : x.places) {
        const double height = interpolate(values, column, row);
        *next++ = std::isnan(height) ? HUGE_VAL : height;
      }
    }
  }

  /// Of equals, the nearest to the middle: the cell then belongs to the wider side of a levee.
  SamplePoint lowest_in(std::int64_t i, std::int64_t j) const {
    const auto distance = [&](const SamplePoint& p) {
      return std::abs(2 * p.column + 1 - x_.first[i] - x_.first[i + 1]) +
             std::abs(2 * p.row + 1 - y_.first[j] - y_.first[j + 1]);
    };
    SamplePoint best{x_.first[i], y_.first[j]};
    double lowest = at(best);
    for (std::int64_t row = y_.first[j]; row < y_.first[j + 1]; ++row) {
      for (std::int64_t column = x_.first[i]; column < x_.first[i + 1]; ++column) {
        const double height = at({column, row});
        if (height > lowest || (height == lowest && distance({column, row}) >= distance(best)))
          continue;
        best = {column, row};
        lowest = height;
      }
    }
    return best;
  }

  /// The highest ground on a way along x and then along y, which no lowest pass exceeds.
  double highest_on_the_way(const SamplePoint& from, const SamplePoint& to) const {
    double highest = -HUGE_VAL;
    for (auto k = min(from.column, to.column); k <= max(from.column, to.column); ++k)
      highest = max(highest, at({k, from.row}));
    for (auto k = min(from.row, to.row); k <= max(from.row, to.row); ++k)
      highest = max(highest, at({to.column, k}));
    return highest;
  }

  /// Floods the cell (i, j) and the next along `axis`, lowest ground first.
  double lowest_pass(const SamplePoint& from, const SamplePoint& to, std::int64_t i, std::int64_t j,
                     int axis) {
    const SamplePoint low{x_.first[i], y_.first[j]};
    const std::int64_t columns = x_.first[i + 2 - axis] - low.column;
    const std::int64_t rows = y_.first[j + 1 + axis] - low.row;
    is_reached_.assign(columns * rows, false);
    rim_.clear();
    const auto reach = [&](std::int64_t column, std::int64_t row) {
      if (column < 0 || column >= columns || row < 0 || row >= rows) return;
      if (is_reached_[row * columns + column]) return;
      is_reached_[row * columns + column] = true;
      rim_.emplace_back(at({low.column + column, low.row + row}), row * columns + column);
      std::push_heap(rim_.begin(), rim_.end(), std::greater<>());
    };
    reach(from.column - low.column, from.row - low.row);
    for (double level = -HUGE_VAL;;) {
      level = max(level, rim_[0].first);
      const std::int64_t column = rim_[0].second % columns;
      const std::int64_t row = rim_[0].second / columns;
      if (low.column + column == to.column && low.row + row == to.row) return level;
      std::pop_heap(rim_.begin(), rim_.end(), std::greater<>());
      rim_.pop_back();
      for (const int step : {-1, 1}) {
        reach(column + step, row);
        reach(column, row + step);
      }
    }
  }

 private:
  double at(const SamplePoint& p) const { return heights_[p.row * columns_ + p.column]; }

  const SampleLines &x_, &y_;
  std::int64_t columns_;
  std::vector<double> heights_;
  std::vector<bool> is_reached_;
  std::vector<std::pair<double, std::int64_t>> rim_;
};

}  // namespace

void find_crests(const Surface& bed, const CellsAmongNodes& x, const CellsAmongNodes& y,
                 const IndexRange& columns, const IndexRange& rows,
                 const std::vector<double>& least, std::vector<double>& crests) {
  const std::int64_t width = columns.size();
  const SampleLines across(x, columns);
  for_each_block(
      rows.size(), rows_at_a_time(x, y, width), [&](std::int64_t first, std::int64_t end) {
        const IndexRange strip{rows.first + first, min(rows.first + end, rows.last)};
        const SampleLines up(y, strip);
        SampledGround ground(NodeValues(bed, x.nodes_around(columns), y.nodes_around(strip)),
                             across, up);
        std::vector<SamplePoint> lowest;
        lowest.reserve(width * strip.size());
        for (std::int64_t j = 0; j < strip.size(); ++j) {
          for (std::int64_t i = 0; i < width; ++i) lowest.push_back(ground.lowest_in(i, j));
        }
        for (std::int64_t cell = 0; cell < (end - first) * width; ++cell) {
          for (int axis = 0; axis < 2; ++axis) {
            const std::int64_t face = 2 * (first * width + cell) + axis;
            if (std::isinf(least[face])) continue;
            const SamplePoint& from = lowest[cell];
            const SamplePoint& to = lowest[cell + (axis == 0 ? 1 : width)];
            if (ground.highest_on_the_way(from, to) <= least[face]) continue;
            const double pass = ground.lowest_pass(from, to, cell % width, cell / width, axis);
            if (pass > least[face] && std::isfinite(pass)) crests[face] = pass;
          }
        }
      });
}

}  // namespace skerry::shallow_water
