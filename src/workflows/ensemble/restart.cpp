#include "workflows/ensemble/restart.hpp"

#include "io/time_text.hpp"
#include "workflows/ensemble/layouts.hpp"
#include "workflows/snow/stored_clock.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace skerry::workflows {
namespace {

namespace netcdf = io::netcdf;
using ensemble::Table;

constexpr StoredFormat format{"skerry snow ensemble restart", 1};

/// A line for each, that says whether it has weather of its own.
std::string station_list(const Scene& scene) {
  std::vector<std::string> lines;
  for (const Station& station : scene.stations)
    lines.push_back((station.report ? "own " : "copy ") + station.id);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string left_out_list(const Scene& scene) {
  return fmt::format("{}", fmt::join(scene.left_out, " "));
}

bool is_noise(const Table& table) { return table.name.rfind("held_", 0) == 0; }

/// Tables that are stored as the variables PREFIX_NAME(slot, PREFIX_row, member).
struct Part {
  std::string prefix;
  std::vector<Table> tables;
  netcdf::Dimension members;
  bool is_shared;  ///< among the ranks, else each has all of it
};

void define(const Part& part, const Scene& scene, std::vector<netcdf::Definition>& variables) {
  for (const Table& table : part.tables) {
    if (table.slot > 0) continue;
    const std::string name = part.prefix + "_" + table.name;
    const netcdf::Dimension rows =
        part.is_shared
            ? netcdf::Dimension{"cell", scene.cells()}
            : netcdf::Dimension{(part.prefix == "river" ? name : part.prefix) + "_row", table.rows};
    variables.push_back(
        {name, {rows, part.members}, netcdf::Type::float64, {{"units", table.units}}});
    if (table.slot)
      variables.back().dimensions = {{"slot", scene.clock.steps_per_day}, rows, part.members};
  }
}

}  // namespace

EnsembleRestart::EnsembleRestart(const std::string& path) : file_(path) {
  format.require(file_);
  if (const auto cell = file_.find("cell")) cells_ = file_.read(*cell);
}

Continuation EnsembleRestart::continuation() const {
  const std::string text = file_.text("seed");
  std::uint64_t seed = 0;
  SKERRY_REQUIRE(std::from_chars(text.data(), text.data() + text.size(), seed).ec == std::errc(),
                 file_.path() << ": the attribute seed is missing or damaged");
  Continuation continuation{
      stored_clock(file_),
      static_cast<std::int64_t>(stored_number(file_, "steps_done", 0, 0x1p30)),
      seed,
      {},
      {}};
  for (const std::string name : snow::detail::perturbed_names) {
    const auto waves = file_.find("waves_" + name);
    if (waves && !waves->dimensions.empty())
      continuation.waves =
          static_cast<int>(clamp<std::int64_t>(waves->dimensions[0].length / 2, 1, 65536));
  }
  if (const std::string physics = file_.text("conserve_mass"); !physics.empty())
    continuation.conserves_mass = physics == "true";
  return continuation;
}

void EnsembleRestart::require_suits(const Scene& scene) const {
  const double members = stored_number(file_, "members", 1, 1e9);
  SKERRY_REQUIRE(members == scene.members(), file_.path() << ": it has " << members
                                                          << " members, but " << scene.config.path
                                                          << " has " << scene.members());
  SKERRY_REQUIRE(file_.text("stations") == station_list(scene),
                 file_.path() << ": it has other stations than " << scene.config.path
                              << ", or another order of them");
  SKERRY_REQUIRE(
      scene.deck ? std::is_sorted(cells_.begin(), cells_.end()) &&
                       std::includes(cells_.begin(), cells_.end(), scene.deck->simulated().begin(),
                                     scene.deck->simulated().end())
                 : cells_.empty(),
      file_.path() << ": its " << cells_.size() << " cells are not the " << scene.cells() << " of "
                   << scene.config.path);
}

std::vector<double> EnsembleRestart::read(const std::string& name, const Table& table,
                                          std::int64_t first_row, std::int64_t rows,
                                          std::int64_t members) const {
  const netcdf::Variable variable = file_.require(name);
  std::vector<std::size_t> start = {static_cast<std::size_t>(first_row), 0};
  std::vector<std::size_t> count = {static_cast<std::size_t>(rows),
                                    static_cast<std::size_t>(members)};
  if (table.slot) {
    start.insert(start.begin(), *table.slot);
    count.insert(count.begin(), 1);
  }
  SKERRY_REQUIRE(
      variable.dimensions.size() == start.size() && variable.dimensions.back().length == members,
      file_.path() << ": " << name << " has the wrong shape");
  std::vector<double> values =
      rows > 0 ? file_.read(variable, start, count) : std::vector<double>{};
  SKERRY_REQUIRE(
      std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); }),
      file_.path() << ": " << name << " is not finite");
  return values;
}

