#include "shallow_water/shapes.hpp"

#include <algorithm>
#include <tuple>

namespace skerry::shallow_water {
namespace {

/// Positions in finest cells, such that the centre of the cell (i, j) is at i and j.
class FinestGrid {
 public:
  explicit FinestGrid(const Case& setup)
      : count{setup.domain.nx << setup.domain.max_level, setup.domain.ny << setup.domain.max_level},
        low_{setup.extent.west, setup.extent.south},
        length_{setup.extent.east - low_[0], setup.extent.north - low_[1]} {}

  Point position(const Point& point) const {
    const auto along = [&](int axis) {
      return (point[axis] - low_[axis]) / length_[axis] * static_cast<double>(count[axis]) - 0.5;
    };
    return {along(0), along(1)};
  }

  /// The first cell whose centre is not before a position, from 0 to the count.
  std::int64_t first_from(double position, int axis) const {
    return std::llround(clamp(std::ceil(position), 0.0, static_cast<double>(count[axis])));
  }

  std::array<std::int64_t, 2> count;

 private:
  Point low_, length_;
};

void add_runs(const FinestGrid& grid, const Polygon& polygon, std::vector<CellRun>& runs) {
  std::vector<std::pair<std::int64_t, double>> crossings;
  for (const Line& ring : polygon) {
    for (std::size_t k = 0; k < ring.size(); ++k) {
      Point a = grid.position(ring[k]);
      Point b = grid.position(ring[(k + 1) % ring.size()]);
      if (a[1] > b[1]) std::swap(a, b);
      for (auto j = grid.first_from(a[1], 1); j < grid.first_from(b[1], 1); ++j) {
        crossings.emplace_back(
            j, a[0] + (b[0] - a[0]) * (static_cast<double>(j) - a[1]) / (b[1] - a[1]));
      }
    }
  }
  std::sort(crossings.begin(), crossings.end());
  for (std::size_t k = 0; k + 1 < crossings.size(); k += 2) {
    runs.push_back({crossings[k].first, grid.first_from(crossings[k].second, 0),
                    grid.first_from(crossings[k + 1].second, 0)});
  }
}

}  // namespace

Shape Shape::circle(const Point& centre, double radius) {
  return {{centre[0] - radius, centre[0] + radius, centre[1] - radius, centre[1] + radius}, true};
}

Shape Shape::of(std::vector<Polygon> polygons) {
  Box box{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL};
  for (const Polygon& polygon : polygons) {
    for (const Line& ring : polygon) {
      for (const auto& [x, y] : ring)
        box = {min(box.west, x), max(box.east, x), min(box.south, y), max(box.north, y)};
    }
  }
  return {box, false, std::move(polygons)};
}

std::vector<CellRun> cells_in(const Case& setup, const Shape& shape) {
  const FinestGrid grid(setup);
  std::vector<CellRun> runs;
  for (const Polygon& polygon : shape.polygons) add_runs(grid, polygon, runs);
  const Point low = grid.position({shape.box.west, shape.box.south});
  const Point high = grid.position({shape.box.east, shape.box.north});
  const std::int64_t end = shape.polygons.empty() ? grid.first_from(high[1], 1) : 0;
  for (auto j = grid.first_from(low[1], 1); j < end; ++j) {
    const double height = (2 * static_cast<double>(j) - low[1] - high[1]) / (high[1] - low[1]);
    const double inset = shape.is_round ? (high[0] - low[0]) / 2 *
                                              (1 - std::sqrt(positive_part(1 - squared(height))))
                                        : 0;
    runs.push_back({j, grid.first_from(low[0] + inset, 0), grid.first_from(high[0] - inset, 0)});
  }

  std::sort(runs.begin(), runs.end(), [](const CellRun& a, const CellRun& b) {
    return std::tie(a.j, a.first) < std::tie(b.j, b.first);
  });
  std::vector<CellRun> joined;
  for (const CellRun& run : runs) {
    if (run.first >= run.end) continue;
    if (joined.empty() || joined.back().j != run.j || joined.back().end < run.first)
      joined.push_back(run);
    joined.back().end = max(joined.back().end, run.end);
  }
  return joined;
}

std::array<std::int64_t, 2> cell_at(const Case& setup, const Point& point) {
  const FinestGrid grid(setup);
  const Point at = grid.position(point);
  const auto along = [&](int axis) {
    return min(grid.first_from(std::floor(at[axis] + 0.5), axis), grid.count[axis] - 1);
  };
  return {along(0), along(1)};
}

std::vector<CrossedFace> faces_along(const Case& setup, const Line& line) {
  const FinestGrid grid(setup);
  // Lines are often drawn through centres. Two unrelated shifts move them off, all the same way.
  const auto shifted = [&](const Point& point) {
    const Point at = grid.position(point);
    return Point{at[0] - 1e-6 * M_SQRT2, at[1] - 1e-6 * M_PI};
  };
  std::vector<CrossedFace> faces;
  for (int segment = 0; segment + 1 < static_cast<int>(line.size()); ++segment) {
    const Point a = shifted(line[segment]);
    const Point b = shifted(line[segment + 1]);
    for (int axis = 0; axis < 2; ++axis) {
      const int other = 1 - axis;
      const int sign = (b[other] > a[other]) == (axis == 0) ? 1 : -1;
      const std::int64_t end = grid.first_from(max(a[other], b[other]), other);
      for (auto row = grid.first_from(min(a[other], b[other]), other); row < end; ++row) {
        const double at = a[axis] + (b[axis] - a[axis]) * (static_cast<double>(row) - a[other]) /
                                        (b[other] - a[other]);
        if (at < -1 || at > static_cast<double>(grid.count[axis])) continue;
        const std::int64_t after = grid.first_from(at, axis);
        faces.push_back({axis == 0 ? after : row, axis == 0 ? row : after, axis, sign, segment});
      }
    }
  }
  return faces;
}

}  // namespace skerry::shallow_water
