#include "workflows/ensemble/stations.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/text_file.hpp"
#include "workflows/ensemble/forcing.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace skerry::workflows {
namespace {

using io::netcdf::km_a_degree;

/// By simulated cell, a coordinate that CF puts beside a projected grid's; or empty.
std::vector<double> map_of(const SnowCase& deck, std::initializer_list<const char*> names) {
  const io::ueb::Watershed& grid = deck.watershed();
  for (const char* name : names) {
    const auto variable = grid.file().find(name);
    if (!variable || variable->dimensions.size() != 2) continue;
    return io::netcdf::GridVariable(grid.file(), name, grid).read(deck.simulated());
  }
  return {};
}

}  // namespace

assim::Position Plane::position(LatLon place) const {
  return {km_a_degree * std::cos(origin.latitude * degree) *
              std::remainder(place.longitude - origin.longitude, 360),
          km_a_degree * (place.latitude - origin.latitude)};
}

LatLon Plane::place(const assim::Position& position) const {
  return {origin.latitude + position.y / km_a_degree,
          origin.longitude + position.x / km_a_degree / std::cos(origin.latitude * degree)};
}

Geography::Geography(const SnowCase& deck)
    : deck_(deck), y_(deck.watershed().y()), x_(deck.watershed().x()), size_(cell_size(y_, x_)) {
  const auto cells = static_cast<std::int64_t>(deck_.simulated().size());
  SKERRY_REQUIRE(cells > 0, deck_.deck().files[0] << ": no cell is simulated");
  const auto is_mapped = [&](const std::string& code) {
    const auto& codes = io::ueb::site_codes;
    return !deck_.deck()
                .site[std::find(codes.begin(), codes.end(), code) - codes.begin()]
                .file.empty();
  };
  const std::vector<double> latitudes = map_of(deck_, {"lat", "latitude"});
  const std::vector<double> longitudes = map_of(deck_, {"lon", "longitude"});
  const bool is_in_watershed = !latitudes.empty() && !longitudes.empty();
  const bool has_maps = is_in_watershed || (is_mapped("latitude") && is_mapped("longitude"));
  const auto place_of = [&](std::int64_t index) {
    if (is_in_watershed) return LatLon{latitudes[index], longitudes[index]};
    const snow::Site site = deck_.site(index);
    return LatLon{site.latitude, site.longitude};
  };
  const LatLon first = place_of(0);
  const LatLon last = place_of(cells - 1);
  plane_.origin =
      y_.is_in_degrees
          ? LatLon{y_.middle, x_.middle}
          : LatLon{(first.latitude + last.latitude) / 2,
                   first.longitude + std::remainder(last.longitude - first.longitude, 360) / 2};
  const io::ueb::Watershed& grid = deck_.watershed();
  for (std::int64_t index = 0; index < cells; ++index) {
    const std::int64_t cell = deck_.simulated()[index];
    positions_.push_back(has_maps ? plane_.position(place_of(index))
                                  : offset(grid.y().values[cell / grid.columns()],
                                           grid.x().values[cell % grid.columns()]));
    SKERRY_REQUIRE(std::isfinite(positions_.back().x + positions_.back().y),
                   grid.file().path()
                       << ", " << grid.describe(cell) << ": a coordinate is missing");
  }
}

assim::Position Geography::offset(double y, double x) const {
  return y_.is_in_degrees
             ? plane_.position({y, x})
             : assim::Position{(x - x_.middle) * x_.km_a_unit, (y - y_.middle) * y_.km_a_unit};
}

assim::Position Geography::position(double y, double x) const {
  // From the nearest cell, since maps of latitude and longitude may turn the grid.
  const io::ueb::Watershed& grid = deck_.watershed();
  const assim::Position point = offset(y, x);
  assim::Position best;
  double least = HUGE_VAL;
  for (std::size_t index = 0; index < positions_.size(); ++index) {
    const std::int64_t cell = deck_.simulated()[index];
    const assim::Position own =
        offset(grid.y().values[cell / grid.columns()], grid.x().values[cell % grid.columns()]);
    const double distance = squared(point.x - own.x) + squared(point.y - own.y);
    if (distance >= least) continue;
    least = distance;
    best = {positions_[index].x + point.x - own.x, positions_[index].y + point.y - own.y};
  }
  return best;
}

