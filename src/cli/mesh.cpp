#include "cli/program.hpp"

#include <skerry/workflows/flood.hpp>
#include <skerry/workflows/neighbours.hpp>

namespace skerry::cli {
namespace {

void add_neighbours(Program& program, CLI::App& mesh) {
  CLI::App* command =
      mesh.add_subcommand("neighbors", "Check a mesh, and find each cell's neighbours")
          ->alias("neighbours");
  const auto options = std::make_shared<NeighboursOptions>();
  add(command, "IN.nc", options->input, "With i, j, level and the attributes nx, ny, max_level")
      ->required();
  add(command, "-o,--output OUT.nc", options->output)->required();
  add(command, "--hash", options->hash, "auto (default), perfect or compact");
  add(command, "--ghosts FILE.nc", options->ghosts, "Write ghost_layer(rank, cell)");
  add(command, "--ranks", options->ranks,
      "Partition the file among this many (default: those of the run)");
  add(command, "--plot FILE.png", options->plot, "Draw the cells");
  add(command, "--plot-by", options->plot_by, "level (default) or rank");
  program.work[command] = job(command, options, run_neighbours);
}

void add_flood(Program& program, CLI::App& mesh) {
  CLI::App* command = mesh.add_subcommand("run", "Run a flood or a tsunami");
  const auto options = std::make_shared<FloodOptions>();
  add(command, "CASE.toml", options->config, "skerry demo mesh writes one to start from")
      ->required();
  add(command, "--output-dir DIR", options->output_dir)->required();
  add(command, "--plot FILE.png", options->plot, "Draw the last water and mesh");
  add_restarts(command, "checkpoint.nc", options->restart, options->restart_every);
  add(command, "--stop-at SECONDS", options->stop_at, "Stop within 16 steps of this time");
  program.work[command] = [options](Session& session) { run_flood(session, *options); };
}

void demo_mesh(Session& session, const Folder& folder) {
  FloodOptions options;
  options.config = folder / "tsunami" / "case.toml";
  options.output_dir = folder / "tsunami" / "out";
  options.plot = folder / "mesh.png";
  session.on_root([&] {
    write_example_river(folder / "river");
    write_example_tsunami(folder / "tsunami");
  });
  session.say("Simulated " + (folder / "river" / "case.toml").string() + ", for skerry mesh run");
  session.say("Simulated " + options.config);
  run_flood(session, options);
}

}  // namespace

void add_mesh(Program& program) {
  program.demos.emplace_back("mesh", demo_mesh);
  CLI::App* mesh = program.app.add_subcommand("mesh", "Adaptive meshes, and shallow water on them");
  mesh->require_subcommand(1);
  add_neighbours(program, *mesh);
  add_flood(program, *mesh);
}

}  // namespace skerry::cli
