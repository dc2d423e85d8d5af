#include "workflows/microphysics/output.hpp"

#include "io/plot/charts.hpp"
#include "workflows/microphysics/weather.hpp"

#include <fmt/format.h>

namespace skerry::workflows {
namespace {

struct Meaning {
  const char* long_name;
  const char* units;
  const char* standard_name;
};

// In the order of microphysics::Array.
constexpr std::array<Meaning, microphysics::rainprod> meanings = {{
    {"dry potential temperature", "K", "air_potential_temperature"},
    {"water vapour mixing ratio", "kg kg-1", "humidity_mixing_ratio"},
    {"cloud water mixing ratio", "kg kg-1", "cloud_liquid_water_mixing_ratio"},
    {"cloud ice mixing ratio", "kg kg-1", "cloud_ice_mixing_ratio"},
    {"rain mixing ratio", "kg kg-1", ""},
    {"snow mixing ratio", "kg kg-1", ""},
    {"graupel or hail mixing ratio", "kg kg-1", ""},
    {"Exner function", "1", "dimensionless_exner_function"},
    {"dry air density", "kg m-3", ""},
    {"pressure", "Pa", "air_pressure"},
    {"layer thickness", "m", "cell_thickness"},
    {"precipitation in all steps", "mm", "lwe_thickness_of_precipitation_amount"},
    {"precipitation in the last step", "mm", "lwe_thickness_of_precipitation_amount"},
    {"frozen fraction of the last step's precipitation", "1", ""},
    {"snow and ice precipitation in all steps", "mm", "lwe_thickness_of_snowfall_amount"},
    {"snow and ice precipitation in the last step", "mm", "lwe_thickness_of_snowfall_amount"},
    {"graupel or hail precipitation in all steps", "mm", ""},
    {"graupel or hail precipitation in the last step", "mm", ""},
    {"radar reflectivity at 10 cm", "dBZ", "equivalent_reflectivity_factor"},
    {"effective radius of cloud water", "m", "effective_radius_of_cloud_liquid_water_particles"},
    {"effective radius of cloud ice", "m", ""},
    {"effective radius of snow", "m", ""},
}};

/// The CF description of an array, in a domain of this shape.
io::netcdf::Definition define_array(int array, std::int64_t nx, std::int64_t nz, std::int64_t ny,
                                    io::netcdf::Type type) {
  const auto& axes = io::wrf::axis_names;
  const Meaning& meaning = meanings.at(array);
  io::netcdf::Definition definition{microphysics::name_of(array),
                                    {{axes[0], ny}, {axes[1], nz}, {axes[2], nx}},
                                    type,
                                    {{"long_name", meaning.long_name},
                                     {"units", meaning.units},
                                     {"standard_name", meaning.standard_name}}};
  if (microphysics::is_plane(array)) definition.dimensions.erase(definition.dimensions.begin() + 1);
  return definition;
}

/// A scalar coordinate, counted from one of WRF's stamps.
io::netcdf::Definition define_time(std::string start) {
  std::replace(start.begin(), start.end(), '_', ' ');
  return {"time",
          {},
          io::netcdf::Type::float64,
          {{"standard_name", "time"},
           {"long_name", "model time"},
           {"units", "seconds since " + start},
           {"calendar", "proleptic_gregorian"}}};
}

}  // namespace

bool is_output(const MicrophysicsOptions& options, int array) {
  if (array >= microphysics::rainprod) return false;
  if (microphysics::is_wsm6_only(array)) return options.scheme == MicrophysicsScheme::wsm6;
  if (array == microphysics::refl_10cm) return !options.without_reflectivity;
  return array < microphysics::re_cloud || !options.without_radii;
}

MicrophysicsOutput::MicrophysicsOutput(const MicrophysicsOptions& options,
                                       const io::wrf::Columns& input, double dt, std::string origin)
    : options_(options), input_(input), dt_(dt), origin_(std::move(origin)) {
  const std::vector<double> lat = input.coordinate("XLAT", input.time);
  const std::vector<double> lon = input.coordinate("XLONG", input.time);
  const bool is_located = !lat.empty() && !lon.empty();
  const bool is_single = options.precision == Precision::float32;
  const auto type = is_single ? io::netcdf::Type::float32 : io::netcdf::Type::float64;
  const double duration = dt * static_cast<double>(options.steps);
  const double elapsed = input.elapsed + duration;
  const std::string valid_time = input.stamp_after(duration);
  const bool is_dated = !valid_time.empty();
  std::string coordinates = is_located ? "XLAT XLONG" : "";
  if (is_dated) coordinates += is_located ? " time" : "time";
  std::vector<io::netcdf::Definition> variables;
  for (int array = 0; array < microphysics::array_count; ++array) {
    if (!is_output(options, array)) continue;
    variables.push_back(define_array(array, input.nx(), input.nz(), input.ny(), type));
    variables.back().attributes.emplace_back("coordinates", coordinates);
  }
  if (is_located) {
    const auto plane = define_array(microphysics::rain, input.nx(), 1, input.ny(), type).dimensions;
    for (const auto& [name, meaning, units] : {std::array{"XLAT", "latitude", "degrees_north"},
                                               std::array{"XLONG", "longitude", "degrees_east"}})
      variables.push_back({name,
                           plane,
                           io::netcdf::Type::float64,
                           {{"standard_name", meaning}, {"long_name", meaning}, {"units", units}}});
  }
  if (is_dated) variables.push_back(define_time(input.stamp_after(-input.elapsed)));
  io::netcdf::Numbers numbers{
      {"dt", dt}, {"steps", options.steps}, {io::wrf::elapsed_name, elapsed}};
  if (options.hail_opt) numbers.emplace_back("hail_opt", *options.hail_opt, true);
  file_.emplace(options.output, variables,
                io::netcdf::Attributes{
                    {"Conventions", "CF-1.8"},
                    {"title", options.scheme == MicrophysicsScheme::wsm5
                                  ? "The state after WSM5 microphysics"
                                  : "The state after WSM6 microphysics"},
                    {"source", origin_},
                    {"history", options.command.empty() ? "run_microphysics" : options.command},
                    {io::wrf::initial_time_name, input.time_stamp},
                    {"valid_time", valid_time},
                    {"precision", is_single ? "single" : "double"}},
                numbers);
  if (is_dated) file_->write("time", 0, 1, &elapsed);
  if (is_located) {
    file_->write("XLAT", 0, input.ny(), lat.data());
    file_->write("XLONG", 0, input.ny(), lon.data());
  }
  if (options.plot.empty()) return;
  plot_.emplace(options.plot);
  rain_.resize(input.nx() * input.ny());
}

Result MicrophysicsOutput::commit() {
  if (plot_) {
    const auto axis = [](const char* name, std::int64_t length) {
      const auto cells = static_cast<double>(length);
      return io::plot::linear_axis(name, -0.5, cells - 0.5, std::min(cells, 5.0));
    };
    draw(io::plot::Raster{
             fmt::format("Precipitation in {:g} s", dt_ * static_cast<double>(options_.steps)),
             input_.nx(), input_.ny(), std::move(rain_), "mm",
             axis(io::wrf::axis_names[2], input_.nx()), axis(io::wrf::axis_names[0], input_.ny())})
        .write_png(*plot_, origin_);
  }
  Result result = file_->commit();
  if (plot_) plot_->commit();
  return result;
}

void write_demo_weather(const std::string& path) {
  constexpr std::int64_t nx = 170;
  constexpr std::int64_t nz = 35;
  constexpr std::int64_t ny = 120;
  const auto fields = make_weather(nx, nz, ny);
  std::vector<io::netcdf::Definition> variables;
  std::vector<const float*> values;
  for (int array = 0; array < microphysics::rain; ++array) {
    if (array == microphysics::qg) continue;
    variables.push_back(define_array(array, nx, nz, ny, io::netcdf::Type::float32));
    values.push_back(fields.at(array).data());
  }
  io::netcdf::Writer file(
      path, variables,
      {{"Conventions", "CF-1.8"}, {"title", "Synthetic weather"}, {"history", "skerry demo"}},
      {{"DT", 72}});
  for (std::size_t n = 0; n < values.size(); ++n) file.write(variables[n].name, 0, ny, values[n]);
  file.commit();
}

}  // namespace skerry::workflows
