#pragma once

// Where cells and stations lie, and the table of stations.

#include "io/hydro/station_report.hpp"
#include "workflows/snow/case.hpp"

#include <skerry/assim/observation.hpp>

namespace skerry::workflows {

using Warnings = std::vector<std::string>;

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
  explicit Geography(const SnowCase& deck);

  const Plane& plane() const { return plane_; }
  const std::vector<assim::Position>& positions() const { return positions_; }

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

  const SnowCase& deck_;
  io::netcdf::Spacing y_, x_;
  io::netcdf::CellSize size_;
  Plane plane_;
  std::vector<assim::Position> positions_;  ///< by simulated cell
};

// By the standard atmosphere, in m and Pa.
inline double pressure_at(double elevation) {
  return 101325 * std::pow(1 - 2.25577e-5 * elevation, 5.25588);
}
inline double elevation_at(double pressure) {
  return (1 - std::pow(pressure / 101325, 1 / 5.25588)) / 2.25577e-5;
}

/// The elevations of a deck's simulated cells: the watershed file's map, or else from the first air
/// pressure.
struct CellElevations {
  /// Throws InputError.
  explicit CellElevations(const SnowCase& deck);

  /// How far a point at `elevation` lies above the height at which a cell's weather holds, if that
  /// is known [m].
  std::optional<double> above(std::int64_t cell, double elevation) const;

  std::vector<double> values;  ///< [m]
  bool is_from_pressure = false;
  bool is_of_weather = true;  ///< false if one pressure serves cells whose temperatures differ
};

/// A cell outside the water balance, whose members predict what is observed there.
struct Station {
  std::string id;
  std::string place;  ///< where it is defined, to start a message with
  LatLon lat_lon = {};
  assim::Position position;
  snow::Site site;
  double precipitation_factor = 1;
  double temperature_offset = 0;
  bool is_assimilated = true;

  std::shared_ptr<const io::hydro::StationReport> report = {};  ///< its weather, or null for:
  std::int64_t cell = -1;   ///< the simulated cell that it copies
  double lapse_offset = 0;  ///< the part of temperature_offset that is due to its height
};

/// The grid that stations may copy.
struct Basin {
  const SnowCase& deck;
  const Geography& geography;
};

/// With their reports. Throws InputError, naming file and line.
std::vector<Station> read_stations(const std::string& path, const std::optional<Basin>& basin,
                                   Warnings& warnings);

/// A copy of the cell nearest to `position`. Throws InputError if that is far.
Station station_on(const Basin& basin, const assim::Position& position, const std::string& id,
                   const std::string& place);

}  // namespace skerry::workflows
