#include "workflows/ensemble/forecast.hpp"

#include "run/driver.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

/// The run's own scenario with the weather of a deck, or else of a table of stations.
Scenario scenario_of(const std::string& path, const EnsembleCase& inputs, Scenario scenario) {
  if (inputs.deck) {
    const SnowCase& deck = *(scenario.deck = inputs.read_deck(path));
    SKERRY_REQUIRE(deck.simulated() == inputs.deck->simulated() &&
                       deck.watershed().columns() == inputs.deck->watershed().columns() &&
                       deck.parameters().radiation == inputs.parameters.radiation &&
                       deck.parameters().albedo_is_input == inputs.parameters.albedo_is_input &&
                       deck.deck().utc_offset == inputs.clock.utc_offset,
                   path << ": it must have the cells, irad, ireadalb and UTC offset of "
                        << inputs.config.model);
    return scenario;
  }
  Warnings unused_columns;  // only the weather is used anyway
  const std::vector<Station> given = read_stations(path, nullptr, unused_columns);
  for (Station& station : scenario.stations) {
    const auto found = std::find_if(given.begin(), given.end(),
                                    [&](const Station& other) { return other.id == station.id; });
    SKERRY_REQUIRE(found != given.end(), path << ": the station " << station.id << " is missing");
    station.report = found->report;
  }
  return scenario;
}

}  // namespace

Forecast::Forecast(Session& session, const EnsembleCase& inputs, Warnings& warnings)
    : session_(session),
      case_(inputs),
      first_(inputs.issue_step),
      last_(inputs.step_at(inputs.config.file["forecast"]["until"])) {
  named_at(inputs.config.file["forecast"].place(), [&] {
    const Scenario own{inputs.deck, inputs.stations, {inputs.period.timeline, first_, last_}};
    const Date issue = date_of(inputs.issue().day);
    for (const int year : inputs.config.forecast->years) {
      if (year == issue.year) continue;
      const Date then{year, issue.month, issue.month == 2 ? min(issue.day, 28) : issue.day};
      scenarios.emplace_back(own).period.timeline.start.day += day_number(then) - day_number(issue);
    }
    for (const std::string& path : inputs.config.forecast->weather)
      scenarios.push_back(scenario_of(path, inputs, own));
    Ensemble::Layout layout{{}, inputs.deck != nullptr, inputs.deck ? 0 : 1, scenarios};
    // Whole rounds of the scenarios, so that each weighs the same.
    const auto count = static_cast<int>(scenarios.size());
    for (int trace = 0; trace < ceil_div(inputs.members(), count) * count; ++trace) {
      members_.push_back(trace % inputs.members());
      years_.push_back(date_of(scenarios[trace % count].period.timeline[first_].day).year);
    }
    layout.perturbation.members = traces();
    Warnings all;
    ensemble_.emplace(inputs, session.ranks(), layout, all);
    if (constexpr std::size_t most = 3; all.size() > most + 1) {
      all[most] =
          fmt::format("the forecast's weather has {} more warnings like these", all.size() - most);
      all.resize(most + 1);
    }
    warnings.insert(warnings.end(), all.begin(), all.end());
    for (const Scenario& scenario : scenarios) {
      if (inputs.catchment && inputs.catchment->demand)
        inputs.catchment->demand->over(scenario.period.timeline[first_],
                                       inputs.hours(last_ - first_));
    }
  });
}

void Forecast::run(Ensemble& snow, RunoffEnsemble* runoff, const std::function<void()>& poll) {
  const Communicator& ranks = session_.ranks();
  ensemble_->start(session_.backend());
  const std::vector<ensemble::Table> from = snow.groups()[0].packs->state();
  const std::vector<ensemble::Table> to = ensemble_->groups()[0].packs->state();
  for (std::size_t k = 0; k < to.size(); ++k) {
    const std::int64_t skipped = case_.deck ? 0 : main_run * to[k].rows * traces();
    to[k].write(ensemble::members_from(from[k].read(), from[k].rows, members_).data() + skipped);
  }
  std::optional<RunoffEnsemble> own;
  ranks.together([&] {
    if (runoff == nullptr) return;
    ensemble::CatchmentSetup setup = case_.catchment->setup;
    setup.particles = traces();
    setup.soil_noise = 0;
    own.emplace(session_.backend(), ranks, case_, setup, scenarios);
    if (!session_.is_root()) return;
    own->filter->correction = runoff->filter->correction;
    const std::vector<int> particles = runoff->filter->parents(first_);
    std::vector<int> parents(traces());
    // Resampling sorts the particles, so the traces take turns among those of their members.
    const int turns = static_cast<int>(particles.size()) / case_.members();
    for (int trace = 0; trace < traces(); ++trace)
      parents[trace] = particles[trace % turns * case_.members() + members_[trace]];
    ensemble::copy_members(runoff->filter->catchment().state(), parents,
                           own->filter->catchment().state());
  });

  const std::int64_t stride = own ? case_.catchment->steps : case_.output_steps;
  BatchSizer batches;
  for (std::int64_t step = first_; step < last_;) {
    poll();
    const auto count =
        static_cast<int>(min(batches.next(ranks, ensemble::max_steps), stride - step % stride));
    ensemble_->prepare(step, count);
    ensemble_->advance(count);
    step += count;
    if (own && step % stride == 0) own->advance(*ensemble_, step);
    if (step % case_.output_steps != 0) continue;
    ensemble_->check_health();
    swe_.push_back(ensemble_->mean_swe());
    if (own && session_.is_root())
      discharge_.push_back(own->filter->corrected(own->take_discharge(), step));
  }
  ensemble_.reset();
}

