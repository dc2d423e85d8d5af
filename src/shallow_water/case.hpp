#pragma once

// What defines a run of shallow water. Heights are positive upward. Units are SI, but for
// x and y, whose unit the case states.

#include <skerry/core/arithmetic.hpp>
#include <skerry/mesh/setup.hpp>

#include <array>
#include <optional>
#include <vector>

namespace skerry::mesh::water {

/// Evenly spaced values, row by row toward greater y.
struct Nodes {
  std::int64_t columns = 1, rows = 1;
  double x = 0, y = 0;  ///< of the first
  double dx = 1, dy = 1;
};

/// A function of position: bilinear between nodes, and constant beyond them.
struct SurfaceView {
  const double* values;  ///< null if it is constant
  double constant;
  Nodes nodes;

  SKERRY_ANYWHERE double at(double x, double y) const {
    return values == nullptr ? constant
                             : between_nodes((x - nodes.x) / nodes.dx, (y - nodes.y) / nodes.dy);
  }

  /// At a column and a row that need not be whole. Not for a constant.
  SKERRY_ANYWHERE double between_nodes(double x, double y) const {
    x = clamp(x, 0.0, static_cast<double>(nodes.columns - 1));
    y = clamp(y, 0.0, static_cast<double>(nodes.rows - 1));
    const auto column = static_cast<std::int64_t>(x);
    const auto row = static_cast<std::int64_t>(y);
    const double below = along(row, column, x);
    return below + (y - static_cast<double>(row)) *
                       (along(min(row + 1, nodes.rows - 1), column, x) - below);
  }

  SKERRY_ANYWHERE double along(std::int64_t row, std::int64_t column, double x) const {
    const double* own = values + row * nodes.columns;
    return own[column] + (x - static_cast<double>(column)) *
                             (own[min(column + 1, nodes.columns - 1)] - own[column]);
  }
};

struct Surface {
  std::vector<double> values = {0};
  Nodes nodes = {};

  bool is_constant() const { return values.size() == 1; }
  SurfaceView view() const { return {is_constant() ? nullptr : values.data(), values[0], nodes}; }
};

struct Box {
  double west, east, south, north;

  SKERRY_ANYWHERE double x() const { return (west + east) / 2; }
  SKERRY_ANYWHERE double y() const { return (south + north) / 2; }
  SKERRY_ANYWHERE bool holds(double at_x, double at_y) const {
    return at_x >= west && at_x <= east && at_y >= south && at_y <= north;
  }

  /// The share of `cell` that lies within.
  SKERRY_ANYWHERE double share_of(const Box& cell) const {
    return positive_part(min(east, cell.east) - max(west, cell.west)) / (cell.east - cell.west) *
           (positive_part(min(north, cell.north) - max(south, cell.south)) /
            (cell.north - cell.south));
  }
};

/// Initial water that replaces what lies below it.
struct Patch {
  Box box;
  bool is_round;  ///< the circle within the box
  double level, u, v;
};

/// Bounds on the levels of cells, for a time.
struct LevelLimit {
  Box box;
  int least, most;
  double from, until;

  SKERRY_ANYWHERE bool is_timed() const { return from > 0 || until < HUGE_VAL; }
};

enum class Edge {
  wall,
  open,   ///< waves leave; outside lies the water of the start
  level,  ///< is held, so waves reflect
  wave    ///< the level of what comes in; waves leave
};

struct Boundary {
  Edge kind = Edge::wall;
  std::vector<double> times, levels;  ///< linear between them, and open after the last of several
};

/// What the mesh follows.
enum class Criterion {
  surface,         ///< its jump between neighbours, in metres
  relative_depth,  ///< CLAMR's jump
  wave             ///< also the surface's distance from that of the start
};

struct Case {
  Domain domain;
  Box extent = {0, 1, 0, 1};
  std::array<double, 2> metres_a_unit = {1, 1};  ///< of x and y
  double gravity = 9.81;
  double dry_depth = 1e-6;
  double courant = 0.45;
  Surface bed, manning;
  /// Heights of the right and the top face of each finest cell, row by row, where a ridge parts it
  /// from its neighbour; else minus infinity. May be empty.
  std::vector<double> crests;
  Surface level, u, v;  ///< at the start
  std::vector<Patch> patches;
  std::array<Boundary, 4> boundaries;  ///< by Side

  Criterion criterion = Criterion::surface;
  std::optional<double> tolerance;  ///< by default, a share of the height of the case's waves
  std::vector<LevelLimit> limits;

  int raster_level = 0;
  bool keeps_maps = false;
  double arrival_change = 0.01;  ///< of depth, that counts as the wave's arrival

  // [m]
  double coarse_width() const {
    return (extent.east - extent.west) / static_cast<double>(domain.nx) * metres_a_unit[0];
  }
  double coarse_height() const {
    return (extent.north - extent.south) / static_cast<double>(domain.ny) * metres_a_unit[1];
  }

  std::int64_t raster_columns() const { return domain.nx << raster_level; }
  std::int64_t raster_rows() const { return domain.ny << raster_level; }
};

}  // namespace skerry::mesh::water
