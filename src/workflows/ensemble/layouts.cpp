#include "workflows/ensemble/layouts.hpp"

#include "io/time_text.hpp"

#include <numeric>

namespace skerry::workflows {

namespace netcdf = io::netcdf;

netcdf::Attributes provenance(const Session& session, const Scene& scene) {
  return {{"Conventions", "CF-1.8"},
          {"source", session.origin()},
          {"version", version()},
          {"seed", std::to_string(scene.config.perturbation.seed)},
          {"configuration", scene.config.file.text()}};
}

netcdf::Definition record_variable(const std::string& name,
                                   const std::vector<netcdf::Dimension>& dimensions,
                                   netcdf::Type type, const netcdf::Attributes& attributes,
                                   std::optional<double> fill) {
  netcdf::Definition variable{name,       dimensions, type,
                              attributes, fill,       std::vector<std::size_t>(dimensions.size())};
  std::int64_t values = 1;  // in a chunk
  std::size_t time = 0;
  for (std::size_t d = dimensions.size(); d-- > 0;) {
    if (dimensions[d].length == 0) time = d;
    variable.chunks[d] =
        clamp<std::int64_t>((1 << 20) / values, 1, max<std::int64_t>(dimensions[d].length, 1));
    values *= static_cast<std::int64_t>(variable.chunks[d]);
  }
  variable.chunks[time] = clamp<std::int64_t>(4096 / values, 1, 256);
  return variable;
}

netcdf::Definition time_variable(const Scene& scene) {
  return record_variable("time", {growing_time}, netcdf::Type::float64,
                         {{"standard_name", "time"},
                          {"units", io::hours_since(scene.time(0), scene.clock.utc_offset)},
                          {"calendar", "proleptic_gregorian"}});
}

void write_time(netcdf::Writer& file, std::int64_t record, const Scene& scene, std::int64_t step) {
  const double hours = scene.hours(step);
  file.write("time", record, 1, &hours);
}

netcdf::Definition member_variable(int members) {
  return {"member",
          {{"member", members}},
          netcdf::Type::int32,
          {{"standard_name", "realization"}, {"units", "1"}}};
}

void write_members(netcdf::Writer& file, int members) {
  std::vector<std::int32_t> numbers(members);
  std::iota(numbers.begin(), numbers.end(), 0);
  file.write("member", 0, members, numbers.data());
}

}  // namespace skerry::workflows
