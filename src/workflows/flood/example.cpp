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

}  // namespace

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
