#include "workflows/ensemble/config.hpp"

#include "io/input_file.hpp"

#include <skerry/core/error.hpp>

#include <algorithm>
#include <filesystem>

namespace skerry::workflows {
namespace {

using io::Range;
using io::Setting;

constexpr Range up_to_infinity{0, HUGE_VAL, true};

const std::vector<std::string> variables(snow::detail::perturbed_names.begin(),
                                         snow::detail::perturbed_names.end());

ensemble::ErrorModel error_of(const Setting& section, ensemble::ErrorModel usual) {
  const ensemble::ErrorModel error{section["error_min"].number_or(usual.least, Range::from(0)),
                                   section["error_relative"].number_or(usual.relative, {0, 10})};
  if (error.least == 0 && error.relative == 0)
    section["error_min"].fail("and error_relative are both 0, but no observation is exact");
  return {max(error.least, usual.least * 1e-4), error.relative};  // a value of 0 has an error too
}

ObserveConfig observe_of(const Setting& section) {
  section.with_keys({"variable", "file", "error_min", "error_relative", "full_cover_mm"});
  ObserveConfig observe;
  if (section["variable"])
    observe.variable = static_cast<Observed>(section["variable"].choice(observed_names));
  observe.file = section["file"].path_or_empty();
  if (observe.variable == Observed::cover && observe.file.empty())
    section["file"].fail("is missing; stations' own files have no cover");
  observe.error = error_of(section, {observe.variable == Observed::swe ? 10 : 0.1,
                                     observe.variable == Observed::depth ? 0.25 : 0.1});
  observe.full_cover_mm =
      section["full_cover_mm"].number_or(observe.full_cover_mm, Range::above(0));
  return observe;
}

RunoffConfig runoff_of(const Setting& section, double length_km) {
  section.with_keys({"params", "pet", "network", "discharge", "particles_per_member", "error_min",
                     "error_relative", "soil_noise", "soil_length_km", "resample_below", "area_km2",
                     "step_hours", "substep_seconds", "reaches", "d8", "dem", "outlet"});
  RunoffConfig runoff;
  runoff.parameters = section["params"].path();
  runoff.pet = section["pet"].path_or_empty();
  runoff.network = section["network"].path_or_empty();
  runoff.dem = section["dem"].path_or_empty();
  runoff.discharge = section["discharge"].path_or_empty();
  runoff.particles_per_member = section["particles_per_member"].integer_or(4, 0, 1000);
  if (runoff.discharge.empty()) runoff.particles_per_member = 0;
  runoff.error = error_of(section, runoff.error);
  runoff.soil_noise = section["soil_noise"].number_or(runoff.soil_noise, {0, 10});
  runoff.soil_length_km = section["soil_length_km"].number_or(length_km, up_to_infinity);
  runoff.resample_below = section["resample_below"].number_or(runoff.resample_below, {0, 1});
  return runoff;
}

ForecastConfig forecast_of(const Setting& section) {
  section.with_keys({"issue", "until", "years", "weather"});
  ForecastConfig forecast;
  for (const Setting& item : section["weather"].items()) forecast.weather.push_back(item.path());
  if (!forecast.weather.empty()) {
    if (section["years"]) section["years"].fail("and weather exclude each other");
    return forecast;
  }
  const std::vector<Setting> ends = section["years"].items(2, "[first, last]");
  const int first = ends[0].integer_or(0, 1, 9998);
  for (int year = first; year <= ends[1].integer(first, 9998); ++year)
    forecast.years.push_back(year);
  return forecast;
}

/// The errors of weather from daily stations, as in examples/tahoe.
void perturb_as_usual(ensemble::Perturbation& perturbation, bool with_correlations) {
  using snow::detail::Perturbed;
  perturbation.spreads = {1.5, 0.4, 0.2, 20, 0, 0};
  if (!with_correlations) return;
  const auto correlate = [&](Perturbed first, Perturbed second, double correlation) {
    const auto i = static_cast<int>(first);
    const auto j = static_cast<int>(second);
    perturbation.correlations[i][j] = perturbation.correlations[j][i] = correlation;
  };
  correlate(Perturbed::precipitation, Perturbed::shortwave, -0.8);
  correlate(Perturbed::precipitation, Perturbed::longwave, 0.5);
  correlate(Perturbed::shortwave, Perturbed::longwave, -0.5);
}

}  // namespace

EnsembleConfig::EnsembleConfig(const std::string& from) : path(from), file(Setting::read(from)) {
  file.with_keys(
      {"run", "perturb", "stations", "observe", "assimilate", "runoff", "forecast", "fit"});
  if (!file["run"]) throw InputError(path + ": the section [run] is missing");
  read_run(file["run"]);
  std::vector<std::string> keys = {"length_km", "time_hours", "correlate",
                                   "waves",     "save",       "replay"};
  keys.insert(keys.end(), variables.begin(), variables.end());
  const Setting perturb = file["perturb"].with_keys(keys);
  perturbation.length_km = perturb["length_km"].number_or(perturbation.length_km, up_to_infinity);
  if (const Setting section = file["stations"]) {
    stations = section.with_keys({"table", "wind"})["table"].path();
    wind = section["wind"].number_or(wind, {0, 100});
  }
  if (model.empty() && stations.empty())
    file["run"]["model"].fail("and [stations] are both missing, so there is nothing to run");
  for (const Setting& section : file["observe"].items()) observe.push_back(observe_of(section));
  read_assimilate(file["assimilate"]);
  if (file["runoff"]) runoff = runoff_of(file["runoff"], perturbation.length_km);
  read_perturb(perturb);
  if (file["forecast"]) forecast = forecast_of(file["forecast"]);
  fit_members = file["fit"].with_keys({"members"})["members"].integer_or(1, 1, 1000);
  if (fit_members > 1 && perturbation.noise_model().fields() == 0)
    file["fit"]["members"].fail("is above 1, but no variable is perturbed");
}

void EnsembleConfig::read_run(const Setting& run) {
  run.with_keys({"model", "start", "end", "step_hours", "members", "seed", "output", "restart",
                 "output_hours", "output_members", "score_months", "conserve_mass", "utc_offset"});
  model = run["model"].path_or_empty();
  if (run["start"]) start = run["start"].stamp();
  if (run["end"]) end = run["end"].stamp();
  restart = run["restart"].path_or_empty();
  output = run["output"] ? run["output"].path()
                         : (std::filesystem::path(io::folder_of(path)) / "out").string();
  perturbation.members = run["members"].integer_or(50, 1, 100000);
  perturbation.seed = run["seed"] ? run["seed"].integer(0, INT64_MAX) : 1;
  conserves_mass = run["conserve_mass"].flag_or(true);
  writes_members = run["output_members"].flag_or(false);
  is_scored.fill(!run["score_months"]);
  for (const Setting& month : run["score_months"].items())
    is_scored[month.integer(1, 12) - 1] = true;
}

void EnsembleConfig::read_perturb(const Setting& perturb) {
  perturbation.waves = perturb["waves"].integer_or(perturbation.waves, 1, 65536);
  time_hours = perturb["time_hours"].number_or(time_hours, {0, HUGE_VAL});
  constexpr snow::detail::Spreads largest = {20, 10, 10, 200, 10, 10};
  for (std::size_t k = 0; k < variables.size(); ++k)
    perturbation.spreads[k] = perturb[variables[k]].number_or(0, {0, largest[k]});
  // Members that are all alike can learn nothing.
  const bool assimilates = assimilates_snow() || (runoff && runoff->particles_per_member > 0);
  if (assimilates && perturbation.members > 1 &&
      std::none_of(variables.begin(), variables.end(),
                   [&](const std::string& key) { return static_cast<bool>(perturb[key]); }))
    perturb_as_usual(perturbation, !perturb["correlate"]);
  for (const Setting& pair : perturb["correlate"].items()) {
    const std::vector<Setting> parts =
        pair.items(3, R"([["precipitation", "shortwave", -0.8], ...])");
    const int first = parts[0].choice(variables);
    const int second = parts[1].choice(variables);
    if (first == second || perturbation.correlations[first][second] != 0)
      pair.fail("pairs " + variables[first] + " with " +
                (first == second ? "itself" : variables[second] + " twice"));
    perturbation.correlations[first][second] = perturbation.correlations[second][first] =
        parts[2].number({-1, 1});
  }
  try {
    perturbation.noise_model();
  } catch (const InputError& error) {
    perturb["correlate"].fail(std::string("is impossible: ") + error.what());
  }
  if (perturb["save"]) save_noise = std::filesystem::absolute(perturb["save"].path());
  replay_noise = perturb["replay"].path_or_empty();
  for (const char* key : {"save", "replay"}) {
    if (perturb[key] && perturbation.noise_model().fields() == 0)
      perturb[key].fail("is set, but no variable is perturbed");
  }
}

void EnsembleConfig::read_assimilate(const Setting& section) {
  section.with_keys({"method", "radius_km", "vertical_m", "inflation", "rtps", "leave_one_out",
                     "reject_sigma", "iterations"});
  if (section["method"])
    assimilate.method = static_cast<Method>(section["method"].choice(method_names));
  // Farther off, the noise's correlation is under 0.1, and what the members show of it is chance.
  const double usual_radius = 2.5 * perturbation.length_km;
  assimilate.localisation = {section["radius_km"].number_or(usual_radius, up_to_infinity),
                             section["vertical_m"].number_or(HUGE_VAL, up_to_infinity)};
  // A filter's spread must make up for the model's own errors. A smoother is tempered instead.
  assimilate.spreading = {section["inflation"].number_or(1, {1, 100}),
                          section["rtps"].number_or(assimilate.is_smoother() ? 0 : 0.7, {0, 1})};
  assimilate.leaves_one_out = section["leave_one_out"].flag_or(false);
  assimilate.reject_sigma = section["reject_sigma"].number_or(HUGE_VAL, up_to_infinity);
  assimilate.iterations = section["iterations"].integer_or(assimilate.iterations, 1, 100);
  perturbation.is_time_invariant = assimilate.is_smoother();
  if (perturbation.members < 2 && assimilates_snow())
    file["run"]["members"].fail("is 1, but assimilation needs at least 2");
}

}  // namespace skerry::workflows
