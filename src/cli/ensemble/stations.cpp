#include "cli/ensemble/stations.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/csv_table.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <set>

namespace skerry::cli {
namespace {

class StationTable {
 public:
  StationTable(const std::string& path, const std::optional<Basin>& basin)
      : folder_(std::filesystem::path(path).parent_path()),
        basin_(basin),
        table_(
            path,
            [&](const io::CsvTable& t) {
              return t.find_column("id") &&
                     ((t.find_column("latitude") && t.find_column("longitude")) ||
                      (basin && t.find_column("y") && t.find_column("x")));
            },
            "id, latitude, longitude, elevation_m") {}

  Stations read() {
    Stations stations{{}, unknown_columns()};
    std::set<std::string> ids;
    while (table_.next_row()) {
      stations.all.push_back(row(stations.warnings));
      const std::string& id = stations.all.back().id;
      SKERRY_REQUIRE(!id.empty() && id != "all" && ids.insert(id).second,
                     table_.place()
                         << ": id is " << io::excerpt(id)
                         << ", but each station needs one of its own, other than \"all\"");
    }
    SKERRY_REQUIRE(!stations.all.empty(), table_.place() << ": there are no rows below the header");
    if (basin_) return stations;
    const Plane plane = plane_of(stations.all);
    for (Station& station : stations.all)
      station.position = at(plane.position(station.lat_lon), station.position.elevation);
    return stations;
  }

 private:
  static assim::Position at(assim::Position position, double elevation) {
    return {position.x, position.y, elevation};
  }

  static Plane plane_of(const std::vector<Station>& stations) {
    const LatLon first = stations[0].lat_lon;
    LatLon mean = first;
    const auto count = static_cast<double>(stations.size());
    for (const Station& station : stations) {
      mean.latitude += (station.lat_lon.latitude - first.latitude) / count;
      mean.longitude += std::remainder(station.lat_lon.longitude - first.longitude, 360) / count;
    }
    return {mean};
  }

  std::vector<std::string> unknown_columns() const {
    std::vector<std::string> known = {"id",
                                      "name",
                                      "elevation_m",
                                      "file",
                                      "precipitation_factor",
                                      "temperature_offset",
                                      "assimilate",
                                      "y",
                                      "x"};
    known.insert(known.end(), io::ueb::site_codes.begin(), io::ueb::site_codes.end());
    std::vector<std::string> others = table_.headings();
    for (const std::string& name : known) {
      if (const auto column = table_.find_column(name)) others[*column].clear();
    }
    others.erase(std::remove(others.begin(), others.end(), ""), others.end());
    if (others.empty()) return {};
    return {
        fmt::format("{}: the column(s) {} are not used", table_.place(), fmt::join(others, ", "))};
  }

  std::string text(const std::string& name) const {
    const auto column = table_.find_column(name);
    return column ? table_.text(*column) : "";
  }

  double number(const std::string& name, double low, double high,
                std::optional<double> otherwise = {}) const {
    if (text(name).empty() && otherwise) return *otherwise;
    SKERRY_REQUIRE(table_.find_column(name), table_.place() << ": " << name << " has no value");
    const double value = table_.number(table_.column(name));
    SKERRY_REQUIRE(value >= low && value <= high, table_.place() << ": " << name << " is " << value
                                                                 << ", but must be from " << low
                                                                 << " to " << high);
    return value;
  }

  Station row(std::vector<std::string>& warnings) const {
    const std::string file = text("file");
    SKERRY_REQUIRE(
        basin_ || !file.empty(),
        table_.place()
            << ": file has no value; without a model each station needs its own weather");
    Station station{text("id"), table_.place(), {}, {}, {}, 1, 0, true, nullptr, -1};
    if (basin_ && text("latitude").empty() && table_.find_column("y")) {
      station.position = basin_->geography.position(number("y", -1e9, 1e9), number("x", -1e9, 1e9));
      station.lat_lon = basin_->geography.plane().place(station.position);
    } else {
      station.lat_lon = {number("latitude", -90, 90), number("longitude", -360, 360)};
      if (basin_) station.position = basin_->geography.plane().position(station.lat_lon);
    }
    if (file.empty()) {
      copy_cell(station, warnings);
    } else {
      station.position.elevation = number("elevation_m", -500, 9000);
      station.report = std::make_shared<io::hydro::StationReport>(
          io::hydro::read_station_report(folder_ / file));
      station.site.latitude = station.lat_lon.latitude;
      station.site.longitude = station.lat_lon.longitude;
    }
    read_site(station.site);
    station.precipitation_factor = number("precipitation_factor", 0, 100, 1);
    station.temperature_offset = number("temperature_offset", -30, 30, 0);
    const std::string flag = upper_case(text("assimilate"));
    station.is_assimilated = !(flag == "FALSE" || flag == "NO" || flag == "0");
    SKERRY_REQUIRE(
        !station.is_assimilated || flag.empty() || flag == "TRUE" || flag == "YES" || flag == "1",
        table_.place() << ": assimilate is " << io::excerpt(text("assimilate"))
                       << ", but must be true or false");
    return station;
  }

  void copy_cell(Station& station, std::vector<std::string>& warnings) const {
    const auto [cell, is_inside] = basin_->geography.nearest(station.position);
    const LatLon given = station.lat_lon;
    station = station_on(*basin_, station.position, station.id, station.place);
    station.lat_lon = given;
    if (is_inside) return;
    station.position.elevation = number("elevation_m", -500, 9000, station.position.elevation);
    const assim::Position& centre = basin_->geography.positions()[cell];
    warnings.push_back(fmt::format(
        "{}: station {} has no file and lies outside the basin, so it copies {}, {:.3g} km away",
        table_.place(), station.id,
        basin_->deck.watershed().describe(basin_->deck.simulated()[cell]),
        std::hypot(centre.x - station.position.x, centre.y - station.position.y)));
  }

  void read_site(snow::Site& site) const {
    snow::detail::Entries entries = snow::detail::entries_of(site);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      const std::string code = io::ueb::site_codes[k];
      if (code != "latitude" && code != "longitude")
        entries[k] = number(code, -HUGE_VAL, HUGE_VAL, entries[k]);
    }
    const auto fault =
        snow::detail::site_fault(entries, basin_ ? basin_->deck.parameters() : snow::Parameters{});
    SKERRY_REQUIRE(!fault, table_.place() << ": " << fault->cause);
    site = snow::detail::site_from(entries);
  }

  std::filesystem::path folder_;
  const std::optional<Basin>& basin_;
  io::CsvTable table_;
};

}  // namespace

Stations read_stations(const std::string& path, const std::optional<Basin>& basin) {
  return StationTable(path, basin).read();
}

Station station_on(const Basin& basin, const assim::Position& position, const std::string& id,
                   const std::string& place) {
  const auto [cell, is_inside] = basin.geography.nearest(position);
  const assim::Position& centre = basin.geography.positions()[cell];
  // Within the cell it gets the cell's own noise and analyses, and so equals it.
  return {id,
          place,
          basin.geography.plane().place(position),
          is_inside ? centre : assim::Position{position.x, position.y, centre.elevation},
          basin.deck.site(cell),
          1,
          0,
          true,
          nullptr,
          cell};
}

}  // namespace skerry::cli
