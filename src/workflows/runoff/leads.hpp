#pragma once

// The skill of a filter's forecasts by lead time, beside that of the last reading.

#include "assim/scores.hpp"
#include "workflows/runoff/inputs.hpp"

namespace skerry::workflows {

/// A lead counts the gauge's own intervals. Each is scored on the readings that have one that much
/// earlier.
class LeadScores {
 public:
  struct Lead {
    assim::detail::Score forecast, persistence;
  };

  /// Readings that start before the step `scored_from` are not scored.
  LeadScores(Backend backend, ensemble::CatchmentSetup setup, const io::hydro::StepTotals& forcing,
             const Gauge& gauge, int leads, std::int64_t scored_from);

  /// Scores the filter's own forecast of the reading that ends with `step`, if its lead is 1.
  void add_next(std::int64_t step, double forecast);

  /// Runs on from the particles' mean state at the end of `step`, whose reading they have taken in,
  /// with the forcing as it is given and without any later reading.
  void forecast_from(std::int64_t step, ensemble::ParticleFilter& filter);

  const std::vector<Lead>& leads() const { return leads_; }

 private:
  void score(std::int64_t step, double forecast);

  const io::hydro::StepTotals& forcing_;
  const Gauge& gauge_;
  std::int64_t scored_from_;
  std::unique_ptr<ensemble::Catchment> ahead_;
  std::vector<Lead> leads_;
  std::optional<std::int64_t> issue_;  ///< the last step before the forecast
};

}  // namespace skerry::workflows