void Forecast::write(OutputSet& files, std::optional<EnsemblePlot>& plot) {
  using io::netcdf::Type;
  const std::int64_t interval = case_.output_steps;
  const io::netcdf::Dimension trace{"trace", traces()};
  GrowingDataset::Layout layout{
      "An ensemble streamflow forecast",
      static_cast<std::int64_t>(swe_.size()),
      {{"year", {trace}, Type::int32, {{"long_name", "year of the weather"}, {"units", "1"}}},
       {"member",
        {trace},
        Type::int32,
        {{"standard_name", "realization"},
         {"long_name", "member that the trace starts from"},
         {"units", "1"}}}},
      {{0, interval}}};
  const auto define = [&](const char* name, io::netcdf::Attributes attributes) {
    attributes.emplace_back("coordinates", "year member");
    layout.variables.push_back({name, {growing_time, trace}, Type::float64, attributes});
  };
  define("swe",
         {{"standard_name", swe_standard_name},
          {"long_name", "mean over the basin, at the end of the interval that starts at time"},
          {"units", "mm"}});
  if (case_.catchment) {
    define("discharge", {{"standard_name", "water_volume_transport_in_river_channel"},
                         {"long_name", "mean over the interval that starts at time"},
                         {"units", "m3 s-1"},
                         {"cell_methods", "time: mean"}});
  }
  GrowingDataset file(session_, case_, files, "forecast.nc", layout);
  file.set("year", years_);
  file.set("member", members_);
  file.open();
  const auto step_of = [&](std::size_t k) {
    return first_ + static_cast<std::int64_t>(k) * interval;
  };
  for (std::size_t k = 0; k < swe_.size(); ++k) {
    if (case_.catchment) {
      file.add(step_of(k), {swe_[k], discharge_[k]});
      if (plot) plot->add(EnsemblePlot::forecast, step_of(k), Distribution(discharge_[k]));
    } else {
      file.add(step_of(k), {swe_[k]});
      if (plot) plot->add(EnsemblePlot::forecast, step_of(k + 1), Distribution(swe_[k]));
    }
  }
  TableOutput table(files, "forecast.csv", {"year", "member", "volume_m3", "peak_m3s", "peak_time"},
                    "trace");
  std::vector<double> volumes;
  for (int j = 0; j < traces(); ++j) {
    const double year = years_[j];
    const double member = members_[j];
    if (!case_.catchment) {
      table.add({year, member, std::nan(""), std::nan(""), ""});
      continue;
    }
    double& volume = volumes.emplace_back();
    std::size_t peak = 0;
    for (std::size_t k = 0; k < discharge_.size(); ++k) {
      volume += discharge_[k][j] * 3600 * case_.hours(interval);
      if (discharge_[k][j] > discharge_[peak][j]) peak = k;
    }
    table.add({year, member, volume, discharge_[peak][j], case_.time_text(step_of(peak))});
  }
  table.commit();
  file.commit();
  summary = fmt::format("{} traces from {} to {}", traces(), case_.time_text(first_),
                        case_.time_text(last_));
  if (volumes.empty()) {
    summary += ", of SWE alone without [runoff]";
  } else {
    const Distribution volume(volumes);
    summary += fmt::format(": median volume {:.4g} m3, 10% to 90% {:.4g} to {:.4g}",
                           volume.quantile(0.5), volume.quantile(0.1), volume.quantile(0.9));
  }
}

}  // namespace skerry::workflows
