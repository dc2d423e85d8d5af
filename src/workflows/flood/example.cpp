#include "io/crs.hpp"
#include "io/geotiff.hpp"
#include "io/output_file.hpp"

#include <skerry/workflows/flood.hpp>

#include <fmt/format.h>

#include <cmath>

namespace skerry::workflows {
namespace {

constexpr const char* example_case =
    R"(# A wave from the west meets an island in front of a shelving coast.

[domain]
bed = "bed.asc"
cells = [48, 32]
max_level = 2

[physics]
manning = 0.025

[initial]
level = 0

[boundary]
left = {level = "wave.csv"}

[adapt]
tolerance = 0.08

[time]
end = 330

[output]
frames_every = 110
gauges_every = 2
colours = [-3, 5]

[[gauge]]
name = "lee"
x = 3900
y = 2000
)";

double bed_height(double x, double y) {
  const double shelf = -40 + 50 * std::pow(x / 6000, 3) + 2 * std::sin(y / 400) * x / 6000;
  return shelf + 48 * std::exp(-std::pow(std::hypot(x - 3000, y - 2000) / 550, 2));
}

constexpr const char* example_river_case = R"([domain]
bed = "valley.tif"
[physics]
manning = 0.04
[[zone]]
polygon = "houses.geojson"
raise = 5
[boundary]
left = {discharge = "flow.csv"}
right = {slope = 0.004}
[time]
end = 900
[output]
geotiff = true
)";

/// A channel that winds through a flood plain between hills. x and y run from the valley's corner.
double valley_height(double x, double y) {
  const double across = y - 300 - 70 * std::sin(x / 110);
  const double aside = (y - 300 - 30 * std::sin(x / 170 + 1)) / 300;
  const double hills =
      std::pow(aside, 4) * (30 + 7 * std::sin(x / 45 + y / 70) + 3 * std::sin(x / 17));
  const double hummocks = 0.3 * std::sin(x / 37) * std::sin(y / 29);
  return 24 - 0.004 * x + 2 * aside * aside + hills + hummocks -
         2 * std::exp(-std::pow(across / 14, 2));
}

}  // namespace

std::string write_example_river(const std::string& folder) {
  constexpr double west = 500000;
  constexpr double south = 5200000;
  std::vector<float> heights;
  for (int row = 0; row < 120; ++row) {
    for (int column = 0; column < 200; ++column)
      heights.push_back(static_cast<float>(valley_height(5 * column + 2.5, 5 * row + 2.5)));
  }
  std::string houses;
  for (int k = 0; k < 12; ++k) {
    const int row = k / 4;
    const double x = west + 445 + 40 * (k % 4);
    const double y = south + 305 + 35 * row;
    houses += fmt::format("{0}\n[[[{1}, {2}], [{3}, {2}], [{3}, {4}], [{1}, {4}], [{1}, {2}]]]",
                          k > 0 ? "," : "", x, y, x + 20, y + 15);
  }
  io::make_folder(folder);
  io::write_geotiff(folder + "/valley.tif",
                    {200,
                     120,
                     {west, west + 1000, south, south + 600},
                     io::Crs::parse("EPSG:32632").wkt(),
                     "height of a made-up valley",
                     "m",
                     "skerry"},
                    heights);
  io::write_file(folder + "/houses.geojson",
                 R"({"type": "MultiPolygon", "coordinates": [)" + houses + "]}\n");
  io::write_file(folder + "/flow.csv", "time_s,discharge_m3_s\n0,10\n300,260\n600,180\n900,60\n");
  io::write_file(folder + "/case.toml", example_river_case);
  return folder + "/case.toml";
}

std::string write_example_tsunami(const std::string& folder) {
  std::string bed = "ncols 120\nnrows 80\nxllcorner 0\nyllcorner 0\ncellsize 50\n";
  for (int y = 3975; y > 0; y -= 50) {
    for (int x = 25; x < 6000; x += 50) bed += fmt::format("{:.2f} ", bed_height(x, y));
    bed += '\n';
  }
  std::string wave = "time_s,eta_m\n";
  for (int time = 0; time <= 100; time += 2)
    wave += fmt::format("{},{:.4f}\n", time, 3 * std::exp(-std::pow((time - 45) / 16.0, 2)));
  io::make_folder(folder);
  io::write_file(folder + "/bed.asc", bed);
  io::write_file(folder + "/wave.csv", wave);
  io::write_file(folder + "/case.toml", example_case);
  return folder + "/case.toml";
}

}  // namespace skerry::workflows
