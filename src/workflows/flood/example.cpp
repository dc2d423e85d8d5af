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

std::string bed_grid() {
  std::string text = "ncols 120\nnrows 80\nxllcorner 0\nyllcorner 0\ncellsize 50\n";
  for (int row = 0; row < 80; ++row) {
    const double y = 3975 - 50 * row;
    for (int column = 0; column < 120; ++column) {
      const double x = 25 + 50 * column;
      const double shelf = -40 + 50 * std::pow(x / 6000, 3) + 2 * std::sin(y / 400) * x / 6000;
      text += fmt::format(
          "{:.2f} ", shelf + 48 * std::exp(-std::pow(std::hypot(x - 3000, y - 2000) / 550, 2)));
    }
    text += '\n';
  }
  return text;
}

std::string wave_table() {
  std::string text = "time_s,eta_m\n";
  for (int time = 0; time <= 100; time += 2)
    text += fmt::format("{},{:.4f}\n", time, 3 * std::exp(-std::pow((time - 45) / 16.0, 2)));
  return text;
}

}  // namespace

std::string write_example_tsunami(const std::string& folder) {
  io::make_folder(folder);
  io::write_file(folder + "/bed.asc", bed_grid());
  io::write_file(folder + "/wave.csv", wave_table());
  io::write_file(folder + "/case.toml", example_case);
  return folder + "/case.toml";
}

}  // namespace skerry::workflows
