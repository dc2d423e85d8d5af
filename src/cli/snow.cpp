#include "cli/program.hpp"
#include "workflows/snow/example_deck.hpp"

#include <skerry/workflows/snow.hpp>

namespace skerry::cli {
namespace {

void add_run(Program& program, CLI::App& snow) {
  CLI::App* command = snow.add_subcommand("run", "Run a UEB deck");
  const auto options = std::make_shared<SnowOptions>();
  add(command, "CONTROL.dat", options->control, "The deck's control file")->required();
  add(command, "--output-dir DIR", options->output_dir, "Where the deck's outputs go")->required();
  add_precision(command, options->precision, "Default: the restart's, else double");
  CLI::Option* physics = add(command, "--physics", options->physics,
                             "conserving, or ueb for the original's results, leaks "
                             "included. Default: the restart's, else conserving");
  const auto conserve = [options] { options->physics = "conserving"; };
  command->add_flag_callback("--conserve-mass", conserve, "Short for --physics conserving")
      ->excludes(physics);
  add(command, "--plot FILE.png", options->plot, "Draw SWE over time and as a map");
  add_restarts(command, "restart.nc", options->restart, options->restart_every);
  command->add_flag("--allow-changes", options->allow_changes,
                    "Even with other parameters or sites");
  add(command, "--stop-at TIME", options->stop_at,
      "Stop before the deck's end, such as 2010-01-15T12:00, and write a restart");
  command->add_flag("--save-restart", options->save_restart, "Write one at the deck's end");

  program.work[command] = [options, command](Session& session) {
    require_option(!options->output_dir.empty(), "--output-dir is empty");
    options->command = recorded_command(*command);
    run_snow(session, *options);
  };
}

void add_init(Program& program, CLI::App& snow) {
  CLI::App* command = snow.add_subcommand("init", "Write a small working deck to start from");
  const auto folder = std::make_shared<std::string>();
  add(command, "DIR", *folder)->required();
  program.work[command] = [folder](Session& session) {
    session.on_root([&] { ExampleDeck().write(*folder, false); });
    const Folder path = *folder;
    session.say("Wrote a deck. Run it with\n  skerry snow run " + (path / "control.dat").string() +
                " --output-dir " + (path / "out").string());
  };
}

void demo_snow(Session& session, const Folder& folder) {
  SnowOptions options;
  options.control = folder / "snow_deck" / "control.dat";
  options.output_dir = folder / "snow";
  options.plot = folder / "snow.png";
  options.command = "skerry demo snow";
  session.on_root([&] { ExampleDeck().write(folder / "snow_deck", true); });
  session.end_phase("simulate");
  session.say("Simulated " + options.control);
  run_snow(session, options);
}

}  // namespace

void add_snow(Program& program) {
  program.demos.emplace_back("snow", demo_snow);
  CLI::App* snow = program.app.add_subcommand("snow", "Run the Utah Energy Balance snow model");
  snow->require_subcommand(1);
  add_run(program, *snow);
  add_init(program, *snow);
}

}  // namespace skerry::cli
