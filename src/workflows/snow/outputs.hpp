#pragma once

#include "io/plot/charts.hpp"
#include "run/dataset_writer.hpp"
#include "workflows/snow/forcing.hpp"

#include <skerry/workflows/snow.hpp>

#include <deque>

namespace skerry::workflows {

/// What CF asks of an output's y or x. The watershed's own attributes often lack it.
io::netcdf::Attributes coordinate_attributes(const io::netcdf::Grid& grid, bool is_y);

/// The picture of a run: SWE over time, and its map when the basin held the most.
class SnowPlot {
 public:
  SnowPlot(const SnowCase& snow_case, const Span& span) : case_(snow_case), span_(span) {}

  bool is_empty() const { return series_.empty(); }

  /// `swe` is by simulated cell.
  void add(std::int64_t step, const std::vector<float>& swe);

  // So that a run that continues draws its first part too.
  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

  void write(const std::string& path, const std::string& note) const;

 private:
  io::plot::Chart chart() const;
  io::plot::Raster map() const;

  const SnowCase& case_;
  Span span_;
  std::vector<double> series_;  ///< the step, and the mean, highest and lowest SWE, of each point
  std::vector<float> peak_;
  std::int64_t peak_step_ = 0;
  double peak_mean_ = -1;
};

/// What a deck asks to be written. Every rank has one; rank 0 has the files.
class DeckOutputs {
 public:
  /// The files of a run, but for its checkpoint.
  static RunFiles files(const SnowOptions& options, const io::ueb::Deck& deck, const Span& span);

  /// Opens the files. Throws if one cannot be written, or would replace the steps before a restart.
  /// Rank 0's `plot` gets the SWE if the options name a plot.
  DeckOutputs(const Session& session, const SnowOptions& options, const SnowCase& snow_case,
              const Span& span, OutputSet& outputs, SnowPlot& plot);
  ~DeckOutputs();

  /// What the model is to store of this rank's cells.
  const snow::detail::OutputSelection& wanted() const { return wanted_; }

  /// The cells that have a point output, on all ranks together.
  std::int64_t probe_count() const { return static_cast<std::int64_t>(probes_.size()); }

  /// Takes a finished batch of `count` steps from `first` on. Collective.
  void write(const snow::detail::Runner& runner, int turn, std::int64_t first, std::int64_t count);

 private:
  class PointFile;

  void open(OutputSet& outputs);

  /// UEB keeps no sample of a stride that the run does not complete.
  bool is_written(std::int64_t step) const { return step + deck_.stride <= span_.deck_end; }
  void write_points(const std::vector<double>& rows, std::int64_t first, std::int64_t count);
  void write_grids(int column, std::int64_t step, const std::vector<float>& values);
  void write_zones(const std::vector<ExactSum>& by_rank, const std::vector<std::int64_t>& steps);

  const Session& session_;
  const SnowOptions& options_;
  const SnowCase& case_;
  const io::ueb::Deck& deck_;
  Span span_;
  SnowPlot& plot_;
  snow::detail::OutputSelection wanted_;
  std::vector<std::int64_t> probes_;  ///< places among all the simulated cells, rising

  std::vector<std::unique_ptr<PointFile>> points_;
  std::deque<RecordFile> grids_;
  std::optional<RecordFile> zones_;
  std::vector<std::int64_t> zone_cells_;
  // Kept between samples, as fresh pages are slow.
  std::vector<float> sample_;  ///< by simulated cell
  std::vector<float> map_;     ///< by cell of the grid
};

}  // namespace skerry::workflows
