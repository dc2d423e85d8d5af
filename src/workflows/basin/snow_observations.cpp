// Observations of snow: maps, tables of stations' readings, and the stations' own reports.

#include "io/csv_columns.hpp"
#include "io/hydro/readings.hpp"
#include "io/hydro/station_report.hpp"
#include "workflows/basin/case.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows::basins {
namespace {

using Kind = basin::SnowObservation::Kind;

struct SnowStation {
  int unit;
  std::string file;
};

/// The unit most like a station: 100 m of height count as much as 5 km of distance.
int unit_like(const Terrain& terrain, double elevation, std::array<double, 2> offset_km) {
  std::pair<double, int> best{HUGE_VAL, 0};
  for (std::size_t k = 0; k < terrain.points.size(); ++k) {
    const auto unit = static_cast<int>(k / basin::UnitTerrain::samples);
    const auto [x, y] = terrain.offset_km(terrain.points[k].longitude, terrain.points[k].latitude);
    const double distance = std::isnan(offset_km[0] + offset_km[1])
                                ? 0
                                : std::hypot(x - offset_km[0], y - offset_km[1]);
    best = std::min(
        best, {std::fabs(terrain.units[unit].elevation - elevation) / 100 + distance / 5, unit});
  }
  return best.second;
}

std::map<std::string, SnowStation> read_snow_stations(const std::string& path,
                                                      const Terrain& terrain) {
  std::map<std::string, SnowStation> stations;
  if (path.empty()) return stations;
  const io::Quantity elevation{{"elevation"}, {"m"}};
  io::CsvTable table(
      path, [&](const io::CsvTable& t) { return t.find_column("id") && elevation.is_in(t); },
      "id, elevation_m");
  const io::Column height = elevation.find(table).value();
  const auto latitude = table.find_any({"latitude", "lat"});
  const auto longitude = table.find_any({"longitude", "lon"});
  const auto file = table.find_column("file");
  while (table.next_row()) {
    const std::string id = table.text(table.column("id"));
    const auto offset = terrain.offset_km(longitude ? table.number_or_nan(*longitude) : NAN,
                                          latitude ? table.number_or_nan(*latitude) : NAN);
    SnowStation station{unit_like(terrain, height.convert(table.number(height.index)), offset), ""};
    if (file && !table.field(*file).empty())
      station.file = std::filesystem::path(io::folder_of(path)) / table.text(*file);
    SKERRY_REQUIRE(stations.emplace(id, station).second,
                   table.place() << ": the station " << io::excerpt(id) << " comes twice");
  }
  return stations;
}

}  // namespace

std::vector<basin::SnowObservation> read_snow_observations(const Session& session,
                                                           const Case& basin) {
  const std::map<std::string, SnowStation> stations =
      read_snow_stations(basin.config.stations, basin.terrain);
  std::vector<basin::SnowObservation> all;
  for (const Config::Observe& source : basin.config.observe) {
    const auto element =
        static_cast<Element>(static_cast<int>(Element::swe) + static_cast<int>(source.kind));
    const ElementInfo& info = info_of(element);
    const std::size_t before = all.size();
    int impossible = 0;
    const auto add = [&](int day, int unit, double value, double sigma = NAN) {
      if (std::isnan(value) || !basin.forcing.period.holds(day)) return;
      if (value < info.possible.low || value > info.possible.high) return void(++impossible);
      all.push_back({basin.row_of(day), unit, source.kind, value,
                     sigma > 0 ? sigma : max(source.error_min, source.error_relative * value)});
    };
    if (source.file.empty()) {
      for (const auto& [id, station] : stations) {
        if (station.file.empty()) continue;
        const io::hydro::StationReport report =
            io::hydro::read_station_report(station.file, basin.terrain.longitude);
        int day = report.first_day;
        for (const io::hydro::StationDay& own : report.days)
          add(day++, station.unit, source.kind == Kind::swe ? own.swe : own.depth / 1000);
      }
    } else if (is_grid_file(source.file)) {
      const Series maps = read_grid(source.file, basin.context, element).series.at(element);
      for (int day = maps.period().first; day < maps.period().end; ++day) {
        for (int place = 0; place < maps.places; ++place)
          add(day, maps.places == 1 ? basin::SnowObservation::whole_basin : place,
              maps.at(day, place));
      }
    } else {
      const std::string unit = source.kind == Kind::cover ? "" : info.units[0];
      for (const io::hydro::Reading& reading :
           io::hydro::read_snow_readings(source.file, unit, basin.context.utc_offset).readings) {
        const auto station = stations.find(reading.station);
        SKERRY_REQUIRE(
            station != stations.end() || reading.station == "basin",
            source.file
                << ", line " << reading.line << ": the station " << io::excerpt(reading.station)
                << " is neither in the table of [stations] nor \"basin\", for a mean over it");
        add(reading.time.day,
            station != stations.end() ? station->second.unit : basin::SnowObservation::whole_basin,
            reading.value, reading.sigma);
      }
    }
    const std::string& name = source.file.empty() ? basin.config.stations : source.file;
    if (impossible > 0)
      session.warn(fmt::format("{}: {} impossible value(s) of {} are not used", name, impossible,
                               info.title));
    if (all.size() == before)
      session.warn(fmt::format("{}: it has no {} within the weather's record", name, info.title));
    session.say(
        fmt::format("Snow      {} value(s) of {} from {}", all.size() - before, info.title, name));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.row < b.row; });
  return all;
}

}  // namespace skerry::workflows::basins
