#pragma once

#include "assim/scores.hpp"
#include "run/checkpoint.hpp"
#include "workflows/ensemble/case.hpp"

namespace skerry::workflows {

using assim::detail::Distribution;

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

}  // namespace skerry::workflows
