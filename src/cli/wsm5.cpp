#include <skerry/workflows/microphysics.hpp>
#include "cli/commands.hpp"

#include <memory>

namespace skerry::cli {

Command add_wsm5(CLI::App& app) {
  CLI::App* command = app.add_subcommand("wsm5", "Run WRF's WSM5 cloud microphysics");
  const auto flags = std::make_shared<MicrophysicsOptions>();
  MicrophysicsOptions& options = *flags;
  command
      ->add_option("IN.nc", options.input, "A wrfout or wrfinput file, or the scheme's ten fields")
      ->required();
  command->add_option("-o,--output", options.output)->required()->type_name("OUT.nc");
  command->add_option("--dt", options.dt, "Seconds a step (default: the file's DT)");
  command->add_option("--steps", options.steps)->capture_default_str();
  command->add_option(
      "--time-index", options.time_index,
      "The file's time record, from 0 (default: the first; if that is cloudless, the "
      "first with rain or snow)");
  command->add_flag("--as-is", options.as_is,
                    "Take the fields exactly as stored, and lose water at the top as WRF does");
  add_precision(*command, options.precision, "Default: single");
  command->add_flag("--no-reflectivity", options.without_reflectivity, "Leave out refl_10cm");
  command->add_flag("--no-radii", options.without_radii, "Leave out the effective radii");
  command->add_option("--plot", options.plot, "Draw the precipitation")->type_name("FILE.png");

  return with_job(command, flags, run_microphysics);
}

}  // namespace skerry::cli
