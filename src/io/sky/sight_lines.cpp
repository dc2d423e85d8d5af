#include "io/csv_table.hpp"
#include "io/sky/targets.hpp"

#include <skerry/core/require.hpp>

#include <cmath>

namespace skerry::io::sky {

SightLines read_sight_lines(const std::string& path, const Frame& wanted) {
  std::optional<CoordinateNames> names;
  CsvTable table(
      path,
      [&](const CsvTable& candidate) {
        names = find_coordinates(
            [&](const std::string& name) { return candidate.find_column(name).has_value(); },
            wanted);
        return names.has_value();
      },
      "lon and lat (or ra and dec, or glon and glat)");
  const std::size_t lon = table.find_column(names->lon).value();
  const std::size_t lat = table.find_column(names->lat).value();

  SightLines lines{{}, Frame::of(names->lon)};
  const auto degrees = [&](std::size_t column) {  // "RA (J2000)" names a frame, not a unit
    const std::string& unit = table.unit(column);
    if (unit != "J2000" && unit != "B1950") return degrees_in(unit, table.place());
    lines.frame = Frame::of(names->lon, "", std::stod(unit.substr(1)));
    return 1.0;
  };
  const double lon_unit = degrees(lon);
  const double lat_unit = degrees(lat);
  while (table.next_row()) {
    lines.positions.lon.push_back(table.number(lon) * lon_unit);
    const double latitude = lines.positions.lat.emplace_back(table.number(lat) * lat_unit);
    SKERRY_REQUIRE(std::fabs(latitude) <= 90,
                   table.place() << ": the latitude " << latitude
                                 << " is outside [-90, 90]; are the columns swapped?");
  }
  SKERRY_REQUIRE(!lines.positions.lon.empty(), path << ": no sight line follows the header");
  return lines;
}

}  // namespace skerry::io::sky
