#include "workflows/ensemble/case.hpp"

#include "io/csv_writer.hpp"
#include "io/file_part.hpp"
#include "io/text_file.hpp"
#include "workflows/ensemble/restart.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <charconv>
#include <numeric>

namespace skerry::workflows {

using io::hydro::Reading;

EnsembleCase::EnsembleCase(EnsembleConfig configuration, const CheckpointReader* restart)
    : config(std::move(configuration)) {
  if (restart != nullptr) continue_from(*restart);
  if (!config.model.empty()) {
    deck = read_deck(config.model);
    geography.emplace(*deck);
    parameters = deck->parameters();
    warnings.insert(warnings.end(), deck->warnings().begin(), deck->warnings().end());
  }
  if (!config.stations.empty())
    stations = read_stations(config.stations, deck ? &*geography : nullptr, warnings);
  set_clock(restart);
  // Without any [[observe]], the stations' own SWE is scored.
  const auto sources = config.observe.empty() ? std::vector<ObserveConfig>(1) : config.observe;
  std::vector<std::vector<Reading>> readings(sources.size());
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (!sources[k].file.empty() && !SnowMaps::are_in(sources[k]))
      readings[k] = read_observations(sources[k]);
  }
  set_period(restart);
  if (deck && std::isfinite(config.assimilate.localisation.vertical)) set_elevations();
  parameters.conserve_mass = config.conserves_mass;
  config.perturbation.memory = config.time_hours > 0 ? std::exp(-hours(1) / config.time_hours) : 0;
  if (config.assimilates_snow() && config.perturbation.noise_model().fields() == 0)
    warnings.push_back(config.file["perturb"].place() +
                       " gives no variable a spread, so the members are alike and learn nothing");
  for (int k = 0; k < static_cast<int>(stations.size()); ++k) {
    station_by_id_[stations[k].id] = k;
    if (config.assimilate.leaves_one_out && stations[k].is_assimilated) left_out.push_back(k);
  }
  if (restart != nullptr) require_match(*restart, *this);
  for (int k = 0; k < static_cast<int>(sources.size()); ++k) {
    if (sources[k].file.empty()) {
      place_reports(k, sources[k]);
    } else if (SnowMaps::are_in(sources[k])) {
      place_maps(k, sources[k]);
    } else {
      place(k, sources[k], sources[k].file, readings[k]);
    }
  }
  if (!config.observe.empty() && observations.empty() && period.first < period.last)
    warnings.push_back(config.path + ": no observation falls within the run");
}

std::shared_ptr<const SnowCase> EnsembleCase::read_deck(const std::string& path) const {
  const auto whole = std::make_shared<SnowCase>(path, 0, 1);
  whole->set_conserve_mass(config.conserves_mass);
  return whole;
}

