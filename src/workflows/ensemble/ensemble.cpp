#include "workflows/ensemble/ensemble.hpp"

#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {

Ensemble::Ensemble(const EnsembleCase& inputs, const Communicator& ranks, Layout layout,
                   Warnings& warnings)
    : case_(inputs), ranks_(ranks), layout_(std::move(layout)) {
  const std::int64_t first = inputs.cells() * ranks.rank() / ranks.size();
  own_ = {first, inputs.cells() * (ranks.rank() + 1) / ranks.size() - first};
  constexpr int most_members = 1024;  // whose waves take far more memory than a few cells
  const int members = layout_.perturbation.members;
  layout_.perturbation.is_small =
      members <= most_members && cells(ranks.size()) * members <= ensemble::few_items;
  if (layout_.has_grid) add_grid();
  if (layout_.runs > 0) add_stations(true);
  if (layout_.runs > 0) add_stations(false);
  const std::vector<Scenario>& scenarios = layout_.scenarios;
  for (Group& group : groups_) {
    group.set.inputs = group.forcings[0].shapes;
    group.set.forcing_sets = scenarios.size() > 1 ? layout_.perturbation.members : 1;
    for (std::size_t k = 0; k < scenarios.size(); ++k) {
      const EnsembleForcing& forcing = group.forcings[k];
      SKERRY_REQUIRE(forcing.shapes == group.set.inputs,
                     scenarios[k].deck->deck().files[0]
                         << ": it must give the same inputs in the same forms as "
                         << scenarios[0].deck->deck().files[0]);
      warnings.insert(warnings.end(), forcing.warnings.begin(), forcing.warnings.end());
    }
  }
}

std::int64_t Ensemble::cells(int ranks) const {
  return (layout_.has_grid ? ceil_div(case_.cells(), ranks) : 0) +
         layout_.runs * static_cast<std::int64_t>(stations().size());
}

JobSize Ensemble::size(std::int64_t steps) const {
  constexpr double draws_a_step = 15;  // of a wave's coefficients, that take as long as one of snow
  const ensemble::Perturbation& noise = layout_.perturbation;
  const int waves = noise.is_time_invariant ? 0 : noise.waves * noise.noise_model().fields();
  return {Work::snow, noise.members * (static_cast<double>(cells(1)) + waves / draws_a_step),
          static_cast<double>(steps)};
}

void Ensemble::add_grid() {
  const auto own_part = [&](const auto& all) {
    return std::vector(all.begin() + own_.first, all.begin() + own_.first + own_.count);
  };
  const auto site = [this](std::int64_t cell) { return case_.deck->site(own_.first + cell); };
  Group group{"grid", {}, own_.count, {case_.parameters, case_.clock, {}, site, {}}};
  group.set.positions = own_part(case_.geography->positions);
  for (const Scenario& scenario : layout_.scenarios)
    group.forcings.push_back(
        grid_forcing(*scenario.deck, own_part(case_.deck->simulated()), scenario.period));
  groups_.push_back(std::move(group));
}

void Ensemble::add_stations(bool with_reports) {
  std::vector<int> order;
  for (int k = 0; k < static_cast<int>(stations().size()); ++k) {
    if ((stations()[k].report != nullptr) == with_reports) order.push_back(k);
  }
  if (order.empty()) return;
  const auto site = [this, order](auto cell) {
    return stations()[order[cell % order.size()]].site;
  };
  Group group{with_reports ? "stations" : "copies",
              order,
              layout_.runs * static_cast<std::int64_t>(order.size()),
              {case_.parameters, case_.clock, {}, site, {}}};
  for (std::int64_t cell = 0; cell < group.cells; ++cell) {
    const Station& station = stations()[group.station(cell)];
    group.set.positions.push_back(station.position);
    group.set.local_noise.push_back(
        {station.local_share, static_cast<std::uint32_t>(group.station(cell))});
  }
  if (with_reports) {
    group.set.parameters.radiation = snow::Radiation::estimated;
    group.set.parameters.albedo_is_input = false;
  }
  for (const Scenario& scenario : layout_.scenarios) {
    std::vector<Station> cells(group.cells);
    for (std::int64_t k = 0; k < group.cells; ++k) cells[k] = scenario.stations[group.station(k)];
    group.forcings.push_back(with_reports ? station_forcing(cells, case_.config.wind,
                                                            scenario.period, case_.unknown_from())
                                          : copied_forcing(*scenario.deck, cells, scenario.period));
  }
  groups_.push_back(std::move(group));
}

