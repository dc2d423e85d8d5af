#include "io/time_text.hpp"
#include "workflows/snow/outputs.hpp"

#include <algorithm>
#include <numeric>

namespace skerry::workflows {

namespace plot = io::plot;

void SnowPlot::add(std::int64_t step, const std::vector<float>& swe) {
  constexpr std::int64_t most_points = 2000;
  if (swe.empty()) return;
  const double mean =
      std::accumulate(swe.begin(), swe.end(), 0.0) / static_cast<double>(swe.size());
  if (mean > peak_mean_) {
    peak_mean_ = mean;
    peak_step_ = step;
    peak_ = swe;
  }
  const std::int64_t spacing = span_.deck_end / most_points;
  if (!is_empty() && static_cast<double>(step - spacing) < series_[series_.size() - 4]) return;
  const auto [least, most] = std::minmax_element(swe.begin(), swe.end());
  series_.insert(series_.end(), {static_cast<double>(step), mean, *most, *least});
}

void SnowPlot::save(CheckpointWriter& checkpoint) const {
  if (is_empty()) return;
  const auto add = [&](const char* name, io::netcdf::Type type, const auto& values) {
    checkpoint.add({name,
                    {{name + std::string("_value"), static_cast<std::int64_t>(values.size())}},
                    type,
                    {}},
                   [&values] { return values; });
  };
  add("plot_series", io::netcdf::Type::float64, series_);
  add("plot_peak", io::netcdf::Type::float32, peak_);
  checkpoint.numbers.emplace_back("plot_peak_step", peak_step_);
}

void SnowPlot::restore(const CheckpointReader& checkpoint) {
  const std::vector<double> peak = checkpoint.list("plot_peak");
  if (peak.empty() || peak.size() != case_.simulated().size()) return;
  add(checkpoint.count("plot_peak_step", 1e9), {peak.begin(), peak.end()});
  series_ = checkpoint.list("plot_series");
  series_.resize(series_.size() / 4 * 4);
}

plot::Chart SnowPlot::chart() const {
  plot::Chart chart{"Snow water equivalent",
                    "days since " + io::format_time(span_.timeline.start),
                    "SWE [m]",
                    {{"mean", {}}, {"deepest cell", {}}, {"thinnest cell", {}}}};
  if (case_.simulated().size() < 2) chart.series = {{"", {}}};
  for (std::size_t at = 0; at < series_.size(); at += 4) {
    const double day = series_[at] / span_.timeline.steps_per_day;
    for (std::size_t k = 0; k < chart.series.size(); ++k)
      chart.series[k].points.push_back({day, series_[at + 1 + k]});
  }
  return chart;
}

plot::Raster SnowPlot::map() const {
  const io::ueb::Watershed& watershed = case_.watershed();
  plot::Raster raster;
  raster.title = "At the peak, " + io::format_time(span_.timeline[peak_step_]);
  raster.value_title = "SWE [m]";
  raster.width = watershed.columns();
  raster.height = watershed.rows();
  raster.values.assign(raster.width * raster.height, NAN);
  const auto axis = [](const io::netcdf::Coordinate& coordinate) {
    const auto [low, high] = std::minmax(coordinate.values.front(), coordinate.values.back());
    if (!(high > low)) return plot::Axis{coordinate.name, {}};
    const double half = coordinate.spacing() / 2;
    return plot::linear_axis(
        coordinate.name + (coordinate.units.empty() ? "" : " [" + coordinate.units + "]"),
        low - half, high + half, 4);
  };
  raster.x = axis(watershed.x());
  raster.y = axis(watershed.y());
  const auto rising = [](const std::vector<double>& values, std::int64_t index) {
    return values.front() > values.back() ? static_cast<std::int64_t>(values.size()) - 1 - index
                                          : index;
  };
  for (std::size_t k = 0; k < peak_.size(); ++k) {
    const std::int64_t cell = case_.simulated()[k];
    raster.values[rising(watershed.y().values, cell / raster.width) * raster.width +
                  rising(watershed.x().values, cell % raster.width)] = peak_[k];
  }
  return raster;
}

void SnowPlot::write(const std::string& path, const std::string& note) const {
  io::OutputFile file(path);
  plot::draw(chart()).beside(plot::draw(map())).write_png(file, note);
  file.commit();
}

}  // namespace skerry::workflows
