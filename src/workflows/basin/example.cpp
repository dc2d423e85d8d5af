// A made-up valley. Its river comes from degree-day snow over linear stores, so it shares nothing
// with the model that is fitted to it.

#include "io/csv_writer.hpp"
#include "workflows/basin/config.hpp"

#include <skerry/core/random.hpp>
#include <skerry/workflows/basin.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace skerry::workflows {
namespace {

constexpr int valley_rows = 90, valley_columns = 80;
constexpr double valley_cell = 100;  // [m]

/// The column of the river, which winds from north to south.
double river_column(int row) { return 40 + 6 * std::sin(row / 14.0); }

std::string valley_dem() {
  std::string text = fmt::format("ncols {}\nnrows {}\nxllcorner 0\nyllcorner 0\ncellsize {}\n",
                                 valley_columns, valley_rows, valley_cell);
  for (int row = 0; row < valley_rows; ++row) {
    for (int column = 0; column < valley_columns; ++column) {
      const double across = std::fabs(column - river_column(row));
      const double crest = 16 + 12 * std::sin(M_PI * row / valley_rows);
      const double side = crest - std::fabs(across - crest);
      const double spurs = 2.5 * positive_part(side) * std::sin(row / 2.2 + across / 9);
      text += fmt::format("{:.1f} ", 900 + 11 * (80 - std::fabs(row - 8)) + 32 * side + spurs);
    }
    text.back() = '\n';
  }
  return text;
}

void write_valley_records(const std::string& weather_path, const std::string& gauge_path) {
  constexpr double area_km2 = 37;
  io::CsvWriter weather(weather_path, {"date", "precip (mm/day)", "tmin (degC)", "tmax (degC)"});
  io::CsvWriter gauge(gauge_path, {"date", "discharge (m3/s)"});
  const RandomSequence random(11);
  const auto rounded = [](double value, double parts) { return std::round(parts * value) / parts; };
  std::array<double, 15> packs{};
  double anomaly = 0;
  double soil = 80;
  double quick = 0;
  double slow = 60;
  bool is_wet = false;
  for (int day = day_number({2008, 10, 1}); day < day_number({2020, 10, 1}); ++day) {
    const std::int64_t draw = 8 * day;
    const double season = -std::cos(2 * M_PI * (day_of_year(day) - 20) / 365.25);
    const double winter = std::exp(0.45 * random.normal(date_of(day + 92).year));
    is_wet = random.uniform(2 * draw) < (is_wet ? 0.55 : 0.22);
    const double storm = -9 * std::log(1 - random.uniform(2 * draw + 1));
    const double precipitation = is_wet ? storm * (season < 0 ? 1.4 * winter : 0.6) : 0;
    anomaly = 0.75 * anomaly + 2 * random.normal(draw + 1);
    const double temperature = 1.5 + 9 * season + anomaly;
    const double half_range = (is_wet ? 2.5 : 5) + season;
    weather << basins::day_text(day) << rounded(precipitation, 10)
            << rounded(temperature - half_range, 10) << rounded(temperature + half_range, 10);

    double water = 0;
    double rise = -0.7;  // [km]
    for (double& pack : packs) {
      const double air = temperature - 6 * rise;
      const double falling = 1.2 * precipitation * (1 + 0.3 * rise);
      const double snow = falling * clamp(1 - air / 2, 0.0, 1.0);
      const double melt = min(pack + snow, (2.8 + 1.2 * season) * positive_part(air));
      pack += snow - melt;
      water += (falling - snow + melt) / packs.size();
      rise += 0.1;
    }
    const double runoff = water * min(squared(soil / 150), 1.0);
    soil += water - runoff - 0.25 * positive_part(temperature) * soil / 150;
    quick = 0.7 * quick + 0.55 * runoff;
    slow = 0.975 * slow + 0.45 * runoff;
    const double flow = (0.3 * quick + 0.025 * slow) * area_km2 / 86.4;
    gauge << basins::day_text(day)
          << rounded(flow * lognormal_factor(0.04, random.normal(draw + 2)), 1000);
  }
  weather.commit();
  gauge.commit();
}

}  // namespace

BasinInitOptions write_example_basin(const Session& session, const std::string& inputs) {
  const std::filesystem::path folder = inputs;
  BasinInitOptions options;
  options.dem = folder / "dem.asc";
  options.outlets = {3850, 350};
  options.gauges = {folder / "river.csv"};
  options.latlon = {46.5, 9};
  options.weather = {folder / "weather.csv"};
  session.on_root([&] {
    io::make_folder(inputs);
    io::write_file(options.dem, valley_dem());
    write_valley_records(options.weather[0], options.gauges[0]);
  });
  return options;
}

}  // namespace skerry::workflows
