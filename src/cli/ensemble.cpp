#include "cli/program.hpp"

#include <skerry/workflows/ensemble.hpp>
#include <skerry/workflows/runoff.hpp>

namespace skerry::cli {
namespace {

void add_filter(Program& program, CLI::App& snow) {
  CLI::App* command = snow.add_subcommand(
      "ensemble", "Run an ensemble, assimilate observations and forecast streamflow");
  const auto options = std::make_shared<EnsembleOptions>();
  add(command, "CONFIG.toml", options->config, "skerry demo ensemble writes one to start from")
      ->required();
  add(command, "--plot FILE.png", options->plot,
      "Draw the ensemble against the observations, and the forecast");
  add(command, "--output-dir DIR", options->output_dir, "Default: the configuration's output");
  add_restarts(command, "restart.nc", options->restart, options->restart_every);
  command->add_flag("--allow-changes", options->allow_changes,
                    "Continue although parameters differ from the restart's");
  options->uses_config_output = true;
  program.work[command] = [options](Session& session) { run_ensemble(session, *options); };
}

void add_fit(Program& program, CLI::App& snow) {
  CLI::App* command =
      snow.add_subcommand("fit", "Fit each station's precipitation_factor and temperature_offset");
  const auto options = std::make_shared<FitOptions>();
  add(command, "CONFIG.toml", options->config, "That of the ensemble")->required();
  add(command, "--from DATE", options->from, "Start of the training period (default: the run's)");
  add(command, "--to DATE", options->to, "Its end (default: the run's)");
  add(command, "-o,--output TABLE.csv", options->output,
      "The table of stations, with the fitted values")
      ->required();
  program.work[command] = [options](Session& session) {
    require_option(!options->output.empty(), "--output: the name is empty");
    run_fit(session, *options);
  };
}

void add_runoff(Program& program) {
  CLI::App* command = program.app.add_subcommand(
      "runoff", "Turn melt and rain into streamflow with the Sacramento soil model");
  const auto options = std::make_shared<RunoffOptions>();
  add(command, "FORCING.csv", options->forcing, "Columns time, water_input_mm and pet_mm")
      ->required();
  add(command, "--params FILE[:ZONE]", options->params, "Rows of name and value, or NOAA's file")
      ->required();
  add(command, "-o,--output OUT.csv", options->output)->required();
  add(command, "--area KM2", options->area, "Of the basin, for discharge in m3/s");
  add(command, "--network FILE", options->network, "Route on this D8 grid, without --area");
  add(command, "--dem FILE", options->dem, "Its elevations, for the slopes");
  add(command, "--outlet X,Y", options->outlet, "Where the gauge lies on it")
      ->delimiter(',')
      ->allow_extra_args(false);
  add(command, "--d8", options->d8, "Its codes: esri (default, checked), whitebox or taudem");
  add(command, "--plot FILE.png", options->plot, "Draw the hydrograph");

  command->option_defaults()->group("With a gauge");
  add(command, "--discharge FILE[:SITE]", options->discharge,
      "Observed discharge to score against");
  add(command, "--score-from DATE", options->score_from, "Score only from this date on");
  CLI::Option* particles =
      add(command, "--particles", options->particles, "Assimilate it with a particle filter");
  const auto add_setting = [&](const char* name, auto& value, const char* help) {
    add(command, name, value, help)->needs(particles)->capture_default_str();
  };
  add_setting("--input-noise", options->input_noise, "Relative, on each step's water");
  add_setting("--soil-noise", options->soil_noise, "Relative, on the stores after resampling");
  add_setting("--error-relative", options->error_relative, "Of the gauge");
  add_setting("--error-min", options->error_min, "Of the gauge [m3/s]");
  add_setting("--leads", options->leads, "Score forecasts up to this many readings ahead");
  add_setting("--seed", options->seed, "Of the random numbers");
  program.work[command] = job(command, options, run_runoff);
}

void demo_ensemble(Session& session, const Folder& folder) {
  EnsembleOptions options;
  options.config = write_example_ensemble(session, folder / "ensemble");
  options.uses_config_output = true;
  options.plot = folder / "ensemble.png";
  session.say("Simulated " + options.config + ", and observations of that truth");
  run_ensemble(session, options);
}

}  // namespace

void add_ensemble(Program& program) {
  program.demos.emplace_back("ensemble", demo_ensemble);
  add_filter(program, *program.app.get_subcommand("snow"));
  add_fit(program, *program.app.get_subcommand("snow"));
  add_runoff(program);
}

}  // namespace skerry::cli
