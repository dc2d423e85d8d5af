#include "workflows/snow/preview.hpp"

#include "io/time_text.hpp"

#include <algorithm>
#include <numeric>

namespace skerry::workflows {

namespace plot = io::plot;

SnowPreview::SnowPreview(const std::string& path, const SnowCase& snow_case, const Span& span)
    : file_(path), case_(snow_case), span_(span), peak_step_(span.first) {
  chart_.title = "Snow water equivalent";
  chart_.x_title = "days since " + io::format_time(span.timeline.start);
  chart_.y_title = "SWE [m]";
  chart_.series = {{"mean", {}}, {"deepest cell", {}}, {"thinnest cell", {}}};
  if (case_.simulated().size() < 2) chart_.series = {{"", {}}};
}

void SnowPreview::add(std::int64_t step, const std::vector<float>& swe) {
  constexpr std::int64_t most_points = 2000;
  if (swe.empty()) return;
  const double mean =
      std::accumulate(swe.begin(), swe.end(), 0.0) / static_cast<double>(swe.size());
  if (mean > peak_mean_) {
    peak_mean_ = mean;
    peak_step_ = step;
    peak_ = swe;
  }
  if (step < next_step_) return;
  next_step_ = step + (span_.last - span_.first) / most_points;
  const auto [least, most] = std::minmax_element(swe.begin(), swe.end());
  const std::array<double, 3> values = {mean, *most, *least};
  for (std::size_t k = 0; k < chart_.series.size(); ++k) {
    chart_.series[k].points.push_back(
        {static_cast<double>(step) / span_.timeline.steps_per_day, values[k]});
  }
}

plot::Raster SnowPreview::map() const {
  const io::ueb::Watershed& watershed = case_.watershed();
  plot::Raster raster;
  raster.title = "At the peak, " + io::format_time(span_.timeline[peak_step_]);
  raster.value_title = "SWE [m]";
  raster.width = watershed.columns();
  raster.height = watershed.rows();
  raster.values.assign(raster.width * raster.height, NAN);
  const auto axis = [](const io::netcdf::Variable& coordinate, const std::vector<double>& values) {
    const double low = std::min(values.front(), values.back());
    const double high = std::max(values.front(), values.back());
    if (!(high > low)) return plot::Axis{coordinate.name, {}};
    const double half = (high - low) / static_cast<double>(values.size() - 1) / 2;
    return plot::linear_axis(
        coordinate.name + (coordinate.units.empty() ? "" : " [" + coordinate.units + "]"),
        low - half, high + half, 4);
  };
  raster.x = axis(watershed.x(), watershed.x_values());
  raster.y = axis(watershed.y(), watershed.y_values());
  const auto rising = [](const std::vector<double>& values, std::int64_t index) {
    return values.front() > values.back() ? static_cast<std::int64_t>(values.size()) - 1 - index
                                          : index;
  };
  for (std::size_t k = 0; k < peak_.size(); ++k) {
    const std::int64_t cell = case_.simulated()[k];
    raster.values[rising(watershed.y_values(), cell / raster.width) * raster.width +
                  rising(watershed.x_values(), cell % raster.width)] = peak_[k];
  }
  return raster;
}

void SnowPreview::commit(const std::string& note) {
  plot::draw(chart_).beside(plot::draw(map())).write_png(file_, note);
  file_.commit();
}

}  // namespace skerry::workflows
