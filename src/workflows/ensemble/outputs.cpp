#include "workflows/ensemble/outputs.hpp"

#include "io/plot/charts.hpp"
#include "workflows/snow/outputs.hpp"

namespace skerry::workflows {
namespace {

namespace plot = io::plot;

struct GridField {
  const char* name;
  float ensemble::Summary::*member;
  const char *standard_name, *cell_methods, *long_name;
  const char* units = "mm";
};

constexpr std::array<GridField, 5> grid_fields = {
    {{"swe_mean", &ensemble::Summary::swe_mean, swe_standard_name, "time: point",
      "mean of the members' snow water equivalent"},
     {"swe_sd", &ensemble::Summary::swe_sd, "", "time: point",
      "standard deviation of the members' snow water equivalent"},
     {"swe_increment", &ensemble::Summary::increment, "", "time: sum",
      "mean of what analyses added since the time before"},
     {"outflow_mean", &ensemble::Summary::outflow, "", "time: sum",
      "mean of the melt and rain that reached the ground since the time before"},
     {"depth_mean", &ensemble::Summary::depth_mean, "surface_snow_thickness", "time: point",
      "mean of the members' snow depth", "m"}}};

/// Whether the run extends a snow.nc without depth_mean, as those beside restarts of version 1 are.
bool extends_grid_without_depth(const EnsembleCase& inputs, const std::string& path) {
  if (inputs.config.restart.empty() || path.empty()) return false;
  for (const std::string& file : {io::OutputFile::partial_name(path), path}) {
    if (holds_earlier_steps(inputs, file)) return !io::netcdf::Reader(file).find("depth_mean");
  }
  return false;
}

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
  const bool forecasts_again = case_.issue_step >= case_.period.first;
  for (auto row = stored.begin(); stored.end() - row >= plot_columns; row += plot_columns) {
    if (*row >= 0 && *row < (forecasts_again ? forecast : panels))
      rows_.insert(rows_.end(), row, row + plot_columns);
  }
}

EnsembleOutputs::EnsembleOutputs(const Session& session, const EnsembleCase& inputs,
                                 OutputSet& files, bool has_plot, const CheckpointReader* restart)
    : scores(inputs), case_(inputs), grid_fields_(grid_fields.size()) {
  using Columns = std::vector<std::string>;
  if (inputs.deck) open_grid(session, files);
  if (!inputs.stations.empty()) open_stations(session, files);
  if (stations_ && files.has_folder()) {
    station_table_.emplace(files, "stations.csv",
                           Columns{"time", "station", "run", "observed_mm", "mean_mm", "sd_mm",
                                   "q05_mm", "q50_mm", "q95_mm"});
  }
  if (inputs.config.runoff) {
    discharge_.emplace(files, "discharge.csv",
                       Columns{"time", "observed_m3s", "mean_m3s", "q05_m3s", "q50_m3s", "q95_m3s",
                               "effective_size"},
                       "time");
  }
  if (has_plot) plot.emplace(inputs);
  bool is_extended = false;
  for (auto* file : {&grid_, &stations_}) is_extended |= *file && (*file)->extend();
  for (auto* file : {&station_table_, &discharge_}) is_extended |= *file && (*file)->extend();
  if (!is_extended) return;
  scores.restore(*restart);
  if (plot) plot->restore(*restart);
}

void EnsembleOutputs::open_grid(const Session& session, OutputSet& files) {
  const io::ueb::Watershed& grid = case_.deck->watershed();
  const io::netcdf::Dimension y{grid.y().name, grid.rows()};
  const io::netcdf::Dimension x{grid.x().name, grid.columns()};
  GrowingDataset::Layout layout{
      "A snow ensemble on its grid",
      case_.output_times(),
      {{y.name, {y}, io::netcdf::Type::float64, coordinate_attributes(grid, true)},
       {x.name, {x}, io::netcdf::Type::float64, coordinate_attributes(grid, false)}},
      {{-case_.output_steps, 0}}};
  layout.copied = {&grid.file(), grid.grid_mapping(), false};
  const auto add = [&](const GridField& field,
                       const std::vector<io::netcdf::Dimension>& dimensions) {
    layout.variables.push_back({field.name,
                                dimensions,
                                io::netcdf::Type::float32,
                                {{"standard_name", field.standard_name},
                                 {"long_name", field.long_name},
                                 {"units", field.units},
                                 {"cell_methods", field.cell_methods},
                                 {"grid_mapping", grid.grid_mapping()}},
                                missing_value});
  };
  if (extends_grid_without_depth(case_, files.path("snow.nc"))) {
    --grid_fields_;
    session.warn(files.path("snow.nc") +
                 ": its first part has no depth_mean, so the rest has none; "
                 "another --output-dir would");
  }
  for (std::size_t k = 0; k < grid_fields_; ++k) add(grid_fields.at(k), {growing_time, y, x});
  if (case_.config.writes_members) {
    add({"swe", nullptr, swe_standard_name, "time: point", "snow water equivalent"},
        {growing_time, {"member", case_.members()}, y, x});
  }
  grid_.emplace(session, case_, files, "snow.nc", layout);
  grid_->set(y.name, grid.y().values);
  grid_->set(x.name, grid.x().values);
}

void EnsembleOutputs::add_grid(std::int64_t step, const std::vector<ensemble::Summary>& summaries,
                               const std::vector<double>& members) {
  const io::ueb::Cells& cells = case_.deck->simulated();
  const std::int64_t size = case_.deck->watershed().rows() * case_.deck->watershed().columns();
  std::vector<Variable::Values> record;
  for (std::size_t at = 0; at < grid_fields_; ++at) {
    const GridField& field = grid_fields.at(at);
    std::vector<float> map(size, NAN);
    for (std::size_t k = 0; k < cells.size(); ++k) map[cells[k]] = summaries[k].*field.member;
    record.emplace_back(std::move(map));
  }
  if (!members.empty()) {
    const int count = case_.members();
    std::vector<float> maps(count * size, NAN);
    for (std::size_t k = 0; k < members.size(); ++k)
      maps[k % count * size + cells[k / count]] = static_cast<float>(members[k]);
    record.emplace_back(std::move(maps));
  }
  grid_->add(step, record);
  for (const ensemble::Summary& cell : summaries)
    increments += cell.increment / static_cast<double>(summaries.size());
}

void EnsembleOutputs::open_stations(const Session& session, OutputSet& files) {
  using io::netcdf::Type;
  std::vector<std::string> ids;
  std::vector<double> latitudes;
  std::vector<double> longitudes;
  for (const Station& station : case_.stations) {
    ids.push_back(station.id);
    latitudes.push_back(station.lat_lon.latitude);
    longitudes.push_back(station.lat_lon.longitude);
  }
  const io::netcdf::Dimension run{"run", case_.estimates()};
  const io::netcdf::Dimension station{"station", static_cast<std::int64_t>(ids.size())};
  const io::netcdf::Attributes north = {{"standard_name", "latitude"}, {"units", "degrees_north"}};
  const io::netcdf::Attributes east = {{"standard_name", "longitude"}, {"units", "degrees_east"}};
  const io::netcdf::Attributes swe = {
      {"standard_name", swe_standard_name}, {"units", "mm"}, {"coordinates", "latitude longitude"}};
  const GrowingDataset::Layout layout{
      "A snow ensemble at its stations",
      case_.output_times(),
      {{"run", {run}, Type::text, {{"long_name", "which estimate"}}},
       {"station", {station}, Type::text, {{"cf_role", "timeseries_id"}}},
       {"latitude", {station}, Type::float64, north},
       {"longitude", {station}, Type::float64, east},
       {"swe", {run, station, growing_time, {"member", case_.members()}}, Type::float64, swe},
       {"swe_observed", {station, growing_time}, Type::float64, swe, missing_value}},
      {},
      {{"featureType", "timeSeries"}}};
  stations_.emplace(session, case_, files, "stations.nc", layout);
  stations_->set("run", std::vector(estimate_names.begin(), estimate_names.begin() + run.length));
  stations_->set("station", ids);
  stations_->set("latitude", latitudes);
  stations_->set("longitude", longitudes);
}

void EnsembleOutputs::add_stations(std::int64_t step, const Estimates& all) {
  scores.add_snow(step, all);
  const ByStation& estimates = all.stations.swe;
  if (!stations_ || step % case_.output_steps != 0) return;
  const auto stations = static_cast<int>(case_.stations.size());
  std::vector<double> observed(stations, NAN);
  for (const SnowObservation& observation : case_.observed_at(step)) {
    if (observation.variable == Observed::swe) observed[observation.station] = observation.value;
  }
  const int count = case_.estimates();
  const std::string time = case_.time_text(step);
  std::vector<double> swe(std::int64_t{count} * stations * case_.members());
  for (int station = 0; station < stations; ++station) {
    for (int estimate = 0; estimate < count; ++estimate) {
      const std::vector<double>& members = estimates[estimate][station];
      std::copy(members.begin(), members.end(),
                &swe[(estimate * stations + station) * members.size()]);
      const Distribution spread(members);
      if (station_table_) {
        station_table_->add({time, case_.stations[station].id, estimate_names[estimate],
                             observed[station], spread.mean(), std::sqrt(spread.variance()),
                             spread.quantile(0.05), spread.quantile(0.5), spread.quantile(0.95)});
      }
      if (plot && station < EnsemblePlot::most_stations &&
          (estimate == open_loop || estimate == count - 1))
        plot->add(station, step, spread, observed[station], estimate == open_loop);
    }
  }
  stations_->add(step, {swe, observed});
}

void EnsembleOutputs::add_discharge(std::int64_t step, const Distribution& particles,
                                    double observed, double effective_size) {
  discharge_->add({case_.time_text(step), observed, particles.mean(), particles.quantile(0.05),
                   particles.quantile(0.5), particles.quantile(0.95), effective_size});
  if (plot) plot->add(EnsemblePlot::gauge, step, particles, observed);
}

void EnsembleOutputs::save(CheckpointWriter& checkpoint) {
  scores.save(checkpoint);
  if (plot) plot->save(checkpoint);
}

}  // namespace skerry::workflows