std::int64_t EnsembleRestart::row_of(const Scene& scene, std::int64_t cell) const {
  return std::lower_bound(cells_.begin(), cells_.end(), scene.deck->simulated()[cell]) -
         cells_.begin();
}

std::vector<double> EnsembleRestart::read_grid(const Scene& scene, const Table& table,
                                               ensemble::CellRange own) const {
  if (own.count == 0) return {};
  const int members = scene.members();
  const std::int64_t first = row_of(scene, own.first);
  const std::vector<double> stored =
      read("grid_" + table.name, table, first, row_of(scene, own.first + own.count - 1) - first + 1,
           members);
  std::vector<double> values(own.count * members);
  for (std::int64_t cell = 0; cell < own.count; ++cell)
    std::copy_n(&stored[(row_of(scene, own.first + cell) - first) * members], members,
                &values[cell * members]);
  return values;
}

std::vector<double> EnsembleRestart::read_stations(const Scene& scene, const Table& table,
                                                   const Population::Group& group) const {
  const std::string name = group.name + "_" + table.name;
  if (file_.text("left_out") == left_out_list(scene))
    return read(name, table, 0, table.rows, scene.members());
  // Runs that leave one out and are new go on from the open loop, which has seen no station.
  const auto stations = static_cast<std::int64_t>(group.stations.size());
  std::vector<double> values = read(name, table, 0, (main_run + 1) * stations, scene.members());
  const std::vector<double> open_loop(values.begin(), values.begin() + stations * scene.members());
  for (std::size_t k = 0; k < scene.left_out.size(); ++k)
    values.insert(values.end(), open_loop.begin(), open_loop.end());
  return values;
}

