#pragma once

// Every reader that parses bytes itself, for the fuzzer and for the tests of damaged files.

#include "io/fits/header.hpp"
#include "io/hydro/readings.hpp"
#include "io/hydro/station_report.hpp"
#include "io/netcdf/reader.hpp"
#include "io/polygons.hpp"
#include "io/raster.hpp"
#include "io/setting.hpp"
#include "io/sky/flag_file.hpp"
#include "io/sky/observation.hpp"
#include "io/sky/targets.hpp"
#include "io/ueb/deck.hpp"

#include <filesystem>

namespace skerry::testing {

struct Reader {
  const char* name;
  const char* sample;  ///< a sound file, below tests/data
  void (*read)(const std::string& path);
};

/// The deck's other files lie beside it.
inline void read_deck_of(const std::string& path) {
  io::ueb::read_deck(std::filesystem::path(path).replace_filename("control.dat"));
}

inline void read_every_variable(const std::string& path) {
  const io::netcdf::Reader file(path);
  for (const std::string& name : file.names()) {
    io::netcdf::Variable variable = file.require(name);
    variable.conversion = io::find_conversion(variable.units, "m/h").value_or(io::Conversion{});
    file.read(variable);
  }
}

inline const std::vector<Reader> readers = {
    {"classic", "io/classic.nc", read_every_variable},
    {"bed", "io/bed.asc", [](const std::string& path) { io::read_raster(path); }},
    {"dtopo", "io/rise.tt3",
     [](const std::string& path) {
       io::read_raster(path, {"", "m", {}, true, true});
     }},
    {"outlines", "io/outlines.geojson", [](const std::string& path) { io::read_polygons(path); }},
    {"report", "io/report.csv",
     [](const std::string& path) { io::hydro::read_station_report(path, -120); }},
    {"snow", "io/snow.csv",
     [](const std::string& path) { io::hydro::read_snow_readings(path, "mm", -7); }},
    {"old_snow", "io/snow.txt",
     [](const std::string& path) { io::hydro::read_snow_readings(path, "mm", -7); }},
    {"discharge", "io/discharge.txt",
     [](const std::string& path) { io::hydro::read_discharge(path, -7, 100); }},
    {"gauge_table", "io/gauge.csv",
     [](const std::string& path) { io::hydro::read_discharge(path, -7, 100); }},
    {"gauge_series", "io/gauge.txt",
     [](const std::string& path) { io::hydro::read_discharge(path, -7, 100); }},
    {"gauge_rdb", "io/gauge.rdb",
     [](const std::string& path) { io::hydro::read_discharge(path, -7, 100); }},
    {"gauge_json", "io/gauge.json",
     [](const std::string& path) { io::hydro::read_discharge(path, -7, 100); }},
    {"settings", "io/settings.toml",
     [](const std::string& path) { io::Setting::read(path)["run"]["start"].stamp(); }},
    {"totals", "io/totals.csv",
     [](const std::string& path) { io::hydro::read_step_totals(path, {"pet"}); }},
    {"sight_lines", "grid/wide.csv",
     [](const std::string& path) { io::sky::read_sight_lines(path, {}); }},
    {"header", "grid/field.hdr",
     [](const std::string& path) { io::sky::SkyMap(io::fits::read_header(path)).centres(0, 1); }},
    {"flags", "grid/rules.flag",
     [](const std::string& path) { const io::sky::FlagFile rules(path); }},
    {"samples", "grid/lattice.fits",
     [](const std::string& path) { const io::sky::Observation all({path}, {}, {}); }},
    {"control", "snow/grid/control.dat", read_deck_of},
    {"parameters", "snow/grid/param.dat", read_deck_of},
    {"site", "snow/grid/siteinitial.dat", read_deck_of},
    {"inputs", "snow/grid/inputcontrol.dat", read_deck_of},
    {"outputs", "snow/grid/outputcontrol.dat", read_deck_of},
};

/// Copies the sample, and the deck that it belongs to, into `folder`. Returns the copy's path.
inline std::string lay_out(const Reader& reader, const std::string& data,
                           const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path sample = fs::path(data) / reader.sample;
  fs::copy(reader.read == read_deck_of ? sample.parent_path() : sample, folder);
  return folder / sample.filename();
}

}  // namespace skerry::testing
