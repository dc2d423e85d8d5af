#pragma once

#include "io/output_file.hpp"
#include "io/plot/charts.hpp"
#include "workflows/snow/forcing.hpp"

namespace skerry::workflows {

/// The picture of a run: SWE over time, and its map when the basin held the most.
class SnowPreview {
 public:
  SnowPreview(const std::string& path, const SnowCase& snow_case, const Span& span);

  /// `swe` is by simulated cell.
  void add(std::int64_t step, const std::vector<float>& swe);
  void commit(const std::string& note);

 private:
  io::plot::Raster map() const;

  io::OutputFile file_;
  const SnowCase& case_;
  Span span_;
  std::int64_t next_step_ = 0;  ///< the chart keeps a bounded number of points
  io::plot::Chart chart_;
  std::vector<float> peak_;
  std::int64_t peak_step_ = 0;
  double peak_mean_ = -1;
};

}  // namespace skerry::workflows
