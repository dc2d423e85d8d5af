#include "workflows/ensemble/preview.hpp"

namespace skerry::workflows {
namespace {

namespace plot = io::plot;
using assim::detail::Distribution;

constexpr std::size_t most_stations = 10;

/// The last series holds what was observed.
plot::Chart panel(const std::string& title, const std::string& y_title,
                  const std::vector<std::string>& names) {
  plot::Chart chart{title + ": mean, and 5% to 95%", "", y_title, {}};
  for (const std::string& name : names) chart.series.push_back({name, {}});
  chart.series.push_back({"observed", {}, true});
  chart.height = 240;
  chart.is_dated = true;
  return chart;
}

void add(plot::Series& series, double day, const Distribution& members, bool with_band = true) {
  series.points.push_back({day, members.mean()});
  if (with_band) series.band.emplace_back(members.quantile(0.05), members.quantile(0.95));
}

void add_observed(plot::Chart& chart, double day, double value) {
  if (!std::isnan(value)) chart.series.back().points.push_back({day, value});
}

}  // namespace

EnsemblePreview::EnsemblePreview(const std::string& path, const Scene& scene)
    : file_(path),
      scene_(scene),
      basin_(panel("The basin's snow", "SWE [mm]", {"ensemble"})),
      gauge_(panel("The gauge, before each update", "discharge [m3/s]", {"ensemble"})) {
  for (std::size_t k = 0; k < min(scene.stations.size(), most_stations); ++k) {
    stations_.push_back(
        panel("Station " + scene.stations[k].id, "SWE [mm]",
              {scene.config.assimilate.leaves_one_out ? "left out" : "analysis", "open loop"}));
  }
}

void EnsemblePreview::add_stations(std::int64_t step, const Estimates& estimates,
                                   const std::vector<double>& observed) {
  for (int k = 0; k < static_cast<int>(stations_.size()); ++k) {
    const auto members = [&](int estimate) {
      return Distribution(
          {estimates.members(estimate, k), estimates.members(estimate, k) + scene_.members()});
    };
    add(stations_[k].series[0], day_of(step), members(Estimates::count(scene_) - 1));
    add(stations_[k].series[1], day_of(step), members(open_loop), false);
    add_observed(stations_[k], day_of(step), observed[k]);
  }
}

void EnsemblePreview::add_basin(std::int64_t step, const std::vector<double>& swe) {
  add(basin_.series[0], day_of(step), Distribution(swe));
}

void EnsemblePreview::add_discharge(std::int64_t step, const Distribution& particles,
                                    double observed) {
  add(gauge_.series[0], day_of(step), particles);
  add_observed(gauge_, day_of(step), observed);
}

void EnsemblePreview::add_forecast(const Forecast& forecast) {
  const bool has_river = !forecast.discharge().empty();
  forecast_ = panel("The forecast", has_river ? "discharge [m3/s]" : "SWE [mm]", {"traces"});
  std::int64_t step = scene_.issue_step() + (has_river ? 0 : scene_.output_steps);
  for (const std::vector<double>& traces : has_river ? forecast.discharge() : forecast.swe()) {
    add(forecast_.series[0], day_of(step), Distribution(traces));
    step += scene_.output_steps;
  }
  for (const plot::Point& point : gauge_.series.back().points) {
    if (point.x >= day_of(scene_.issue_step()) && point.x < day_of(step))
      add_observed(forecast_, point.x, point.y);
  }
}

void EnsemblePreview::commit(const std::string& note) {
  std::vector<plot::Chart> charts = stations_;
  charts.insert(charts.end(), {basin_, gauge_, forecast_});
  std::array<plot::Canvas, 2> columns = {plot::Canvas(1, 1), plot::Canvas(1, 1)};
  int drawn = 0;
  for (plot::Chart& chart : charts) {
    if (chart.series.empty() || chart.series[0].points.empty()) continue;
    if (chart.series.back().points.empty()) chart.series.pop_back();
    plot::Canvas& column = columns[drawn++ % 2];
    column = column.above(plot::draw(chart));
  }
  columns[0].beside(columns[1]).write_png(file_, note);
  file_.commit();
}

}  // namespace skerry::workflows