void EnsembleRestart::load_waves(const Scene& scene, Population& population) const {
  // A fresh draw is conditioned on each stored field in turn, which keeps their correlations.
  population.noise().draw(scene.period.first - 1, 1, true);
  const std::vector<Table> tables = population.noise().state();
  const std::vector<std::uint32_t> streams = scene.config.perturbation.noise_model().streams;
  auto covariances = scene.config.perturbation.correlations;
  for (const std::uint32_t stream : streams) covariances[stream][stream] = 1;
  std::vector<std::vector<double>> fields;
  fields.reserve(tables.size());
  for (const Table& table : tables) fields.push_back(table.read());
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const std::string name = "waves_" + tables[k].name;
    if (!file_.find(name)) continue;
    std::vector<double> stored = read(name, tables[k], 0, tables[k].rows, scene.members());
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

bool EnsembleRestart::has_held_noise(Population& population) const {
  const Population::Group& group = population.groups()[0];
  const std::vector<Table> tables = group.packs->state();
  return std::all_of(tables.begin(), tables.end(), [&](const Table& table) {
    return !is_noise(table) || file_.find(group.name + "_" + table.name);
  });
}

void EnsembleRestart::load_snow(const Scene& scene, Population& population) const {
  for (const Population::Group& group : population.groups()) {
    for (const Table& table : group.packs->state()) {
      if (is_noise(table) && !file_.find(group.name + "_" + table.name)) continue;
      table.write((group.is_grid() ? read_grid(scene, table, population.own_cells())
                                   : read_stations(scene, table, group))
                      .data());
    }
  }
}

void EnsembleRestart::load_river(const Scene& scene, River& river) const {
  const auto particles = static_cast<std::int64_t>(river.filter().weights().size());
  for (const Table& table : river.state()) {
    const auto variable = file_.find("river_" + table.name);
    // Without this, only the gauge's mean that spans the restart goes unused.
    if (table.name == "recent_discharge" &&
        (!variable || variable->dimensions.at(0).length != table.rows))
      continue;
    // On a network a row is part * cells + cell, and the file may have more cells than the scene.
    const bool is_by_cell =
        !scene.config.runoff->network.empty() && (table.name == "soil" || table.name == "volumes");
    const auto stored_cells = static_cast<std::int64_t>(cells_.size());
    const std::int64_t rows = is_by_cell ? table.rows / scene.cells() * stored_cells : table.rows;
    SKERRY_REQUIRE(
        variable && variable->dimensions.size() == 2 && variable->dimensions[0].length == rows &&
            variable->dimensions[1].length == particles,
        file_.path() << ": its river has other particles, routing or steps than [runoff] in "
                     << scene.config.path);
    const std::vector<double> stored = read(variable->name, table, 0, rows, particles);
    std::vector<double> values(table.rows * particles);
    for (std::int64_t row = 0; row < table.rows; ++row) {
      const std::int64_t from =
          is_by_cell ? row / scene.cells() * stored_cells + row_of(scene, row % scene.cells())
                     : row;
      std::copy_n(&stored[from * particles], particles, &values[row * particles]);
    }
    table.write(values.data());
  }
}

void write_restart(const Session& session, const Scene& scene, std::int64_t step,
                   Population& population, River* river) {
  const netcdf::Dimension member{"member", scene.members()};
  std::vector<Part> parts = {{"waves", population.noise().state(), member, false}};
  for (const Population::Group& group : population.groups())
    parts.push_back({group.name, group.packs->state(), member, group.is_grid()});
  if (river != nullptr && session.is_root()) {
    parts.push_back({"river",
                     river->state(),
                     {"particle", static_cast<std::int64_t>(river->filter().weights().size())},
                     false});
  }
  const Communicator& ranks = session.ranks();
  std::optional<netcdf::Writer> file;
  const auto write = [&](const Part& part, const Table& table, const std::vector<double>& values) {
    file->write(part.prefix + "_" + table.name, table.slot.value_or(0),
                table.slot ? 1 : static_cast<std::int64_t>(values.size()) / part.members.length,
                values.data());
  };
  session.on_root([&] {
    std::vector<netcdf::Definition> variables;
    if (scene.deck)
      variables.push_back({"cell",
                           {{"cell", scene.cells()}},
                           netcdf::Type::int32,
                           {{"long_name", "row * columns + column"}}});
    for (const Part& part : parts) define(part, scene, variables);
    netcdf::Numbers numbers = clock_attributes(scene.clock);
    numbers.insert(
        numbers.end(),
        {{"format_version", format.version}, {"steps_done", step}, {"members", scene.members()}});
    file.emplace(
        scene.config.output_path("restart.nc"), variables,
        netcdf::Attributes{{"format", format.name},
                           {"source", session.origin()},
                           {"time", io::format_time(scene.time(step))},
                           {"seed", std::to_string(scene.config.perturbation.seed)},
                           {"conserve_mass", scene.config.conserves_mass ? "true" : "false"},
                           {"stations", station_list(scene)},
                           {"left_out", left_out_list(scene)}},
        numbers);
    if (scene.deck)
      file->write(
          "cell", 0, scene.cells(),
          std::vector<std::int32_t>(scene.deck->simulated().begin(), scene.deck->simulated().end())
              .data());
    for (const Part& part : parts) {
      for (std::size_t k = 0; k < part.tables.size() && !part.is_shared; ++k)
        write(part, part.tables[k], part.tables[k].read());
    }
  });
  for (const Part& part : parts) {
    for (std::size_t k = 0; k < part.tables.size() && part.is_shared; ++k) {
      const std::vector<double> values = ranks.gather(part.tables[k].read());
      session.on_root([&] { write(part, part.tables[k], values); });
    }
  }
  session.on_root([&] { file->commit(); });
}

}  // namespace skerry::workflows
