#include "workflows/flood/raster_file.hpp"

namespace skerry::workflows {

namespace netcdf = io::netcdf;

void write_raster_file(const std::string& path, const WaterConfig& config,
                       const netcdf::Attributes& provenance, std::vector<Layer> layers,
                       std::optional<double> time) {
  constexpr float missing = -9999;
  const mesh::water::Case& setup = config.setup;
  const std::optional<io::Crs>& crs = config.coordinates.crs();
  const std::string unit = config.coordinates.unit();
  const netcdf::Dimension x{"x", setup.raster_columns()};
  const netcdf::Dimension y{"y", setup.raster_rows()};
  std::vector<netcdf::Definition> variables = {
      {"x",
       {x},
       netcdf::Type::float64,
       {{"standard_name", "projection_x_coordinate"}, {"units", unit}, {"axis", "X"}}},
      {"y",
       {y},
       netcdf::Type::float64,
       {{"standard_name", "projection_y_coordinate"}, {"units", unit}, {"axis", "Y"}}}};
  if (crs) variables.push_back({"crs", {}, netcdf::Type::int32, {{"crs_wkt", crs->wkt()}}});
  std::vector<netcdf::Dimension> shape = {y, x};
  if (time) {
    shape.insert(shape.begin(), {"time", 1});
    variables.push_back({"time",
                         {shape[0]},
                         netcdf::Type::float64,
                         {{"long_name", "time since the start"}, {"units", "s"}}});
  }
  for (const Layer& layer : layers)
    variables.push_back(
        {layer.name,
         shape,
         netcdf::Type::float32,
         {{"long_name", layer.meaning}, {"units", layer.units}, {"grid_mapping", crs ? "crs" : ""}},
         missing});
  netcdf::Writer file(path, variables, provenance, {});
  for (const auto& [axis, low, high] : {std::tuple(x, setup.extent.west, setup.extent.east),
                                        std::tuple(y, setup.extent.south, setup.extent.north)}) {
    std::vector<double> centres(axis.length);
    for (std::int64_t k = 0; k < axis.length; ++k)
      centres[k] =
          low + (high - low) * (static_cast<double>(k) + 0.5) / static_cast<double>(axis.length);
    file.write(axis.name, 0, axis.length, centres.data());
  }
  if (time) file.write("time", 0, 1, &*time);
  for (Layer& layer : layers) {
    fill(layer.values, [&](std::int64_t k) {
      return std::isfinite(layer.values[k]) ? layer.values[k] : missing;
    });
    file.write(layer.name, 0, shape[0].length, layer.values.data());
  }
  file.commit();
}

}  // namespace skerry::workflows
