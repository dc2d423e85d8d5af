#pragma once

#include "run/session.hpp"

#include <skerry/mesh/setup.hpp>

namespace skerry::workflows {

struct NeighboursRequest {
  std::string input, output, ghosts, plot;
  mesh::Hash hash = mesh::Hash::automatic;
  int ranks = 0;  ///< that share the file, for ghosts and the plot; 0 for those of this run
  bool colours_ranks = false;
  std::string command;  ///< for the outputs' history
};

/// Collective.
void find_neighbours(Session& session, const NeighboursRequest& request);

}  // namespace skerry::workflows
