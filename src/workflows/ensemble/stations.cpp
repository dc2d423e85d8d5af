#include "workflows/ensemble/stations.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/text_file.hpp"
#include "workflows/ensemble/heights.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <set>

namespace skerry::workflows {
namespace {

using io::Quantity;

constexpr double lapse_rate = -6.5e-3;  // [K/m], of the standard atmosphere

const Quantity latitudes{{"latitude", "lat"}, {"degrees"}, false};
const Quantity longitudes{{"longitude", "lon", "long"}, {"degrees"}, false};

class StationTable {
 public:
  StationTable(const std::string& path, const std::optional<Basin>& basin)
      : folder_(std::filesystem::path(path).parent_path()),
        basin_(basin),
        table_(
            path,
            [&](const io::CsvTable& t) {
              return t.find_column("id") && ((latitudes.is_in(t) && longitudes.is_in(t)) ||
                                             (basin && t.find_column("y") && t.find_column("x")));
            },
            "id, latitude, longitude, elevation_m") {
    find_columns();
  }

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

  void find_columns() {
    const auto add = [&](const std::string& key, const Quantity& quantity) {
      known_.push_back(key);
      if (const auto column = quantity.find(table_)) numbers_.emplace(key, *column);
    };
    const auto add_plain = [&](const std::string& key, const std::string& unit) {
      known_.push_back(key);
      if (const auto k = table_.find_column(key))
        numbers_[key] = {*k, unit,
                         unit.empty() ? io::Conversion{} : table_.conversion_to(unit, *k)};
    };
    add("latitude", latitudes);
    add("longitude", longitudes);
    add("elevation_m", {{"elevation", "elev", "altitude"}, {"m"}});
    add_plain("precipitation_factor", "1");
    add_plain("temperature_offset", "K");
    if (basin_) {
      const io::ueb::Watershed& grid = basin_->deck.watershed();
      add_plain("y", grid.y().units.empty() ? "m" : grid.y().units);
      add_plain("x", grid.x().units.empty() ? "m" : grid.x().units);
    }
    for (std::size_t k = 0; k < io::ueb::site_codes.size(); ++k) {
      const std::string code = io::ueb::site_codes[k];
      if (code == "latitude" || code == "longitude") continue;
      add_plain(code, code[0] == 'b' ? "K" : io::ueb::site_units[k]);
    }
    // Kelvins here are differences, which a scale's zero does not change.
    for (auto& [key, column] : numbers_) {
      if (column.unit == "K") column.convert.offset = 0;
    }
  }

  std::vector<std::string> unknown_columns() const {
    std::vector<std::string> others = table_.headings();
    for (const auto& [key, column] : numbers_) others[column.index].clear();
    for (const std::string& name : known_) {
      if (const auto column = table_.find_column(name)) others[*column].clear();
    }
    std::vector<std::string> absent;
    std::copy_if(
        known_.begin(), known_.end(), std::back_inserter(absent),
        [&](const std::string& name) { return numbers_.count(name) == 0 && name != "name"; });
    for (std::size_t k = 0; k < others.size(); ++k) {
      if (!others[k].empty()) io::refuse_misspelt(table_, k, absent);
    }
    others.erase(std::remove(others.begin(), others.end(), ""), others.end());
    if (others.empty()) return {};
    return {
        fmt::format("{}: the column(s) {} are not used", table_.place(), fmt::join(others, ", "))};
  }

  bool has(const std::string& key) const {
    return numbers_.count(key) != 0 && !table_.text(numbers_.at(key).index).empty();
  }

  std::string text(const std::string& name) const {
    const auto column = table_.find_column(name);
    return column ? table_.text(*column) : "";
  }

  double number(const std::string& name, double low, double high,
                std::optional<double> otherwise = {}) const {
    if (!has(name) && otherwise) return *otherwise;
    SKERRY_REQUIRE(has(name), table_.place() << ": " << name << " has no value");
    const io::Column& column = numbers_.at(name);
    const double value = column.convert(table_.number(column.index));
    SKERRY_REQUIRE(value >= low && value <= high, table_.place() << ": " << name << " is " << value
                                                                 << ", but must be from " << low
                                                                 << " to " << high);
    return value;
  }

  Station row(std::vector<std::string>& warnings) {
    const std::string file = text("file");
    SKERRY_REQUIRE(
        basin_ || !file.empty(),
        table_.place()
            << ": file has no value; without a model each station needs its own weather");
    Station station{text("id"), table_.place(), {}, {}, {}, 1, 0, true, nullptr, -1};
    if (basin_ && !has("latitude") && table_.find_column("y")) {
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
          io::hydro::read_station_report(folder_ / file, station.lat_lon.longitude));
      station.site.latitude = station.lat_lon.latitude;
      station.site.longitude = station.lat_lon.longitude;
    }
    read_site(station.site);
    station.precipitation_factor = number("precipitation_factor", 0, 100, 1);
    station.temperature_offset = number("temperature_offset", -30, 30, 0) + station.lapse_offset;
    const std::string flag = upper_case(text("assimilate"));
    station.is_assimilated = !(flag == "FALSE" || flag == "NO" || flag == "0");
    SKERRY_REQUIRE(
        !station.is_assimilated || flag.empty() || flag == "TRUE" || flag == "YES" || flag == "1",
        table_.place() << ": assimilate is " << io::excerpt(text("assimilate"))
                       << ", but must be true or false");
    return station;
  }

  void copy_cell(Station& station, std::vector<std::string>& warnings) {
    const auto [cell, is_inside] = basin_->geography.nearest(station.position);
    const LatLon given = station.lat_lon;
    station = station_on(*basin_, station.position, station.id, station.place);
    station.lat_lon = given;
    if (has("elevation_m")) {
      const double elevation = number("elevation_m", -500, 9000);
      if (!heights_) heights_.emplace(basin_->deck);
      const std::optional<double> above = heights_->above(cell, elevation);
      if (!above)
        warnings.push_back(fmt::format(
            "{}: station {} is not cooled or warmed, since its cell's height is unknown; add a map "
            "elevation to {}",
            table_.place(), station.id, basin_->deck.watershed().file().path()));
      station.lapse_offset = lapse_rate * above.value_or(0);
      if (!is_inside || station.lapse_offset != 0) station.position.elevation = elevation;
    }
    if (is_inside) return;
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
  std::vector<std::string> known_ = {"id", "name", "file", "assimilate"};
  std::map<std::string, io::Column> numbers_;
  std::optional<CellHeights> heights_;
};

}  // namespace

Stations read_stations(const std::string& path, const std::optional<Basin>& basin) {
  return StationTable(path, basin).read();
}

Station station_on(const Basin& basin, const assim::Position& position, const std::string& id,
                   const std::string& place) {
  const auto [cell, is_inside] = basin.geography.nearest(position);
  const assim::Position& centre = basin.geography.positions()[cell];
  constexpr double farthest = 50;  // [km]; beyond, a cell's weather says little of a station's
  const double km = std::hypot(centre.x - position.x, centre.y - position.y);
  SKERRY_REQUIRE(
      is_inside || km <= farthest,
      place << fmt::format(": station {} lies {:.0f} km outside the basin, too far to copy "
                           "a cell; check its place, or give it a file of its own weather",
                           id, km));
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

}  // namespace skerry::workflows
