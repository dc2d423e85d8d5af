#include "workflows/flood/checkpoint.hpp"

#include "io/netcdf/stored_format.hpp"

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;

constexpr netcdf::StoredFormat format{"skerry mesh checkpoint", 2};

}  // namespace

mesh::water::Saved read_checkpoint(const std::string& path, const Communicator& ranks,
                                   const WaterConfig& config, WaterHistory& history) {
  format.require(netcdf::Reader(path));
  const MeshFile mesh(path, ranks);
  const netcdf::Reader& file = mesh.file();
  SKERRY_REQUIRE(file.text("case_digest") == config.digest,
                 path << ": it is of another case than " << config.inputs[0]
                      << "; only the end and the forms of output may change");
  const auto number = [&](const char* name, double lowest = 0) {
    return stored_number(file, name, lowest, 1e300);
  };
  const auto count = [&](const char* name) {
    return static_cast<std::int64_t>(stored_number(file, name, 0, 0x1p62));
  };
  const auto list = [&](const char* name) {
    return file.find(name) ? file.read(file.require(name)) : std::vector<double>{};
  };
  history = {
      number("time"),         count("steps"),           count("cell_updates"), count("retries"),
      number("first_volume"), number("inflow", -1e300), list("frame_time"),    {}};
  history.samples_centres = number("format_version") == 1 || number("samples_centres") != 0;
  mesh::water::Saved saved{
      mesh.cells(), {mesh.values("h"), mesh.values("qx"), mesh.values("qy")}, {}};
  const auto negative =
      std::find_if(saved.fields[0].begin(), saved.fields[0].end(), [](double h) { return h < 0; });
  SKERRY_REQUIRE(negative == saved.fields[0].end(),
                 path << ", cell " << mesh.first() + (negative - saved.fields[0].begin())
                      << ": h is negative");
  if (ranks.rank() != 0) return saved;
  history.records = list("gauge_records");
  saved.maps = {list("max_depth"), list("arrival_time")};
  const auto pixels = static_cast<std::size_t>(
      config.setup.keeps_maps ? config.setup.raster_columns() * config.setup.raster_rows() : 0);
  SKERRY_REQUIRE(saved.maps.deepest.size() == pixels && saved.maps.arrival.size() == pixels &&
                     history.records.empty() == config.gauges.empty(),
                 path << ": its maps or its gauges' records have the wrong size");
  return saved;
}

void write_checkpoint(const Session& session, const WaterConfig& config,
                      const WaterOutputs& outputs, const WaterHistory& history) {
  const mesh::water::Maps maps = outputs.maps();
  const std::array<std::tuple<const char*, const char*, const std::vector<double>*>, 4> lists = {
      {{"frame_time", "frame", &history.frames},
       {"gauge_records", "gauge_value", &history.records},
       {"max_depth", "pixel", &maps.deepest},
       {"arrival_time", "pixel", &maps.arrival}}};
  std::vector<netcdf::Definition> variables;
  for (const auto& [name, dimension, values] : lists) {
    if (!values->empty())
      variables.push_back({name,
                           {{dimension, static_cast<std::int64_t>(values->size())}},
                           netcdf::Type::float64,
                           {}});
  }
  std::optional<netcdf::Writer> file;
  outputs.write_cells(file, checkpoint_name, variables,
                      {{"format", format.name}, {"case_digest", config.digest}},
                      {{"format_version", format.version},
                       {"time", history.time},
                       {"steps", history.steps},
                       {"cell_updates", history.updates},
                       {"retries", history.retries},
                       {"first_volume", history.first_volume},
                       {"inflow", history.inflow},
                       {"samples_centres", history.samples_centres}});
  session.on_root([&] {
    for (const auto& [name, dimension, values] : lists) {
      if (!values->empty())
        file->write(name, 0, static_cast<std::int64_t>(values->size()), values->data());
    }
    file->commit();
  });
}

}  // namespace skerry::workflows
