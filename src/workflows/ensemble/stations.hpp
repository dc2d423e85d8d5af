#pragma once

#include "io/hydro/station_report.hpp"
#include "workflows/ensemble/geography.hpp"

namespace skerry::workflows {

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

  std::shared_ptr<const io::hydro::StationReport> report;  ///< its weather, or null for:
  std::int64_t cell = -1;                                  ///< the simulated cell that it copies
  double lapse_offset =
      0;  ///< the part of temperature_offset that its height above that cell makes
};

struct Stations {
  std::vector<Station> all;
  std::vector<std::string> warnings;
};

/// The grid that stations may copy.
struct Basin {
  const SnowCase& deck;
  const Geography& geography;
};

/// With their reports. Throws InputError, naming file and line.
Stations read_stations(const std::string& path, const std::optional<Basin>& basin);

/// A copy of the cell nearest to `position`. Throws InputError if that is far.
Station station_on(const Basin& basin, const assim::Position& position, const std::string& id,
                   const std::string& place);

}  // namespace skerry::workflows
