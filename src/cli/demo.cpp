#include <skerry/workflows/cube.hpp>
#include <skerry/workflows/ensemble.hpp>
#include <skerry/workflows/flood.hpp>
#include <skerry/workflows/microphysics.hpp>
#include "cli/commands.hpp"
#include "core/config.hpp"
#include "io/output_file.hpp"
#include "workflows/bandwidth/report.hpp"
#include "workflows/snow/example_deck.hpp"

#include <skerry/workflows/snow.hpp>

#include <filesystem>
#include <memory>

namespace skerry::cli {
namespace {

using Folder = std::filesystem::path;

#if SKERRY_ENABLE_STREAM
void demo_stream(Session& session, const Folder& folder) {
  BandwidthOptions request;
  request.repeats = 5;
  request.kernels = {"copy", "triad", "dot"};
  request.plot = folder / "stream.png";
  const StreamReport report = measure_bandwidth(session, request);
  session.on_root([&] { io::write_file(folder / "stream.json", as_json(report)); });
  session.say(as_text(report) + "Wrote     " + (folder / "stream.json").string() + "\nWrote     " +
              request.plot);
}
#endif

#if SKERRY_ENABLE_GRID
void demo_grid(Session& session, const Folder& folder) {
  CubeOptions request;
  request.inputs = {folder / "grid_input.fits"};
  request.output = folder / "grid_cube.fits";
  request.plot = folder / "grid.png";
  request.command = "skerry demo grid";
  session.on_root([&] { write_demo_observation(request.inputs[0]); });
  session.end_phase("simulate");
  session.say("Simulated " + request.inputs[0]);
  run_cube(session, request);
}
#endif

#if SKERRY_ENABLE_WSM5
void demo_wsm5(Session& session, const Folder& folder) {
  MicrophysicsOptions request;
  request.input = folder / "wsm5_input.nc";
  request.output = folder / "wsm5.nc";
  request.plot = folder / "wsm5.png";
  request.steps = 10;
  request.command = "skerry demo wsm5";
  session.on_root([&] { write_demo_weather(request.input); });
  session.end_phase("simulate");
  session.say("Simulated " + request.input);
  run_microphysics(session, request);
}
#endif

#if SKERRY_ENABLE_SNOW
void demo_snow(Session& session, const Folder& folder) {
  SnowOptions request;
  request.control = folder / "snow_deck" / "control.dat";
  request.output_dir = folder / "snow";
  request.plot = folder / "snow.png";
  request.command = "skerry demo snow";
  session.on_root([&] { ExampleDeck().write(folder / "snow_deck", true); });
  session.end_phase("simulate");
  session.say("Simulated " + request.control);
  run_snow(session, request);
}
#endif

#if SKERRY_HAS_ENSEMBLE
void demo_ensemble(Session& session, const Folder& folder) {
  EnsembleOptions options;
  options.config = write_example_ensemble(session, folder / "ensemble");
  options.uses_config_output = true;
  options.plot = folder / "ensemble.png";
  session.say("Simulated " + options.config + ", and observations of that truth");
  run_ensemble(session, options);
}
#endif

#if SKERRY_ENABLE_MESH
void demo_mesh(Session& session, const Folder& folder) {
  FloodOptions request;
  request.config = folder / "tsunami" / "case.toml";
  request.folder = folder / "tsunami" / "out";
  request.plot = folder / "mesh.png";
  session.on_root([&] { write_example_tsunami(folder / "tsunami"); });
  session.say("Simulated " + request.config);
  run_flood(session, request);
}
#endif

}  // namespace

Command add_demo(CLI::App& app) {
  using Demo = std::pair<std::string, void (*)(Session&, const Folder&)>;
  static const std::vector<Demo> demos = {
#if SKERRY_ENABLE_STREAM
    {"stream", demo_stream},
#endif
#if SKERRY_ENABLE_GRID
    {"grid", demo_grid},
#endif
#if SKERRY_ENABLE_WSM5
    {"wsm5", demo_wsm5},
#endif
#if SKERRY_ENABLE_SNOW
    {"snow", demo_snow},
#endif
#if SKERRY_HAS_ENSEMBLE
    {"ensemble", demo_ensemble},
#endif
#if SKERRY_ENABLE_MESH
    {"mesh", demo_mesh},
#endif
  };
  struct Flags {
    std::string module;
    std::string folder = "skerry-demo";
  };
  CLI::App* command = app.add_subcommand("demo", "Run each module on a generated example");
  const auto flags = std::make_shared<Flags>();
  command->add_option("MODULE", flags->module, "Default: all")->check(CLI::IsMember(demos));
  command->add_option("--output-dir", flags->folder)->type_name("DIR")->capture_default_str();

  return with_session(command, [flags](Session& session) {
    session.on_root([&] { io::make_folder(flags->folder); });
    for (const auto& [name, run] : demos) {
      if (!flags->module.empty() && flags->module != name) continue;
      session.say("\n== " + name + " ==");
      run(session, flags->folder);
    }
  });
}

}  // namespace skerry::cli
