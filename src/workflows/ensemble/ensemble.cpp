#include "workflows/ensemble/ensemble.hpp"

#include "core/text.hpp"
#include "io/time_text.hpp"
#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {

Ensemble::Ensemble(const EnsembleCase& inputs, const Communicator& ranks, const Layout& layout,
                   Warnings& warnings)
    : case_(inputs), ranks_(ranks), layout_(layout) {
  const auto partition_start = [&](int rank) { return inputs.cells() * rank / ranks.size(); };
  own_ = {partition_start(ranks.rank()),
          partition_start(ranks.rank() + 1) - partition_start(ranks.rank())};
  if (layout.has_grid) add_grid();
  if (layout.runs > 0) add_stations(true);
  if (layout.runs > 0) add_stations(false);
  for (const Group& group : groups_) {
    for (const auto& forcing : group.forcings)
      warnings.insert(warnings.end(), forcing->warnings.begin(), forcing->warnings.end());
  }
}

void Ensemble::add_grid() {
  const auto own_part = [&](const auto& all) {
    return std::vector(all.begin() + own_.first, all.begin() + own_.first + own_.count);
  };
  Group group{"grid", {}, own_.count, {}, nullptr};
  for (const Scenario& scenario : layout_.scenarios)
    group.forcings.push_back(
        grid_forcing(*scenario.deck, own_part(case_.deck->simulated()), scenario.period));
  add(std::move(group), {case_.parameters,
                         case_.clock,
                         own_part(case_.geography->positions()),
                         [this](std::int64_t cell) { return case_.deck->site(own_.first + cell); },
                         {}});
}

void Ensemble::add_stations(bool with_reports) {
  Group group{with_reports ? "stations" : "copies", {}, 0, {}, nullptr};
  for (std::size_t k = 0; k < stations().size(); ++k) {
    if ((stations()[k].report != nullptr) == with_reports)
      group.stations.push_back(static_cast<int>(k));
  }
  if (group.stations.empty()) return;
  group.cells = layout_.runs * static_cast<std::int64_t>(group.stations.size());
  for (const Scenario& scenario : layout_.scenarios) {
    std::vector<Station> cells;
    for (std::int64_t k = 0; k < group.cells; ++k)
      cells.push_back((*scenario.stations)[group.stations[k % group.stations.size()]]);
    group.forcings.push_back(with_reports ? station_forcing(cells, case_.config.wind,
                                                            scenario.period, case_.unknown_from())
                                          : copied_forcing(*scenario.deck, cells, scenario.period));
  }
  const auto station_of = [this, order = group.stations](std::int64_t cell) -> const Station& {
    return stations()[order[cell % order.size()]];
  };
  ensemble::CellSet set{case_.parameters,
                        case_.clock,
                        {},
                        [=](std::int64_t cell) { return station_of(cell).site; },
                        {}};
  for (std::int64_t cell = 0; cell < group.cells; ++cell)
    set.positions.push_back(station_of(cell).position);
  if (with_reports) {
    set.parameters.radiation = snow::Radiation::estimated;
    set.parameters.albedo_is_input = false;
  }
  add(std::move(group), std::move(set));
}

void Ensemble::add(Group group, ensemble::CellSet set) {
  set.inputs = group.forcings[0]->shapes;
  set.forcing_sets = forcing_sets();
  for (std::size_t k = 1; k < group.forcings.size(); ++k) {
    SKERRY_REQUIRE(group.forcings[k]->shapes == set.inputs,
                   layout_.scenarios[k].deck->deck().files[0]
                       << ": it must give the same inputs in the same forms as "
                       << layout_.scenarios[0].deck->deck().files[0]);
  }
  groups_.push_back(std::move(group));
  sets_.push_back(std::move(set));
}

void Ensemble::start(Backend backend) {
  const Processor processor = processor_share(backend, ranks_);
  ranks_.together([&] {
    std::int64_t cells = 0;
    double bytes = 0;
    for (const ensemble::CellSet& set : sets_) {
      cells += static_cast<std::int64_t>(set.positions.size());
      bytes += ensemble::bytes_of(layout_.perturbation, set);
    }
    require_memory(
        processor, bytes,
        fmt::format("{} cells a rank with {} members", cells, layout_.perturbation.members),
        "use more ranks or fewer members");
    noise_ = make_for<ensemble::SnowEnsemble>(backend, layout_.perturbation);
    for (std::size_t k = 0; k < groups_.size(); ++k) {
      groups_[k].packs = noise_->add(sets_[k]);
      groups_[k].packs->set_steps_done(layout_.scenarios[0].period.first);
    }
    sets_.clear();
  });
}

void Ensemble::advance(std::int64_t first, int count) {
  for (const Group& group : groups_) {
    const auto scenarios = static_cast<int>(group.forcings.size());
    for (int k = 0; k < scenarios; ++k) {
      group.forcings[k]->read(first, count,
                              [&](snow::Input input, int record, const double* values) {
                                for (int set = k; set < forcing_sets(); set += scenarios)
                                  group.packs->set_input(input, record, set, values);
                              });
    }
    group.packs->advance(count);
  }
}

void Ensemble::for_run(
    int run, const std::function<void(ensemble::Snowpacks&, ensemble::CellRange)>& work) const {
  for (const Group& group : groups_) {
    const auto count = static_cast<std::int64_t>(group.stations.size());
    if (!group.is_grid()) work(*group.packs, {min(run, layout_.runs - 1) * count, count});
    if (group.is_grid() && run == main_run) work(*group.packs, {0, group.cells});
  }
}

std::vector<double> Ensemble::by_station(std::vector<double> (ensemble::Snowpacks::*read)() const,
                                         int width) const {
  const auto count = static_cast<std::int64_t>(stations().size());
  std::vector<double> values(layout_.runs * count * width);
  for (const Group& group : groups_) {
    if (group.is_grid()) continue;
    const std::vector<double> own = (*group.packs.*read)();
    const auto size = static_cast<std::int64_t>(group.stations.size());
    for (std::int64_t cell = 0; cell < group.cells; ++cell) {
      std::copy_n(&own[cell * width], width,
                  &values[(cell / size * count + group.stations[cell % size]) * width]);
    }
  }
  return values;
}

StationSwe Ensemble::station_swe() const {
  const int members = layout_.perturbation.members;
  return {by_station(&ensemble::Snowpacks::swe, members),
          static_cast<std::int64_t>(stations().size()), members};
}

std::vector<double> Ensemble::station_ground_temperatures() const {
  return by_station(&ensemble::Snowpacks::ground_temperatures, 1);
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
              : "station " + stations()[group.stations[cell % group.stations.size()]].id,
          io::format_time(case_.time(health.faulty_step()))));
    }
  });
  for (const auto& other : ranks_.gather_all(std::vector{error})) error = max(error, other[0]);
  return error;
}

std::vector<double> Ensemble::mean(
    std::vector<ExactSum> (ensemble::Snowpacks::*sums)(ensemble::CellRange)) const {
  std::vector<std::vector<ExactSum>> parts;
  if (layout_.has_grid) {
    parts = ranks_.gather_all((grid()->*sums)({0, own_.count}));
  } else {
    for_run(main_run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
      parts.push_back((packs.*sums)(cells));
    });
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

std::vector<double> Ensemble::take_mean_outflow() const {
  return mean(&ensemble::Snowpacks::take_outflow_sums);
}
std::vector<double> Ensemble::mean_swe() const { return mean(&ensemble::Snowpacks::swe_sums); }

}  // namespace skerry::workflows
