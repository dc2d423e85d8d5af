#pragma once

// What `basin init` learns from the DEM, and basin.nc, which keeps it for the other jobs.

#include "basin/units.hpp"
#include "io/plot/canvas.hpp"
#include "io/raster.hpp"
#include "workflows/basin/config.hpp"

#include <skerry/workflows/session.hpp>

namespace skerry::workflows::basins {

struct Terrain {
  struct Gauge {
    double x, y;      ///< of its cell
    double area_km2;  ///< of all that lies upstream
    int downstream;   ///< the next gauge, or -1
    double reach_km;  ///< to that one
  };

  struct Point {
    double x, y, longitude, latitude, elevation;
  };

  /// Throws InputError if the folder has no basin.nc, or one of other settings.
  static Terrain read(const Config& config);

  double area_km2() const;
  double mean_elevation() const;

  /// How far a place lies east and north of the basin's middle [km].
  std::array<double, 2> offset_km(double place_longitude, double place_latitude) const;

  std::vector<Gauge> gauges;
  std::vector<basin::UnitTerrain> units;
  std::vector<Point> points;  ///< [unit][sample]
  double latitude = 0, longitude = 0;
  double metres_per_unit = 1;  ///< of x and y; 0 for degrees
  bool is_placed = false;      ///< on the globe by the DEM itself, not by the user's middle
};

/// A Terrain with its maps.
struct Delineation {
  /// Warns of a basin that looks wrong. Throws InputError.
  Delineation(const Session& session, const Config& config);

  void write(const std::string& path, const Session& session, const Config& config) const;
  io::plot::Canvas draw() const;

  Terrain terrain;
  io::Raster grid;  ///< without its values, which are in `dem`
  basin::Dem dem;
  std::optional<basin::Drainage> drainage;
  std::vector<basin::Cell> outlets;   ///< by gauge
  std::vector<std::int32_t> unit_of;  ///< by cell; -1 outside
};

}  // namespace skerry::workflows::basins
