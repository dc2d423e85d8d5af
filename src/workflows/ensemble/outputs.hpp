#pragma once

#include "run/checkpoint.hpp"
#include "workflows/ensemble/plot.hpp"
#include "workflows/ensemble/scores.hpp"

namespace skerry::workflows {

/// What rank 0 writes down of an ensemble's steps.
class EnsembleOutputs {
 public:
  /// Opens the files. If they go on from a `restart`, so do the scores and the plot. Throws
  /// InputError if one would replace the steps before the restart.
  EnsembleOutputs(const Session& session, const EnsembleCase& inputs,
                  const Observations& observations, OutputSet& files, bool has_plot,
                  const CheckpointReader* restart);

  /// At each boundary that has observations or outputs.
  void add_stations(std::int64_t step, const Estimates& estimates);

  /// Of all simulated cells. `members` is empty unless they are wanted.
  void add_grid(std::int64_t step, const std::vector<ensemble::Summary>& summaries,
                const std::vector<double>& members);

  /// Of the interval that starts at `step`.
  void add_discharge(std::int64_t step, const Distribution& particles, double observed,
                     double effective_size);

  void save(CheckpointWriter& checkpoint);

  Verification scores;
  std::optional<EnsemblePlot> plot;
  double increments = 0;  ///< the sum of the analyses', as a mean over the grid [mm]

 private:
  void open_grid(const Session& session, OutputSet& files);
  void open_stations(const Session& session, OutputSet& files);

  const EnsembleCase& case_;
  const Observations& observations_;
  std::optional<GrowingDataset> grid_, stations_;
  std::optional<TableOutput> station_table_, discharge_;
};

}  // namespace skerry::workflows
