#include "workflows/ensemble/population.hpp"

#include "core/text.hpp"
#include "io/time_text.hpp"
#include "run/memory.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {

Population::Population(const Scene& scene, const Communicator& ranks, const Plan& plan)
    : scene_(scene), ranks_(ranks), plan_(plan) {
  const auto share_start = [&](int rank) { return scene.cells() * rank / ranks.size(); };
  own_ = {share_start(ranks.rank()), share_start(ranks.rank() + 1) - share_start(ranks.rank())};
  if (plan.has_grid) add_grid();
  if (plan.runs == 0) return;
  add_stations(true);
  add_stations(false);
}

void Population::add_grid() {
  const auto share = [&](const auto& all) {
    return std::vector(all.begin() + own_.first, all.begin() + own_.first + own_.count);
  };
  Group group{"grid", {}, own_.count, {}, nullptr};
  for (const Climate& climate : plan_.climates)
    group.weathers.push_back(
        deck_weather(*climate.deck, share(scene_.deck->simulated()), climate.period));
  add(std::move(group), {scene_.parameters,
                         scene_.clock,
                         share(scene_.geography->positions()),
                         [this](std::int64_t cell) { return scene_.deck->site(own_.first + cell); },
                         {}});
}

void Population::add_stations(bool with_reports) {
  Group group{with_reports ? "stations" : "copies", {}, 0, {}, nullptr};
  for (std::size_t k = 0; k < stations().size(); ++k) {
    if ((stations()[k].report != nullptr) == with_reports)
      group.stations.push_back(static_cast<int>(k));
  }
  if (group.stations.empty()) return;
  group.cells = plan_.runs * static_cast<std::int64_t>(group.stations.size());
  for (const Climate& climate : plan_.climates) {
    std::vector<Station> cells;
    for (std::int64_t k = 0; k < group.cells; ++k)
      cells.push_back((*climate.stations)[group.stations[k % group.stations.size()]]);
    group.weathers.push_back(with_reports ? reported_weather(cells, scene_.config.wind,
                                                             climate.period, scene_.unknown_from())
                                          : copied_weather(*climate.deck, cells, climate.period));
  }
  const auto station_of = [this, order = group.stations](std::int64_t cell) -> const Station& {
    return stations()[order[cell % order.size()]];
  };
  ensemble::CellSet set{scene_.parameters,
                        scene_.clock,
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

void Population::add(Group group, ensemble::CellSet set) {
  set.inputs = group.weathers[0]->shapes;
  set.forcing_sets = weather_sets();
  for (std::size_t k = 1; k < group.weathers.size(); ++k) {
    SKERRY_REQUIRE(group.weathers[k]->shapes == set.inputs,
                   plan_.climates[k].deck->deck().files[0]
                       << ": it must give the same inputs in the same forms as "
                       << plan_.climates[0].deck->deck().files[0]);
  }
  groups_.push_back(std::move(group));
  sets_.push_back(std::move(set));
}

void Population::start(Backend backend) {
  const Processor processor = processor_share(backend, ranks_);
  ranks_.together([&] {
    std::int64_t cells = 0;
    double bytes = 0;
    for (const ensemble::CellSet& set : sets_) {
      cells += static_cast<std::int64_t>(set.positions.size());
      bytes += ensemble::bytes_of(plan_.perturbation, set);
    }
    require_memory(
        processor, bytes,
        fmt::format("{} cells a rank with {} members", cells, plan_.perturbation.members),
        "use more ranks or fewer members");
    ensemble_ = make_for<ensemble::SnowEnsemble>(backend, plan_.perturbation);
    for (std::size_t k = 0; k < groups_.size(); ++k) {
      groups_[k].packs = ensemble_->add(sets_[k]);
      groups_[k].packs->set_steps_done(plan_.climates[0].period.first);
    }
    sets_.clear();
  });
}

std::vector<std::string> Population::warnings() const {
  std::vector<std::string> all;
  for (const Group& group : groups_) {
    for (const auto& weather : group.weathers)
      all.insert(all.end(), weather->warnings.begin(), weather->warnings.end());
  }
  return all;
}

void Population::advance(std::int64_t first, int count) {
  for (const Group& group : groups_) {
    const auto climates = static_cast<int>(group.weathers.size());
    for (int k = 0; k < climates; ++k) {
      group.weathers[k]->read(first, count,
                              [&](snow::Input input, int record, const double* values) {
                                for (int set = k; set < weather_sets(); set += climates)
                                  group.packs->set_input(input, record, set, values);
                              });
    }
    group.packs->advance(count);
  }
}

void Population::for_run(
    int run, const std::function<void(ensemble::Snowpacks&, ensemble::CellRange)>& work) const {
  for (const Group& group : groups_) {
    const auto count = static_cast<std::int64_t>(group.stations.size());
    if (!group.is_grid()) work(*group.packs, {min(run, plan_.runs - 1) * count, count});
    if (group.is_grid() && run == main_run) work(*group.packs, {0, group.cells});
  }
}

std::vector<double> Population::by_station(std::vector<double> (ensemble::Snowpacks::*read)() const,
                                           int width) const {
  const auto count = static_cast<std::int64_t>(stations().size());
  std::vector<double> values(plan_.runs * count * width);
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

StationSwe Population::station_swe() const {
  const int members = plan_.perturbation.members;
  return {by_station(&ensemble::Snowpacks::swe, members),
          static_cast<std::int64_t>(stations().size()), members};
}

std::vector<double> Population::station_warmth() const {
  return by_station(&ensemble::Snowpacks::ground_temperatures, 1);
}

double Population::check_health() const {
  double error = 0;
  ranks_.together([&] {
    for (const Group& group : groups_) {
      const snow::detail::Health health = group.packs->health();
      error = max(error, health.balance_error());
      if (!health.has_fault()) continue;
      const std::int64_t cell = health.faulty_item() / plan_.perturbation.members;
      throw Error(fmt::format(
          "{}: the state of member {} of {} is not finite after the step from {}",
          scene_.config.path, health.faulty_item() % plan_.perturbation.members,
          group.is_grid()
              ? scene_.deck->watershed().describe(scene_.deck->simulated()[own_.first + cell])
              : "station " + stations()[group.stations[cell % group.stations.size()]].id,
          io::format_time(scene_.time(health.faulty_step()))));
    }
  });
  for (const auto& other : ranks_.gather_all(std::vector{error})) error = max(error, other[0]);
  return error;
}

std::vector<double> Population::mean(
    std::vector<ExactSum> (ensemble::Snowpacks::*sums)(ensemble::CellRange)) const {
  std::vector<std::vector<ExactSum>> parts;
  if (plan_.has_grid) {
    parts = ranks_.gather_all((grid()->*sums)({0, own_.count}));
  } else {
    for_run(main_run, [&](ensemble::Snowpacks& packs, ensemble::CellRange cells) {
      parts.push_back((packs.*sums)(cells));
    });
  }
  std::vector<double> means;
  for (int member = 0; member < plan_.perturbation.members; ++member) {
    ExactSum sum;
    for (const std::vector<ExactSum>& part : parts) sum.add(part[member]);
    means.push_back(sum.value() / static_cast<double>(plan_.has_grid ? scene_.cells()
                                                                     : static_cast<std::int64_t>(
                                                                           stations().size())));
  }
  return means;
}

std::vector<double> Population::take_mean_outflow() const {
  return mean(&ensemble::Snowpacks::take_outflow_sums);
}
std::vector<double> Population::mean_swe() const { return mean(&ensemble::Snowpacks::swe_sums); }

}  // namespace skerry::workflows
