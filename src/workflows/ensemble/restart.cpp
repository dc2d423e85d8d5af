#include "workflows/ensemble/restart.hpp"

#include "io/time_text.hpp"
#include "runoff/checks.hpp"
#include "workflows/snow/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <numeric>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using ensemble::Table;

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

std::vector<std::int64_t> first_rows(std::int64_t count) {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

RestartHeader EnsembleRestart::header() const {
  const std::string text = file().text("seed");
  RestartHeader header{stored_clock(file()), count("steps_done", 0x1p30), 0, {}, {}};
  SKERRY_REQUIRE(
      std::from_chars(text.data(), text.data() + text.size(), header.seed).ec == std::errc(),
      path() << ": the attribute seed is missing or damaged");
  for (const std::string name : snow::detail::perturbed_names) {
    const auto waves = file().find("waves_" + name);
    if (waves && !waves->dimensions.empty())
      header.waves =
          static_cast<int>(clamp<std::int64_t>(waves->dimensions[0].length / 2, 1, 65536));
  }
  if (const std::string physics = file().text("conserve_mass"); !physics.empty())
    header.conserves_mass = physics == "true";
  return header;
}

void EnsembleRestart::match(const EnsembleCase& inputs) {
  case_ = &inputs;
  const std::string& config = inputs.config.path;
  SKERRY_REQUIRE(count("members") == inputs.members(), path() << ": it has " << count("members")
                                                              << " members, but " << config
                                                              << " has " << inputs.members());
  SKERRY_REQUIRE(
      file().text("stations") == station_list(inputs),
      path() << ": it has other stations than " << config << ", or another order of them");
  const std::vector<double> stored = list("cell");
  const io::ueb::Cells wanted = inputs.deck ? inputs.deck->simulated() : io::ueb::Cells{};
  stored_cells_ = static_cast<std::int64_t>(stored.size());
  SKERRY_REQUIRE(stored.empty() == wanted.empty() && std::is_sorted(stored.begin(), stored.end()) &&
                     std::includes(stored.begin(), stored.end(), wanted.begin(), wanted.end()),
                 path() << ": its " << stored_cells_ << " cells are not the " << wanted.size()
                        << " of " << config);
  for (const std::int64_t cell : wanted)
    cell_rows_.push_back(std::lower_bound(stored.begin(), stored.end(), cell) - stored.begin());
}

void EnsembleRestart::load_waves(Ensemble& snow) const {
  // A fresh draw is conditioned on each stored field in turn, which keeps their correlations.
  snow.noise().draw(case_->period.first - 1, 1, true);
  const std::vector<Table> tables = snow.noise().state();
  const std::vector<std::uint32_t> streams = case_->config.perturbation.noise_model().streams;
  auto covariances = case_->config.perturbation.correlations;
  for (const std::uint32_t stream : streams) covariances[stream][stream] = 1;
  std::vector<std::vector<double>> fields;
  fields.reserve(tables.size());
  for (const Table& table : tables) fields.push_back(table.read());
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const std::string name = "waves_" + tables[k].name;
    if (!file().find(name)) continue;
    std::vector<double> stored = rows(name, {}, first_rows(tables[k].rows), case_->members());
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

bool EnsembleRestart::has_held_noise(Ensemble& snow) const {
  const Ensemble::Group& group = snow.groups()[0];
  const std::vector<Table> tables = group.packs->state();
  return std::all_of(tables.begin(), tables.end(), [&](const Table& table) {
    return !is_noise(table) || file().find(group.name + "_" + table.name);
  });
}

void EnsembleRestart::load_snow(Ensemble& snow) const {
  const auto own = cell_rows_.begin() + snow.own_cells().first;
  const bool has_same_runs = file().text("left_out") == left_out_list(*case_);
  for (const Ensemble::Group& group : snow.groups()) {
    const auto stations = static_cast<std::int64_t>(group.stations.size());
    const std::vector<std::int64_t> wanted =
        group.is_grid() ? std::vector(own, own + group.cells)
                        : first_rows(has_same_runs ? group.cells : (main_run + 1) * stations);
    for (const Table& table : group.packs->state()) {
      const std::string name = group.name + "_" + table.name;
      if (is_noise(table) && !file().find(name)) continue;
      std::vector<double> values = rows(name, table.slot, wanted, case_->members());
      // Runs that leave one out and are new go on from the open loop, which has seen no station.
      const std::size_t stored = values.size();
      values.resize(group.cells * case_->members());
      for (std::size_t at = stored; at < values.size(); ++at)
        values[at] = values[at % (stations * case_->members())];
      table.write(values.data());
    }
  }
}

void EnsembleRestart::load_runoff(RunoffEnsemble& runoff) const {
  const auto particles = static_cast<std::int64_t>(runoff.filter().weights().size());
  for (const Table& table : runoff.state()) {
    const auto variable = file().find("river_" + table.name);
    // Without this, only the gauge's mean that spans the restart goes unused.
    if (table.name == "recent_discharge" &&
        (!variable || variable->dimensions.at(0).length != table.rows))
      continue;
    std::vector<std::int64_t> wanted = first_rows(table.rows);
    std::int64_t stored_rows = table.rows;
    // On a network a row is part * cells + cell, and the file may have more cells than the case.
    if (!case_->config.runoff->network.empty() &&
        (table.name == "soil" || table.name == "volumes")) {
      stored_rows = table.rows / case_->cells() * stored_cells_;
      for (std::int64_t& row : wanted)
        row = row / case_->cells() * stored_cells_ + cell_rows_[row % case_->cells()];
    }
    SKERRY_REQUIRE(variable && variable->dimensions.size() == 2 &&
                       variable->dimensions[0].length == stored_rows &&
                       variable->dimensions[1].length == particles,
                   path() << ": its river has other particles, routing or steps than [runoff] in "
                          << case_->config.path);
    table.write(rows(variable->name, {}, wanted, particles).data());
  }
}

RunParameters ensemble_parameters(const EnsembleCase& inputs, const CatchmentCase* catchment,
                                  bool with_design) {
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
  if (catchment != nullptr) {
    for (const auto& entry : runoff::detail::soil_parameters)
      add(entry.name, catchment->setup.soil.*entry.member);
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
                   Ensemble& snow, RunoffEnsemble* runoff) {
  const netcdf::Numbers clock = clock_attributes(inputs.clock);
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
  const netcdf::Dimension cell{"cell", inputs.cells()};
  if (inputs.deck) {
    const io::ueb::Cells& cells = inputs.deck->simulated();
    checkpoint.add({"cell", {cell}, netcdf::Type::int32, {{"long_name", "row * columns + column"}}},
                   [&cells] { return std::vector<std::int32_t>(cells.begin(), cells.end()); });
  }
  // Each table is the variable PART_NAME([slot,] row, member).
  const auto add = [&](const std::string& part, const std::vector<Table>& tables,
                       const netcdf::Dimension& members) {
    for (const Table& table : tables) {
      const std::string name = part + "_" + table.name;
      const netcdf::Dimension row{(part == "river" ? name : part) + "_row", table.rows};
      netcdf::Definition variable{name,
                                  {part == "grid" ? cell : row, members},
                                  netcdf::Type::float64,
                                  {{"long_name", name}, {"units", table.units}}};
      if (table.slot)
        variable.dimensions.insert(variable.dimensions.begin(),
                                   {"slot", inputs.clock.steps_per_day});
      part == "grid" ? checkpoint.add_partitioned(variable, table.read, table.slot)
                     : checkpoint.add(variable, table.read, table.slot);
    }
  };
  const netcdf::Dimension member{"member", inputs.members()};
  add("waves", snow.noise().state(), member);
  for (const Ensemble::Group& group : snow.groups()) add(group.name, group.packs->state(), member);
  if (runoff != nullptr) {
    add("river", runoff->state(),
        {"particle", static_cast<std::int64_t>(runoff->filter().weights().size())});
  }
}

}  // namespace skerry::workflows
