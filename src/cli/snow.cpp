#include "cli/commands.hpp"
#include "cli/snow/request.hpp"

#include <filesystem>
#include <memory>

namespace skerry::cli {
namespace {

Command add_run(CLI::App& snow) {
  CLI::App* command = snow.add_subcommand("run", "Run a UEB deck");
  const auto request = std::make_shared<SnowRequest>();
  command->add_option("CONTROL.dat", request->control, "The deck's control file")->required();
  command->add_option("--output-dir", request->folder, "Where the deck's outputs go")
      ->required()
      ->type_name("DIR");
  add_precision(*command, request->precision, "Default: double");
  command->add_flag("--conserve-mass", request->conserve_mass,
                    "Repair UEB's leaks of water and energy");
  command->add_option("--plot", request->plot, "Draw SWE over time and as a map")
      ->type_name("FILE.png");
  command->option_defaults()->group("Restarts (written to DIR/restart.nc)");
  command->add_option("--restart", request->restart, "Continue from this file")
      ->type_name("FILE.nc");
  command
      ->add_option("--stop-at", request->stop_at,
                   "Stop before the deck's end, such as 2010-01-15T12:00, and write a restart")
      ->type_name("TIME");
  command->add_flag("--save-restart", request->saves_restart, "Write one at the deck's end");
  command
      ->add_option("--restart-every", request->minutes_between_restarts,
                   "Write one this often, by the wall clock")
      ->check(positive())
      ->type_name("MINUTES")
      ->capture_default_str();

  return with_session(command, [request, command](Session& session) {
    request->command = recorded_command(*command);
    run_snow(session, *request);
  });
}

Command add_init(CLI::App& snow) {
  CLI::App* command = snow.add_subcommand("init", "Write a small working deck to start from");
  const auto folder = std::make_shared<std::string>();
  command->add_option("DIR", *folder)->required();
  return with_session(command, [folder](Session& session) {
    session.ranks().together([&] {
      if (session.is_root()) write_example_deck(*folder, false);
    });
    const std::filesystem::path path = *folder;
    session.say("Wrote a deck. Run it with\n  skerry snow run " + (path / "control.dat").string() +
                " --output-dir " + (path / "out").string());
  });
}

}  // namespace

std::vector<Command> add_snow(CLI::App& app) {
  CLI::App* snow = app.add_subcommand("snow", "Run the Utah Energy Balance snow model");
  snow->require_subcommand(1);
  return {add_run(*snow), add_init(*snow)};
}

}  // namespace skerry::cli
