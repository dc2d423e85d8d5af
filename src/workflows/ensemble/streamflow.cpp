#include "workflows/ensemble/streamflow.hpp"

#include "runoff/terrain.hpp"

#include <fmt/format.h>

#include <numeric>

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

/// The basin's potential evapotranspiration under one scenario, from the unperturbed air
/// temperature and the radiation at the top of the atmosphere (Oudin et al. 2005).
class OudinPet {
 public:
  /// For steps of the soil that span `steps` of the snow.
  OudinPet(const EnsembleCase& inputs, const Scenario& scenario, std::int64_t steps)
      : timeline_(inputs.period.timeline), period_(scenario.period), steps_(steps) {
    // A restart may fall within a step of the soil. If the weather is there, all of it counts.
    const std::int64_t whole = period_.first / steps * steps;
    const auto reach_back_to = [&](Time earliest) {
      if (hours_between(earliest, period_.timeline[whole]) >= 0) period_.first = whole;
    };
    if (scenario.deck == nullptr) {
      int first_day = std::numeric_limits<int>::min();
      for (const Station& station : *scenario.stations) {
        first_day = max(first_day, station.report->first_day);
        latitudes_.push_back(station.lat_lon.latitude);
      }
      reach_back_to({first_day, 0});
      forcing_ =
          station_forcing(*scenario.stations, inputs.config.wind, period_, inputs.unknown_from());
      return;
    }
    // A thousand cells give the mean to about a tenth of a kelvin.
    const std::int64_t count = min<std::int64_t>(inputs.cells(), 1000);
    io::ueb::Cells cells;
    for (std::int64_t k = 0; k < count; ++k) {
      // Offsets by the golden ratio keep the sample from lining up in one column.
      const std::int64_t from = k * inputs.cells() / count;
      const std::int64_t width = (k + 1) * inputs.cells() / count - from;
      const std::int64_t index = from + width * (k * 618034 % 1000000) / 1000000;
      cells.push_back(inputs.deck->simulated()[index]);
      latitudes_.push_back(inputs.deck->site(index).latitude);
    }
    reach_back_to(scenario.deck->deck().start);
    forcing_ = grid_forcing(*scenario.deck, cells, period_);
  }

  /// By place, the mean from `first` up to `last` [C].
  std::vector<double> temperatures(std::int64_t first, std::int64_t last) {
    const auto shape = [&](Input input) { return forcing_->shapes[static_cast<int>(input)]; };
    // Daily records have only the extremes.
    const std::vector<Input> inputs =
        shape(Input::temperature)
            ? std::vector{Input::temperature}
            : std::vector{Input::lowest_temperature, Input::highest_temperature};
    const double weight =
        1 / (static_cast<double>(last - first) * static_cast<double>(inputs.size()));
    std::vector<double> means(latitudes_.size());
    for (std::int64_t step = first; step < last; ++step) {
      forcing_->read(step, 1, [&](Input input, int, const double* values) {
        if (input != inputs.front() && input != inputs.back()) return;
        const bool by_cell = shape(input)->by_cell;
        for (std::size_t k = 0; k < means.size(); ++k) means[k] += weight * values[by_cell ? k : 0];
      });
    }
    return means;
  }

  /// Over the soil's step that ends at this step of the snow [mm].
  double operator()(std::int64_t step) {
    const std::vector<double> means = temperatures(max(step - steps_, period_.first), step);
    const int day = timeline_[step - steps_].day;
    double sum = 0;
    for (std::size_t k = 0; k < means.size(); ++k)
      sum += oudin(extraterrestrial_radiation(day, latitudes_[k]), means[k]);
    return sum / static_cast<double>(means.size()) * static_cast<double>(steps_) /
           period_.timeline.steps_per_day;
  }

 private:
  snow::detail::Timeline timeline_;  ///< the run's, whose sun a trace of another year keeps
  Period period_;                    ///< the weather's
  std::int64_t steps_;
  std::vector<double> latitudes_;  ///< by place: the stations, or a sample of the cells
  std::shared_ptr<EnsembleForcing> forcing_;
};

}  // namespace

