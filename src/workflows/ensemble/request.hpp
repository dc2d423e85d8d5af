#pragma once

#include "run/session.hpp"

namespace skerry::workflows {

struct EnsembleRequest {
  std::string config;
  std::string plot;
  double minutes_between_restarts = 10;
};

struct FitRequest {
  std::string config;
  std::string from, to;  ///< empty for the run's own
  std::string output;
};

// Both are collective.
void run_ensemble(Session& session, const EnsembleRequest& request);
void fit_stations(Session& session, const FitRequest& request);

/// Makes up a basin, its weather of several years, a true winter with its stations and its gauge,
/// and a configuration that forecasts from those. Collective. Returns that file's path.
std::string write_example_ensemble(Session& session, const std::string& to);

}  // namespace skerry::workflows
