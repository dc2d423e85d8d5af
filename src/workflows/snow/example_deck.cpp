#include "workflows/snow/example_deck.hpp"

#include "io/ueb/codes.hpp"
#include "snow/checks.hpp"
#include "workflows/snow/terrain.hpp"

#include <skerry/core/random.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <filesystem>
#include <map>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using Texts = std::map<std::string, std::string>;

constexpr int step_hours = 3;

constexpr std::array<const char*, 32> parameter_notes = {
    "radiation: 0 from temperature, 1 Qsi given, 2 Qsi and Qli given, 3 Qnet given",
    "albedo: 0 computed, 1 given",
    "all rain above (C)",
    "all snow below (C)",
    "emissivity of snow",
    "heat capacity of soil (kJ/kg/K)",
    "height of the measurements (m)",
    "roughness length (m)",
    "density of snow (kg/m3)",
    "density of soil (kg/m3)",
    "liquid that snow holds, as a fraction",
    "hydraulic conductivity of snow (m/h)",
    "depth of thermally active soil (m)",
    "visible albedo of new snow",
    "near-infrared albedo of new snow",
    "thermal conductivity of snow (kJ/m/K/h)",
    "thermal conductivity of soil (kJ/m/K/h)",
    "low frequency of the surface's temperature (rad/h)",
    "damping depth factor",
    "snowfall that renews the surface (m)",
    "emissivity of the canopy",
    "leaf scattering, shortwave",
    "leaf scattering, longwave",
    "leaf orientation",
    "unloading rate (1/h)",
    "transmission of an overcast sky",
    "transmission of a clear sky, less as",
    "direct fraction of sunlight under a clear sky",
    "largest Richardson number",
    "wind decay in the canopy",
    "Bristow-Campbell A",
    "Bristow-Campbell C"};

const Texts site_notes = {
    {"USic", "initial energy (kJ/m2)"},
    {"WSis", "initial SWE (m)"},
    {"Tic", "initial age of the surface"},
    {"WCic", "initial SWE in the canopy (m)"},
    {"df", "drift factor"},
    {"apr", "not used"},
    {"Aep", "albedo extinction depth (m)"},
    {"cc", "canopy cover"},
    {"hcan", "canopy height (m)"},
    {"lai", "leaf area index"},
    {"Sbar", "branch load (kg/m2)"},
    {"ycage", "1 young pine, 2 deciduous, 3 old pine"},
    {"slope", "degrees"},
    {"aspect", "degrees clockwise from north"},
    {"latitude", "degrees"},
    {"subalb", "albedo of the substrate"},
    {"subtype", "0 ground, 1 clean glacier, 2 debris-covered glacier, 3 not simulated"},
    {"gsurf", "fraction of surface melt that runs off"},
    {"ts_last", "surface temperature before the start (C), or -9999"},
    {"longitude", "degrees east"}};

snow::detail::Entries site_at(int row, int column) {
  return snow::detail::entries_of(mountain_site(2.0 * row, 2.0 * column));
}

bool is_gridded(const std::string& code) {
  return code == "df" || code == "cc" || code == "hcan" || code == "lai" || code == "slope" ||
         code == "aspect";
}

std::string parameter_file() {
  const auto values = snow::detail::entries_of(snow::Parameters{});
  std::string text = "Parameters\n";
  for (std::size_t k = 0; k < values.size(); ++k) {
    text += fmt::format("{}: {}\n{}\n", io::ueb::parameter_codes[k], parameter_notes[k], values[k]);
  }
  return text;
}

std::string site_file() {
  std::string text =
      "Site variables. Flag 0: a value; 1: a NetCDF file and its variable; -1: the default\n";
  for (std::size_t k = 0; k < io::ueb::site_codes.size(); ++k) {
    const std::string code = io::ueb::site_codes[k];
    text += fmt::format(
        "{}: {}\n{}\n", code,
        site_notes.count(code) != 0 ? site_notes.at(code)
                                    : "this month's mean daily range of temperature (K)",
        is_gridded(code) ? "1\nsite.nc " + code : fmt::format("0\n{}", site_at(0, 0)[k]));
  }
  return text;
}

/// A winter of storms with cold, clear days between them.
Texts weather_files(Date first_date, Date last_date) {
  Texts files = {{"Prec.dat", "Precipitation (m/h)\n"},
                 {"Ta.dat", "Air temperature (C)\n"},
                 {"v.dat", "Wind (m/s)\n"},
                 {"RH.dat", "Relative humidity\n"}};
  const RandomSequence random(7);
  for (int day = 0; day < day_number(last_date) - day_number(first_date); ++day) {
    const Date date = date_of(day_number(first_date) + day);
    const double season = wave(day, 365, -M_PI / 2 - 2 * M_PI * 110 / 365);
    const bool is_stormy = random.uniform(day / 2) < 0.25 - 0.12 * season;
    for (int hour = 0; hour < 24; hour += step_hours) {
      const double daily = wave(hour - 8, 24);
      const auto add = [&](const char* name, double value) {
        files[name] +=
            fmt::format("{} {} {} {} {:.5g}\n", date.year, date.month, date.day, hour, value);
      };
      add("Prec.dat", is_stormy ? 0.0009 * random.uniform(1000 + 24 * day + hour) : 0);
      add("Ta.dat", 3 + 11 * season + 3 * wave(day + hour / 24.0, 9.3) +
                        (is_stormy ? 2 * daily - 2 : 6 * daily));
      add("v.dat", 2.5 + 1.5 * wave(24 * day + hour, 37));
      add("RH.dat", is_stormy ? 0.95 : 0.6 - 0.2 * daily);
    }
  }
  return files;
}

