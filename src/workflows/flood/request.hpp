#pragma once

#include "run/session.hpp"

namespace skerry::workflows {

struct WaterRequest {
  std::string config, folder, plot;
  std::string restart;
  double stop_at = 0;  ///< [s]; 0 for the case's end
  double minutes_between_checkpoints = 10;
};

/// Collective.
void run_water(Session& session, const WaterRequest& request);

inline constexpr const char* example_tsunami_name = "case.toml";

/// Makes up a tsunami that runs up an island.
void write_example_tsunami(const std::string& folder);

}  // namespace skerry::workflows
