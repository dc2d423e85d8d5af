#include "workflows/microphysics/output.hpp"
#include "workflows/microphysics/weather.hpp"

namespace skerry::workflows {

void write_demo_weather(const std::string& path) {
  constexpr std::int64_t nx = 170;
  constexpr std::int64_t nz = 35;
  constexpr std::int64_t ny = 120;
  const auto fields = make_weather(nx, nz, ny);
  std::vector<io::netcdf::Definition> variables(fields.size());
  for (std::size_t array = 0; array < fields.size(); ++array) {
    variables[array] = define_array(static_cast<int>(array), nx, nz, ny, io::netcdf::Type::float32);
  }
  io::netcdf::Writer file(
      path, variables, {{"Conventions", "CF-1.8"}, {"title", "Synthetic weather"}}, {{"DT", 72}});
  for (std::size_t array = 0; array < fields.size(); ++array)
    file.write(variables[array].name, 0, ny, fields[array].data());
  file.commit();
}

}  // namespace skerry::workflows