Texts text_files(const ExampleDeck& deck) {
  Texts files = weather_files(deck.first, deck.last);
  files["param.dat"] = parameter_file();
  files["siteinitial.dat"] = site_file();
  files["inputcontrol.dat"] =
      "Forcing. Flag 0: a text series; 1: STEM VARIABLE TIME COUNT of NetCDF files; 2: a constant; "
      "-1: none\n"
      "Prec: m/h\n0\nPrec.dat\nTa: C\n0\nTa.dat\nTmin: C\n-1\n0\nTmax: C\n-1\n0\nv: m/s\n0\nv.dat\n"
      "RH: fraction\n0\nRH.dat\nVp: Pa\n-1\n0\nAP: Pa\n2\n74000\nQsi: kJ/m2/h\n-1\n0\n"
      "Qli: kJ/m2/h\n-1\n0\nQnet: kJ/m2/h\n-1\n0\nQg: kJ/m2/h\n2\n0\nSnowalb: fraction\n-1\n0\n";
  files["outputcontrol.dat"] =
      fmt::format("Outputs\n1  // points: row, column, file\n{0} {0} point.txt\n", deck.side / 2) +
      "2  // grids: symbol, file, units\nSWE SWE.nc m\nSWIT SWIT.nc m/h\n"
      "2  // zones: symbol, units, AVE or SUM\nSWE m AVE\ncumMr m AVE\n";
  files["control.dat"] = fmt::format(
      "A made-up basin\nparam.dat\nsiteinitial.dat\ninputcontrol.dat\noutputcontrol.dat\n"
      "aggout.nc       // the output by zone\nwatershed.nc\n"
      "watershed y x   // its variable and coordinates\n"
      "{} {} {} 0     // start: year, month, day, hour\n{} {} {} 0      // end\n"
      "{}               // time step (h)\n-7              // hours ahead of UTC\n"
      "0               // forcing records: 0 one a step, 1 one a day\n"
      "8 1 1           // steps between gridded outputs, and two unused numbers\n"
      "0 0             // order of dimensions in gridded and in zone outputs\n",
      deck.first.year, deck.first.month, deck.first.day, deck.last.year, deck.last.month,
      deck.last.day, step_hours);
  return files;
}

std::vector<ExampleDeck::Map> site_maps() {
  std::vector<ExampleDeck::Map> maps;
  for (std::size_t k = 0; k < io::ueb::site_codes.size(); ++k) {
    const std::string code = io::ueb::site_codes[k];
    if (!is_gridded(code)) continue;
    maps.push_back({{code, {}, netcdf::Type::float32, {{"long_name", site_notes.at(code)}}},
                    [k](int row, int column) { return site_at(row, column)[k]; }});
  }
  return maps;
}

}  // namespace

void ExampleDeck::write_maps(const std::string& path, const std::vector<Map>& maps) const {
  std::vector<netcdf::Definition> variables;
  for (const Map& map : maps)
    variables.emplace_back(map.variable).dimensions = {{"y", side}, {"x", side}};
  for (const char* axis : {"y", "x"})
    variables.push_back({axis, {{axis, side}}, netcdf::Type::float64, {{"units", "m"}}});
  netcdf::Writer file(path, variables, {{"title", "A made-up basin"}}, {});
  std::vector<double> y(side);
  std::vector<double> x(side);
  for (int k = 0; k < side; ++k) {
    y[k] = cell_metres * (side - 1 - k);
    x[k] = cell_metres * k;
  }
  file.write("y", 0, side, y.data());
  file.write("x", 0, side, x.data());
  for (const Map& map : maps) {
    const auto write_as = [&](auto values) {
      for (int cell = 0; cell < side * side; ++cell)
        values.push_back(map.value(cell / side, cell % side));
      file.write(map.variable.name, 0, side, values.data());
    };
    if (map.variable.type == netcdf::Type::int32) write_as(std::vector<std::int32_t>());
    if (map.variable.type == netcdf::Type::float32) write_as(std::vector<float>());
    if (map.variable.type == netcdf::Type::float64) write_as(std::vector<double>());
  }
  file.commit();
}

void ExampleDeck::write(const std::string& folder, bool may_replace) const {
  const auto path_of = [&](const std::string& name) {
    return (std::filesystem::path(folder) / name).string();
  };
  const Texts texts = text_files(*this);
  std::vector<std::string> names = {"watershed.nc", "site.nc"};
  for (const auto& text : texts) names.push_back(text.first);
  for (const std::string& name : names) {
    std::error_code ignored;
    SKERRY_REQUIRE(may_replace || !std::filesystem::exists(path_of(name), ignored),
                   path_of(name) << ": it exists already; choose another folder");
  }
  io::make_folder(folder);
  constexpr int outside = -9999;
  const auto zone = [&](int row, int column) {
    const double middle = (side - 1) / 2.0;
    const double radius = middle - 0.5 + side / 20.0 * wave(row + column, 23);
    return std::hypot(row - middle, column - middle) >= radius ? outside
           : column < side / 2                                 ? 1
                                                               : 2;
  };
  write_maps(path_of("watershed.nc"),
             {{{"watershed", {}, netcdf::Type::int32, {{"long_name", "zone"}}, outside}, zone}});
  write_maps(path_of("site.nc"), site_maps());
  for (const auto& [name, text] : texts) io::write_file(path_of(name), text);
}

}  // namespace skerry::workflows
