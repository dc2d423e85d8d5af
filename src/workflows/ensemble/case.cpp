#include "workflows/ensemble/case.hpp"

#include "io/csv_writer.hpp"
#include "io/time_text.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::workflows {

EnsembleCase::EnsembleCase(EnsembleConfig configuration, const std::optional<RestartHeader>& header,
                           Warnings& warnings)
    : config(std::move(configuration)), warnings_(warnings) {
  if (header) continue_from(*header);
  read_basin();
  set_clock(header);
  read_observations();
  set_period(header ? header->steps_done : 0, header.has_value());
  if (deck && std::isfinite(config.assimilate.localisation.vertical)) set_elevations();
  parameters.conserve_mass = config.conserves_mass;
  config.perturbation.memory = config.time_hours > 0 ? std::exp(-hours(1) / config.time_hours) : 0;
  if (config.assimilates_snow() && config.perturbation.noise_model().fields() == 0)
    warnings.push_back(config.file["perturb"].place() +
                       " gives no variable a spread, so the members are alike and learn nothing");
  for (std::size_t k = 0; k < stations.size() && config.assimilate.leaves_one_out; ++k) {
    if (stations[k].is_assimilated) left_out.push_back(static_cast<int>(k));
  }
}

void EnsembleCase::continue_from(const RestartHeader& header) {
  const auto keep = [&](const char* name, const io::Setting& setting, auto& value, auto stored) {
    if (std::exchange(value, stored) != stored && setting)
      warnings_.push_back(fmt::format("{} is not used; the restart's {}, {}, holds",
                                      setting.place(), name, stored));
  };
  ensemble::Perturbation& noise = config.perturbation;
  keep("seed", config.file["run"]["seed"], noise.seed, header.seed);
  keep("count", config.file["perturb"]["waves"], noise.waves, header.waves.value_or(noise.waves));
  if (!config.file["run"]["conserve_mass"])
    config.conserves_mass = header.conserves_mass.value_or(config.conserves_mass);
}

void EnsembleCase::read_basin() {
  if (!config.model.empty()) {
    deck.emplace(config.model, 0, 1).set_conserve_mass(config.conserves_mass);
    geography.emplace(*deck);
    parameters = deck->parameters();
    warnings_.insert(warnings_.end(), deck->warnings().begin(), deck->warnings().end());
  }
  if (config.stations.empty()) return;
  stations = read_stations(
      config.stations, deck ? std::optional(Basin{*deck, *geography}) : std::nullopt, warnings_);
}

void EnsembleCase::read_observations() {
  for (const ObserveConfig& observe : config.observe) {
    io::hydro::SnowReadings& own = readings.emplace_back();
    if (observe.file.empty()) continue;
    own = io::hydro::read_snow_readings(
        observe.file, std::array{"mm", "m", ""}[static_cast<int>(observe.variable)],
        clock.utc_offset);
    if (own.points.empty()) continue;
    SKERRY_REQUIRE(observe.variable == Observed::swe,
                   observe.file << ": a file of this layout holds SWE");
    for (std::size_t k = stations.size(); config.stations.empty() && k < own.points.size(); ++k) {
      stations.push_back(station_on({*deck, *geography},
                                    geography->position(own.points[k][0], own.points[k][1]),
                                    std::to_string(k + 1), observe.file));
    }
    SKERRY_REQUIRE(own.points.size() == stations.size(),
                   observe.file << ", line 1: it has " << own.points.size()
                                << " stations, which must be the run's " << stations.size()
                                << " in order");
    for (io::hydro::Reading& reading : own.readings)
      reading.station = stations[std::stoul(reading.station) - 1].id;
  }
}

std::pair<Time, Time> EnsembleCase::available() const {
  if (deck) return {deck->deck().start, deck->deck().end};
  int first = stations[0].report->first_weather_day;
  int last = stations[0].report->last_weather_day;
  for (const Station& station : stations) {
    first = max(first, station.report->first_weather_day);
    last = min(last, station.report->last_weather_day);
  }
  return {{first, 0}, {last + 1, 0}};
}

void EnsembleCase::set_clock(const std::optional<RestartHeader>& header) {
  const io::Setting run = config.file["run"];
  const int usual_steps = deck     ? deck->deck().steps_per_day
                          : header ? header->clock.steps_per_day
                                   : 24;
  const double steps = 24 / run["step_hours"].number_or(24.0 / usual_steps, {1.0 / 60, 24});
  if (std::fabs(steps - std::round(steps)) > 1e-3 * steps)
    run["step_hours"].fail("must divide a day into whole steps");
  if (deck && std::lround(steps) != usual_steps)
    run["step_hours"].fail(fmt::format("is {:g}, but {} has steps of {:g} h", 24 / steps,
                                       config.model, 24.0 / usual_steps));
  if (deck && run["utc_offset"]) run["utc_offset"].fail("is set, but the model has its own");
  clock.utc_offset =
      deck ? deck->deck().utc_offset
           : run["utc_offset"].number_or(
                 std::round(std::remainder(stations[0].lat_lon.longitude, 360) / 15), {-24, 24});
  const Time start =
      config.start ? io::on_clock(*config.start, clock.utc_offset) : available().first;
  const Date date = date_of(start.day);
  clock = {date.year,       date.month, date.day, start.hour, static_cast<int>(std::lround(steps)),
           clock.utc_offset};
  if (!header) return;
  const snow::Clock& earlier = header->clock;
  SKERRY_REQUIRE(
      earlier.steps_per_day == clock.steps_per_day && earlier.utc_offset == clock.utc_offset,
      config.restart << ": it has steps of " << 24.0 / earlier.steps_per_day
                     << " h and the UTC offset " << earlier.utc_offset << ", but " << config.path
                     << " has " << 24 / steps << " h and " << clock.utc_offset);
  clock = earlier;
}