CatchmentCase::CatchmentCase(const EnsembleCase& inputs, Warnings& warnings) {
  const RunoffConfig& config = *inputs.config.runoff;
  const io::Setting section = inputs.config.file["runoff"];
  steps = inputs.steps_in(section["step_hours"],
                          std::gcd<std::int64_t>(inputs.output_steps, inputs.clock.steps_per_day));
  if (inputs.output_steps % steps != 0 || steps > inputs.clock.steps_per_day)
    section["step_hours"].fail(
        fmt::format("must be at most 24, and divide the {:g} h between outputs",
                    inputs.hours(inputs.output_steps)));
  read_soil(config.parameters, setup);
  setup.step_hours = inputs.hours(steps);
  setup.particles = inputs.members() * max(config.particles_per_member, 1);
  setup.seed = inputs.config.perturbation.seed;
  setup.soil_noise = config.particles_per_member > 0 ? config.soil_noise : 0;
  setup.soil_length_km = config.soil_length_km;
  if (config.network.empty()) {
    if (section["d8"]) section["d8"].fail("is set, but there is no network");
    const double of_grid =
        inputs.deck ? static_cast<double>(inputs.cells()) * inputs.geography->cell_area_km2() : 0;
    if (!section["area_km2"] && !(of_grid > 0))
      section["area_km2"].fail("is missing, and there is no grid to tell the basin's area");
    setup.area_km2 = section["area_km2"].number_or(of_grid, io::Range::above(0));
  } else {
    if (!inputs.deck) section["network"].fail("needs the grid of a model");
    if (section["area_km2"]) section["area_km2"].fail("is set, but the network has its own area");
    const std::vector<std::string>& conventions = runoff::detail::d8_conventions;
    const std::string d8 = section["d8"] ? conventions[section["d8"].choice(conventions)] : "";
    read_network({config.network, d8, "runoff.d8"}, &inputs.deck->watershed(),
                 inputs.deck->simulated(), setup, warnings);
    setup.positions = inputs.geography->positions();
    setup.network->reaches = section["reaches"].integer_or(setup.network->reaches, 1, 100);
    setup.network->substep =
        section["substep_seconds"].number_or(setup.network->substep, {1, 86400});
  }
  if (!config.pet.empty()) {
    demand.emplace(config.pet, inputs.clock.utc_offset);
    const std::int64_t first = inputs.period.first / steps * steps;
    demand->over(inputs.time(first), inputs.hours(inputs.period.last / steps * steps - first));
  }
  if (config.discharge.empty()) return;
  gauge = Gauge(config.discharge,
                {inputs.clock.utc_offset, inputs.time(0), inputs.hours(inputs.output_steps),
                 inputs.period.last / inputs.output_steps},
                setup.area_km2, warnings);
}

RunoffEnsemble::RunoffEnsemble(Backend backend, const Communicator& ranks,
                               const EnsembleCase& inputs, const CatchmentCase& catchment,
                               const ensemble::CatchmentSetup& setup,
                               const std::vector<Scenario>& scenarios)
    : ranks_(ranks),
      case_(inputs),
      catchment_(catchment),
      sums_(setup.particles),
      pairing_(catchment.gauge, setup.particles) {
  if (ranks.rank() != 0) return;
  for (const Scenario& scenario : scenarios) {
    if (catchment.demand) {
      pet_.emplace_back([&catchment, timeline = scenario.period.timeline](std::int64_t step) {
        return catchment.demand->over(timeline[step - catchment.steps], catchment.setup.step_hours);
      });
    } else if (scenario.period.first < scenario.period.last) {
      pet_.emplace_back(OudinPet(inputs, scenario, catchment.steps));
    }
  }
  require_memory(backend, setup);
  filter_.emplace(backend, setup, inputs.config.runoff->resample_below);
}

void RunoffEnsemble::advance(const Ensemble& snow, std::int64_t step) {
  std::vector<double> on_host;
  ensemble::BorrowedArray water{};
  if (!catchment_.setup.network) {
    on_host = snow.take_mean_outflow();
  } else {
    water = snow.grid()->take_outflow(ranks_.size() > 1);
    if (water.is_on_host)
      on_host = ranks_.gather(std::vector(water.data, water.data + water.count));
  }
  if (!filter_) return;
  if (!on_host.empty()) water = {on_host.data(), static_cast<std::int64_t>(on_host.size()), true};
  std::vector<double> demand(pet_.size());
  for (std::size_t k = 0; k < pet_.size(); ++k) demand[k] = pet_[k](step);
  const std::vector<double> discharge = filter_->catchment().advance(1, water, demand);
  for (std::size_t j = 0; j < sums_.size(); ++j) sums_[j] += discharge[j];
}

std::vector<double> RunoffEnsemble::take_discharge() {
  std::vector<double> means = std::exchange(sums_, std::vector<double>(sums_.size()));
  for (double& mean : means)
    mean *= static_cast<double>(catchment_.steps) / static_cast<double>(case_.output_steps);
  return means;
}

std::vector<ensemble::Table> RunoffEnsemble::state() {
  std::vector<ensemble::Table> tables = filter_->state();
  tables.push_back(
      {"discharge_sum", "m3 s-1", 1, [this] { return sums_; },
       [this](const double* values) { std::copy_n(values, sums_.size(), sums_.begin()); }});
  if (catchment_.gauge.longest() > 1) tables.push_back(pairing_.state());
  return tables;
}

}  // namespace skerry::workflows
