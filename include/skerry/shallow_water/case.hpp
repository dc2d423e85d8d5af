#pragma once

// What defines a run of shallow water. Heights are positive upward. Units are SI, but for
// x and y, whose unit the case states.

#include <skerry/core/arithmetic.hpp>
#include <skerry/mesh/setup.hpp>

#include <array>
#include <functional>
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

/// Some of a grid's nodes.
struct NodeWindow {
  std::int64_t column, row;  ///< the first
  std::int64_t columns, rows;
};

/// A function of position: a constant, or bilinear between nodes and constant beyond them.
struct Surface {
  Surface(double constant = 0) : values{constant} {}
  Surface(std::vector<double> at_nodes, const Nodes& where)
      : values(std::move(at_nodes)), nodes(where) {}

  bool is_constant() const { return values.size() == 1; }

  std::vector<double> values;  ///< row by row toward greater y
  Nodes nodes;
  bool is_stepwise =
      false;  ///< each place has its nearest node's value, as for land use; no bed is

  /// For a bed without `values`, which is too large to hold: those of a window, row by row. It is
  /// called throughout the run, by many threads at once.
  std::function<std::vector<double>(const NodeWindow&)> read;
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

using Point = std::array<double, 2>;  ///< x and y
using Line = std::vector<Point>;      ///< straight from each point to the next
using Polygon = std::vector<Line>;    ///< its outline, then those of its holes

/// A box, a circle or polygons. It holds the finest cells whose centres lie in it.
struct Shape {
  Box box;                             ///< around the circle or the polygons
  bool is_round = false;               ///< the circle within the box, which is then a square
  std::vector<Polygon> polygons = {};  ///< or else the union of these

  static Shape circle(const Point& centre, double radius);
  static Shape of(std::vector<Polygon> polygons);
};

/// A survey that replaces the beds before it within its extent, wherever it is not NaN.
struct NestedBed {
  Surface heights;
  Box extent;
};

/// Raises add up, and of two zones the later one's roughness wins.
struct GroundZone {
  static constexpr double most_raise = 1e4;

  Shape shape;
  std::optional<double> manning = {};
  double raise = 0;  ///< of the bed, as for a house [m]
};

/// A rectangle that slips at the start, in an elastic half-space (Okada 1985). It dips to the right
/// of its strike.
struct Fault {
  static constexpr double shortest = 1e-3, longest = 1e7, most_slip = 1e3;

  double x, y, depth;          ///< of the middle of its top edge
  double length, width, slip;  ///< [m]
  double strike;               ///< clockwise from north, or from y [degrees]
  double dip, rake;            ///< [degrees]; a rake of 90 is a thrust
};

/// How far the bed has risen [m]: not at all before the first time, linearly between the times, and
/// as in the last frame after that. Beyond a frame's nodes it has not moved.
struct BedMovement {
  static constexpr double most_displacement = 1e4;

