#pragma once

// What rank 0 writes down of an ensemble's steps: files, scores and a picture.

#include "assim/scores.hpp"
#include "workflows/ensemble/assimilation.hpp"
#include "workflows/ensemble/output_files.hpp"

namespace skerry::workflows {

using assim::detail::Distribution;

/// Scores and rank histograms against the observations.
class Verification {
 public:
  explicit Verification(const EnsembleCase& inputs);

  void add_snow(std::int64_t step, const Estimates& estimates);

  /// `before` is the gauge's reading before this one, or NaN.
  void add_discharge(std::int64_t step, const Distribution& particles, double observed,
                     double before);

  /// Lines for the end of a run.
  std::vector<std::string> summary() const;

  /// scores.csv and ranks.csv.
  void write(OutputSet& files) const;

  void save(CheckpointWriter& checkpoint);
  void restore(const CheckpointReader& restart);

 private:
  static constexpr int discharge = 3;  ///< follows the Observed
  static constexpr int pooled = std::numeric_limits<int>::max();
  static constexpr int mapped = pooled - 1;  ///< the station of the maps' samples
  /// The key of the last reading's score as a forecast, which is only printed.
  static constexpr std::array<int, 3> persistence = {discharge, open_loop, 0};

  void add_pooled(int estimate, int variable, const Distribution& members, double observed,
                  Counter ties);

  const EnsembleCase& case_;
  bool pools_all_;  ///< else only the stations that are assimilated
  std::map<std::array<int, 3>, assim::detail::Score> scores_;  ///< by variable, estimate, station
  std::map<std::array<int, 2>, std::vector<std::int64_t>> ranks_;  ///< by variable and estimate
};

/// The picture of --plot: a panel for each of the first stations, the basin, gauge and forecast.
class EnsemblePlot {
 public:
  enum Panel { most_stations = 10, basin = most_stations, gauge, forecast, panels };

  explicit EnsemblePlot(const EnsembleCase& inputs) : case_(inputs) {}

  void add(int panel, std::int64_t step, const Distribution& members, double observed = NAN,
           bool is_open_loop = false);
  void write(const std::string& path, const std::string& note) const;

  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& restart);

 private:
  const EnsembleCase& case_;
  std::vector<double> rows_;  ///< of panel, is_open_loop, day, mean, 5%, 95% and observed
};

class EnsembleOutputs {
 public:
  /// Opens the files. If they go on from a `restart`, so do the scores and the plot. Throws
  /// InputError if one would replace the steps before the restart.
  EnsembleOutputs(const Session& session, const EnsembleCase& inputs, OutputSet& files,
                  bool has_plot, const CheckpointReader* restart);

  /// At each boundary that has observations or outputs.
  void add_stations(std::int64_t step, const Estimates& all);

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
  std::size_t grid_fields_;  ///< how many of them are written
  std::optional<GrowingDataset> grid_, stations_;
  std::optional<TableOutput> station_table_, discharge_;
};

}  // namespace skerry::workflows
