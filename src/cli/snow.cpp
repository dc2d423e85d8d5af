#include "cli/commands.hpp"
#include "core/config.hpp"
#include "workflows/snow/example_deck.hpp"

#include <skerry/workflows/snow.hpp>

#include <skerry/workflows/ensemble.hpp>

#include <filesystem>
#include <memory>

namespace skerry::cli {
namespace {

Command add_run(CLI::App& snow) {
  CLI::App* command = snow.add_subcommand("run", "Run a UEB deck");
  const auto options = std::make_shared<SnowOptions>();
  command->add_option("CONTROL.dat", options->control, "The deck's control file")->required();
  command->add_option("--output-dir", options->output_dir, "Where the deck's outputs go")
      ->required()
      ->type_name("DIR");
  add_precision(*command, options->precision, "Default: the restart's, else double");
  CLI::Option* physics = command->add_option("--physics", options->physics,
                                             "conserving, or ueb for the original's results, leaks "
                                             "included. Default: the restart's, else conserving");
  command
      ->add_flag_callback(
          "--conserve-mass", [options] { options->physics = "conserving"; },
          "Short for --physics conserving")
      ->excludes(physics);
  command->add_option("--plot", options->plot, "Draw SWE over time and as a map")
      ->type_name("FILE.png");
  command->option_defaults()->group("Restarts (written to DIR/restart.nc)");
  command->add_option("--restart", options->restart, "Continue from this file")
      ->type_name("FILE.nc");
  command->add_flag("--allow-changes", options->allow_changes,
                    "Even with other parameters or sites");
  command
      ->add_option("--stop-at", options->stop_at,
                   "Stop before the deck's end, such as 2010-01-15T12:00, and write a restart")
      ->type_name("TIME");
  command->add_flag("--save-restart", options->save_restart, "Write one at the deck's end");
  add_restart_every(*command, options->restart_every);

  return with_session(command, [options, command](Session& session) {
    require_option(!options->output_dir.empty(), "--output-dir is empty");
    options->command = recorded_command(*command);
    run_snow(session, *options);
  });
}

Command add_init(CLI::App& snow) {
  CLI::App* command = snow.add_subcommand("init", "Write a small working deck to start from");
  const auto folder = std::make_shared<std::string>();
  command->add_option("DIR", *folder)->required();
  return with_session(command, [folder](Session& session) {
    session.on_root([&] { ExampleDeck().write(*folder, false); });
    const std::filesystem::path path = *folder;
    session.say("Wrote a deck. Run it with\n  skerry snow run " + (path / "control.dat").string() +
                " --output-dir " + (path / "out").string());
  });
}

#if SKERRY_HAS_ENSEMBLE
Command add_ensemble(CLI::App& snow) {
  CLI::App* command = snow.add_subcommand(
      "ensemble", "Run an ensemble, assimilate observations and forecast streamflow");
  const auto options = std::make_shared<EnsembleOptions>();
  command
      ->add_option("CONFIG.toml", options->config, "skerry demo ensemble writes one to start from")
      ->required();
  command
      ->add_option("--plot", options->plot,
                   "Draw the ensemble against the observations, and the forecast")
      ->type_name("FILE.png");
  command->add_option("--output-dir", options->output_dir, "Default: the configuration's output")
      ->type_name("DIR");
  command->option_defaults()->group("Restarts (written to DIR/restart.nc)");
  command->add_option("--restart", options->restart, "Continue from this file")
      ->type_name("FILE.nc");
  command->add_flag("--allow-changes", options->allow_changes,
                    "Continue although parameters differ from the restart's");
  add_restart_every(*command, options->restart_every);
  options->uses_config_output = true;
  return with_session(command, [options](Session& session) { run_ensemble(session, *options); });
}

Command add_fit(CLI::App& snow) {
  CLI::App* command =
      snow.add_subcommand("fit", "Fit each station's precipitation_factor and temperature_offset");
  const auto options = std::make_shared<FitOptions>();
  command->add_option("CONFIG.toml", options->config, "That of the ensemble")->required();
  command->add_option("--from", options->from, "Start of the training period (default: the run's)")
      ->type_name("DATE");
  command->add_option("--to", options->to, "Its end (default: the run's)")->type_name("DATE");
  command
      ->add_option("-o,--output", options->output, "The table of stations, with the fitted values")
      ->required()
      ->type_name("TABLE.csv");
  return with_session(command, [options](Session& session) {
    require_option(!options->output.empty(), "--output: the name is empty");
    run_fit(session, *options);
  });
}
#endif

}  // namespace

std::vector<Command> add_snow(CLI::App& app) {
  CLI::App* snow = app.add_subcommand("snow", "Run the Utah Energy Balance snow model");
  snow->require_subcommand(1);
#if SKERRY_HAS_ENSEMBLE
  return {add_run(*snow), add_init(*snow), add_ensemble(*snow), add_fit(*snow)};
#else
  return {add_run(*snow), add_init(*snow)};
#endif
}

}  // namespace skerry::cli
