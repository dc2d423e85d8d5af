#include "workflows/ensemble/outputs.hpp"

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

struct GridField {
  const char* name;
  float ensemble::Summary::*member;
  const char* standard_name;
  const char* long_name;
};

constexpr std::array<GridField, 4> grid_fields = {
    {{"swe_mean", &ensemble::Summary::swe_mean, swe_standard_name,
      "mean of the members' snow water equivalent"},
     {"swe_sd", &ensemble::Summary::swe_sd, "",
      "standard deviation of the members' snow water equivalent"},
     {"swe_increment", &ensemble::Summary::increment, "",
      "mean of what analyses added since the time before"},
     {"outflow_mean", &ensemble::Summary::outflow, "",
      "mean of the melt and rain that reached the ground since the time before"}}};

netcdf::Definition text_variable(const std::string& name, const std::string& dimension,
                                 const std::vector<std::string>& texts,
                                 const netcdf::Attributes& attributes) {
  return {
      name, {{dimension, static_cast<std::int64_t>(texts.size())}}, netcdf::Type::text, attributes};
}

void write_texts(netcdf::Writer& file, const std::string& name,
                 const std::vector<std::string>& texts) {
  for (std::size_t k = 0; k < texts.size(); ++k) {
    const char* text = texts[k].c_str();
    file.write(name, k, 1, &text);
  }
}

}  // namespace

GridOutput::GridOutput(const Session& session, const Scene& scene) : scene_(scene) {
  const io::ueb::Watershed& grid = scene.deck->watershed();
  const netcdf::Dimension y{grid.y().name, grid.rows()};
  const netcdf::Dimension x{grid.x().name, grid.columns()};
  std::vector<netcdf::Definition> variables = {time_variable(scene)};
  const auto add = [&](const char* name, const std::vector<netcdf::Dimension>& dimensions,
                       const char* standard_name, const char* long_name) {
    variables.push_back(record_variable(name, dimensions, netcdf::Type::float32,
                                        {{"standard_name", standard_name},
                                         {"long_name", long_name},
                                         {"units", "mm"},
                                         {"grid_mapping", grid.grid_mapping()}},
                                        missing_value));
  };
  for (const GridField& field : grid_fields)
    add(field.name, {growing_time, y, x}, field.standard_name, field.long_name);
  if (scene.config.writes_members) {
    variables.push_back(member_variable(scene.members()));
    add("swe", {growing_time, {"member", scene.members()}, y, x}, swe_standard_name,
        "snow water equivalent");
  }
  file_.emplace(scene.config.output_path("snow.nc"), variables, provenance(session, scene),
                netcdf::Numbers{},
                netcdf::Netcdf4{&grid.file(), {y.name, x.name}, grid.grid_mapping(), false});
  if (scene.config.writes_members) write_members(*file_, scene.members());
}

void GridOutput::write(std::int64_t step, const std::vector<ensemble::Summary>& summaries,
                       const std::vector<double>& members) {
  const io::ueb::Cells& cells = scene_.deck->simulated();
  const std::int64_t size = scene_.deck->watershed().rows() * scene_.deck->watershed().columns();
  write_time(*file_, records_, scene_, step);
  std::vector<float> map(size, missing_value);
  for (const GridField& field : grid_fields) {
    for (std::size_t k = 0; k < cells.size(); ++k) map[cells[k]] = summaries[k].*field.member;
    file_->write(field.name, records_, 1, map.data());
  }
  if (!members.empty()) {
    const int count = scene_.members();
    map.assign(count * size, missing_value);
    for (std::size_t k = 0; k < members.size(); ++k)
      map[k % count * size + cells[k / count]] = static_cast<float>(members[k]);
    file_->write("swe", records_, 1, map.data());
  }
  ++records_;
}

StationOutput::StationOutput(const Session& session, const Scene& scene)
    : scene_(scene),
      table_(scene.config.output_path("stations.csv"),
             {"time", "station", "run", "observed_mm", "mean_mm", "sd_mm", "q05_mm", "q50_mm",
              "q95_mm"}) {
  const std::vector<std::string> runs(estimate_names.begin(),
                                      estimate_names.begin() + Estimates::count(scene));
  std::vector<std::string> ids;
  std::vector<double> latitudes;
  std::vector<double> longitudes;
  for (const Station& station : scene.stations) {
    ids.push_back(station.id);
    latitudes.push_back(station.lat_lon.latitude);
    longitudes.push_back(station.lat_lon.longitude);
  }
  const netcdf::Dimension station{"station", static_cast<std::int64_t>(ids.size())};
  const netcdf::Attributes of_swe = {
      {"standard_name", swe_standard_name}, {"units", "mm"}, {"coordinates", "latitude longitude"}};
  netcdf::Attributes attributes = provenance(session, scene);
  attributes.emplace_back("featureType", "timeSeries");
  file_.emplace(scene.config.output_path("stations.nc"),
                std::vector<netcdf::Definition>{
                    time_variable(scene),
                    member_variable(scene.members()),
                    text_variable("run", "run", runs, {{"long_name", "which estimate"}}),
                    text_variable("station", "station", ids, {{"cf_role", "timeseries_id"}}),
                    {"latitude",
                     {station},
                     netcdf::Type::float64,
                     {{"standard_name", "latitude"}, {"units", "degrees_north"}}},
                    {"longitude",
                     {station},
                     netcdf::Type::float64,
                     {{"standard_name", "longitude"}, {"units", "degrees_east"}}},
                    record_variable("swe",
                                    {{"run", Estimates::count(scene)},
                                     station,
                                     growing_time,
                                     {"member", scene.members()}},
                                    netcdf::Type::float64, of_swe),
                    record_variable("swe_observed", {station, growing_time}, netcdf::Type::float64,
                                    of_swe, missing_value)},
                attributes, netcdf::Numbers{}, netcdf::Netcdf4{});
  write_members(*file_, scene.members());
  write_texts(*file_, "run", runs);
  write_texts(*file_, "station", ids);
  file_->write("latitude", 0, station.length, latitudes.data());
  file_->write("longitude", 0, station.length, longitudes.data());
}

void StationOutput::write(std::int64_t step, const Estimates& estimates,
                          const std::vector<double>& observed) {
  const auto stations = static_cast<int>(observed.size());
  const int members = scene_.members();
  const std::string time = scene_.time_text(step);
  std::vector<double> swe(std::int64_t{Estimates::count(scene_)} * stations * members);
  std::vector<double> filled(stations);
  for (int station = 0; station < stations; ++station) {
    filled[station] = std::isnan(observed[station]) ? missing_value : observed[station];
    for (int estimate = 0; estimate < Estimates::count(scene_); ++estimate) {
      const double* values = estimates.members(estimate, station);
      std::copy_n(values, members, &swe[(std::int64_t{estimate} * stations + station) * members]);
      const assim::detail::Distribution spread({values, values + members});
      table_ << time << scene_.stations[station].id << estimate_names[estimate] << observed[station]
             << spread.mean() << std::sqrt(spread.variance()) << spread.quantile(0.05)
             << spread.quantile(0.5) << spread.quantile(0.95);
    }
  }
  write_time(*file_, records_, scene_, step);
  file_->write("swe", records_, 1, swe.data(), 2);
  file_->write("swe_observed", records_++, 1, filled.data(), 1);
}

}  // namespace skerry::workflows
