#include "workflows/ensemble/forecast.hpp"

#include "assim/scores.hpp"
#include "io/time_text.hpp"
#include "workflows/ensemble/layouts.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

namespace skerry::workflows {

namespace netcdf = io::netcdf;

Forecast::Forecast(Session& session, const Scene& scene, const RiverCase* river_case)
    : session_(session),
      scene_(scene),
      river_case_(river_case),
      first_(scene.issue_step()),
      last_(scene.step_at(scene.config.file["forecast"]["until"])) {
  named_at(scene.config.file["forecast"].place(), [&] {
    Population::Plan plan{{}, scene.deck.has_value(), scene.deck ? 0 : 1, climates()};
    // Whole rounds of the climates, so that each weighs the same.
    const auto count = static_cast<int>(plan.climates.size());
    for (int trace = 0; trace < ceil_div(scene.members(), count) * count; ++trace) {
      members_.push_back(trace % scene.members());
      years_.push_back(date_of(plan.climates[trace % count].period.timeline[first_].day).year);
    }
    plan.perturbation.members = traces();
    population_.emplace(scene, session.ranks(), plan);
    for (const Climate& climate : plan.climates) {
      if (river_case != nullptr && river_case->demand)
        river_case->demand->over(climate.period.timeline[first_], scene.hours(last_ - first_));
    }
  });
}

std::vector<Climate> Forecast::climates() {
  const ForecastConfig& config = *scene_.config.forecast;
  const Date issue = date_of(scene_.issue().day);
  std::vector<Climate> all;
  for (const int year : config.years) {
    if (year == issue.year) continue;
    Period period{scene_.period.timeline, first_, last_};
    period.timeline.start.day +=
        day_number({year, issue.month, issue.month == 2 ? min(issue.day, 28) : issue.day}) -
        day_number(issue);
    all.push_back({scene_.deck ? &*scene_.deck : nullptr, &scene_.stations, period});
  }
  for (const std::string& path : config.weather)
    all.push_back(climate_of(path, {scene_.period.timeline, first_, last_}));
  return all;
}

Climate Forecast::climate_of(const std::string& path, const Period& period) {
  if (scene_.deck) {
    SnowCase& deck = decks_.emplace_back(path, 0, 1);
    deck.set_conserve_mass(scene_.config.conserves_mass);
    SKERRY_REQUIRE(deck.simulated() == scene_.deck->simulated() &&
                       deck.watershed().columns() == scene_.deck->watershed().columns() &&
                       deck.parameters().radiation == scene_.parameters.radiation &&
                       deck.parameters().albedo_is_input == scene_.parameters.albedo_is_input &&
                       deck.deck().utc_offset == scene_.clock.utc_offset,
                   path << ": it must have the cells, irad, ireadalb and UTC offset of "
                        << scene_.config.model);
    return {&deck, &scene_.stations, period};
  }
  const std::vector<Station> given = read_stations(path, std::nullopt).all;
  std::vector<Station>& own = stations_.emplace_back(scene_.stations);
  for (Station& station : own) {
    const auto found = std::find_if(given.begin(), given.end(),
                                    [&](const Station& other) { return other.id == station.id; });
    SKERRY_REQUIRE(found != given.end(), path << ": the station " << station.id << " is missing");
    station.report = found->report;
  }
  return {nullptr, &own, period};
}

void Forecast::make_files() {
  table_.emplace(scene_.config.output_path("forecast.csv"),
                 std::vector<std::string>{"year", "member", "volume_m3", "peak_m3s", "peak_time"});
  const netcdf::Dimension trace{"trace", traces()};
  const netcdf::Dimension time{"time", (last_ - first_) / scene_.output_steps};
  std::vector<netcdf::Definition> variables = {
      {"time", {time}, netcdf::Type::float64, time_variable(scene_).attributes},
      {"year",
       {trace},
       netcdf::Type::int32,
       {{"long_name", "year of the weather"}, {"units", "1"}}},
      {"member",
       {trace},
       netcdf::Type::int32,
       {{"standard_name", "realization"},
        {"long_name", "member that the trace starts from"},
        {"units", "1"}}},
      {"swe",
       {time, trace},
       netcdf::Type::float64,
       {{"standard_name", swe_standard_name},
        {"long_name", "mean over the basin, at the end of the interval that starts at time"},
        {"units", "mm"},
        {"coordinates", "year member"}}}};
  if (river_case_ != nullptr) {
    variables.push_back({"discharge",
                         {time, trace},
                         netcdf::Type::float64,
                         {{"standard_name", "water_volume_transport_in_river_channel"},
                          {"long_name", "mean over the interval that starts at time"},
                          {"units", "m3 s-1"},
                          {"coordinates", "year member"}}});
  }
  file_.emplace(scene_.config.output_path("forecast.nc"), variables, provenance(session_, scene_),
                netcdf::Numbers{}, netcdf::Netcdf4{});
}

std::vector<std::string> Forecast::warnings() const {
  std::vector<std::string> all = population_->warnings();
  constexpr std::size_t most = 3;
  if (all.size() <= most + 1) return all;
  all[most] =
      fmt::format("the forecast's weather has {} more warnings like these", all.size() - most);
  all.resize(most + 1);
  return all;
}

void Forecast::run(Population& snow, River* river) {
  const Communicator& ranks = session_.ranks();
  population_->start(session_.backend());
  const std::vector<ensemble::Table> from = snow.groups()[0].packs->state();
  const std::vector<ensemble::Table> to = population_->groups()[0].packs->state();
  for (std::size_t k = 0; k < to.size(); ++k) {
    const std::int64_t skipped = scene_.deck ? 0 : main_run * to[k].rows * traces();
    to[k].write(ensemble::members_from(from[k].read(), from[k].rows, members_).data() + skipped);
  }
  std::optional<River> own;
  ranks.together([&] {
    if (river == nullptr) return;
    ensemble::CatchmentSetup setup = river_case_->setup;
    setup.particles = traces();
    setup.soil_noise = 0;
    own.emplace(session_.backend(), ranks, scene_, *river_case_, setup, population_->climates());
    if (!session_.is_root()) return;
    const std::vector<int> particles = river->filter().parents(first_);
    std::vector<int> parents(traces());
    // Resampling sorts the particles, so the traces take turns among those of their members.
    const int turns = static_cast<int>(particles.size()) / scene_.members();
    for (int trace = 0; trace < traces(); ++trace)
      parents[trace] = particles[trace % turns * scene_.members() + members_[trace]];
    ensemble::copy_members(river->filter().catchment().state(), parents,
                           own->filter().catchment().state());
  });

  const std::int64_t stride = own ? river_case_->steps : scene_.output_steps;
  for (std::int64_t step = first_; step < last_;) {
    const auto count =
        static_cast<int>(min<std::int64_t>(ensemble::max_steps, stride - step % stride));
    population_->advance(step, count);
    step += count;
    if (own && step % stride == 0) own->advance(*population_, step);
    if (step % scene_.output_steps != 0) continue;
    population_->check_health();
    swe_.push_back(population_->mean_swe());
    if (own && session_.is_root()) discharge_.push_back(own->take_discharge());
  }
  population_.reset();
  session_.on_root([&] { write(); });
}

void Forecast::write() {
  file_->write("year", 0, traces(), years_.data());
  file_->write("member", 0, traces(), members_.data());
  const auto step_of = [&](std::size_t interval) {
    return first_ + static_cast<std::int64_t>(interval) * scene_.output_steps;
  };
  for (std::size_t k = 0; k < swe_.size(); ++k) {
    write_time(*file_, k, scene_, step_of(k));
    file_->write("swe", k, 1, swe_[k].data());
    if (!discharge_.empty()) file_->write("discharge", k, 1, discharge_[k].data());
  }
  for (int trace = 0; trace < traces(); ++trace) {
    *table_ << years_[trace] << members_[trace];
    if (discharge_.empty()) {
      *table_ << ""
              << ""
              << "";
      continue;
    }
    double volume = 0;
    std::size_t peak = 0;
    for (std::size_t k = 0; k < discharge_.size(); ++k) {
      volume += discharge_[k][trace] * 3600 * scene_.hours(scene_.output_steps);
      if (discharge_[k][trace] > discharge_[peak][trace]) peak = k;
    }
    volumes_.push_back(volume);
    *table_ << volume << discharge_[peak][trace] << scene_.time_text(step_of(peak));
  }
}

void Forecast::keep_partial() {
  table_->keep_partial();
  file_->keep_partial();
}

void Forecast::commit() {
  table_->commit();
  file_->commit();
}

std::string Forecast::summary() const {
  const std::string span = fmt::format("{} traces from {} to {}", traces(),
                                       scene_.time_text(first_), scene_.time_text(last_));
  if (volumes_.empty()) return span + ", of SWE alone without [runoff]";
  const assim::detail::Distribution volume(volumes_);
  return fmt::format("{}: median volume {:.4g} m3, 10% to 90% {:.4g} to {:.4g}", span,
                     volume.quantile(0.5), volume.quantile(0.1), volume.quantile(0.9));
}

}  // namespace skerry::workflows
