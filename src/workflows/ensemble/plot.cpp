#include "workflows/ensemble/plot.hpp"

#include "io/plot/charts.hpp"

namespace skerry::workflows {
namespace {

namespace plot = io::plot;

constexpr int plot_columns = 7;

/// The last series holds what was observed.
plot::Chart empty_chart(const std::string& title, const std::string& y_title,
                        const std::vector<std::string>& names) {
  plot::Chart chart{title + ": mean, and 5% to 95%", "", y_title, {}};
  for (const std::string& name : names) chart.series.push_back({name, {}});
  chart.series.push_back({"observed", {}, true});
  chart.height = 240;
  chart.is_dated = true;
  return chart;
}

}  // namespace

void EnsemblePlot::add(int panel, std::int64_t step, const Distribution& members, double observed,
                       bool is_open_loop) {
  const Time time = case_.time(step);
  rows_.insert(rows_.end(),
               {static_cast<double>(panel), is_open_loop ? 1.0 : 0.0, time.day + time.hour / 24,
                members.mean(), members.quantile(0.05), members.quantile(0.95), observed});
}

void EnsemblePlot::write(const std::string& path, const std::string& note) const {
  const std::string discharge = "discharge [m3/s]";
  std::vector<plot::Chart> charts;
  for (std::size_t k = 0; k < most_stations; ++k) {
    charts.push_back(empty_chart(
        "Station " + (k < case_.stations.size() ? case_.stations[k].id : ""), "SWE [mm]",
        {case_.config.assimilate.leaves_one_out ? "left out" : "analysis", "open loop"}));
  }
  charts.push_back(empty_chart("The basin's snow", "SWE [mm]", {"ensemble"}));
  charts.push_back(empty_chart("The gauge, before each update", discharge, {"ensemble"}));
  charts.push_back(
      empty_chart("The forecast", case_.config.runoff ? discharge : "SWE [mm]", {"traces"}));
  for (std::size_t at = 0; at < rows_.size(); at += plot_columns) {
    const double* row = &rows_[at];
    std::vector<plot::Series>& series = charts[static_cast<int>(row[0])].series;
    series[row[1] != 0 ? 1 : 0].points.push_back({row[2], row[3]});
    if (row[1] != 0) continue;
    series[0].band.emplace_back(row[4], row[5]);
    if (!std::isnan(row[6])) series.back().points.push_back({row[2], row[6]});
  }
  const std::vector<plot::Point>& traces = charts[forecast].series[0].points;
  for (const plot::Point& point : charts[gauge].series.back().points) {
    if (!traces.empty() && point.x >= traces[0].x && point.x <= traces.back().x)
      charts[forecast].series.back().points.push_back(point);
  }
  std::array<plot::Canvas, 2> columns = {plot::Canvas(1, 1), plot::Canvas(1, 1)};
  int drawn = 0;
  for (plot::Chart& chart : charts) {
    if (chart.series[0].points.empty()) continue;
    if (chart.series.back().points.empty()) chart.series.pop_back();
    plot::Canvas& column = columns[drawn++ % 2];
    column = column.above(plot::draw(chart));
  }
  io::OutputFile file(path);
  columns[0].beside(columns[1]).write_png(file, note);
  file.commit();
}

void EnsemblePlot::save(CheckpointWriter& checkpoint) const {
  checkpoint.add({"plot",
                  {{"plot_value", static_cast<std::int64_t>(rows_.size())}},
                  io::netcdf::Type::float64,
                  {{"long_name", "points of the picture so far"}, {"units", "1"}}},
                 [this] { return rows_; });
}

void EnsemblePlot::restore(const CheckpointReader& restart) {
  const std::vector<double> stored = restart.list("plot");
  const bool forecasts_again = case_.issue_step() >= case_.period.first;
  for (auto row = stored.begin(); stored.end() - row >= plot_columns; row += plot_columns) {
    if (*row >= 0 && *row < (forecasts_again ? forecast : panels))
      rows_.insert(rows_.end(), row, row + plot_columns);
  }
}

}  // namespace skerry::workflows
