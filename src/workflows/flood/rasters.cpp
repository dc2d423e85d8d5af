#include "workflows/flood/rasters.hpp"

#include "core/host_threads.hpp"
#include "io/geotiff.hpp"
#include "workflows/flood/records.hpp"

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

std::vector<double> centres(double low, double high, std::int64_t count) {
  std::vector<double> all(count);
  for (std::int64_t k = 0; k < count; ++k)
    all[k] = low + (high - low) * (static_cast<double>(k) + 0.5) / static_cast<double>(count);
  return all;
}

bool is_hazard(const Layer& layer) { return layer.name == std::string("hazard"); }

}  // namespace

std::vector<Layer> frame_layers(const std::vector<shallow_water::Sample<float>>& samples,
                                double dry_depth) {
  std::vector<Layer> layers;
  layers.reserve(cell_quantities.size());
  for (const auto& [name, long_name, units] : cell_quantities)
    layers.push_back({name, long_name, units, large_vector<float>(samples.size())});
  for (std::size_t k = 0; k < samples.size(); ++k) {
    auto values = values_of(samples[k]);
    if (samples[k].h <= dry_depth) values[0] = NAN;  // dry land has no surface
    for (std::size_t which = 0; which < values.size(); ++which)
      layers[which].values[k] = static_cast<float>(values[which]);
  }
  return layers;
}

std::vector<Layer> map_layers(const shallow_water::Maps& maps, std::size_t count,
                              const std::vector<double>& bed) {
  std::vector<Layer> layers(count + 1);
  for_each_block(static_cast<std::int64_t>(count) + 1, 1, [&](std::size_t which, std::size_t) {
    const MapField field =
        which < count ? map_fields[which] : MapField{"bed", "height of the bed", "m", nullptr};
    const std::vector<double>& values = which < count ? maps.*field.values : bed;
    Layer& layer =
        layers[which] = {field.name, field.long_name, field.units, large_vector<float>(bed.size())};
    const double never = is_hazard(layer) ? 0 : HUGE_VAL;
    for (std::size_t k = 0; k < bed.size(); ++k)
      layer.values[k] =
          values[k] == never || std::isnan(bed[k]) ? NAN : static_cast<float>(values[k]);
  });
  return layers;
}

netcdf::Attributes provenance(const std::string& title, const FloodConfig& config) {
  return {{"Conventions", "CF-1.8"},
          {"title", title},
          {"history", "skerry mesh run"},
          {"configuration", config.text}};
}

FloodRasters::FloodRasters(const Session& session, const FloodConfig& config,
                           const shallow_water::Case& setup)
    : config_(config), extent_(setup.extent), origin_(session.origin()) {
  if (setup.is_on_sphere) {
    axes_ = {{{"lon", "longitude", "degrees_east", {}}, {"lat", "latitude", "degrees_north", {}}}};
  } else {
    const std::string unit = config.coordinates.unit();
    axes_ = {
        {{"x", "projection_x_coordinate", unit, {}}, {"y", "projection_y_coordinate", unit, {}}}};
  }
  axes_[0].centres = centres(extent_.west, extent_.east, setup.pixels().columns);
  axes_[1].centres = centres(extent_.south, extent_.north, setup.pixels().rows);
  if (const std::optional<io::Crs>& crs = config.coordinates.crs(); crs && session.is_root()) {
    wkt_ = crs->wkt();
    mapping_ = crs->grid_mapping("crs");
  }
}

void FloodRasters::write_netcdf(const std::string& path, const std::vector<Layer>& layers,
                                std::optional<double> time) const {
  constexpr float missing = -9999;
  std::vector<netcdf::Definition> variables;
  std::vector<netcdf::Dimension> shape;
  for (const Axis& axis : axes_) {
    const netcdf::Attributes about = {{"standard_name", axis.standard_name},
                                      {"units", axis.units},
                                      {"axis", shape.empty() ? "X" : "Y"}};
    shape.insert(shape.begin(), {axis.name, static_cast<std::int64_t>(axis.centres.size())});
    variables.push_back({axis.name, {shape[0]}, netcdf::Type::float64, about});
  }
  if (mapping_) variables.push_back(*mapping_);
  if (time) {
    shape.insert(shape.begin(), {"time", 1});
    // CF needs a date for the start, which a case may not have.
    const std::optional<io::Stamp>& start = config_.start;
    const std::string since = start ? io::hours_since(start->time, start->zone.value_or(0)) : "";
    const netcdf::Attributes about = {
        {"standard_name", "time"},
        {"long_name", "time since the start"},
        {"units", "seconds" + (start ? since.substr(since.find(' ')) : " since 1970-01-01")},
        {"calendar", "standard"}};
    variables.push_back({"time", {shape[0]}, netcdf::Type::float64, about});
  }
  for (const Layer& layer : layers) {
    const netcdf::Attributes about = {{"long_name", layer.long_name},
                                      {"units", layer.units},
                                      {"grid_mapping", mapping_ ? "crs" : ""}};
    variables.push_back({layer.name, shape, netcdf::Type::float32, about, missing});
  }
  netcdf::Attributes texts = provenance(time ? "Shallow water" : "Maps of a flood", config_);
  texts.emplace_back("source", origin_);
  netcdf::Writer file(path, variables, texts, {});
  for (const Axis& axis : axes_)
    file.write(axis.name, 0, static_cast<std::int64_t>(axis.centres.size()), axis.centres.data());
  if (time) file.write("time", 0, 1, &*time);
  std::vector<float> filled = large_vector<float>(layers[0].values.size());
  for (const Layer& layer : layers) {
    std::transform(layer.values.begin(), layer.values.end(), filled.begin(),
                   [](float value) { return std::isnan(value) ? missing : value; });
    file.write(layer.name, 0, shape[0].length, filled.data());
  }
  file.commit();
}

void FloodRasters::write_geotiff(const std::string& path, const Layer& layer) const {
  io::GeoTiff map{static_cast<std::int64_t>(axes_[0].centres.size()),
                  static_cast<std::int64_t>(axes_[1].centres.size()),
                  {extent_.west, extent_.east, extent_.south, extent_.north},
                  wkt_,
                  layer.long_name,
                  layer.units,
                  origin_};
  if (is_hazard(layer)) map.class_colours = hazard_colours;
  io::write_geotiff(path, map, layer.values);
}

}  // namespace skerry::workflows
