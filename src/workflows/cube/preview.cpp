#include "io/plot/charts.hpp"
#include "workflows/cube/output.hpp"

#include <skerry/core/arithmetic.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace skerry::workflows {
namespace {

namespace plot = io::plot;

constexpr std::int64_t most_cells = 1400;  // a side
constexpr std::int64_t most_spectra = 8;

/// Ticks where round values of the axis's own coordinate cross the map's middle row or column.
plot::Axis sky_axis(const io::sky::SkyMap& map, int axis) {
  constexpr int steps = 1024;
  const std::array<double, 2> size = {static_cast<double>(map.width()),
                                      static_cast<double>(map.height())};
  std::vector<double> pixels;
  for (int i = 0; i <= steps; ++i) {
    for (const int k : {0, 1})
      pixels.push_back(size[k] * (k == axis ? 1.0 * i / steps : 0.5) - 0.5);
  }
  const bool is_longitude = map.latitude_is_first() == (axis == 1);
  const io::sky::Positions line = map.to_sky(pixels);
  std::vector<double> angle = is_longitude ? line.lon : line.lat;
  double travel = 0;
  for (int i = 1; i <= steps; ++i) {
    const double change = std::remainder(angle[i] - angle[i - 1], 360);
    if (std::isnan(change)) continue;
    angle[i] = angle[i - 1] + change;
    travel += std::fabs(change);
  }
  const std::string ctype = map.header().text(axis == 0 ? "CTYPE1" : "CTYPE2");
  plot::Axis result{ctype.substr(0, ctype.find('-')) + " [deg]", {}};
  const double step = travel > 200 ? 60 : plot::round_step(travel, 4);
  for (int i = 1; i <= steps && travel > 0; ++i) {
    const double round = step * std::floor(std::max(angle[i - 1], angle[i]) / step);
    if (std::isnan(angle[i] - angle[i - 1]) || round <= std::min(angle[i - 1], angle[i])) continue;
    const double at = (i - 1 + (round - angle[i - 1]) / (angle[i] - angle[i - 1])) / steps;
    if (!result.ticks.empty() && at - result.ticks.back().at < 0.13) continue;
    const double shown = is_longitude ? round - 360 * std::floor(round / 360 + 1e-12) : round;
    result.ticks.push_back({at, plot::tick_label(shown, step)});
  }
  return result;
}

}  // namespace

Preview::Preview(const CubeSetup& setup) : setup_(setup) {
  if (setup.map) {
    shrink_ = ceil_div(std::max(setup.map->width(), setup.map->height()), most_cells);
    width_ = ceil_div(setup.map->width(), shrink_);
    height_ = ceil_div(setup.map->height(), shrink_);
  } else {
    height_ = setup.channels();
    width_ = height_ > 1 ? std::min(setup.target_count(), most_spectra) : setup.target_count();
  }
  sums_.resize(width_ * height_);
  counts_.resize(width_ * height_);
}

template <class Real>
void Preview::add(const Pass& block, const Real* values) {
  const std::int64_t row_length = setup_.row_length();
  for (std::int64_t channel = 0; channel < block.channels; ++channel) {
    for (std::int64_t i = 0; i < block.targets; ++i) {
      const std::int64_t target = block.first_target + i;
      if (row_length == 0 && target >= width_) break;
      const std::int64_t cell =
          row_length == 0 ? (block.first_channel + channel) * width_ + target
                          : target / row_length / shrink_ * width_ + target % row_length / shrink_;
      const Real value = values[channel * block.targets + i];
      if (!std::isfinite(value)) continue;
      sums_[cell] += value;
      counts_[cell] += 1;
    }
  }
}

template void Preview::add(const Pass&, const float*);
template void Preview::add(const Pass&, const double*);

plot::Canvas Preview::draw(const std::string& title, const std::string& unit) const {
  std::vector<double> means(sums_.size());
  for (std::size_t i = 0; i < means.size(); ++i)
    means[i] = counts_[i] > 0 ? sums_[i] / counts_[i] : NAN;
  const std::string in_unit = unit.empty() ? "" : " [" + unit + "]";
  if (setup_.map) {
    const std::string what =
        setup_.channels() > 1 ? fmt::format("mean of {} channels", setup_.channels()) : "value";
    return plot::draw(plot::Raster{title, width_, height_, std::move(means), what + in_unit,
                                   sky_axis(*setup_.map, 0), sky_axis(*setup_.map, 1)});
  }

  plot::Chart chart;
  chart.title = title;
  chart.y_title = "value" + in_unit;
  if (height_ == 1) {
    chart.x_title = "sight line";
    auto& points = chart.series.emplace_back().points;
    for (std::int64_t t = 0; t < width_; ++t)
      points.push_back({static_cast<double>(t + 1), means[t]});
    return plot::draw(chart);
  }
  const auto& axis = setup_.observation.spectral().axis;
  const bool is_velocity = axis && axis->is_velocity();
  chart.x_title = is_velocity ? "velocity [km/s]" : axis ? "frequency [MHz]" : "input channel";
  const io::sky::Positions& at = setup_.sight_lines.positions;
  for (std::int64_t t = 0; t < width_; ++t) {
    plot::Series& series = chart.series.emplace_back();
    series.name = fmt::format("{:.4f}, {:.4f}", at.lon[t], at.lat[t]);
    for (std::int64_t channel = 0; channel < height_; ++channel) {
      const double x = axis ? axis->at(static_cast<double>(channel)) / (is_velocity ? 1e3 : 1e6)
                            : setup_.observation.channels().input_pixel(channel);
      series.points.push_back({x, means[channel * width_ + t]});
    }
  }
  return plot::draw(chart);
}

}  // namespace skerry::workflows
