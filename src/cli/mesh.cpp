#include "cli/commands.hpp"
#include "workflows/flood/request.hpp"
#include "workflows/neighbours/request.hpp"

#include <memory>

namespace skerry::cli {
namespace {

Command add_neighbours(CLI::App& mesh) {
  CLI::App* command =
      mesh.add_subcommand("neighbors", "Check a mesh, and find each cell's neighbours")
          ->alias("neighbours");
  const auto request = std::make_shared<NeighboursRequest>();
  command
      ->add_option("IN.nc", request->input, "With i, j, level and the attributes nx, ny, max_level")
      ->required();
  command->add_option("-o,--output", request->output)->required()->type_name("OUT.nc");
  command
      ->add_option_function<std::string>(
          "--hash",
          [request](const std::string& name) {
            request->hash = name == "perfect"   ? mesh::Hash::perfect
                            : name == "compact" ? mesh::Hash::compact
                                                : mesh::Hash::automatic;
          },
          "Default: auto")
      ->check(CLI::IsMember({"auto", "perfect", "compact"}));
  command->add_option("--ghosts", request->ghosts, "Write ghost_layer(rank, cell)")
      ->type_name("FILE.nc");
  command
      ->add_option("--ranks", request->ranks,
                   "Take the file as shared by this many (default: those of the run)")
      ->check(CLI::Range(1, 1000000));
  CLI::Option* plot =
      command->add_option("--plot", request->plot, "Draw the cells")->type_name("FILE.png");
  command
      ->add_option_function<std::string>(
          "--plot-by",
          [request](const std::string& name) { request->colours_ranks = name == "rank"; },
          "Default: level")
      ->check(CLI::IsMember({"level", "rank"}))
      ->needs(plot);
  return with_session(command, [request, command](Session& session) {
    request->command = recorded_command(*command);
    find_neighbours(session, *request);
  });
}

Command add_run(CLI::App& mesh) {
  CLI::App* command = mesh.add_subcommand("run", "Run a flood or a tsunami");
  const auto request = std::make_shared<WaterRequest>();
  command->add_option("CASE.toml", request->config, "skerry demo mesh writes one to start from")
      ->required();
  command->add_option("--output-dir", request->folder)->required()->type_name("DIR");
  command->add_option("--plot", request->plot, "Draw the last surface and mesh")
      ->type_name("FILE.png");
  command->option_defaults()->group("Restarts (written to DIR/checkpoint.nc)");
  command->add_option("--restart", request->restart, "Continue from this file")
      ->type_name("FILE.nc");
  command->add_option("--stop-at", request->stop_at, "Stop after the step that reaches this time")
      ->check(positive())
      ->type_name("SECONDS");
  add_restart_every(*command, request->minutes_between_checkpoints);
  return with_session(command, [request](Session& session) { run_water(session, *request); });
}

}  // namespace

std::vector<Command> add_mesh(CLI::App& app) {
  CLI::App* mesh = app.add_subcommand("mesh", "Adaptive meshes, and shallow water on them");
  mesh->require_subcommand(1);
  return {add_neighbours(*mesh), add_run(*mesh)};
}

}  // namespace skerry::cli
