#pragma once

// What defines a run of shallow water. Units are SI, and heights are positive upward.

#include "core/arithmetic.hpp"

#include <skerry/mesh/setup.hpp>

#include <array>
#include <vector>

namespace skerry::mesh::water {

/// Evenly spaced values, row by row toward greater y.
struct Nodes {
  std::int64_t columns = 1, rows = 1;
  double x = 0, y = 0;  ///< of the first
  double dx = 1, dy = 1;
};

/// A function of position: bilinear between nodes, and constant beyond them.
struct Surface {
  std::vector<double> values = {0};
  Nodes nodes = {};

  bool is_constant() const { return values.size() == 1; }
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
    return positive_part(smaller(east, cell.east) - larger(west, cell.west)) /
           (cell.east - cell.west) *
           (positive_part(smaller(north, cell.north) - larger(south, cell.south)) /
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
};

enum class Edge { wall, open, level };

struct Boundary {
  Edge kind = Edge::wall;
  std::vector<double> times, levels;  ///< linear between them, and open after the last of several
};

/// The jump between neighbours that the mesh follows.
enum class Criterion {
  surface,        ///< in metres; cells merge below a quarter of the tolerance
  relative_depth  ///< CLAMR's; cells merge below half of it
};

struct Case {
  Domain domain;
  Box extent = {0, 1, 0, 1};
  double gravity = 9.81;
  double dry_depth = 1e-6;
  double courant = 0.45;
  Surface bed, manning;
  Surface level, u, v;  ///< at the start
  std::vector<Patch> patches;
  std::array<Boundary, 4> boundaries;  ///< by Side

  Criterion criterion = Criterion::surface;
  double tolerance = 0.01;
  std::vector<LevelLimit> limits;

  int raster_level = 0;
  bool keeps_maps = false;
  double arrival_change = 0.01;  ///< of depth, that counts as the wave's arrival

  std::int64_t raster_columns() const { return domain.nx << raster_level; }
  std::int64_t raster_rows() const { return domain.ny << raster_level; }
};

}  // namespace skerry::mesh::water