void EnsembleCase::set_period(std::int64_t first, bool is_continued) {
  const io::Setting run = config.file["run"];
  period = {snow::detail::Timeline::of(clock), first, 0};
  const std::string start = io::format_time(time(first));
  // With --restart, the configuration still names the start of the run that was stopped.
  const bool is_as_configured =
      config.restart == run["restart"].path_or_empty() && !config.continues_in_place;
  const std::int64_t named = is_continued && run["start"] ? step_at(run["start"]) : 0;
  if (named != 0 && named != first && (is_as_configured || named < 0 || named > first)) {
    run["start"].fail(fmt::format("is {}, but {} continues at {}",
                                  io::format_time(time_of(run["start"])), config.restart, start));
  }
  period.last = period.timeline.step_from(config.end ? io::on_clock(*config.end, clock.utc_offset)
                                                     : available().second);
  output_steps = steps_in(run["output_hours"], clock.steps_per_day);
  // At the end there may still be a forecast to make, or outputs whose writing failed.
  const bool may_be_empty = is_continued && (config.continues_in_place || issue_step() == first);
  if (period.last < first + (may_be_empty ? 0 : 1))
    run["end"].fail(fmt::format("is {}, but must be after the start, {}",
                                io::format_time(time(period.last)), start));
  if (period.last >= std::int64_t{1} << (64 - snow::detail::Health::item_bits))
    run["end"].fail("passes the limit of 2^30 steps");
  if (config.forecast) check_forecast();
}

void EnsembleCase::check_forecast() {
  const io::Setting section = config.file["forecast"];
  const io::Setting issue = section["issue"];
  if (hours_between(time_of(issue), time_of(section["until"])) <= 0)
    section["until"].fail("must be after the issue, " + io::format_time(time_of(issue)));
  if (config.forecast->years == std::vector{date_of(time_of(issue).day).year})
    section["years"].fail("holds only the forecast's own year, which is left out");
  if (issue_step() < 0 || issue_step() > period.last)
    issue.fail(fmt::format("is {}, but must be within the run, from {} to {}",
                           io::format_time(time_of(issue)), io::format_time(time(period.first)),
                           io::format_time(time(period.last))));
  for (const io::Setting& key : {issue, section["until"]}) {
    if (step_at(key) % output_steps != 0)
      key.fail(fmt::format("must be a time of output, which come every {:g} h from {}",
                           hours(output_steps), io::format_time(time(0))));
  }
  if (issue_step() < period.first && !config.continues_in_place)
    warnings_.push_back(
        issue.place() +
        " is before the restart, so there is no forecast, and nothing more is assimilated");
}

void EnsembleCase::set_elevations() {
  const CellElevations elevations(*deck);
  if (elevations.is_from_pressure)
    warnings_.push_back(
        deck->watershed().file().path() +
        ": it has no variable elevation, so vertical_m works from the deck's first air pressure");
  geography->set_elevations(elevations.values);
  for (Station& station : stations) {
    if (station.cell >= 0 && station.position.elevation == 0)
      station.position.elevation = geography->positions()[station.cell].elevation;
  }
}

std::string EnsembleCase::time_text(std::int64_t step) const {
  return io::table_time(time(step), output_steps % clock.steps_per_day == 0);
}

std::int64_t EnsembleCase::next_water_year(std::int64_t step) const {
  const Date date = date_of(time(step).day);
  return period.timeline.step_from(
      {day_number({date.year + (date.month >= 10 ? 1 : 0), 10, 1}), 0});
}

std::int64_t EnsembleCase::issue_step() const {
  return config.forecast ? step_at(config.file["forecast"]["issue"])
                         : std::numeric_limits<std::int64_t>::max();
}

int EnsembleCase::unknown_from() const {
  return config.forecast ? time(issue_step()).day : std::numeric_limits<int>::max();
}

std::int64_t EnsembleCase::steps_in(const io::Setting& setting, std::int64_t otherwise) const {
  const double steps = setting.number_or(hours(otherwise), io::Range::above(0, 1e6)) / hours(1);
  if (std::fabs(steps - std::round(steps)) > 1e-6 * steps)
    setting.fail(fmt::format("must be a multiple of the step, {:g} h", hours(1)));
  return std::llround(steps);
}

std::int64_t EnsembleCase::step_at(const io::Setting& setting) const {
  const std::int64_t step = period.timeline.step_from(time_of(setting));
  if (std::fabs(hours_between(time(step), time_of(setting))) > 2.0 / 3600)
    setting.fail(fmt::format("falls between two steps, which come every {:g} h from {}", hours(1),
                             io::format_time(time(0))));
  return step;
}

std::vector<std::string> EnsembleCase::input_paths() const {
  std::vector<std::string> paths = deck ? deck->deck().inputs() : std::vector<std::string>{};
  paths.insert(paths.end(), {config.path, config.stations, config.replay_noise});
  for (const Station& station : stations) {
    if (station.report) paths.push_back(station.report->path);
  }
  for (const ObserveConfig& observe : config.observe) paths.push_back(observe.file);
  if (const auto& runoff = config.runoff)
    paths.insert(paths.end(),
                 {runoff->parameters, runoff->pet, runoff->network, runoff->discharge});
  if (config.forecast)
    paths.insert(paths.end(), config.forecast->weather.begin(), config.forecast->weather.end());
  return paths;
}

}  // namespace skerry::workflows
