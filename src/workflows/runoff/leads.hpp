#pragma once

// The skill of a filter's forecasts by lead time, beside that of the last reading.

#include "assim/scores.hpp"
#include "run/session.hpp"
#include "workflows/runoff/inputs.hpp"

namespace skerry::workflows {

/// A lead counts the gauge's own intervals. Each is scored on the readings that have one that much
/// earlier.
class LeadScores {
 public:
  struct alignas(128) Lead {  // on cache lines of its own
    assim::detail::Score forecast, persistence;
  };

  /// Readings that start before the step `scored_from` are not scored.
  LeadScores(const Session& session, ensemble::CatchmentSetup setup,
             const io::hydro::StepTotals& forcing, const Gauge& gauge, int leads,
             std::int64_t scored_from);

  /// Scores the filter's own forecast of the reading that ends with `step`, if its lead is 1.
  void add_next(std::int64_t step, double forecast);

  /// Runs on from the particles' mean state at the end of `step`, whose reading they have taken in,
  /// with the forcing as it is given and without any later reading. Many such forecasts run
  /// together, as members, so call finish() after the last.
  void forecast_from(std::int64_t step, ensemble::ParticleFilter& filter);
  void finish();

  const std::vector<Lead>& leads() const { return leads_; }

 private:
  struct Issue {
    std::int64_t step;  ///< the last before the forecast
    double reading;
    assim::detail::ErrorCorrection correction;
  };

  std::int64_t longest_lead() const;  ///< in steps
  void score(const Issue& issue, std::int64_t step, const Gauge::Mean& observed, double forecast);

  const Session& session_;
  ensemble::CatchmentSetup setup_;  ///< its particles are the issues that run together
  const io::hydro::StepTotals& forcing_;
  const Gauge& gauge_;
  std::int64_t scored_from_;
  std::unique_ptr<ensemble::Catchment> ahead_;
  std::vector<Lead> leads_;
  std::optional<Issue> last_;
  std::vector<Issue> waiting_;
  std::vector<std::vector<double>> states_;  ///< by table, as [row][issue]
};

}  // namespace skerry::workflows
