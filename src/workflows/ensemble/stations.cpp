#include "workflows/ensemble/stations.hpp"

#include "core/host_threads.hpp"
#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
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

double squared_distance(const assim::Position& a, const assim::Position& b) {
  return squared(a.x - b.x) + squared(a.y - b.y);
}

/// The index of the first that is nearest, among `count` positions.
template <class PositionOf>
std::int64_t nearest(const assim::Position& point, std::size_t count, PositionOf position_of) {
  std::pair<double, std::int64_t> best(HUGE_VAL, 0);
  for (std::size_t k = 0; k < count; ++k) {
    const double distance = squared_distance(position_of(k), point);
    if (distance < best.first) best = {distance, k};
  }
  return best.second;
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

Geography::Geography(const SnowCase& snow_case)
    : deck(snow_case),
      y_(deck.watershed().y()),
      x_(deck.watershed().x()),
      size_(cell_size(y_, x_)) {
  const auto cells = static_cast<std::int64_t>(deck.simulated().size());
  SKERRY_REQUIRE(cells > 0, deck.deck().files[0] << ": no cell is simulated");
  const auto is_mapped = [&](const std::string& code) {
    const auto& codes = io::ueb::site_codes;
    return !deck.deck()
                .site[std::find(codes.begin(), codes.end(), code) - codes.begin()]
                .file.empty();
  };
  const std::vector<double> latitudes = map_of(deck, {"lat", "latitude"});
  const std::vector<double> longitudes = map_of(deck, {"lon", "longitude"});
  const bool is_in_watershed = !latitudes.empty() && !longitudes.empty();
  const bool has_maps = is_in_watershed || (is_mapped("latitude") && is_mapped("longitude"));
  const auto place_of = [&](std::int64_t index) {
    if (is_in_watershed) return LatLon{latitudes[index], longitudes[index]};
    const snow::Site site = deck.site(index);
    return LatLon{site.latitude, site.longitude};
  };
  const LatLon first = place_of(0);
  const LatLon last = place_of(cells - 1);
  plane.origin =
      y_.is_in_degrees
          ? LatLon{y_.middle, x_.middle}
          : LatLon{(first.latitude + last.latitude) / 2,
                   first.longitude + std::remainder(last.longitude - first.longitude, 360) / 2};
  if (!y_.is_index && !x_.is_index)
    cell_area_km2 = std::fabs(size_.north_per_row * size_.east_per_column) / 1e6;
  for (std::int64_t index = 0; index < cells; ++index) {
    positions.push_back(has_maps ? plane.position(place_of(index)) : offset(index));
    SKERRY_REQUIRE(std::isfinite(positions.back().x + positions.back().y),
                   deck.watershed().file().path()
                       << ", " << deck.watershed().describe(deck.simulated()[index])
                       << ": a coordinate is missing");
  }
}

assim::Position Geography::offset(double y, double x) const {
  if (y_.is_in_degrees) return plane.position({y, x});
  return {(x - x_.middle) * x_.km_a_unit, (y - y_.middle) * y_.km_a_unit};
}

assim::Position Geography::offset(std::int64_t index) const {
  const io::ueb::Watershed& grid = deck.watershed();
  const std::int64_t cell = deck.simulated()[index];
  return offset(grid.y().values[cell / grid.columns()], grid.x().values[cell % grid.columns()]);
}

void Geography::locate(Station& station, double y, double x) const {
  // From the nearest cell, since maps of latitude and longitude may turn the grid.
  const assim::Position point = offset(y, x);
  const std::int64_t index = nearest(point, positions.size(), [&](auto k) { return offset(k); });
  const assim::Position own = offset(index);
  station.position = {positions[index].x + point.x - own.x, positions[index].y + point.y - own.y};
  station.lat_lon = plane.place(station.position);
}

double Geography::copy_nearest(Station& station) const {
  station.cell = nearest(station.position, positions.size(), [&](auto k) { return positions[k]; });
  station.site = deck.site(station.cell);
  const assim::Position& centre = positions[station.cell];
  const double half_diagonal = std::hypot(size_.north_per_row, size_.east_per_column) / 2000;
  if (squared_distance(centre, station.position) <= squared(half_diagonal)) {
    // Within the cell a station gets the cell's own noise and analyses, and so equals it.
    station.position = centre;
    return 0;
  }
  constexpr double farthest = 50;  // [km]; beyond, a cell's weather says little of a station's
  const double km = std::sqrt(squared_distance(centre, station.position));
  SKERRY_REQUIRE(
      km <= farthest,
      station.place << fmt::format(": station {} lies {:.0f} km outside the basin, too far to copy "
                                   "a cell; check its place, or give it a file of its own weather",
                                   station.id, km));
  return km;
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
  const EnsembleForcing weather =
      grid_forcing(deck, deck.simulated(), {{deck.deck().start, deck.deck().steps_per_day}, 0, 1});
  const auto varies = [&](Input input) {
    return weather.shape(input) && weather.shape(input)->by_cell;
  };
  weather.read(0, 1, [&](Input input, int, const double* pressures) {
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

constexpr double lapse_rate = -6.5e-3;  // [K/m], of the standard atmosphere

const io::Quantity latitudes{{"latitude", "lat"}, {"degrees"}, false};
const io::Quantity longitudes{{"longitude", "lon", "long"}, {"degrees"}, false};

class StationTable {
 public:
  StationTable(const std::string& path, const Geography* basin, Warnings& warnings)
      : folder_(io::folder_of(path)),
        basin_(basin),
        warnings_(warnings),
        table_(
            path,
            [&](const io::CsvTable& t) {
              return t.find_column("id") &&
                     ((latitudes.is_in(t) && longitudes.is_in(t)) ||
                      (basin != nullptr && t.find_column("y") && t.find_column("x")));
            },
            "id, latitude, longitude, elevation_m") {
    find_columns();
    warn_of_unknown_columns();
  }

  std::vector<Station> read() {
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
    for_each_block(static_cast<std::int64_t>(unread_.size()), 1, [&](std::int64_t k, std::int64_t) {
      const auto& [report, longitude] = unread_[k];
      *report = io::hydro::read_station_report(report->path, longitude);
    });
    if (basin_ != nullptr) return stations;
    const LatLon first = stations[0].lat_lon;
    Plane plane{first};  // about their mean
    const auto count = static_cast<double>(stations.size());
    for (const Station& station : stations) {
      plane.origin.latitude += (station.lat_lon.latitude - first.latitude) / count;
      plane.origin.longitude +=
          std::remainder(station.lat_lon.longitude - first.longitude, 360) / count;
    }
    for (Station& station : stations) {
      const assim::Position on_plane = plane.position(station.lat_lon);
      station.position = {on_plane.x, on_plane.y, station.position.elevation};
    }
    return stations;
  }

 private:
  void find_columns() {
    const auto add = [&](const std::string& key, const io::Quantity& quantity) {
      known_.push_back(key);
      if (const auto column = quantity.find(table_)) numbers_.emplace(key, *column);
    };
    const auto add_plain = [&](const std::string& key, const std::string& unit) {
      known_.push_back(key);
      const auto k = table_.find_column(key);
      if (!k) return;
      numbers_[key] = {*k, unit, unit.empty() ? io::Conversion{} : table_.conversion_to(unit, *k)};
      // Kelvins here are differences, which a scale's zero does not change.
      if (unit == "K") numbers_[key].convert.offset = 0;
    };
    add("latitude", latitudes);
    add("longitude", longitudes);
    add("elevation_m", {{"elevation", "elev", "altitude"}, {"m"}});
    add_plain("precipitation_factor", "1");
    add_plain("temperature_offset", "K");
    add_plain("local_share", "1");
    if (basin_ != nullptr) {
      const io::ueb::Watershed& grid = basin_->deck.watershed();
      add_plain("y", grid.y().units.empty() ? "m" : grid.y().units);
      add_plain("x", grid.x().units.empty() ? "m" : grid.x().units);
    }
    for (std::size_t k = 0; k < io::ueb::site_codes.size(); ++k) {
      const std::string code = io::ueb::site_codes[k];
      if (code == "latitude" || code == "longitude") continue;
      add_plain(code, code[0] == 'b' ? "K" : io::ueb::site_units[k]);
    }
  }

  void warn_of_unknown_columns() {
    std::vector<std::string> others = table_.headings();
    for (const auto& [key, column] : numbers_) others[column.index].clear();
    std::vector<std::string> absent;
    for (const std::string& name : known_) {
      if (const auto column = table_.find_column(name)) others[*column].clear();
      if (numbers_.count(name) == 0 && name != "name") absent.push_back(name);
    }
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
    const bool has_basin = basin_ != nullptr;
    SKERRY_REQUIRE(
        has_basin || !file.empty(),
        table_.place()
            << ": file has no value; without a model each station needs its own weather");
    Station station{text("id"), table_.place(), {}, {}, {}};
    if (has_basin && !has("latitude") && table_.find_column("y")) {
      basin_->locate(station, number("y", -1e9, 1e9), number("x", -1e9, 1e9));
    } else {
      station.lat_lon = {number("latitude", -90, 90), number("longitude", -360, 360)};
      if (has_basin) station.position = basin_->plane.position(station.lat_lon);
    }
    if (file.empty()) {
      copy_cell(station);
    } else {
      station.position.elevation = number("elevation_m", -500, 9000);
      const auto report = std::make_shared<io::hydro::StationReport>();
      report->path = folder_ / file;
      station.report = report;
      unread_.emplace_back(report, station.lat_lon.longitude);
      station.site.latitude = station.lat_lon.latitude;
      station.site.longitude = station.lat_lon.longitude;
    }
    read_site(station.site);
    read_fitted_days(station);
    station.precipitation_factor = number("precipitation_factor", 0, 100, 1);
    station.temperature_offset = number("temperature_offset", -30, 30, 0) + station.lapse_offset;
    station.local_share = number("local_share", 0, 0.99, 0);
    const std::string flag = upper_case(text("assimilate"));
    station.is_assimilated = !(flag == "FALSE" || flag == "NO" || flag == "0");
    SKERRY_REQUIRE(
        !station.is_assimilated || flag.empty() || flag == "TRUE" || flag == "YES" || flag == "1",
        table_.place() << ": assimilate is " << io::excerpt(text("assimilate"))
                       << ", but must be true or false");
    return station;
  }

  void read_fitted_days(Station& station) const {
    if (text("fitted_from").empty() && text("fitted_to").empty()) return;
    SKERRY_REQUIRE(!text("fitted_from").empty() && !text("fitted_to").empty(),
                   table_.place() << ": fitted_from and fitted_to need each other");
    const auto day = [&](const char* name) { return table_.stamp(table_.column(name)).time.day; };
    SKERRY_REQUIRE(day("fitted_from") < day("fitted_to"),
                   table_.place() << ": fitted_to must be after fitted_from");
    if (station.report) station.fitted_days = {day("fitted_from"), day("fitted_to") - 1};
  }

  void copy_cell(Station& station) {
    const SnowCase& deck = basin_->deck;
    const double km_away = basin_->copy_nearest(station);
    if (has("elevation_m")) {
      const double elevation = number("elevation_m", -500, 9000);
      if (!elevations_) elevations_.emplace(deck);
      const std::optional<double> above = elevations_->above(station.cell, elevation);
      if (!above)
        warnings_.push_back(fmt::format(
            "{}: station {} is not cooled or warmed, since its cell's height is unknown; add a map "
            "elevation to {}",
            table_.place(), station.id, deck.watershed().file().path()));
      station.lapse_offset = lapse_rate * above.value_or(0);
      if (km_away > 0 || station.lapse_offset != 0) station.position.elevation = elevation;
    }
    if (km_away == 0) return;
    warnings_.push_back(fmt::format(
        "{}: station {} has no file and lies outside the basin, so it copies {}, {:.3g} km away",
        table_.place(), station.id, deck.watershed().describe(deck.simulated()[station.cell]),
        km_away));
  }

  void read_site(snow::Site& site) const {
    snow::detail::Entries entries = snow::detail::entries_of(site);
    for (std::size_t k = 0; k < entries.size(); ++k) {
      const std::string code = io::ueb::site_codes[k];
      if (code != "latitude" && code != "longitude")
        entries[k] = number(code, -HUGE_VAL, HUGE_VAL, entries[k]);
    }
    const auto fault = snow::detail::site_fault(
        entries, basin_ != nullptr ? basin_->deck.parameters() : snow::Parameters{});
    SKERRY_REQUIRE(!fault, table_.place() << ": " << fault->cause);
    site = snow::detail::site_from(entries);
  }

  std::filesystem::path folder_;
  const Geography* basin_;
  Warnings& warnings_;
  io::CsvTable table_;
  std::vector<std::string> known_ = {"id",         "name",        "file",
                                     "assimilate", "fitted_from", "fitted_to"};
  std::map<std::string, io::Column> numbers_;
  std::optional<CellElevations> elevations_;
  /// Reports that have only their path so far, with their stations' longitudes.
  std::vector<std::pair<std::shared_ptr<io::hydro::StationReport>, double>> unread_;
};

}  // namespace

std::vector<Station> read_stations(const std::string& path, const Geography* basin,
                                   Warnings& warnings) {
  return StationTable(path, basin, warnings).read();
}

void remove_drifts(std::vector<Station>& stations, int first_day, int last_day,
                   Warnings& warnings) {
  constexpr double notable = 2;  // [K]; the weather alone seldom gives half of that
  std::vector<io::hydro::ReferencedReport> fitted;
  for (const Station& station : stations) {
    if (!station.fitted_days) continue;
    fitted.push_back({{station.report.get(), station.position.x, station.position.y},
                      (*station.fitted_days)[0],
                      (*station.fitted_days)[1]});
  }
  std::vector<io::hydro::StationReport> reports = io::hydro::homogenised(fitted);
  auto next = reports.begin();
  for (Station& station : stations) {
    if (!station.fitted_days) continue;
    std::pair<double, int> largest(0, 0);
    for (int day = max(first_day, next->first_day); day <= min(last_day, next->last_day); ++day) {
      const io::hydro::StationDay& given = station.report->days[day - next->first_day];
      const io::hydro::StationDay& taken = next->days[day - next->first_day];
      for (const double drift : {given.lowest - taken.lowest, given.highest - taken.highest}) {
        if (std::fabs(drift) > std::fabs(largest.first)) largest = {drift, day};
      }
    }
    if (std::fabs(largest.first) > notable) {
      warnings.push_back(fmt::format(
          "{}: against its neighbours and the period of its fit, its temperature drifts by up to "
          "{:+.1f} K, on {}; that is taken out",
          next->path, largest.first, io::format_time({largest.second, 0}).substr(0, 10)));
    }
    station.report = std::make_shared<io::hydro::StationReport>(std::move(*next++));
  }
}

}  // namespace skerry::workflows
