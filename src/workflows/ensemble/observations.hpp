#pragma once

#include "workflows/ensemble/case.hpp"

#include <map>

namespace skerry::workflows {

/// The value and its error are in the unit of the observed variable.
struct SnowObservation {
  int station;
  int source;  ///< a place among Observations::sources()
  double value, sigma;
  bool is_assimilated;  ///< else it is only scored
};

/// The snow observations of a run, each at the boundary between steps that is nearest to it. The
/// run's start is not among those, and its end is.
class Observations {
 public:
  /// Throws InputError for a station that is unknown.
  Observations(const EnsembleCase& inputs, Warnings& warnings);

  /// Without any [[observe]], the stations' own SWE is scored.
  const std::vector<ObserveConfig>& sources() const { return sources_; }

  /// In the order of source and station.
  const std::vector<SnowObservation>& at(std::int64_t step) const;

  /// The next boundary that has any; beyond all others if none has.
  std::int64_t next_after(std::int64_t step) const;

  /// The SWE that one unit of its variable stands for [mm].
  double swe_per_unit(const SnowObservation& observation) const;

  /// What members with this SWE [mm] would show.
  std::vector<double> predicted(const SnowObservation& observation, const double* swe) const;

  std::int64_t missing() const { return missing_; }
  std::int64_t unusable() const { return unusable_; }

 private:
  void add(int source, const std::string& path, const std::vector<io::hydro::Reading>& readings);
  void add_reports(int source);

  const EnsembleCase& case_;
  std::vector<ObserveConfig> sources_;
  std::map<std::string, int> station_by_id_;
  std::map<std::int64_t, std::vector<SnowObservation>> by_step_;
  std::int64_t missing_ = 0, unusable_ = 0;
  Warnings& warnings_;  ///< for the constructor
};

}  // namespace skerry::workflows
