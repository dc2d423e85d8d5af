#pragma once

// Traces from the state at the issue, each with another year's weather or a member of a weather
// ensemble (Day 1985). Trace j takes member j and scenario j, each modulo their number.

#include "run/output_set.hpp"
#include "workflows/ensemble/plot.hpp"
#include "workflows/ensemble/streamflow.hpp"

#include <list>

namespace skerry::workflows {

class Forecast {
 public:
  /// Checks all the scenarios' weather. `catchment` may be null. Throws InputError.
  Forecast(Session& session, const EnsembleCase& inputs, const CatchmentCase* catchment,
           Warnings& warnings);

  /// Adds the files that the members of a weather ensemble name.
  void add_input_paths(std::vector<std::string>& paths) const;

  /// From the state at the issue, which is left as it is. Calls `poll` often. Collective.
  void run(Ensemble& snow, RunoffEnsemble* runoff, const std::function<void()>& poll);

  // For rank 0, after run().
  void write(OutputSet& files, std::optional<EnsemblePlot>& plot);
  std::string summary() const;

 private:
  int traces() const { return static_cast<int>(years_.size()); }
  std::vector<Scenario> scenarios();
  Scenario scenario_of(const std::string& path, const Period& period);

  Session& session_;
  const EnsembleCase& case_;
  const CatchmentCase* catchment_;
  std::int64_t first_, last_;
  std::vector<std::int32_t> years_, members_;
  std::list<SnowCase> decks_;
  std::list<std::vector<Station>> stations_;
  std::optional<Ensemble> ensemble_;
  /// By interval of output and trace: the basin's SWE at the end [mm], and the mean flow [m^3/s].
  std::vector<std::vector<double>> swe_, discharge_;
  std::vector<double> volumes_;
};

}  // namespace skerry::workflows
