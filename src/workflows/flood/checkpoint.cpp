#include "workflows/flood/checkpoint.hpp"

#include "workflows/neighbours/files.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using shallow_water::Maps, shallow_water::State, shallow_water::Totals;

netcdf::Definition doubles(const char* name, const netcdf::Dimension& along, const char* long_name,
                           const char* units) {
  return {name, {along}, netcdf::Type::float64, {{"long_name", long_name}, {"units", units}}};
}

struct RecordField {
  const char *name, *dimension, *long_name, *units;
  TimedRows FloodRecords::*rows;
};

constexpr std::array<RecordField, 4> record_fields = {
    {{"frame_time", "frame", "time of the frame", "s", &FloodRecords::frames},
     {"gauge_records", "gauge_value", "time, h, qx, qy, bed and level of each reading", "1",
      &FloodRecords::gauges},
     {"section_records", "section_value", "time, discharge and volume of each reading", "1",
      &FloodRecords::sections},
     {"balance_records", "balance_value", "the columns of each row of balance.csv", "1",
      &FloodRecords::balance}}};

/// Most of a flood's raster stays dry, so these are stored only where max_depth is above 0.
std::vector<MapField> wet_fields() {
  std::vector<MapField> fields(map_fields.begin() + first_maps, map_fields.end());
  fields.push_back(
      {"timed_level", "height of the surface at time_of_max_depth", "m", &Maps::timed_level});
  return fields;
}

std::int64_t wet_pixels(const Maps& maps) {
  return std::count_if(maps.max_depth.begin(), maps.max_depth.end(),
                       [](double h) { return h > 0; });
}

void add_maps(CheckpointWriter& file, const std::shared_ptr<const Maps>& maps, std::size_t count) {
  const netcdf::Dimension pixel{"pixel", static_cast<std::int64_t>(maps->max_depth.size())};
  for (std::size_t k = 0; k < first_maps; ++k) {
    const MapField field = map_fields[k];
    file.add(
        doubles(field.name, pixel, field.long_name, field.units), [=]() -> const auto& {
          return (*maps).*field.values;
        });
  }
  if (count == first_maps) return;
  const netcdf::Dimension wet{"wet_pixel", wet_pixels(*maps)};
  for (const MapField& field : wet_fields()) {
    file.add(doubles(field.name, wet, field.long_name, field.units), [=] {
      std::vector<double> values;
      values.reserve(wet.length);
      for (std::int64_t k = 0; k < pixel.length; ++k) {
        if (maps->max_depth[k] > 0) values.push_back(((*maps).*field.values)[k]);
      }
      return values;
    });
  }
}

Maps read_maps(const CheckpointReader& file, std::size_t count) {
  Maps maps;
  for (std::size_t k = 0; k < first_maps; ++k)
    maps.*map_fields[k].values = file.list(map_fields[k].name);
  if (count == first_maps) return maps;
  for (const MapField& field : wet_fields()) {
    const std::vector<double> stored = file.list(field.name);
    SKERRY_REQUIRE(static_cast<std::int64_t>(stored.size()) == wet_pixels(maps),
                   file.path() << ": " << field.name << " has the wrong size");
    const double dry = field.values == &Maps::hazard ? 0 : NAN;
    auto next = stored.begin();
    for (const double depth : maps.max_depth)
      (maps.*field.values).push_back(depth > 0 ? *next++ : dry);
  }
  return maps;
}

Totals read_totals(const CheckpointReader& file, bool is_early_version) {
  Totals totals;
  totals.time = file.number("time");
  totals.steps = file.count("steps");
  totals.cell_updates = file.count("cell_updates");
  totals.first_volume = file.number("first_volume");
  if (is_early_version) {  // which has only the boundaries' net gain
    const double gain = file.number("inflow", -1e300);
    (gain > 0 ? totals.boundary_in : totals.boundary_out) = std::fabs(gain);
    return totals;
  }
  totals.steps_to_adaptation =
      static_cast<std::int64_t>(file.number("steps_to_adaptation", -0x1p62, 0x1p62));
  for (const BalanceTerm& term : balance_terms)
    totals.*term.volume = file.number(std::string(term.name) + "_volume");
  totals.sections = file.list("section_volume");
  return totals;
}

bool has_rows_for(const TimedRows& rows, std::size_t sites) {
  return sites == 0 ? rows.values.empty()
                    : !rows.values.empty() && rows.values.size() % (rows.width * sites) == 0;
}

}  // namespace

void add_cells(CheckpointWriter& file, const std::string& title, const FloodConfig& config,
               const shallow_water::Case& setup, const Snapshot& water) {
  const std::vector<netcdf::Definition> places = mesh_variables(water.total_cells);
  const auto add = [&](const netcdf::Definition& variable, auto member) {
    file.add_partitioned(
        variable, [ state = water.state, member ]() -> const auto& { return (*state).*member; });
  };
  add(places[0], &State::i);
  add(places[1], &State::j);
  add(places[2], &State::level);
  const netcdf::Dimension& cell = places[0].dimensions[0];
  for (const auto& [name, long_name, units, values] : cell_fields)
    add(doubles(name, cell, long_name, units), values);
  if (setup.infiltration.kind != shallow_water::InfiltrationKind::none)
    add(doubles("infiltrated", cell, "depth lost to the soil so far", "m"), &State::infiltrated);
  for (const auto& text : provenance(title, config)) file.texts.push_back(text);
  for (const netcdf::Number& number : domain_attributes(setup.domain))
    file.numbers.push_back(number);
  const shallow_water::Box& box = setup.extent;
  file.numbers.insert(file.numbers.end(), {{"x_min", box.west},
                                           {"x_max", box.east},
                                           {"y_min", box.south},
                                           {"y_max", box.north},
                                           {"time", water.totals.time}});
}