std::pair<std::int64_t, bool> Geography::nearest(const assim::Position& point) const {
  const auto distance = [&](const assim::Position& cell) {
    return squared(cell.x - point.x) + squared(cell.y - point.y);
  };
  const auto found =
      std::min_element(positions_.begin(), positions_.end(),
                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  const double half_diagonal = std::hypot(size_.north_per_row, size_.east_per_column) / 2000;
  return {found - positions_.begin(), distance(*found) <= squared(half_diagonal)};
}

void Geography::set_elevations(const std::vector<double>& elevations) {
  for (std::size_t k = 0; k < positions_.size(); ++k) positions_[k].elevation = elevations[k];
}

CellElevations::CellElevations(const SnowCase& deck) : values(deck.simulated().size()) {
  const io::netcdf::Reader& file = deck.watershed().file();
  if (file.find("elevation")) {
    io::netcdf::GridVariable map(file, "elevation", deck.watershed());
    map.convert_to("m");
    values = map.read(deck.simulated());
    for (std::size_t k = 0; k < values.size(); ++k) {
      SKERRY_REQUIRE(std::isfinite(values[k]),
                     file.path() << ", " << deck.watershed().describe(deck.simulated()[k])
                                 << ": elevation is missing");
    }
    return;
  }
  using snow::Input;
  const auto weather =
      grid_forcing(deck, deck.simulated(), {{deck.deck().start, deck.deck().steps_per_day}, 0, 1});
  const auto varies = [&](Input input) {
    const auto& shape = weather->shapes[static_cast<int>(input)];
    return shape && shape->by_cell;
  };
  weather->read(0, 1, [&](Input input, int, const double* pressures) {
    if (input != Input::pressure) return;
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = elevation_at(pressures[varies(input) ? k : 0]);
  });
  is_from_pressure = true;
  is_of_weather =
      varies(Input::pressure) || !(varies(Input::temperature) || varies(Input::lowest_temperature));
}

std::optional<double> CellElevations::above(std::int64_t cell, double elevation) const {
  constexpr double doubt = 200;  // [m]; of a height from one pressure, as the weather changes
  const double difference = elevation - values[cell];
  if (!is_from_pressure) return difference;
  if (std::fabs(difference) < doubt) return 0;
  const bool may_be_reduced_to_sea_level = values[cell] < doubt;
  if (!is_of_weather || may_be_reduced_to_sea_level) return std::nullopt;
  return difference;
}

namespace {

using io::Quantity;

constexpr double lapse_rate = -6.5e-3;  // [K/m], of the standard atmosphere

const Quantity latitudes{{"latitude", "lat"}, {"degrees"}, false};
const Quantity longitudes{{"longitude", "lon", "long"}, {"degrees"}, false};

class StationTable {
 public:
  StationTable(const std::string& path, const std::optional<Basin>& basin, Warnings& warnings)
      : folder_(io::folder_of(path)),
        basin_(basin),
        warnings_(warnings),
        table_(
            path,
            [&](const io::CsvTable& t) {
              return t.find_column("id") && ((latitudes.is_in(t) && longitudes.is_in(t)) ||
                                             (basin && t.find_column("y") && t.find_column("x")));
            },
            "id, latitude, longitude, elevation_m") {
    find_columns();
  }

  std::vector<Station> read() {
    warn_of_unknown_columns();
    std::vector<Station> stations;
    std::set<std::string> ids;
    while (table_.next_row()) {
      const std::string& id = stations.emplace_back(row()).id;
      SKERRY_REQUIRE(!id.empty() && id != "all" && ids.insert(id).second,
                     table_.place()
                         << ": id is " << io::excerpt(id)
                         << ", but each station needs one of its own, other than \"all\"");
    }
    SKERRY_REQUIRE(!stations.empty(), table_.place() << ": there are no rows below the header");
    if (basin_) return stations;
    const Plane plane = plane_of(stations);
    for (Station& station : stations) {
      const assim::Position on_plane = plane.position(station.lat_lon);
      station.position = {on_plane.x, on_plane.y, station.position.elevation};
    }
    return stations;
  }

 private:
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

  void warn_of_unknown_columns() {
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
    if (others.empty()) return;
    warnings_.push_back(
        fmt::format("{}: the column(s) {} are not used", table_.place(), fmt::join(others, ", ")));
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

  Station row() {
    const std::string file = text("file");
    SKERRY_REQUIRE(
        basin_ || !file.empty(),
        table_.place()
            << ": file has no value; without a model each station needs its own weather");
    Station station{text("id"), table_.place(), {}, {}, {}};
    if (basin_ && !has("latitude") && table_.find_column("y")) {
      station.position = basin_->geography.position(number("y", -1e9, 1e9), number("x", -1e9, 1e9));
      station.lat_lon = basin_->geography.plane().place(station.position);
    } else {
      station.lat_lon = {number("latitude", -90, 90), number("longitude", -360, 360)};
      if (basin_) station.position = basin_->geography.plane().position(station.lat_lon);
    }
    if (file.empty()) {
      copy_cell(station);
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

  void copy_cell(Station& station) {
    const auto [cell, is_inside] = basin_->geography.nearest(station.position);
    const LatLon given = station.lat_lon;
    station = station_on(*basin_, station.position, station.id, station.place);
    station.lat_lon = given;
    if (has("elevation_m")) {
      const double elevation = number("elevation_m", -500, 9000);
      if (!elevations_) elevations_.emplace(basin_->deck);
      const std::optional<double> above = elevations_->above(cell, elevation);
      if (!above)
        warnings_.push_back(fmt::format(
            "{}: station {} is not cooled or warmed, since its cell's height is unknown; add a map "
            "elevation to {}",
            table_.place(), station.id, basin_->deck.watershed().file().path()));
      station.lapse_offset = lapse_rate * above.value_or(0);
      if (!is_inside || station.lapse_offset != 0) station.position.elevation = elevation;
    }
    if (is_inside) return;
    const assim::Position& centre = basin_->geography.positions()[cell];
    warnings_.push_back(fmt::format(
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
  Warnings& warnings_;
  io::CsvTable table_;
  std::vector<std::string> known_ = {"id", "name", "file", "assimilate"};
  std::map<std::string, io::Column> numbers_;
  std::optional<CellElevations> elevations_;
};

}  // namespace

std::vector<Station> read_stations(const std::string& path, const std::optional<Basin>& basin,
                                   Warnings& warnings) {
  return StationTable(path, basin, warnings).read();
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
  // Within the cell a station gets the cell's own noise and analyses, and so equals it.
  Station station{id, place, basin.geography.plane().place(position), centre,
                  basin.deck.site(cell)};
  if (!is_inside) station.position = {position.x, position.y, centre.elevation};
  station.cell = cell;
  return station;
}

}  // namespace skerry::workflows
