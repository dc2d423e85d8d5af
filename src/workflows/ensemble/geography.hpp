#pragma once

// Where cells and stations lie on the plane on which noise and analyses measure distance.

#include "workflows/snow/case.hpp"
#include "workflows/spacing.hpp"

#include <skerry/assim/observation.hpp>

namespace skerry::workflows {

struct LatLon {
  double latitude, longitude;
};

/// An equirectangular projection, in km from its origin.
struct Plane {
  LatLon origin;

  assim::Position position(LatLon place) const;
  LatLon place(const assim::Position& position) const;
};

/// A deck's grid. Its cells lie at their own latitude and longitude if the watershed file or the
/// site file has maps of both, or coordinates in degrees. Otherwise the grid's middle lies at the
/// deck's one latitude and longitude.
class Geography {
 public:
  /// The case must hold all cells. Throws InputError.
  explicit Geography(const SnowCase& snow_case);

  const Plane& plane() const { return plane_; }
  const std::vector<assim::Position>& positions() const {
    return positions_;
  }  ///< by simulated cell
  /// 0 if it is unknown.
  double cell_area_km2() const {
    if (y_.is_index || x_.is_index) return 0;
    return std::fabs(size_.north_per_row * size_.east_per_column) / 1e6;
  }

  /// Of a point in the grid's own coordinates.
  assim::Position position(double y, double x) const;

  /// The simulated cell that is nearest, and whether the point lies within it.
  std::pair<std::int64_t, bool> nearest(const assim::Position& point) const;

  /// `elevations` are by simulated cell [m].
  void set_elevations(const std::vector<double>& elevations);

 private:
  assim::Position offset(double y, double x) const;

  const SnowCase& case_;
  Spacing y_, x_;
  CellSize size_;
  Plane plane_;
  std::vector<assim::Position> positions_;
};

// By the standard atmosphere, in m and Pa.
inline double pressure_at(double elevation) {
  return 101325 * std::pow(1 - 2.25577e-5 * elevation, 5.25588);
}
inline double elevation_at(double pressure) {
  return (1 - std::pow(pressure / 101325, 1 / 5.25588)) / 2.25577e-5;
}

}  // namespace skerry::workflows
