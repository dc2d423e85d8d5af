#pragma once

#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

namespace skerry::workflows {

/// The flags of `skerry mesh neighbors`.
struct NeighboursOptions {
  std::string input;    ///< NetCDF with i, j, level and the attributes nx, ny, max_level
  std::string output;   ///< NetCDF; empty to return the arrays
  std::string ghosts;   ///< NetCDF for ghost_layer(rank, cell)
  std::string plot;     ///< PNG
  std::string plot_by;  ///< "level" (the default) or "rank"
  std::string hash;     ///< "auto" (the default), "perfect" or "compact"
  int ranks = 0;        ///< that share the file, for ghosts and the plot; 0 for those of this run
  std::string command;  ///< for the outputs' history
};

/// Checks a mesh and finds each cell's neighbours. Without an output, returns i, j, level, left,
/// right, bottom and top by cell, and ghost_layer too if `ranks` is set and `ghosts` is not.
/// Collective. Throws InputError for bad options or an invalid mesh.
Result run_neighbours(Session& session, const NeighboursOptions& options);

}  // namespace skerry::workflows
