#include "cli/program.hpp"

#include <skerry/workflows/microphysics.hpp>

namespace skerry::cli {
namespace {

void demo_wsm5(Session& session, const Folder& folder) {
  MicrophysicsOptions options;
  options.input = folder / "wsm5_input.nc";
  options.output = folder / "wsm5.nc";
  options.plot = folder / "wsm5.png";
  options.steps = 10;
  options.command = "skerry demo wsm5";
  session.on_root([&] { write_demo_weather(options.input); });
  session.end_phase("simulate");
  session.say("Simulated " + options.input);
  run_microphysics(session, options);
}

}  // namespace

void add_wsm5(Program& program) {
  program.demos.emplace_back("wsm5", demo_wsm5);
  CLI::App* command = program.app.add_subcommand("wsm5", "Run WRF's WSM5 cloud microphysics");
  const auto options = std::make_shared<MicrophysicsOptions>();
  add(command, "IN.nc", options->input, "A wrfout or wrfinput file, or the scheme's ten fields")
      ->required();
  add(command, "-o,--output OUT.nc", options->output)->required();
  add(command, "--dt", options->dt, "Seconds a step (default: the file's DT)");
  add(command, "--steps", options->steps)->capture_default_str();
  add(command, "--time-index", options->time_index,
      "The file's time record, from 0 (default: the first; if that is cloudless, the "
      "first with rain or snow)");
  command->add_flag("--as-is", options->as_is,
                    "Take the fields exactly as stored, and lose water at the top as WRF does");
  add_precision(command, options->precision, "Default: single");
  command->add_flag("--no-reflectivity", options->without_reflectivity, "Leave out refl_10cm");
  command->add_flag("--no-radii", options->without_radii, "Leave out the effective radii");
  add(command, "--plot FILE.png", options->plot, "Draw the precipitation");

  program.work[command] = job(command, options, run_microphysics);
}

}  // namespace skerry::cli
