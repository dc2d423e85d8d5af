#include "workflows/ensemble/river.hpp"

#include "runoff/terrain.hpp"

#include <fmt/format.h>

#include <numeric>

namespace skerry::workflows {

RiverCase::RiverCase(const Scene& scene) {
  const RunoffConfig& config = *scene.config.runoff;
  const io::Setting section = scene.config.file["runoff"];
  steps = scene.steps_in(section["step_hours"],
                         std::gcd<std::int64_t>(scene.output_steps, scene.clock.steps_per_day));
  if (scene.output_steps % steps != 0 || steps > scene.clock.steps_per_day)
    section["step_hours"].fail(
        fmt::format("must be at most 24, and divide the {:g} h between outputs",
                    scene.hours(scene.output_steps)));
  read_soil(config.parameters, setup);
  setup.step_hours = scene.hours(steps);
  setup.particles = scene.members() * max(config.particles_per_member, 1);
  setup.seed = scene.config.perturbation.seed;
  setup.soil_noise = config.particles_per_member > 0 ? config.soil_noise : 0;
  setup.soil_length_km = config.soil_length_km;
  if (config.network.empty()) {
    if (section["d8"]) section["d8"].fail("is set, but there is no network");
    const double of_grid =
        scene.deck ? static_cast<double>(scene.cells()) * scene.geography->cell_area_km2() : 0;
    if (!section["area_km2"] && !(of_grid > 0))
      section["area_km2"].fail("is missing, and there is no grid to tell the basin's area");
    setup.area_km2 = section["area_km2"].number_or(of_grid, io::Range::above(0));
  } else {
    if (!scene.deck) section["network"].fail("needs the grid of a model");
    if (section["area_km2"]) section["area_km2"].fail("is set, but the network has its own area");
    const std::vector<std::string>& conventions = runoff::detail::d8_conventions;
    const std::string d8 = section["d8"] ? conventions[section["d8"].choice(conventions)] : "";
    read_network({config.network, d8, "runoff.d8"}, &scene.deck->watershed(),
                 scene.deck->simulated(), setup, warnings);
    setup.positions = scene.geography->positions();
    setup.network->reaches = section["reaches"].integer_or(setup.network->reaches, 1, 100);
    setup.network->substep =
        section["substep_seconds"].number_or(setup.network->substep, {1, 86400});
  }
  if (!config.pet.empty()) {
    demand.emplace(config.pet, scene.clock.utc_offset);
    const std::int64_t first = scene.period.first / steps * steps;
    demand->over(scene.time(first), scene.hours(scene.period.last / steps * steps - first));
  }
  if (config.discharge.empty()) return;
  gauge = Gauge(config.discharge,
                {scene.clock.utc_offset, scene.time(0), scene.hours(scene.output_steps),
                 scene.period.last / scene.output_steps},
                setup.area_km2, warnings);
}

River::River(Backend backend, const Communicator& ranks, const Scene& scene,
             const RiverCase& river_case, const ensemble::CatchmentSetup& setup,
             const std::vector<Climate>& climates)
    : ranks_(ranks),
      scene_(scene),
      case_(river_case),
      sums_(setup.particles),
      pairing_(river_case.gauge, setup.particles) {
  if (ranks.rank() != 0) return;
  for (const Climate& climate : climates) {
    timelines_.push_back(climate.period.timeline);
    if (!case_.demand && climate.period.first < climate.period.last)
      estimates_.emplace_back(scene, climate, case_.steps);
  }
  require_memory(backend, setup);
  filter_.emplace(backend, setup, scene.config.runoff->resample_below);
}

void River::advance(const Population& snow, std::int64_t step) {
  std::vector<double> on_host;
  ensemble::BorrowedArray water{};
  if (!case_.setup.network) {
    on_host = snow.take_mean_outflow();
  } else {
    water = snow.grid()->take_outflow(ranks_.size() > 1);
    if (water.is_on_host)
      on_host = ranks_.gather(std::vector(water.data, water.data + water.count));
  }
  if (!filter_) return;
  if (!on_host.empty()) water = {on_host.data(), static_cast<std::int64_t>(on_host.size()), true};
  std::vector<double> demand(timelines_.size());
  for (std::size_t k = 0; k < demand.size(); ++k) {
    demand[k] = case_.demand
                    ? case_.demand->over(timelines_[k][step - case_.steps], case_.setup.step_hours)
                    : estimates_[k].until(step);
  }
  const std::vector<double> discharge = filter_->catchment().advance(1, water, demand);
  for (std::size_t j = 0; j < sums_.size(); ++j) sums_[j] += discharge[j];
}

std::vector<double> River::take_discharge() {
  std::vector<double> means = std::exchange(sums_, std::vector<double>(sums_.size()));
  for (double& mean : means)
    mean *= static_cast<double>(case_.steps) / static_cast<double>(scene_.output_steps);
  return means;
}

std::vector<ensemble::Table> River::state() {
  std::vector<ensemble::Table> tables = filter_->state();
  tables.push_back(
      {"discharge_sum", "m3 s-1", 1, [this] { return sums_; },
       [this](const double* values) { std::copy_n(values, sums_.size(), sums_.begin()); }});
  if (case_.gauge.longest() > 1) tables.push_back(pairing_.state());
  return tables;
}

}  // namespace skerry::workflows