void Ensemble::start(Backend backend) {
  const Processor processor = processor_share(backend, ranks_);
  ranks_.together([&] {
    std::int64_t own = 0;
    double bytes = 0;
    for (const Group& group : groups_) {
      own += group.cells;
      bytes += ensemble::bytes_of(layout_.perturbation, group.set);
    }
    require_memory(
        processor, bytes,
        fmt::format("{} cells a rank with {} members", own, layout_.perturbation.members),
        "use more ranks or fewer members");
    noise_ = make_for<ensemble::SnowEnsemble>(backend, layout_.perturbation);
    for (Group& group : groups_) {
      group.packs = noise_->add(group.set);
      group.packs->set_steps_done(layout_.scenarios[0].period.first);
    }
  });
}

void Ensemble::prepare(std::int64_t first, int count) {
  for (const Group& group : groups_) {
    const auto scenarios = static_cast<int>(group.forcings.size());
    for (int k = 0; k < scenarios; ++k) {
      group.forcings[k].read(first, count,
                             [&](snow::Input input, int record, const double* values) {
                               for (int set = k; set < group.set.forcing_sets; set += scenarios)
                                 group.packs->set_input(input, record, set, values);
                             });
    }
    group.packs->send_inputs(count);
  }
}

void Ensemble::advance(int count) {
  for (const Group& group : groups_) group.packs->advance(count);
}

void Ensemble::for_filtered_stations(const std::function<void(Snowpacks&, CellRange)>& work) const {
  for (const Group& group : groups_) {
    const std::int64_t first = main_run * static_cast<std::int64_t>(group.stations.size());
    if (!group.is_grid()) work(*group.packs, {first, group.cells - first});
  }
}

void Ensemble::for_run(int run, const std::function<void(Snowpacks&, CellRange)>& work) const {
  for (const Group& group : groups_) {
    const auto count = static_cast<std::int64_t>(group.stations.size());
    if (!group.is_grid()) work(*group.packs, {min(run, layout_.runs - 1) * count, count});
    if (group.is_grid() && run == main_run) work(*group.packs, {0, group.cells});
  }
}

ByStation Ensemble::by_station(std::vector<double> (Snowpacks::*read)() const) const {
  ByStation values(layout_.runs, ByStation::value_type(stations().size()));
  for (const Group& group : groups_) {
    if (group.is_grid()) continue;
    const std::vector<double> own = (*group.packs.*read)();
    const std::int64_t width = static_cast<std::int64_t>(own.size()) / group.cells;
    for (std::int64_t cell = 0; cell < group.cells; ++cell) {
      values[cell / group.stations.size()][group.station(cell)].assign(
          own.begin() + cell * width, own.begin() + (cell + 1) * width);
    }
  }
  return values;
}

double Ensemble::check_health() const {
  double error = 0;
  ranks_.together([&] {
    for (const Group& group : groups_) {
      const snow::detail::Health health = group.packs->health();
      error = max(error, health.balance_error());
      if (!health.has_fault()) continue;
      const std::int64_t cell = health.faulty_item() / layout_.perturbation.members;
      throw Error(fmt::format(
          "{}: the state of member {} of {} is not finite after the step from {}",
          case_.config.path, health.faulty_item() % layout_.perturbation.members,
          group.is_grid()
              ? case_.deck->watershed().describe(case_.deck->simulated()[own_.first + cell])
              : "station " + stations()[group.station(cell)].id,
          io::format_time(case_.time(health.faulty_step()))));
    }
  });
  for (const auto& other : ranks_.gather_all(std::vector{error})) error = max(error, other[0]);
  return error;
}

std::vector<double> Ensemble::mean(std::vector<ExactSum> (Snowpacks::*sums)(CellRange)) const {
  std::vector<std::vector<ExactSum>> parts;
  if (layout_.has_grid) {
    parts = ranks_.gather_all((grid()->*sums)({0, own_.count}));
  } else {
    for_run(main_run,
            [&](Snowpacks& packs, CellRange cells) { parts.push_back((packs.*sums)(cells)); });
  }
  const std::size_t cells = layout_.has_grid ? case_.deck->simulated().size() : stations().size();
  std::vector<double> means;
  for (int member = 0; member < layout_.perturbation.members; ++member) {
    ExactSum sum;
    for (const std::vector<ExactSum>& part : parts) sum.add(part[member]);
    means.push_back(sum.value() / static_cast<double>(cells));
  }
  return means;
}

}  // namespace skerry::workflows