void add_checkpoint(CheckpointWriter& file, const FloodConfig& config,
                    const shallow_water::Model& model, const Snapshot& water,
                    const std::shared_ptr<const Maps>& maps, const FloodHistory& history,
                    double stop) {
  add_cells(file, "A checkpoint of a flood", config, model.setup(), water);
  for (const RecordField& field : record_fields) {
    const std::vector<double>& values = (history.records.*field.rows).values;
    const netcdf::Dimension along{field.dimension, static_cast<std::int64_t>(values.size())};
    file.add(
        doubles(field.name, along, field.long_name, field.units), [&values]() -> const auto& {
          return values;
        });
  }
  add_maps(file, maps, history.maps);
  const Totals& totals = water.totals;
  const netcdf::Dimension section{"section", static_cast<std::int64_t>(totals.sections.size())};
  file.add(doubles("section_volume", section, "volume through the section so far", "m3"),
           [volumes = totals.sections] { return volumes; });
  file.texts.insert(file.texts.end(),
                    {{"case_digest", config.digest}, {"case_scales", config.scales}});
  file.numbers.insert(file.numbers.end(), {{"steps", totals.steps},
                                           {"cell_updates", totals.cell_updates},
                                           {"steps_to_adaptation", totals.steps_to_adaptation},
                                           {"first_volume", totals.first_volume},
                                           {"samples_centres", !model.setup().averages_surfaces},
                                           {"has_all_maps", history.maps > first_maps},
                                           {"maps_time", max(model.time(), history.maps_time)},
                                           {"stop", stop}});
  for (const BalanceTerm& term : balance_terms)
    file.numbers.emplace_back(std::string(term.name) + "_volume", totals.*term.volume);
}

shallow_water::Checkpoint read_flood_checkpoint(const std::string& path, const Communicator& ranks,
                                                double stop, FloodConfig& config,
                                                FloodHistory& history) {
  const CheckpointReader file(path, flood_checkpoint_format);
  const double version = file.number("format_version");
  const bool is_early = version < 3;
  const std::string scales = file.file().text("case_scales");
  SKERRY_REQUIRE(
      file.file().text("case_digest") == (is_early ? config.earlier_digest : config.digest) &&
          (scales.empty() || scales == config.scales),
      path << ": it is of another case than " << config.inputs[0]
           << "; only the end and the forms of output may change");
  shallow_water::Checkpoint saved{read_totals(file, is_early), {}, {}};
  // Maps from a later time do no harm once the run has passed it again, since they hold extremes.
  history.maps_time =
      is_early || !config.setup.keeps_maps ? saved.totals.time : file.number("maps_time");
  // A run that got to its stop, and failed to write its outputs, only writes them.
  SKERRY_REQUIRE(
      history.maps_time <= stop || file.file().number("stop") == stop,
      path << ": it is at t = " << history.maps_time << " s, and the run is to stop at " << stop);
  // Another bed under the water of a run that began with version 1 would raise waves.
  config.setup.averages_surfaces = version > 1 && file.number("samples_centres") == 0;
  if (is_early || file.number("has_all_maps") == 0) history.maps = first_maps;
  history.has_cells_as_gauges = is_early;

  const MeshFile mesh(path, ranks);
  HostCells cells = mesh.cells();
  State& state = saved.state;
  std::tie(state.i, state.j, state.level) =
      std::tuple(std::move(cells.i), std::move(cells.j), std::move(cells.level));
  state.h = mesh.values("h");
  state.qx = mesh.values("qx");
  state.qy = mesh.values("qy");
  if (config.setup.infiltration.kind != shallow_water::InfiltrationKind::none)
    state.infiltrated = mesh.values("infiltrated");
  FloodRecords& records = history.records;
  records.frames.values = file.list("frame_time");
  if (ranks.rank() != 0) return saved;

  for (const RecordField& field : record_fields)
    (records.*field.rows).values = file.list(field.name);
  if (is_early) records.add_balance({}, saved.totals.first_volume);
  saved.maps = read_maps(file, history.maps);
  SKERRY_REQUIRE(saved.maps.max_depth.empty() != config.setup.keeps_maps &&
                     saved.totals.sections.size() == config.sections.size() &&
                     has_rows_for(records.gauges, config.gauges.size()) &&
                     has_rows_for(records.sections, config.sections.size()) &&
                     has_rows_for(records.balance, 1),
                 path << ": its maps or its records have the wrong size");
  return saved;
}

}  // namespace skerry::workflows
