// A twin experiment: one member with another seed is the truth, and is observed with errors.

#include "io/csv_table.hpp"
#include "io/csv_writer.hpp"

#include "workflows/snow/example_deck.hpp"

#include <skerry/core/random.hpp>
#include <skerry/workflows/ensemble.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

using Folder = std::filesystem::path;

constexpr ExampleDeck basin{12, 2000, {2000, 10, 1}, {2010, 8, 1}};

constexpr const char* stations = R"(id,y,x
north,18000,10000
east,12000,18000
south,4000,12000
west,10000,4000
middle,12000,12000
)";

constexpr const char* soil = R"(name,value
uztwm,40
uzfwm,50
lztwm,120
lzfsm,40
lzfpm,150
uzk,0.25
lzsk,0.08
lzpk,0.006
pctim,0.01
adimp,0.05
zperc,40
rexp,2
pfree,0.3
rserv,0.3
riva,0.01
side,0
)";

constexpr const char* demand =
    "month,pet_mm\n1,0.2\n2,0.4\n3,0.9\n4,1.6\n5,2.6\n6,3.6\n7,4.1\n8,3.5\n9,2.4\n10,1.3\n11,0."
    "5\n12,0.2\n";

std::string config(const char* run, const char* rest) {
  return fmt::format(R"([run]
model = "basin/control.dat"
start = 2009-10-01
end = 2010-08-01
{}

[perturb]
length_km = 60
time_hours = 240
temperature = 1.5
precipitation = 0.5
shortwave = 0.2
longwave = 15
correlate = [["precipitation", "shortwave", -0.8], ["precipitation", "longwave", 0.5],
             ["shortwave", "longwave", -0.5]]

[stations]
table = "stations.csv"

[runoff]
params = "sacsma.csv"
pet = "pet.csv"
network = "d8.nc"
substep_seconds = 21600
reaches = 1
{})",
                     run, rest);
}

constexpr const char* assimilation = R"(discharge = "gauge.csv"
particles_per_member = 2
error_relative = 0.1
soil_noise = 0.1

[[observe]]
variable = "swe"
file = "swe.csv"
error_min = 5
error_relative = 0.03

[assimilate]
method = "letkf"
radius_km = 100
rtps = 0.5
leave_one_out = true

[forecast]
issue = 2010-04-01
until = 2010-08-01
years = [2001, 2009]
)";

/// Every cell drains toward a river that runs south through the middle.
void write_network(const std::string& path) {
  namespace netcdf = io::netcdf;
  const std::vector<std::pair<const char*, double>> constants = {{"drainage_density_per_m", 0.0025},
                                                                 {"hill_slope", 0.2},
                                                                 {"hill_n", 0.15},
                                                                 {"channel_slope", 0.01},
                                                                 {"channel_n", 0.045},
                                                                 {"alpha", 6},
                                                                 {"beta", 0.5}};
  const auto direction = [](int /*row*/, int column) {
    return column < basin.side / 2 ? 1 : column > basin.side / 2 ? 16 : 4;
  };
  std::vector<ExampleDeck::Map> maps = {
      {{"d8", {}, netcdf::Type::int32, {{"long_name", "direction of flow"}}}, direction}};
  for (const auto& [name, value] : constants)
    maps.push_back({{name, {}, netcdf::Type::float64, {}}, [v = value](int, int) { return v; }});
  basin.write_maps(path, maps);
}

void observe_truth(const Folder& folder) {
  const RandomSequence random(11);
  io::CsvWriter swe(folder / "swe.csv", {"time", "station", "value"});
  for (io::CsvTable truth(folder / "truth" / "stations.csv", {"time", "station", "run", "mean_mm"});
       truth.next_row();) {
    if (truth.text(truth.column("run")) != "open_loop") continue;
    const double value =
        truth.number(truth.column("mean_mm")) * (1 + 0.03 * random.normal(truth.line()));
    swe << truth.text(truth.column("time")) << truth.text(truth.column("station"))
        << std::round(value);
  }
  swe.commit();
  io::CsvWriter gauge(folder / "gauge.csv", {"time", "discharge_m3s"});
  for (io::CsvTable truth(folder / "truth" / "discharge.csv", {"time", "mean_m3s"});
       truth.next_row();) {
    const double value =
        truth.number(truth.column("mean_m3s")) * (1 + 0.05 * random.normal(-truth.line()));
    gauge << truth.text(truth.column("time")) << std::round(100 * value) / 100;
  }
  gauge.commit();
}

}  // namespace

std::string write_example_ensemble(Session& session, const std::string& to) {
  const Folder folder = to;
  session.on_root([&] {
    basin.write(folder / "basin", true);
    write_network(folder / "d8.nc");
    io::write_file(folder / "stations.csv", stations);
    io::write_file(folder / "sacsma.csv", soil);
    io::write_file(folder / "pet.csv", demand);
    io::write_file(folder / "truth.toml",
                   config("members = 1\nseed = 2010\noutput = \"truth\"", ""));
    io::write_file(folder / "forecast.toml",
                   config("members = 24\nseed = 1\noutput = \"out\"", assimilation));
  });
  session.say("The truth:");
  EnsembleOptions truth;
  truth.config = folder / "truth.toml";
  truth.uses_config_output = true;
  run_ensemble(session, truth);
  session.on_root([&] { observe_truth(folder); });
  return folder / "forecast.toml";
}

}  // namespace skerry::workflows
