#include "cli/commands.hpp"

#include <skerry/workflows/flood.hpp>
#include <skerry/workflows/neighbours.hpp>

#include <memory>

namespace skerry::cli {
namespace {

Command add_neighbours(CLI::App& mesh) {
  CLI::App* command =
      mesh.add_subcommand("neighbors", "Check a mesh, and find each cell's neighbours")
          ->alias("neighbours");
  const auto options = std::make_shared<NeighboursOptions>();
  command
      ->add_option("IN.nc", options->input, "With i, j, level and the attributes nx, ny, max_level")
      ->required();
  command->add_option("-o,--output", options->output)->required()->type_name("OUT.nc");
  command->add_option("--hash", options->hash, "auto (default), perfect or compact");
  command->add_option("--ghosts", options->ghosts, "Write ghost_layer(rank, cell)")
      ->type_name("FILE.nc");
  command->add_option("--ranks", options->ranks,
                      "Partition the file among this many (default: those of the run)");
  command->add_option("--plot", options->plot, "Draw the cells")->type_name("FILE.png");
  command->add_option("--plot-by", options->plot_by, "level (default) or rank");
  return with_job(command, options, run_neighbours);
}

Command add_flood(CLI::App& mesh) {
  CLI::App* command = mesh.add_subcommand("run", "Run a flood or a tsunami");
  const auto options = std::make_shared<FloodOptions>();
  command->add_option("CASE.toml", options->config, "skerry demo mesh writes one to start from")
      ->required();
  command->add_option("--output-dir", options->folder)->required()->type_name("DIR");
  command->add_option("--plot", options->plot, "Draw the last surface and mesh")
      ->type_name("FILE.png");
  command->option_defaults()->group("Restarts (written to DIR/checkpoint.nc)");
  command->add_option("--restart", options->restart, "Continue from this file")
      ->type_name("FILE.nc");
  command->add_option("--stop-at", options->stop_at, "Stop after the step that reaches this time")
      ->type_name("SECONDS");
  add_restart_every(*command, options->minutes_between_checkpoints);
  return with_session(command, [options](Session& session) { run_flood(session, *options); });
}

}  // namespace

std::vector<Command> add_mesh(CLI::App& app) {
  CLI::App* mesh = app.add_subcommand("mesh", "Adaptive meshes, and shallow water on them");
  mesh->require_subcommand(1);
  return {add_neighbours(*mesh), add_flood(*mesh)};
}

}  // namespace skerry::cli
