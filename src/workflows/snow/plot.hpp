#pragma once

#include "io/plot/charts.hpp"
#include "workflows/snow/forcing.hpp"

namespace skerry::workflows {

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

}  // namespace skerry::workflows
