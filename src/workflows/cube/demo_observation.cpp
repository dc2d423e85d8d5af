#include <skerry/workflows/cube.hpp>
#include "io/fits/writer.hpp"

#include <skerry/core/random.hpp>

#include <array>
#include <cmath>

namespace skerry::workflows {
namespace {

constexpr int scans = 120;
constexpr int spectra_per_scan = 200;
constexpr int channels = 64;
constexpr double centre_lon = 132;
constexpr double centre_lat = 24;

/// A ring of gas and a few clouds, each at its own velocity. `x` and `y` are in degrees.
double brightness(double x, double y, int channel) {
  const auto gaussian = [](double offset, double width) {
    return std::exp(-offset * offset / (2 * width * width));
  };
  double kelvin = 9 * gaussian(std::hypot(x + 0.5, 1.3 * y) - 1.1, 0.14) *
                  (1.3 + std::sin(3 * x + 2 * y)) * gaussian(channel - 32 - 12 * y, 5);
  const RandomSequence clouds(7);
  for (std::int64_t i = 0; i < 48; i += 4) {
    const double distance =
        std::hypot(x - 5.4 * (clouds.uniform(i) - 0.5), y - 3.4 * (clouds.uniform(i + 1) - 0.5));
    if (distance > 1) continue;
    kelvin += 25 * gaussian(distance, 0.06 + 0.14 * clouds.uniform(i + 2)) *
              gaussian(channel - 10 - 44 * clouds.uniform(i + 3), 4);
  }
  return kelvin;
}

io::fits::Header table_header() {
  io::fits::Header header;
  for (const auto& [key, text] : {std::pair{"TUNIT5", "K"},
                                  {"EXTNAME", "SINGLE DISH"},
                                  {"OBJECT", "Simulated hydrogen clouds"},
                                  {"TELESCOP", "NRAO_GBT"},
                                  {"CTYPE1", "FREQ-LSR"},
                                  {"CTYPE2", "GLON"},
                                  {"CTYPE3", "GLAT"},
                                  {"VELDEF", "RADI-LSR"}}) {
    header.set_text(key, text);
  }
  for (const auto& [key, value] : {std::pair{"CRVAL1", 1420405751.8},
                                   {"RESTFREQ", 1420405751.8},
                                   {"CRPIX1", 33.0},
                                   {"CDELT1", -5722.0},
                                   {"EXPOSURE", 1.0}}) {
    header.set_number(key, value);
  }
  return header;
}

}  // namespace

void write_demo_observation(const std::string& path) {
  std::vector<io::fits::TableColumn> columns = {{"SCAN", "J", {}},
                                                {"CRVAL2", "D", {}},
                                                {"CRVAL3", "D", {}},
                                                {"TSYS", "D", {}},
                                                {"DATA", std::to_string(channels) + "E", {}}};
  const RandomSequence noise(8);
  std::int64_t drawn = 0;
  for (int scan = 0; scan < scans; ++scan) {
    const double tsys = 20 + 6 * noise.uniform(drawn++);
    for (int i = 0; i < spectra_per_scan; ++i) {
      const double x = (scan % 2 == 0 ? 6 : -6) * ((i + 0.5) / spectra_per_scan - 0.5);
      const double y = 4 * ((scan + 0.5) / scans - 0.5) + 0.003 * noise.normal(drawn++);
      const std::array<double, 4> row = {scan + 1.0,
                                         centre_lon + x / std::cos((centre_lat + y) * M_PI / 180),
                                         centre_lat + y, tsys};
      for (std::size_t k = 0; k < row.size(); ++k) columns[k].values.push_back(row[k]);
      for (int channel = 0; channel < channels; ++channel)
        columns[4].values.push_back(brightness(x, y, channel) + tsys / 20 * noise.normal(drawn++));
    }
  }
  io::fits::write_table(path, std::int64_t{scans} * spectra_per_scan, std::move(columns),
                        table_header());
}

}  // namespace skerry::workflows
