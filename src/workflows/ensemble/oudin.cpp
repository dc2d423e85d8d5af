#include "workflows/ensemble/oudin.hpp"

namespace skerry::workflows {
namespace {

using snow::Input;

/// [MJ/m^2 in a day], by equations 21 to 25 of FAO's paper 56 (Allen et al. 1998).
double extraterrestrial_radiation(int day, double latitude) {
  constexpr double solar_constant = 0.0820 * 24 * 60;
  const double season = 2 * M_PI * day_of_year(day) / 365;
  const double declination = 0.409 * std::sin(season - 1.39);
  const double phi = latitude * degree;
  const double sunset = std::acos(clamp(-std::tan(phi) * std::tan(declination), -1.0, 1.0));
  return solar_constant / M_PI * (1 + 0.033 * std::cos(season)) *
         (sunset * std::sin(phi) * std::sin(declination) +
          std::cos(phi) * std::cos(declination) * std::sin(sunset));
}

/// [mm in a day]
double oudin(double radiation, double temperature) {
  constexpr double latent_heat = 2.45;  // [MJ/kg]
  return radiation / latent_heat * positive_part(temperature + 5) / 100;
}

}  // namespace

OudinDemand::OudinDemand(const Scene& scene, const Climate& climate, std::int64_t steps)
    : timeline_(scene.period.timeline), period_(climate.period), steps_(steps) {
  // A restart may fall within a step of the soil. If the weather is there, all of it counts.
  const std::int64_t whole = period_.first / steps * steps;
  const auto reach_back_to = [&](Time earliest) {
    if (hours_between(earliest, period_.timeline[whole]) >= 0) period_.first = whole;
  };
  if (climate.deck == nullptr) {
    int first_day = std::numeric_limits<int>::min();
    for (const Station& station : *climate.stations) {
      first_day = max(first_day, station.report->first_day);
      latitudes_.push_back(station.lat_lon.latitude);
    }
    reach_back_to({first_day, 0});
    weather_ =
        reported_weather(*climate.stations, scene.config.wind, period_, scene.unknown_from());
    return;
  }
  // A thousand cells give the mean to about a tenth of a kelvin.
  const std::int64_t count = min<std::int64_t>(scene.cells(), 1000);
  io::ueb::Cells cells;
  for (std::int64_t k = 0; k < count; ++k) {
    // Offsets by the golden ratio keep the sample from lining up in one column.
    const std::int64_t from = k * scene.cells() / count;
    const std::int64_t width = (k + 1) * scene.cells() / count - from;
    const std::int64_t index = from + width * (k * 618034 % 1000000) / 1000000;
    cells.push_back(scene.deck->simulated()[index]);
    latitudes_.push_back(scene.deck->site(index).latitude);
  }
  reach_back_to(climate.deck->deck().start);
  weather_ = deck_weather(*climate.deck, cells, period_);
}

std::vector<double> OudinDemand::temperatures(std::int64_t first, std::int64_t last) {
  const auto shape = [&](Input input) { return weather_->shapes[static_cast<int>(input)]; };
  // Daily records have only the extremes.
  const std::vector<Input> inputs =
      shape(Input::temperature)
          ? std::vector{Input::temperature}
          : std::vector{Input::lowest_temperature, Input::highest_temperature};
  const double weight =
      1 / (static_cast<double>(last - first) * static_cast<double>(inputs.size()));
  std::vector<double> means(latitudes_.size());
  for (std::int64_t step = first; step < last; ++step) {
    weather_->read(step, 1, [&](Input input, int, const double* values) {
      if (input != inputs.front() && input != inputs.back()) return;
      const bool by_cell = shape(input)->by_cell;
      for (std::size_t k = 0; k < means.size(); ++k) means[k] += weight * values[by_cell ? k : 0];
    });
  }
  return means;
}

double OudinDemand::until(std::int64_t step) {
  const std::vector<double> means = temperatures(max(step - steps_, period_.first), step);
  const int day = timeline_[step - steps_].day;
  double sum = 0;
  for (std::size_t k = 0; k < means.size(); ++k)
    sum += oudin(extraterrestrial_radiation(day, latitudes_[k]), means[k]);
  return sum / static_cast<double>(means.size()) * static_cast<double>(steps_) /
         period_.timeline.steps_per_day;
}

}  // namespace skerry::workflows
