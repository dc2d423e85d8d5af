#include "shallow_water/uplift.hpp"

#include "shallow_water/bilinear.hpp"

#include <algorithm>

namespace skerry::shallow_water {

bool Uplift::fill(const TileId& id, Tile& tile) const {
  const mesh::Domain& domain = setup().domain;
  const int depth = domain.max_level - id.level;
  const int margin = has_crests_ && depth == 0 ? 1 : 0;
  const IndexRange columns = id.columns(domain);
  const IndexRange rows = id.rows(domain);
  const IndexRange across{columns.first - margin, columns.last + margin};
  const IndexRange up{rows.first - margin, rows.last + margin};
  std::vector<Heights> sums(across.size() * up.size(), {0, 0, 0});
  for (const Surface& part : parts_) {
    const CellsAmongNodes x(setup(), part.nodes, 0);
    const CellsAmongNodes y(setup(), part.nodes, 1);
    const auto nodes_under = [&](const CellsAmongNodes& axis, const IndexRange& cells) {
      const std::int64_t finest = std::int64_t{1} << depth;
      return axis.nodes_around({cells.first * finest, (cells.last + 1) * finest - 1});
    };
    const IndexRange node_columns = nodes_under(x, across);
    const IndexRange node_rows = nodes_under(y, up);
    const NodeValues values(part, node_columns, node_rows);
    if (values(node_columns.first, node_rows.first) == 0 && values.is_flat()) continue;
    const SampleRuns runs_x(setup(), x, 0, across, id.level);
    const SampleRuns runs_y(setup(), y, 1, up, id.level);
    Heights* sum = sums.data();
    for (std::int64_t j = 0; j < up.size(); ++j) {
      for (std::int64_t i = 0; i < across.size(); ++i, ++sum) {
        const Heights own = heights_over(values, runs_x, runs_y, i, j);
        *sum = {sum->mean + own.mean, sum->lowest + own.lowest, sum->highest + own.highest};
      }
    }
  }
  if (margin > 0) tile.crests.fill(0);
  const std::array<std::int64_t, 4> toward = {-1, 1, -across.size(), across.size()};
  for (std::int64_t j = rows.first; j <= rows.last; ++j) {
    for (std::int64_t i = columns.first; i <= columns.last; ++i) {
      const Heights* own = &sums[(j - up.first) * across.size() + i - across.first];
      tile.heights[Tile::cell_at(i, j)] = *own;
      for (int side = 0; side < 4 && margin > 0; ++side) {
        tile.crests[Tile::face_at(i, j, side)] = (own->mean + own[toward[side]].mean) / 2;
        tile.has_crests = tile.has_crests || own[toward[side]].mean != own->mean;
      }
    }
  }
  return true;
}

Surface displacement_in(const Case& setup, std::size_t frame) {
  const Surface& given = setup.movement.displacements[frame];
  if (given.is_constant()) return given;
  const Nodes& old = given.nodes;
  const CellsAmongNodes x(setup, old, 0);
  const CellsAmongNodes y(setup, old, 1);
  const auto before = [](const CellsAmongNodes& axis) { return axis.start < -0.51 ? 1 : 0; };
  const auto count = [&](const CellsAmongNodes& axis) {
    const bool has_rim_after = axis.edge(axis.cells) > static_cast<double>(axis.nodes) - 0.49;
    return before(axis) + axis.nodes + (has_rim_after ? 1 : 0);
  };
  const Nodes nodes{count(x), count(y), old.x - before(x) * old.dx, old.y - before(y) * old.dy,
                    old.dx,   old.dy};
  std::vector<double> values(nodes.columns * nodes.rows);
  for (std::int64_t row = 0; row < old.rows; ++row) {
    std::copy_n(&given.values[row * old.columns], old.columns,
                &values[(row + before(y)) * nodes.columns + before(x)]);
  }
  return {std::move(values), nodes};
}

double greatest_displacement(const Case& setup) {
  double greatest = 0;
  for (const Surface& frame : setup.movement.displacements) {
    for (const double value : frame.values) greatest = max(greatest, std::fabs(value));
  }
  return greatest;
}

std::optional<RefinementRegion> region_of_movement(const Case& setup) {
  const BedMovement& movement = setup.movement;
  if (movement.times.empty() || movement.times.back() <= 0) return std::nullopt;
  const double least = 0.01 * greatest_displacement(setup);
  const Box coarse = setup.box_of(0, 0, 0);
  Box box{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL};
  double nodes_a_cell = 0;
  for (const Surface& frame : movement.displacements) {
    if (frame.is_constant()) continue;
    const Nodes& nodes = frame.nodes;
    nodes_a_cell = max(nodes_a_cell, max((coarse.east - coarse.west) / nodes.dx,
                                         (coarse.north - coarse.south) / nodes.dy));
    for (std::int64_t k = 0; k < nodes.columns * nodes.rows; ++k) {
      if (std::fabs(frame.values[k]) <= least) continue;
      const std::int64_t row = k / nodes.columns;
      const double x = nodes.x + static_cast<double>(k % nodes.columns) * nodes.dx;
      const double y = nodes.y + static_cast<double>(row) * nodes.dy;
      box = {min(box.west, x - nodes.dx), max(box.east, x + nodes.dx), min(box.south, y - nodes.dy),
             max(box.north, y + nodes.dy)};
    }
  }
  int level = 0;
  while (level < setup.domain.max_level && nodes_a_cell > std::ldexp(1.001, level)) ++level;
  if (level == 0 || box.fraction_of(setup.extent) == 0) return std::nullopt;
  return RefinementRegion{{box}, level, setup.domain.max_level, 0, movement.times.back()};
}

}  // namespace skerry::shallow_water