void EnsembleCase::continue_from(const CheckpointReader& restart) {
  const auto keep = [&](const char* name, const io::Setting& setting, auto& value, auto stored) {
    if (std::exchange(value, stored) != stored && setting)
      warnings.push_back(fmt::format("{} is not used; the restart's {}, {}, holds", setting.place(),
                                     name, stored));
  };
  const std::string text = restart.file().text("seed");
  std::uint64_t seed = 0;
  SKERRY_REQUIRE(std::from_chars(text.data(), text.data() + text.size(), seed).ec == std::errc(),
                 restart.path() << ": the attribute seed is missing or damaged");
  keep("seed", config.file["run"]["seed"], config.perturbation.seed, seed);
  int count = config.perturbation.waves;
  for (const std::string name : snow::detail::perturbed_names) {
    const auto waves = restart.file().find("waves_" + name);
    if (waves && !waves->dimensions.empty())
      count = static_cast<int>(clamp<std::int64_t>(waves->dimensions[0].length / 2, 1, 65536));
  }
  keep("count", config.file["perturb"]["waves"], config.perturbation.waves, count);
  const std::string physics = restart.file().text("conserve_mass");
  if (!config.file["run"]["conserve_mass"] && !physics.empty())
    config.conserves_mass = physics == "true";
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

void EnsembleCase::set_clock(const CheckpointReader* restart) {
  const io::Setting run = config.file["run"];
  const snow::Clock earlier = restart != nullptr ? stored_clock(restart->file()) : snow::Clock{};
  const int stored_steps = restart != nullptr ? earlier.steps_per_day : 24;
  const int usual_steps = deck ? deck->deck().steps_per_day : stored_steps;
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
  if (restart == nullptr) return;
  SKERRY_REQUIRE(
      earlier.steps_per_day == clock.steps_per_day && earlier.utc_offset == clock.utc_offset,
      config.restart << ": it has steps of " << 24.0 / earlier.steps_per_day
                     << " h and the UTC offset " << earlier.utc_offset << ", but " << config.path
                     << " has " << 24 / steps << " h and " << clock.utc_offset);
  clock = earlier;
}

void EnsembleCase::set_period(const CheckpointReader* restart) {
  const bool is_continued = restart != nullptr;
  const std::int64_t first = is_continued ? restart->count("steps_done", 0x1p30) : 0;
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
  if (config.forecast) issue_step = step_at(config.file["forecast"]["issue"]);
  // At the end there may still be a forecast to make, or outputs whose writing failed.
  const bool may_be_empty = is_continued && (config.continues_in_place || issue_step == first);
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
  if (issue_step < 0 || issue_step > period.last)
    issue.fail(fmt::format("is {}, but must be within the run, from {} to {}",
                           io::format_time(time_of(issue)), io::format_time(time(period.first)),
                           io::format_time(time(period.last))));
  for (const io::Setting& key : {issue, section["until"]}) {
    if (step_at(key) % output_steps != 0)
      key.fail(fmt::format("must be a time of output, which come every {:g} h from {}",
                           hours(output_steps), io::format_time(time(0))));
  }
  if (issue_step < period.first && !config.continues_in_place)
    warnings.push_back(
        issue.place() +
        " is before the restart, so there is no forecast, and nothing more is assimilated");
}

void EnsembleCase::set_elevations() {
  const CellElevations elevations(*deck);
  if (elevations.is_from_pressure)
    warnings.push_back(
        deck->watershed().file().path() +
        ": it has no variable elevation, so vertical_m works from the deck's first air pressure");
  for (std::int64_t k = 0; k < cells(); ++k)
    geography->positions[k].elevation = elevations.values[k];
  for (Station& station : stations) {
    if (station.cell >= 0 && station.position.elevation == 0)
      station.position.elevation = elevations.values[station.cell];
  }
}

std::vector<Reading> EnsembleCase::read_observations(const ObserveConfig& observe) {
  auto [readings, points] = io::hydro::read_snow_readings(
      observe.file, observed_units[static_cast<int>(observe.variable)], clock.utc_offset);
  if (points.empty()) return readings;
  SKERRY_REQUIRE(observe.variable == Observed::swe,
                 observe.file << ": a file of this layout holds SWE");
  for (std::size_t k = stations.size(); config.stations.empty() && k < points.size(); ++k) {
    stations.push_back({std::to_string(k + 1), observe.file, {}, {}, {}});
    geography->locate(stations[k], points[k][0], points[k][1]);
    geography->copy_nearest(stations[k]);
  }
  SKERRY_REQUIRE(points.size() == stations.size(), observe.file
                                                       << ", line 1: it has " << points.size()
                                                       << " stations, which must be the run's "
                                                       << stations.size() << " in order");
  for (Reading& reading : readings) reading.station = stations[std::stoul(reading.station) - 1].id;
  return readings;
}

void EnsembleCase::place_reports(int source, const ObserveConfig& observe) {
  const bool is_swe = observe.variable == Observed::swe;
  bool has_any = config.observe.empty();
  for (const Station& station : stations) {
    if (!station.report || !(is_swe ? station.report->has_swe : station.report->has_depth))
      continue;
    has_any = true;
    std::vector<Reading> readings;
    for (const io::hydro::StationDay& day : station.report->days) {
      readings.push_back({{station.report->first_day + static_cast<int>(readings.size()), 0},
                          is_swe ? day.swe : day.depth / 1000,
                          day.line,
                          station.id});
    }
    place(source, observe, station.report->path, readings);
  }
  if (!has_any)
    config.file["observe"].items()[source]["file"].fail(fmt::format(
        "is missing, and no station has {} in a file of its own", is_swe ? "SWE" : "snow depth"));
}

void EnsembleCase::place(int source, const ObserveConfig& observe, const std::string& path,
                         const std::vector<Reading>& readings) {
  const auto variable = static_cast<int>(observe.variable);
  const double most = largest_observed[variable];
  int refused = 0;
  const auto refuse = [&](const Reading& reading, const std::string& cause) {
    if (++refused <= 5)
      warnings.push_back(fmt::format("{}, line {}: {}; it is not used", path, reading.line, cause));
  };
  std::map<std::pair<std::int64_t, int>, const Reading*> chosen;
  for (const Reading& reading : readings) {
    const auto station = station_by_id_.find(reading.station);
    SKERRY_REQUIRE(station != station_by_id_.end(),
                   path << ", line " << reading.line << ": the station "
                        << io::excerpt(reading.station) << " is not in "
                        << (config.stations.empty() ? "a table of [stations]" : config.stations));
    const std::int64_t step = std::llround(hours_between(time(0), reading.time) / hours(1));
    if (step <= period.first || step > period.last) continue;
    if (std::isnan(reading.value)) {
      ++missing_observations;
    } else if (reading.value < 0 || reading.value > most) {
      refuse(reading, fmt::format("{} is {:g}, outside 0 to {:g}", observed_names[variable],
                                  reading.value, most));
    } else if (reading.sigma <= most * 1e-9) {
      refuse(reading, fmt::format("sigma is {:g}, but must be positive", reading.sigma));
    } else if (const Reading*& kept = chosen[{step, station->second}]; kept == nullptr) {
      kept = &reading;
    } else {
      const Reading* other = &reading;
      const auto distance = [&](const Reading* one) {
        const double later = hours_between(time(step), one->time);
        return std::pair(std::fabs(later), later);
      };
      if (distance(other) < distance(kept)) std::swap(other, kept);
      refuse(*other, fmt::format("line {} has the same station and step", kept->line));
    }
  }
  if (refused > 5)
    warnings.push_back(fmt::format("{}: {} more observation(s) are not used", path, refused - 5));
  unusable_observations += refused;
  const auto known_until = config.forecast ? std::optional(issue()) : std::nullopt;
  for (const auto& [where, reading] : chosen) {
    const auto [step, station] = where;
    const bool is_known = !known_until || hours_between(reading->time, *known_until) >= 0;
    observations[step].push_back(
        {station, source * static_cast<int>(stations.size()) + station, observe.variable,
         reading->value,
         std::isnan(reading->sigma) ? observe.error.sigma(reading->value) : reading->sigma,
         swe_per_unit(observe),
         is_known && config.assimilates_snow() && stations[station].is_assimilated});
  }
}

void EnsembleCase::place_maps(int source, const ObserveConfig& observe) {
  if (!deck) config.file["observe"].items()[source]["file"].fail("holds maps, which need a model");
  const auto maps = std::make_shared<const SnowMaps>(observe, *deck, clock.utc_offset);
  std::map<std::int64_t, std::int64_t> chosen;  // records by step
  std::int64_t impossible = 0;
  double first_impossible = 0;
  for (std::int64_t record = 0; record < static_cast<std::int64_t>(maps->times().size());
       ++record) {
    const Time taken = maps->times()[record];
    const std::int64_t step = std::llround(hours_between(time(0), taken) / hours(1));
    if (step <= period.first || step > period.last) continue;
    const SnowMaps::Map map = maps->read(record);
    if (impossible == 0) first_impossible = map.first_impossible;
    impossible += map.impossible;
    missing_observations += map.missing;
    const std::int64_t pixels = std::count_if(map.values.begin(), map.values.end(),
                                              [](double value) { return !std::isnan(value); });
    if (pixels == 0) continue;
    if (const auto [kept, is_new] = chosen.emplace(step, record); !is_new) {
      warnings.push_back(fmt::format("{}: the map of {} is not used; that of {} has the same step",
                                     maps->path(), io::format_time(taken),
                                     io::format_time(maps->times()[kept->second])));
      unusable_observations += pixels;
      continue;
    }
    const bool is_known = !config.forecast || hours_between(taken, issue()) >= 0;
    map_records.emplace(
        step, MapRecord{source, maps, record, pixels, is_known && config.assimilates_snow()});
    observations.try_emplace(step);
  }
  if (impossible == 0) return;
  const auto variable = static_cast<int>(observe.variable);
  warnings.push_back(
      fmt::format("{}: {} value(s) of {} lie outside 0 to {:g}, such as {:g}, and count as missing",
                  maps->path(), impossible, observed_names[variable], largest_observed[variable],
                  first_impossible));
}

void EnsembleCase::read_catchment() {
  auto& [setup, steps, demand, gauge] = catchment.emplace();
  const RunoffConfig& river = *config.runoff;
  const io::Setting section = config.file["runoff"];
  steps =
      steps_in(section["step_hours"], std::gcd<std::int64_t>(output_steps, clock.steps_per_day));
  if (output_steps % steps != 0 || steps > clock.steps_per_day)
    section["step_hours"].fail(fmt::format(
        "must be at most 24, and divide the {:g} h between outputs", hours(output_steps)));
  const std::optional<double> of_soil = read_soil(river.parameters, setup);
  setup.step_hours = hours(steps);
  setup.particles = members() * max(river.particles_per_member, 1);
  setup.seed = config.perturbation.seed;
  setup.soil_noise = river.particles_per_member > 0 ? river.soil_noise : 0;
  setup.soil_length_km = river.soil_length_km;
  if (section["network"] && !deck) section["network"].fail("needs the grid of a model");
  if (read_network(section, deck ? &deck->watershed() : nullptr,
                   deck ? deck->simulated() : io::ueb::Cells{}, setup, warnings)) {
    setup.positions = geography->positions;
  } else {
    const double of_grid = deck ? static_cast<double>(cells()) * geography->cell_area_km2 : 0;
    if (!section["area_km2"] && !of_soil && !(of_grid > 0))
      section["area_km2"].fail("is missing, and there is no grid to tell the basin's area");
    setup.area_km2 = section["area_km2"].number_or(of_soil.value_or(of_grid), io::Range::above(0));
    if (!section["area_km2"] && of_grid > 0 && std::fabs(setup.area_km2 / of_grid - 1) > 0.05) {
      warnings.push_back(fmt::format("{}: its hru_area, {:g} km2, is taken, but the grid has {:g}",
                                     river.parameters, setup.area_km2, of_grid));
    }
  }
  if (!river.pet.empty()) {
    demand.emplace(river.pet, clock.utc_offset);
    const std::int64_t first = period.first / steps * steps;
    demand->over(time(first), hours(period.last / steps * steps - first));
  }
  if (river.discharge.empty()) return;
  gauge = Gauge(river.discharge,
                {clock.utc_offset, time(0), hours(output_steps), period.last / output_steps},
                setup.area_km2, warnings);
}

std::string EnsembleCase::time_text(std::int64_t step) const {
  return io::table_time(time(step), output_steps % clock.steps_per_day == 0);
}

std::int64_t EnsembleCase::next_water_year(std::int64_t step) const {
  const Date date = date_of(time(step).day);
  return period.timeline.step_from(
      {day_number({date.year + (date.month >= 10 ? 1 : 0), 10, 1}), 0});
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

std::vector<std::string> EnsembleCase::input_paths(std::vector<Scenario> scenarios) const {
  std::vector<std::string> paths = {config.path, config.stations, config.replay_noise};
  scenarios.push_back({deck, stations, period});
  for (const Scenario& scenario : scenarios) {
    const auto of_deck =
        scenario.deck ? scenario.deck->deck().inputs() : std::vector<std::string>{};
    paths.insert(paths.end(), of_deck.begin(), of_deck.end());
    for (const Station& station : scenario.stations) {
      if (station.report) paths.push_back(station.report->path);
    }
  }
  for (const ObserveConfig& observe : config.observe)
    paths.push_back(io::FilePart(observe.file).path);
  if (const auto& runoff = config.runoff)
    paths.insert(paths.end(), {io::FilePart(runoff->parameters).path, runoff->pet, runoff->network,
                               runoff->dem, io::FilePart(runoff->discharge).path});
  if (config.forecast)
    paths.insert(paths.end(), config.forecast->weather.begin(), config.forecast->weather.end());
  return paths;
}

}  // namespace skerry::workflows
