#pragma once

#include "run/session.hpp"

#include <skerry/core/precision.hpp>

#include <filesystem>
#include <optional>

namespace skerry::workflows {

struct SnowRequest {
  std::string control;
  std::string folder;
  std::string plot;
  std::optional<Precision> precision;  ///< by default the restart's, else double
  std::optional<bool> conserve_mass;   ///< by default the restart's, else true
  std::string restart;
  std::string stop_at;
  bool saves_restart = false;
  double minutes_between_restarts = 10;
  std::string command;  ///< for the outputs' history
};

inline std::string restart_path(const SnowRequest& request) {
  return std::filesystem::path(request.folder) / "restart.nc";
}

/// Collective.
void run_snow(Session& session, const SnowRequest& request);

}  // namespace skerry::workflows
