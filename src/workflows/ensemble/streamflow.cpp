#include "workflows/ensemble/streamflow.hpp"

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

/// By place, the mean air temperature from the step `first` up to `last` [C].
std::vector<double> mean_temperatures(const EnsembleForcing& forcing, std::size_t places,
                                      std::int64_t first, std::int64_t last) {
  // Daily records have only the extremes.
  const std::vector<Input> inputs =
      forcing.shape(Input::temperature)
          ? std::vector{Input::temperature}
          : std::vector{Input::lowest_temperature, Input::highest_temperature};
  const double weight =
      1 / (static_cast<double>(last - first) * static_cast<double>(inputs.size()));
  std::vector<double> means(places);
  for (std::int64_t step = first; step < last; ++step) {
    forcing.read(step, 1, [&](Input input, int, const double* values) {
      if (input != inputs.front() && input != inputs.back()) return;
      const bool by_cell = forcing.shape(input)->by_cell;
      for (std::size_t k = 0; k < places; ++k) means[k] += weight * values[by_cell ? k : 0];
    });
  }
  return means;
}

/// The basin's potential evapotranspiration under one scenario, from the unperturbed air
/// temperature and the radiation at the top of the atmosphere (Oudin et al. 2005).
RunoffEnsemble::Pet oudin_pet(const EnsembleCase& inputs, const Scenario& scenario) {
  std::vector<double> latitudes;  // by place: a sample of the cells, or else the stations
  io::ueb::Cells cells;
  // A thousand cells give the mean to about a tenth of a kelvin.
  for (std::int64_t k = 0, count = min<std::int64_t>(inputs.cells(), 1000); k < count; ++k) {
    // Offsets by the golden ratio keep the sample from lining up in one column.
    const std::int64_t from = k * inputs.cells() / count;
    const std::int64_t width = (k + 1) * inputs.cells() / count - from;
    const std::int64_t index = from + width * (k * 618034 % 1000000) / 1000000;
    cells.push_back(inputs.deck->simulated()[index]);
    latitudes.push_back(inputs.deck->site(index).latitude);
  }
  Time earliest = scenario.deck ? scenario.deck->deck().start : Time{INT32_MIN, 0};
  for (std::size_t k = 0; k < scenario.stations.size() && !scenario.deck; ++k) {
    earliest.day = max(earliest.day, scenario.stations[k].report->first_day);
    latitudes.push_back(scenario.stations[k].lat_lon.latitude);
  }
  // A restart may fall within a step of the soil. If the weather is there, all of it counts.
  const std::int64_t steps = inputs.catchment->steps;
  Period period = scenario.period;
  const std::int64_t whole = period.first / steps * steps;
  if (hours_between(earliest, period.timeline[whole]) >= 0) period.first = whole;
  const EnsembleForcing forcing =
      scenario.deck
          ? grid_forcing(*scenario.deck, cells, period)
          : station_forcing(scenario.stations, inputs.config.wind, period, inputs.unknown_from());
  return [=, &inputs](std::int64_t step) {
    constexpr double latent_heat = 2.45;  // [MJ/kg]
    const std::vector<double> means =
        mean_temperatures(forcing, latitudes.size(), max(step - steps, period.first), step);
    const int day = inputs.time(step - steps).day;  // a trace of another year keeps the run's sun
    double sum = 0;                                 // [mm in a day]
    for (std::size_t k = 0; k < means.size(); ++k)
      sum += extraterrestrial_radiation(day, latitudes[k]) / latent_heat *
             positive_part(means[k] + 5) / 100;
    return sum / static_cast<double>(means.size()) * static_cast<double>(steps) /
           period.timeline.steps_per_day;
  };
}

}  // namespace

RunoffEnsemble::RunoffEnsemble(Backend backend, const Communicator& ranks,
                               const EnsembleCase& inputs, const ensemble::CatchmentSetup& setup,
                               const std::vector<Scenario>& scenarios)
    : pairing(inputs.catchment->gauge, setup.particles),
      ranks_(ranks),
      case_(inputs),
      sums_(setup.particles) {
  if (ranks.rank() != 0) return;
  const CatchmentCase& catchment = *inputs.catchment;
  for (const Scenario& scenario : scenarios) {
    if (catchment.demand) {
      pet_.emplace_back([&catchment, timeline = scenario.period.timeline](std::int64_t step) {
        return catchment.demand->over(timeline[step - catchment.steps], catchment.setup.step_hours);
      });
    } else if (scenario.period.first < scenario.period.last) {
      pet_.emplace_back(oudin_pet(inputs, scenario));
    }
  }
  backend = backend_for(setup, backend);
  require_memory(backend, setup);
  filter.emplace(backend, setup, inputs.config.runoff->resample_below);
  filter->correction =
      assim::detail::ErrorCorrection(catchment.gauge.longest() * inputs.output_steps);
}

void RunoffEnsemble::advance(const Ensemble& snow, std::int64_t step) {
  std::vector<double> on_host;
  ensemble::BorrowedArray water{};
  if (!case_.catchment->setup.network) {
    on_host = snow.take_mean_outflow();
  } else {
    water = snow.grid()->take_outflow(ranks_.size() > 1);
    if (water.is_on_host)
      on_host = ranks_.gather(std::vector(water.data, water.data + water.count));
  }
  if (!filter) return;
  if (!on_host.empty()) water = {on_host.data(), static_cast<std::int64_t>(on_host.size()), true};
  std::vector<double> demand(pet_.size());
  for (std::size_t k = 0; k < pet_.size(); ++k) demand[k] = pet_[k](step);
  const std::vector<double> discharge = filter->catchment().advance(1, water, demand);
  for (std::size_t j = 0; j < sums_.size(); ++j) sums_[j] += discharge[j];
}

std::vector<double> RunoffEnsemble::take_discharge() {
  std::vector<double> means = std::exchange(sums_, std::vector<double>(sums_.size()));
  for (double& mean : means)
    mean *= static_cast<double>(case_.catchment->steps) / static_cast<double>(case_.output_steps);
  return means;
}

std::vector<ensemble::Table> RunoffEnsemble::state() {
  std::vector<ensemble::Table> tables = filter->state();
  tables.push_back(
      {"discharge_sum", "m3 s-1", 1, [this] { return sums_; },
       [this](const double* values) { std::copy_n(values, sums_.size(), sums_.begin()); }});
  if (case_.catchment->gauge.longest() > 1) tables.push_back(pairing.state());
  return tables;
}

}  // namespace skerry::workflows
