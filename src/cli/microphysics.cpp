#include "cli/program.hpp"

#include <skerry/workflows/microphysics.hpp>

namespace skerry::cli {
namespace {

void demo_scheme(const std::string& name, MicrophysicsScheme scheme, Session& session,
                 const Folder& folder) {
  MicrophysicsOptions options;
  options.scheme = scheme;
  options.input = folder / (name + "_input.nc");
  options.output = folder / (name + ".nc");
  options.plot = folder / (name + ".png");
  options.steps = 10;
  options.command = "skerry demo " + name;
  session.on_root([&] { write_demo_weather(options.input); });
  session.end_phase("simulate");
  session.say("Simulated " + options.input);
  run_microphysics(session, options);
}

void add_scheme(Program& program, const std::string& name, MicrophysicsScheme scheme,
                const char* description) {
  program.demos.emplace_back(name, [=](Session& session, const Folder& folder) {
    demo_scheme(name, scheme, session, folder);
  });
  CLI::App* command = program.app.add_subcommand(name, description);
  const auto options = std::make_shared<MicrophysicsOptions>();
  options->scheme = scheme;
  add(command, "IN.nc", options->input, "A wrfout or wrfinput file, or the scheme's own fields")
      ->required();
  add(command, "-o,--output OUT.nc", options->output)->required();
  add(command, "--dt", options->dt, "Seconds a step (default: the file's DT)");
  add(command, "--steps", options->steps)->capture_default_str();
  if (scheme == MicrophysicsScheme::wsm6) {
    add(command, "--hail-opt 0|1", options->hail_opt,
        "Graupel (0) or hail (1), as in WRF's namelist (default: an earlier output's, else 0)");
  }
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

}  // namespace

void add_microphysics(Program& program) {
  add_scheme(program, "wsm5", MicrophysicsScheme::wsm5, "Run WRF's WSM5 cloud microphysics");
  add_scheme(program, "wsm6", MicrophysicsScheme::wsm6,
             "Run WRF's WSM6 cloud microphysics, with graupel or hail");
}

}  // namespace skerry::cli
