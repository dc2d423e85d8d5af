#include "cli/commands.hpp"

#include <skerry/workflows/runoff.hpp>

#include <memory>

namespace skerry::cli {

Command add_runoff(CLI::App& app) {
  CLI::App* command = app.add_subcommand(
      "runoff", "Turn melt and rain into streamflow with the Sacramento soil model");
  const auto options = std::make_shared<RunoffOptions>();
  command->add_option("FORCING.csv", options->forcing, "Columns time, water_input_mm and pet_mm")
      ->required();
  command->add_option("--params", options->params, "Rows of name and value")
      ->required()
      ->type_name("PARAMS.csv");
  command->add_option("-o,--output", options->output)->required()->type_name("OUT.csv");
  command->add_option("--area", options->area, "Of the basin, for discharge in m3/s")
      ->type_name("KM2");
  command->add_option("--network", options->network, "Route on this D8 grid, without --area")
      ->type_name("FILE.nc");
  command->add_option("--d8", options->d8,
                      "Its codes: esri (default, checked), whitebox or taudem");
  command->add_option("--plot", options->plot, "Draw the hydrograph")->type_name("FILE.png");

  command->option_defaults()->group("With a gauge");
  command->add_option("--discharge", options->discharge, "Observed discharge to score against")
      ->type_name("FILE");
  command->add_option("--score-from", options->score_from, "Score only from this date on")
      ->type_name("DATE");
  CLI::Option* particles = command->add_option("--particles", options->particles,
                                               "Assimilate it with a particle filter");
  const auto add_setting = [&](const char* name, auto& value, const char* help) {
    command->add_option(name, value, help)->needs(particles)->capture_default_str();
  };
  add_setting("--input-noise", options->input_noise, "Relative, on each step's water");
  add_setting("--soil-noise", options->soil_noise, "Relative, on the stores after resampling");
  add_setting("--error-relative", options->error_relative, "Of the gauge");
  add_setting("--error-min", options->error_min, "Of the gauge [m3/s]");
  add_setting("--seed", options->seed, "Of the random numbers");
  return with_job(command, options, run_runoff);
}

}  // namespace skerry::cli
