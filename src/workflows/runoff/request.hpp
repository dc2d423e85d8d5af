#pragma once

#include "ensemble/catchment.hpp"
#include "run/session.hpp"

namespace skerry::workflows {

struct RunoffRequest {
  std::string forcing, parameters, output, plot;
  std::string network, d8;
  double area_km2 = 0;  ///< unknown

  std::string discharge;
  std::string score_from;
  int particles = 0;  ///< none: the gauge is only compared with
  double input_noise = 0.3, soil_noise = 0.1;
  ensemble::ErrorModel error = {0.01, 0.1};
  std::uint64_t seed = 1;

  std::string command;  ///< for the plot's comment
};

/// Collective; rank 0 does the work.
void run_runoff(Session& session, const RunoffRequest& request);

}  // namespace skerry::workflows
