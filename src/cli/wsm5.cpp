#include "cli/commands.hpp"
#include "workflows/microphysics/request.hpp"

#include <memory>

namespace skerry::cli {

Command add_wsm5(CLI::App& app) {
  CLI::App* command = app.add_subcommand("wsm5", "Run WRF's WSM5 cloud microphysics");
  const auto flags = std::make_shared<Wsm5Request>();
  Wsm5Request& request = *flags;
  command
      ->add_option("IN.nc", request.input, "A wrfout or wrfinput file, or the scheme's ten fields")
      ->required();
  command->add_option("-o,--output", request.output)->required()->type_name("OUT.nc");
  command->add_option("--dt", request.dt, "Seconds a step (default: the file's DT)")
      ->check(positive());
  command->add_option("--steps", request.steps)
      ->check(CLI::Range(1, 100'000'000))
      ->capture_default_str();
  command
      ->add_option("--time-index", request.time_index,
                   "The file's time record, from 0 (default: the first; if that is cloudless, the "
                   "first with rain or snow)")
      ->check(CLI::Range(0, 1'000'000'000));
  command->add_flag("--as-is", request.as_is,
                    "Take the fields exactly as stored, and lose water at the top as WRF does");
  add_precision(*command, request.precision, "Default: single");
  command->add_flag("--no-reflectivity", request.without_reflectivity, "Leave out refl_10cm");
  command->add_flag("--no-radii", request.without_radii, "Leave out the effective radii");
  command->add_option("--plot", request.plot, "Draw the precipitation")->type_name("FILE.png");

  return with_session(command, [flags, command](Session& session) {
    Wsm5Request parsed = *flags;
    parsed.command = recorded_command(*command);
    run_wsm5(session, parsed);
  });
}

}  // namespace skerry::cli
