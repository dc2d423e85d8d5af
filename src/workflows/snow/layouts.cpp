#include "workflows/snow/layouts.hpp"

#include "io/time_text.hpp"

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
namespace ueb = io::ueb;

constexpr const char* zone_dimension = "Outletlocations";

void add_variable(ueb::RecordLayout& layout, const ueb::Variable& variable,
                  const std::string& methods = "") {
  layout.variables.push_back({variable.symbol,
                              {{"units", variable.units},
                               {"cell_methods", methods},
                               {"grid_mapping", layout.copied.grid_mapping}}});
}

}  // namespace

ueb::RecordLayout common_layout(const SnowCase& snow_case, const Span& span,
                                const std::string& origin, const std::string& command) {
  ueb::RecordLayout layout;
  layout.time_units = io::hours_since(span.timeline.start, snow_case.deck().utc_offset);
  layout.attributes = {{"Conventions", "CF-1.8"}, {"source", origin}, {"history", command}};
  layout.copied = {&snow_case.watershed().file(), {}, snow_case.watershed().grid_mapping()};
  return layout;
}

ueb::RecordLayout grid_layout(ueb::RecordLayout common, const SnowCase& snow_case,
                              const ueb::Variable& variable) {
  const ueb::Watershed& watershed = snow_case.watershed();
  common.space = {{watershed.y().name, watershed.rows()},
                  {watershed.x().name, watershed.columns()}};
  common.time_axis = std::array{0, 2, 1}.at(snow_case.deck().grid_order);
  common.is_transposed = snow_case.deck().grid_order == 2;
  common.copied.coordinates = {watershed.y().name, watershed.x().name};
  add_variable(common, variable);
  return common;
}

ueb::RecordLayout zone_layout(ueb::RecordLayout common, const SnowCase& snow_case) {
  const ueb::Watershed& watershed = snow_case.watershed();
  common.space = {{zone_dimension, static_cast<std::int64_t>(watershed.zone_numbers().size())}};
  common.time_axis = snow_case.deck().zone_order;
  for (const ueb::ZoneOutput& output : snow_case.deck().zone_outputs) {
    add_variable(common, output.variable, output.is_mean ? "area: mean" : "area: sum");
  }
  common.others = {
      {zone_dimension, common.space, netcdf::Type::int32, {{"long_name", "zone number"}}}};
  for (const netcdf::Variable* coordinate : {&watershed.y(), &watershed.x()}) {
    common.others.push_back({coordinate->name,
                             common.space,
                             netcdf::Type::float64,
                             {{"long_name", "mean over the zone"}, {"units", coordinate->units}}});
  }
  return common;
}

std::vector<std::int64_t> describe_zones(const ueb::Watershed& watershed, netcdf::Writer& file) {
  const auto zones = static_cast<std::int64_t>(watershed.zone_numbers().size());
  std::vector<std::int64_t> cells(zones);
  std::vector<double> y(zones);
  std::vector<double> x(zones);
  for (std::int64_t cell = 0; cell < watershed.rows() * watershed.columns(); ++cell) {
    const std::int32_t zone = watershed.zone(cell);
    if (zone < 0) continue;
    const auto count = static_cast<double>(++cells[zone]);
    y[zone] += (watershed.y_values()[cell / watershed.columns()] - y[zone]) / count;
    x[zone] += (watershed.x_values()[cell % watershed.columns()] - x[zone]) / count;
  }
  file.write(zone_dimension, 0, zones, watershed.zone_numbers().data());
  file.write(watershed.y().name, 0, zones, y.data());
  file.write(watershed.x().name, 0, zones, x.data());
  return cells;
}

}  // namespace skerry::workflows
