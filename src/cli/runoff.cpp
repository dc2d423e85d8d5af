#include "cli/commands.hpp"
#include "runoff/terrain.hpp"
#include "workflows/runoff/request.hpp"

#include <memory>

namespace skerry::cli {

Command add_runoff(CLI::App& app) {
  CLI::App* command = app.add_subcommand(
      "runoff", "Turn melt and rain into streamflow with the Sacramento soil model");
  const auto request = std::make_shared<RunoffRequest>();
  command->add_option("FORCING.csv", request->forcing, "Columns time, water_input_mm and pet_mm")
      ->required();
  command->add_option("--params", request->parameters, "Rows of name and value")
      ->required()
      ->type_name("PARAMS.csv");
  command->add_option("-o,--output", request->output)->required()->type_name("OUT.csv");
  CLI::Option* area =
      command->add_option("--area", request->area_km2, "Of the basin, for discharge in m3/s")
          ->check(positive())
          ->type_name("KM2");
  CLI::Option* network = command
                             ->add_option("--network", request->network,
                                          "Route on this D8 grid, not by the unit hydrograph")
                             ->excludes(area)
                             ->type_name("FILE.nc");
  command
      ->add_option("--d8", request->d8, "Whose codes the network has; by default ESRI's, checked")
      ->check(CLI::IsMember(runoff::detail::d8_conventions))
      ->needs(network);
  command->add_option("--plot", request->plot, "Draw the hydrograph")->type_name("FILE.png");

  command->option_defaults()->group("With a gauge");
  CLI::Option* gauge =
      command->add_option("--discharge", request->discharge, "Observed discharge to score against")
          ->type_name("FILE");
  command->add_option("--score-from", request->score_from, "Score only from this date on")
      ->needs(gauge)
      ->type_name("DATE");
  CLI::Option* particles =
      command->add_option("--particles", request->particles, "Assimilate it with a particle filter")
          ->check(CLI::Range(0, 1000000))
          ->needs(gauge);
  const auto add_setting = [&](const char* name, auto& value, const char* help) {
    return command->add_option(name, value, help)->needs(particles)->capture_default_str();
  };
  add_setting("--input-noise", request->input_noise, "Relative, on each step's water")
      ->check(up_to(10));
  add_setting("--soil-noise", request->soil_noise, "Relative, on the stores after resampling")
      ->check(up_to(10));
  add_setting("--error-relative", request->error.relative, "Of the gauge")->check(up_to(10));
  add_setting("--error-min", request->error.least, "Of the gauge [m3/s]")->check(positive());
  add_setting("--seed", request->seed, "Of the random numbers");

  return with_session(command, [request, command](Session& session) {
    request->command = recorded_command(*command);
    run_runoff(session, *request);
  });
}

}  // namespace skerry::cli
