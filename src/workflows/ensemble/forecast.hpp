#pragma once

// Traces from the state at the issue, each with another year's weather or a member of a weather
// ensemble (Day 1985). Trace j takes member j and scenario j, each modulo their number.

#include "workflows/ensemble/outputs.hpp"
#include "workflows/ensemble/streamflow.hpp"

namespace skerry::workflows {

class Forecast {
 public:
  /// Checks all the scenarios' weather. Throws InputError.
  Forecast(Session& session, const EnsembleCase& inputs, Warnings& warnings);

  /// From the state at the issue, which is left as it is. Calls `poll` often. Collective.
  void run(Ensemble& snow, RunoffEnsemble* runoff, const std::function<void()>& poll);

  /// For rank 0, after run().
  void write(OutputSet& files, std::optional<EnsemblePlot>& plot);

  std::vector<Scenario> scenarios;
  std::string summary;  ///< of what was written

 private:
  int traces() const { return static_cast<int>(years_.size()); }

  Session& session_;
  const EnsembleCase& case_;
  std::int64_t first_, last_;
  std::vector<std::int32_t> years_, members_;
  std::optional<Ensemble> ensemble_;
  /// By interval of output and trace: the basin's SWE at the end [mm], and the mean flow [m^3/s].
  std::vector<std::vector<double>> swe_, discharge_;
};

}  // namespace skerry::workflows
