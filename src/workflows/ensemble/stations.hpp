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

/// A cell outside the water balance, whose members predict what is observed there.
struct Station {
  std::string id;
  std::string place;  ///< where it is defined, to start a message with
  LatLon lat_lon = {};
  assim::Position position;
  snow::Site site;
  double precipitation_factor = 1;
  double temperature_offset = 0;
  double local_share = 0;  ///< of the variance of its noise, which no other place has
  bool is_assimilated = true;

  std::shared_ptr<const io::hydro::StationReport> report = {};  ///< its weather, or null for:
  std::int64_t cell = -1;   ///< the simulated cell that it copies
  double lapse_offset = 0;  ///< the part of temperature_offset that is due to its height
  std::optional<std::array<int, 2>> fitted_days = {};  ///< the first and the last, of its report
};

/// A deck's grid. Its cells lie at their own latitude and longitude if the watershed file or the
/// site file has maps of both, or coordinates in degrees. Otherwise the grid's middle lies at the
/// deck's one latitude and longitude.
class Geography {
 public:
  /// The case must hold all cells. Throws InputError.
  explicit Geography(const SnowCase& snow_case);

  /// Puts a station at a point in the grid's own coordinates.
  void locate(Station& station, double y, double x) const;

  /// Makes a station a copy of the simulated cell that is nearest. Returns how far it is from that
  /// cell's centre, or 0 if it lies within [km]. Throws InputError if that is far.
  double copy_nearest(Station& station) const;

  const SnowCase& deck;
  Plane plane;
  std::vector<assim::Position> positions;  ///< by simulated cell
  double cell_area_km2 = 0;                ///< 0 if it is unknown

 private:
  /// From the grid's middle, by its own coordinates.
  assim::Position offset(double y, double x) const;
  assim::Position offset(std::int64_t index) const;

  io::netcdf::Spacing y_, x_;
  io::netcdf::CellSize size_;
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

/// With their reports. `basin`, whose cells they may copy, can be null. Throws InputError, naming
/// file and line.
std::vector<Station> read_stations(const std::string& path, const Geography* basin,
                                   Warnings& warnings);

/// A fit holds only while a thermometer reads as it did then. Gives the stations that have
/// fitted_days reports without their drift since, and warns of a large one within these days.
void remove_drifts(std::vector<Station>& stations, int first_day, int last_day, Warnings& warnings);

}  // namespace skerry::workflows
