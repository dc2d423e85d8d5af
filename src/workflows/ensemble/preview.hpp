#pragma once

#include "io/plot/charts.hpp"
#include "workflows/ensemble/forecast.hpp"
#include "workflows/ensemble/scoreboard.hpp"

namespace skerry::workflows {

/// The picture of --plot: the first stations, the basin, the gauge and the forecast.
class EnsemblePreview {
 public:
  EnsemblePreview(const std::string& path, const Scene& scene);

  void add_stations(std::int64_t step, const Estimates& estimates,
                    const std::vector<double>& observed);
  void add_basin(std::int64_t step, const std::vector<double>& swe);
  void add_discharge(std::int64_t step, const assim::detail::Distribution& particles,
                     double observed);
  void add_forecast(const Forecast& forecast);
  void commit(const std::string& note);

 private:
  double day_of(std::int64_t step) const {
    return scene_.time(step).day + scene_.time(step).hour / 24;
  }

  io::OutputFile file_;
  const Scene& scene_;
  std::vector<io::plot::Chart> stations_;
  io::plot::Chart basin_, gauge_, forecast_;
};

}  // namespace skerry::workflows
