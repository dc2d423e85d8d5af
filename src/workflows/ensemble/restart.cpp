#include "workflows/ensemble/restart.hpp"

#include "runoff/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <numeric>

namespace skerry::workflows {
namespace {

using ensemble::Table;

constexpr std::int64_t correction_values =
    sizeof(assim::detail::ErrorCorrection::State) / sizeof(double);

/// A line for each station, that says whether it has weather of its own.
std::string station_list(const EnsembleCase& inputs) {
  std::vector<std::string> lines;
  for (const Station& station : inputs.stations)
    lines.push_back((station.report ? "own " : "copy ") + station.id);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string left_out_list(const EnsembleCase& inputs) {
  return fmt::format("{}", fmt::join(inputs.left_out, " "));
}

bool is_noise(const Table& table) { return table.name.rfind("held_", 0) == 0; }

bool is_settled(const Table& table) { return table.name.rfind("settled_", 0) == 0; }

/// Version 1 has no depth: its snow had UEB's constant density.
std::vector<double> settled_of_version_1(const Table& table, const EnsembleCase& inputs,
                                         std::vector<double> swe) {
  if (table.name == "settled_swe") return swe;
  for (double& value : swe) value = 1000 * value / inputs.parameters.snow_density;
  return swe;
}

std::vector<std::int64_t> first_rows(std::int64_t count) {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The file's row for each simulated cell.
std::vector<std::int64_t> cell_rows(const CheckpointReader& restart, const EnsembleCase& inputs) {
  const std::vector<double> stored = restart.list("cell");
  io::ueb::Cells rows = inputs.deck ? inputs.deck->simulated() : io::ueb::Cells{};
  SKERRY_REQUIRE(stored.empty() == rows.empty() && std::is_sorted(stored.begin(), stored.end()) &&
                     std::includes(stored.begin(), stored.end(), rows.begin(), rows.end()),
                 restart.path() << ": its " << stored.size() << " cells are not the " << rows.size()
                                << " of " << inputs.config.path);
  for (std::int64_t& cell : rows)
    cell = std::lower_bound(stored.begin(), stored.end(), cell) - stored.begin();
  return rows;
}

/// The noise of the stored variables goes on, and that of any others joins it.
void load_waves(const CheckpointReader& restart, const EnsembleCase& inputs, Ensemble& snow) {
  // A fresh draw is conditioned on each stored field in turn, which keeps their correlations.
  snow.noise().draw(inputs.period.first - 1, 1, true);
  const std::vector<Table> tables = snow.noise().state();
  const std::vector<std::uint32_t> streams = inputs.config.perturbation.noise_model().streams;
  auto covariances = inputs.config.perturbation.correlations;
  for (const std::uint32_t stream : streams) covariances[stream][stream] = 1;
  std::vector<std::vector<double>> fields;
  fields.reserve(tables.size());
  for (const Table& table : tables) fields.push_back(table.read());
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const std::string name = "waves_" + tables[k].name;
    if (!restart.file().find(name)) continue;
    std::vector<double> stored =
        restart.rows(name, {}, first_rows(tables[k].rows), inputs.members());
    const snow::detail::Spreads known = covariances[streams[k]];
    for (std::size_t other = 0; other < tables.size() && known[streams[k]] > 1e-9; ++other) {
      const double slope = known[streams[other]] / known[streams[k]];
      if (other == k || std::fabs(slope) < 1e-9) continue;
      for (std::size_t at = 0; at < stored.size(); ++at)
        fields[other][at] += slope * (stored[at] - fields[k][at]);
      for (const std::uint32_t stream : streams)
        covariances[streams[other]][stream] -= slope * known[stream];
    }
    fields[k] = std::move(stored);
  }
  for (std::size_t k = 0; k < tables.size(); ++k) tables[k].write(fields[k].data());
}

/// With what the file has of the noise that a smoother holds.
void load_snow(const CheckpointReader& restart, const EnsembleCase& inputs, Ensemble& snow) {
  const std::vector<std::int64_t> cells = cell_rows(restart, inputs);
  const auto own = cells.begin() + snow.own_cells().first;
  const bool has_same_runs = restart.file().text("left_out") == left_out_list(inputs);
  const bool is_version_1 = restart.count("format_version") == 1;
  for (const Ensemble::Group& group : snow.groups()) {
    const auto stations = static_cast<std::int64_t>(group.stations.size());
    const std::vector<std::int64_t> wanted =
        group.is_grid() ? std::vector(own, own + group.cells)
                        : first_rows(has_same_runs ? group.cells : (main_run + 1) * stations);
    for (const Table& table : group.packs->state()) {
      const std::string name = group.name + "_" + table.name;
      if (is_noise(table) && !restart.file().find(name)) continue;
      std::vector<double> values =
          is_settled(table) && is_version_1
              ? settled_of_version_1(
                    table, inputs, restart.rows(group.name + "_swe", {}, wanted, inputs.members()))
              : restart.rows(name, table.slot, wanted, inputs.members());
      // Runs that leave one out and are new go on from the open loop, which has seen no station.
      const std::size_t stored = values.size();
      values.resize(group.cells * inputs.members());
      for (std::size_t at = stored; at < values.size(); ++at)
        values[at] = values[at % (stations * inputs.members())];
      table.write(values.data());
    }
  }
}

void load_runoff(const CheckpointReader& restart, const EnsembleCase& inputs,
                 RunoffEnsemble& runoff) {
  const auto particles = static_cast<std::int64_t>(runoff.filter->weights().size());
  const std::vector<std::int64_t> cells = cell_rows(restart, inputs);
  const auto stored_cells = static_cast<std::int64_t>(restart.list("cell").size());
  for (const Table& table : runoff.state()) {
    const auto variable = restart.file().find("river_" + table.name);
    // Without this, only the gauge's mean that spans the restart goes unused.
    if (table.name == "recent_discharge" &&
        (!variable || variable->dimensions.at(0).length != table.rows))
      continue;
    std::vector<std::int64_t> wanted = first_rows(table.rows);
    std::int64_t stored_rows = table.rows;
    // On a network a row is part * cells + cell, and the file may have more cells than the case.
    if (!inputs.config.runoff->network.empty() &&
        (table.name == "soil" || table.name == "volumes")) {
      stored_rows = table.rows / inputs.cells() * stored_cells;
      for (std::int64_t& row : wanted)
        row = row / inputs.cells() * stored_cells + cells[row % inputs.cells()];
    }
    SKERRY_REQUIRE(
        variable && variable->dimensions.size() == 2 &&
            variable->dimensions[0].length == stored_rows &&
            variable->dimensions[1].length == particles,
        restart.path() << ": its river has other particles, routing or steps than [runoff] in "
                       << inputs.config.path);
    table.write(restart.rows(variable->name, {}, wanted, particles).data());
  }
  if (restart.count("format_version") == 1) return;  // which corrected nothing
  auto& state = runoff.filter->correction.state;
  const std::vector<double> values =
      restart.rows("river_correction", {}, first_rows(correction_values));
  std::memcpy(static_cast<void*>(&state), values.data(), sizeof state);
}

}  // namespace

void require_match(const CheckpointReader& restart, const EnsembleCase& inputs) {
  const std::string& config = inputs.config.path;
  const std::int64_t members = restart.count("members");
  SKERRY_REQUIRE(members == inputs.members(), restart.path()
                                                  << ": it has " << members << " members, but "
                                                  << config << " has " << inputs.members());
  SKERRY_REQUIRE(
      restart.file().text("stations") == station_list(inputs),
      restart.path() << ": it has other stations than " << config << ", or another order of them");
  cell_rows(restart, inputs);
}

bool load_ensemble(const Session& session, const CheckpointReader& restart,
                   const EnsembleCase& inputs, Ensemble& snow, EnsembleNoise& noise,
                   RunoffEnsemble* runoff) {
  session.ranks().together([&] { load_waves(restart, inputs, snow); });
  const Ensemble::Group& group = snow.groups()[0];
  bool draws = false;
  for (const Table& table : group.packs->state())
    draws = draws || (is_noise(table) && !restart.file().find(group.name + "_" + table.name));
  draws = draws && !inputs.starts_water_year(inputs.period.first);
  if (draws) noise.supply(inputs.period.first, 1, false);
  session.ranks().together([&] {
    load_snow(restart, inputs, snow);
    if (runoff != nullptr && runoff->filter && has_runoff(restart))
      load_runoff(restart, inputs, *runoff);
  });
  // A soil that is new must not get the melt of all the steps before it.
  if (runoff != nullptr && !has_runoff(restart)) snow.take_mean_outflow();
  return draws;
}

RunParameters ensemble_parameters(const EnsembleCase& inputs, bool with_design) {
  const EnsembleConfig& config = inputs.config;
  // Each rank has all the cells.
  RunParameters all = inputs.deck ? inputs.deck->run_parameters({}) : RunParameters{};
  const auto add = [&](const std::string& name, auto value) { all[name] = fmt::to_string(value); };
  constexpr std::size_t initial_states = 4;  // of a site, which come first
  for (std::size_t k = 0; k < inputs.stations.size(); ++k) {
    const Station& station = inputs.stations[k];
    const std::string of = fmt::format(" of station {}", k + 1);
    add("precipitation_factor" + of, station.precipitation_factor);
    add("temperature_offset" + of, station.temperature_offset);
    add("local_share" + of, station.local_share);
    add("the fitted period" + of, station.fitted_days
                                      ? io::format_time({(*station.fitted_days)[0], 0}) + " to " +
                                            io::format_time({(*station.fitted_days)[1] + 1, 0})
                                      : "none");
    const snow::detail::Entries site = snow::detail::entries_of(station.site);
    for (std::size_t entry = initial_states; entry < site.size(); ++entry)
      add(io::ueb::site_codes[entry] + of, site[entry]);
  }
  const std::vector<std::uint32_t> streams = config.perturbation.noise_model().streams;
  for (const std::uint32_t stream : streams) {
    add(fmt::format("perturb.{}", snow::detail::perturbed_names[stream]),
        config.perturbation.spreads[stream]);
    add("perturb.length_km", config.perturbation.length_km);
    add("perturb.time_hours", config.time_hours);
  }
  const std::string& method = method_names[static_cast<int>(config.assimilate.method)];
  if (config.assimilates_snow()) {
    add("radius_km of " + method, config.assimilate.localisation.radius);
    add("vertical_m of " + method, config.assimilate.localisation.vertical);
    add("inflation of " + method, config.assimilate.spreading.inflation);
    add("rtps of " + method, config.assimilate.spreading.relaxation);
  }
  if (inputs.catchment) {
    for (const auto& entry : runoff::detail::soil_parameters)
      add(entry.name, inputs.catchment->setup.soil.*entry.member);
  }
  if (!with_design) return all;
  add("assimilate.method", config.assimilates_snow() ? method : "none");
  add("the count of perturbed variables", streams.size());
  add("run.conserve_mass", config.conserves_mass);
  add("run.output_hours", inputs.hours(inputs.output_steps));
  add("run.score_months", fmt::format("{:d}", fmt::join(config.is_scored, "")));
  return all;
}

void save_ensemble(CheckpointWriter& checkpoint, const EnsembleCase& inputs, std::int64_t step,
                   Ensemble& snow, const std::vector<Table>& waves, RunoffEnsemble* runoff) {
  const io::netcdf::Numbers clock = clock_attributes(inputs.clock);
  checkpoint.numbers.insert(checkpoint.numbers.end(), clock.begin(), clock.end());
  checkpoint.numbers.insert(checkpoint.numbers.end(),
                            {{"steps_done", step}, {"members", inputs.members()}});
  checkpoint.texts.insert(checkpoint.texts.end(),
                          {{"Conventions", "CF-1.8"},
                           {"title", "A restart of a snow ensemble"},
                           {"history", "skerry snow ensemble"},
                           {"time", io::format_time(inputs.time(step))},
                           {"seed", std::to_string(inputs.config.perturbation.seed)},
                           {"conserve_mass", inputs.config.conserves_mass ? "true" : "false"},
                           {"stations", station_list(inputs)},
                           {"left_out", left_out_list(inputs)}});
  const io::netcdf::Dimension cell{"cell", inputs.cells()};
  if (inputs.deck) {
    const io::ueb::Cells& cells = inputs.deck->simulated();
    checkpoint.add(
        {"cell", {cell}, io::netcdf::Type::int32, {{"long_name", "row * columns + column"}}},
        [&cells] { return std::vector<std::int32_t>(cells.begin(), cells.end()); });
  }
  // Each table is the variable PART_NAME([slot,] row, member).
  const auto add = [&](const std::string& part, const std::vector<Table>& tables,
                       const io::netcdf::Dimension& members) {
    for (const Table& table : tables) {
      const std::string name = part + "_" + table.name;
      const io::netcdf::Dimension row{(part == "river" ? name : part) + "_row", table.rows};
      io::netcdf::Definition variable{name,
                                      {part == "grid" ? cell : row, members},
                                      io::netcdf::Type::float64,
                                      {{"long_name", name}, {"units", table.units}}};
      if (table.slot)
        variable.dimensions.insert(variable.dimensions.begin(),
                                   {"slot", inputs.clock.steps_per_day});
      part == "grid" ? checkpoint.add_partitioned(variable, table.read, table.slot)
                     : checkpoint.add(variable, table.read, table.slot);
    }
  };
  const io::netcdf::Dimension member{"member", inputs.members()};
  add("waves", waves, member);
  for (const Ensemble::Group& group : snow.groups()) add(group.name, group.packs->state(), member);
  if (runoff != nullptr) {
    add("river", runoff->state(),
        {"particle", static_cast<std::int64_t>(runoff->filter->weights().size())});
    std::vector<double> values(correction_values);
    std::memcpy(values.data(), &runoff->filter->correction.state, values.size() * sizeof(double));
    checkpoint.add(
        {"river_correction",
         {{"correction_value", correction_values}},
         io::netcdf::Type::float64,
         {{"long_name", "last errors at the gauge, and sums of their products"}, {"units", "1"}}},
        [values] { return values; });
  }
}

}  // namespace skerry::workflows