  std::vector<double> times;
  std::vector<Surface> displacements;
};

/// Initial water that replaces what lies below it. A cell that the rim of a box or a circle cuts
/// gets its share.
struct Patch {
  Shape shape;
  double level, u = 0, v = 0;
};

/// Linear between its rows, and constant before the first. One row is a constant.
struct Series {
  std::vector<double> times, values;
};

/// Bounds on the refinement level of the cells in a shape, for a time. A `min_level` wins.
struct RefinementRegion {
  Shape shape;
  int min_level, max_level;
  double from = 0, until = HUGE_VAL;
};

enum class BoundaryKind {
  wall,
  open,          ///< waves leave; outside lies the initial water
  level,         ///< the level is held, so waves reflect
  wave,          ///< the level is that of the incoming wave; other waves leave
  outfall,       ///< a free drop, over which the flow is critical or faster
  normal_depth,  ///< Manning's discharge for a given slope leaves
  discharge      ///< a given discharge enters, shared as h^(5/3) / n under a level surface
};

struct Boundary {
  BoundaryKind kind = BoundaryKind::wall;
  /// Levels [m], after the last of which the side is open, or discharges [m^3/s], whose last holds.
  Series series = {};
  double slope = 0;  ///< for `normal_depth`
};

/// A part of a side with a boundary of its own. Of two that overlap, the later wins.
struct Stretch {
  int side;         ///< a mesh::Side
  double from, to;  ///< in y for the left and the right side, and else in x
  Boundary boundary;
};

/// Water that arrives evenly over a shape, and at rest.
struct Inflow {
  Shape shape;
  Series discharge;  ///< [m^3/s]; its last value holds
};

/// Each rate [m/s] holds from its time until the next. Before the first there is none.
struct Rain {
  std::vector<double> times;
  std::vector<Surface> rates;
};

enum class InfiltrationKind { none, initial_and_continuing, green_ampt };

struct Infiltration {
  InfiltrationKind kind = InfiltrationKind::none;
  Surface rate = 0;     ///< the continuing loss, or the saturated conductivity [m/s]
  Surface initial = 0;  ///< the first loss [m]
  Surface suction = 0;  ///< at the wetting front [m]
  Surface deficit = 0;  ///< of the soil's moisture, as a share of its volume
};

/// Passes coefficient * head^1.5 for each metre of its line, and less when drowned.
struct Weir {
  Line line;
  double crest;
  double coefficient = 1.705;  ///< [m^0.5/s]
};

/// A pipe if it has no height, and else a box.
struct Culvert {
  Point from, to;
  double width;  ///< or the pipe's diameter [m]
  double height = 0;
  std::optional<double> invert = {};  ///< by default the higher of the beds at its ends
  double coefficient = 0.6;           ///< of discharge, with both ends drowned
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
  static constexpr double earth_coriolis = 2 * 7.2921e-5;

  mesh::Domain domain;
  Box extent = {0, 1, 0, 1};
  std::array<double, 2> metres_per_unit = {1, 1};  ///< of x and y
  bool is_on_sphere = false;  ///< x and y are then a longitude and a latitude, in degrees
  double earth_radius = 6371000;
  double coriolis = 0;  ///< f on a plane, and on the sphere f at the north pole [1/s]
  double gravity = 9.81;
  double dry_depth = 1e-6;  ///< shallower water is at rest
  Surface bed, manning;     ///< the bed may be NaN where nested beds or walls take its place
  std::vector<NestedBed> nested_beds;
  bool gaps_are_walls = false;  ///< a finest cell without a bed is solid, and not refused
  std::vector<GroundZone> zones;

  // The depth of the water stays as these move the bed.
  std::vector<Fault> faults;
  BedMovement movement;

  /// Gives each finest cell the mean of a finer grid, and not the value at its centre.
  bool averages_surfaces = true;
  bool keeps_crests = true;  ///< of levees that those means would flatten

  Surface level = -highest, u, v;  ///< at the start
  std::vector<Patch> patches;
  std::array<Boundary, 4> boundaries;  ///< by mesh::Side
  std::vector<Stretch> stretches;
  std::vector<Inflow> inflows;
  Rain rain;
  Infiltration infiltration;
  std::vector<Weir> weirs;
  std::vector<Culvert> culverts;
  std::vector<Line> sections;  ///< through which the discharge is measured

  Criterion criterion = Criterion::surface;
  std::optional<double> tolerance;  ///< by default, a fraction of the height of the case's waves
  std::vector<RefinementRegion> regions;

  /// Lets a cell take 2, 4, 8 or 16 of the shortest step at once. The default where the mesh
  /// adapts.
  std::optional<bool> has_local_steps;
  double courant = 0.95;   ///< the sum of the Courant numbers along x and y, at most 1
  double min_step = 1e-9;  ///< a flow that needs a shorter step counts as unstable
  double max_step = HUGE_VAL;

  std::optional<int> raster_level;  ///< of rasters and maps; default: the finest within 2^22 pixels
  bool keeps_maps = true;
  double arrival_change = 0.01;  ///< of depth, that counts as the wave's arrival

  bool takes_local_steps() const { return has_local_steps.value_or(domain.max_level > 0); }

  /// Where the cell (i, j, split) lies.
  Box box_of(std::int64_t i, std::int64_t j, int split) const;

  /// The finest level whose whole grid has at most `cells` cells, or else 0.
  int finest_level_within(double cells) const;

  /// The level of the raster's pixels, and their centres.
  int pixel_level() const { return raster_level.value_or(finest_level_within(0x1p22)); }
  Nodes pixels() const;
};

}  // namespace skerry::shallow_water
