#pragma once

#include "workflows/ensemble/outputs.hpp"
#include "workflows/ensemble/preview.hpp"

namespace skerry::workflows {

/// All that rank 0 writes down of an ensemble's steps.
class EnsembleRecord {
 public:
  /// The files of a run, those of its forecast and its restart too.
  static std::vector<std::string> paths(const Scene& scene, const std::string& plot);

  /// Throws InputError if a file cannot be written.
  EnsembleRecord(const Session& session, const Scene& scene, const Observations& observations,
                 const std::string& plot);

  /// At each boundary that has observations or outputs.
  void add_stations(std::int64_t step, const Estimates& estimates);

  void add_grid(std::int64_t step, const std::vector<ensemble::Summary>& summaries,
                const std::vector<double>& members);

  /// Of the interval that starts at `step`.
  void add_discharge(std::int64_t step, const assim::detail::Distribution& particles,
                     double observed, double effective_size);

  /// Of one of the gauge's means, which starts at `step`.
  void score_discharge(std::int64_t step, const assim::detail::Distribution& particles,
                       double observed) {
    scores_.add_discharge(step, particles, observed);
  }

  EnsemblePreview* preview() { return preview_ ? &*preview_ : nullptr; }
  std::vector<std::string> summary() const { return scores_.summary(); }

  /// The sum of the analyses' increments, as a mean over the grid [mm].
  double increments() const { return increments_; }

  void keep_partial();
  void commit(const std::string& note);

 private:
  template <class Action>
  void for_each_file(const Action& action);

  const Scene& scene_;
  const Observations& observations_;
  Scoreboard scores_;
  std::optional<GridOutput> grid_;
  std::optional<StationOutput> stations_;
  std::optional<io::CsvWriter> discharge_;
  std::optional<EnsemblePreview> preview_;
  double increments_ = 0;
};

}  // namespace skerry::workflows
