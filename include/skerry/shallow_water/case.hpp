#pragma once

// What defines a run of shallow water. Heights are positive upward. Units are SI, but for
// x and y, whose unit the case states.

#include <skerry/core/arithmetic.hpp>
#include <skerry/mesh/setup.hpp>

#include <array>
#include <optional>
#include <utility>
#include <vector>

namespace skerry::shallow_water {

/// Where the values of a regular grid lie.
struct Nodes {
  std::int64_t columns = 1, rows = 1;
  double x = 0, y = 0;    ///< of the south-western node
  double dx = 1, dy = 1;  ///< positive
};

/// A function of position: a constant, or bilinear between nodes and constant beyond them.
struct Surface {
  Surface(double constant = 0) : values{constant} {}
  Surface(std::vector<double> at_nodes, const Nodes& where)
      : values(std::move(at_nodes)), nodes(where) {}

  bool is_constant() const { return values.size() == 1; }

  std::vector<double> values;  ///< row by row toward greater y
  Nodes nodes;
};

struct Box {
  double west, east, south, north;

  SKERRY_ANYWHERE double x() const { return (west + east) / 2; }
  SKERRY_ANYWHERE double y() const { return (south + north) / 2; }
  SKERRY_ANYWHERE bool contains(double at_x, double at_y) const {
    return at_x >= west && at_x <= east && at_y >= south && at_y <= north;
  }

  /// The fraction of `cell` that lies within this box.
  SKERRY_ANYWHERE double fraction_of(const Box& cell) const {
    return positive_part(min(east, cell.east) - max(west, cell.west)) / (cell.east - cell.west) *
           (positive_part(min(north, cell.north) - max(south, cell.south)) /
            (cell.north - cell.south));
  }
};

/// Initial water that replaces what lies below it.
struct Patch {
  Box box;
  bool is_round;  ///< the circle within the box, which is then a square
  double level, u = 0, v = 0;
};

/// Bounds on the refinement level of the cells in a box, for a time. A `min_level` wins.
struct RefinementRegion {
  Box box;
  int min_level, max_level;
  double from = 0, until = HUGE_VAL;

  SKERRY_ANYWHERE bool is_timed() const { return from > 0 || until < HUGE_VAL; }
};

enum class BoundaryKind {
  wall,
  open,   ///< waves leave; outside lies the initial water
  level,  ///< the level is held, so waves reflect
  wave    ///< the level is that of the incoming wave; other waves leave
};

struct Boundary {
  BoundaryKind kind = BoundaryKind::wall;
  /// For `level` and `wave`. One row is a constant. Between several the level is linear, and after
  /// the last the side is open.
  std::vector<double> times, levels;
};

/// What refines the mesh.
enum class Criterion {
  surface,         ///< the surface's jump between neighbours, in metres
  relative_depth,  ///< the depth's jump as a fraction, as in CLAMR
  wave             ///< as `surface`, and also the surface's distance from its initial level
};

/// The defaults are those of a case file.
struct Case {
  static constexpr double highest = 1e5;  ///< bounds all heights and, negated, means no water
  static constexpr double fastest = 1e3;  ///< bounds the initial velocities

  mesh::Domain domain;
  Box extent = {0, 1, 0, 1};
  std::array<double, 2> metres_per_unit = {1, 1};  ///< of x and y
  double gravity = 9.81;
  double dry_depth = 1e-6;  ///< shallower water is at rest
  Surface bed, manning;

  /// Gives each finest cell the mean of a finer grid, and not the value at its centre.
  bool averages_surfaces = true;
  bool keeps_crests = true;  ///< of levees that those means would flatten

  Surface level = -highest, u, v;  ///< at the start
  std::vector<Patch> patches;
  std::array<Boundary, 4> boundaries;  ///< by mesh::Side

  Criterion criterion = Criterion::surface;
  std::optional<double> tolerance;  ///< by default, a fraction of the height of the case's waves
  std::vector<RefinementRegion> regions;

  double courant = 0.45;   ///< the Courant number, at most 0.5
  double min_step = 1e-9;  ///< a flow that needs a shorter step counts as unstable
  double max_step = HUGE_VAL;

  std::optional<int> raster_level;  ///< of rasters and maps; default: the finest within 2^22 pixels
  bool keeps_maps = true;
  double arrival_change = 0.01;  ///< of depth, that counts as the wave's arrival

  /// Of a coarse cell [m].
  double coarse_width() const {
    return (extent.east - extent.west) / static_cast<double>(domain.nx) * metres_per_unit[0];
  }
  double coarse_height() const {
    return (extent.north - extent.south) / static_cast<double>(domain.ny) * metres_per_unit[1];
  }

  /// Where the cell (i, j, split) lies.
  Box box_of(std::int64_t i, std::int64_t j, int split) const;

  /// The finest level whose whole grid has at most `cells` cells, or else 0.
  int finest_level_within(double cells) const;

  /// The level of the raster's pixels, and their centres.
  int pixel_level() const { return raster_level.value_or(finest_level_within(0x1p22)); }
  Nodes pixels() const;
};

}  // namespace skerry::shallow_water
