#pragma once

// Where the water on a DEM goes.

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

namespace skerry::basin {

using Cell = std::int32_t;  ///< row * columns + column, with row 0 the southernmost
using Mask = std::vector<std::uint8_t>;

struct Dem {
  struct Spacing {
    double east, north;  ///< [m]
  };

  /// In the order of ESRI's codes: east, south-east, south and on.
  static constexpr std::array<int, 8> east_of = {1, 1, 0, -1, -1, -1, 0, 1};
  static constexpr std::array<int, 8> north_of = {0, -1, -1, -1, 0, 1, 1, 1};

  int rows = 0, columns = 0;
  std::vector<double> heights;   ///< [m]; NaN for no data
  std::vector<Spacing> spacing;  ///< by row

  Cell size() const { return rows * columns; }
  double area_km2(Cell cell) const;
  double distance(Cell cell, int direction) const;  ///< [m]

  /// -1 off the grid.
  Cell neighbour(Cell cell, int direction) const;

  /// Whether a neighbour is off the grid or has no data.
  bool is_on_edge(Cell cell) const;
};

/// Gives heights to the holes without data that the edge does not reach, since water would vanish
/// in them. Returns their cells.
std::vector<Cell> fill_voids(Dem& dem);

/// D8 directions (O'Callaghan & Mark 1984) on the surface that a priority flood has filled (Barnes
/// et al. 2014).
struct Drainage {
  static constexpr std::int8_t none = -1;

  /// Of the whole DEM, which drains over its edges.
  explicit Drainage(const Dem& dem);

  /// Of the cells of a mask, which all drain to the outlets if they are joined to one.
  Drainage(const Dem& dem, const Mask& inside, const std::vector<Cell>& outlets);

  /// Of the cells within three of `near`, the nearest that drains at least half as much as the
  /// largest; -1 if none drains anywhere.
  Cell snap(const Dem& dem, Cell near) const;

  /// The cells whose water passes a hollow deeper than `depth` before it leaves the mask.
  Mask above_hollows(const Dem& dem, const Mask& inside, double depth) const;

  std::vector<std::int8_t> directions;
  std::vector<Cell> order;  ///< each after the cell that it drains to
  std::vector<float> filled;
  std::vector<double> upstream_km2;  ///< with the cell's own

 private:
  void flood(const Dem& dem, Mask open, const std::vector<Cell>& outlets, bool keeps_outlets);
};

}  // namespace skerry::basin
