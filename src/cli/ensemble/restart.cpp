#include "cli/ensemble/restart.hpp"

#include "cli/ensemble/layouts.hpp"
#include "cli/snow/stored_clock.hpp"
#include "io/time_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace skerry::cli {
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

EnsembleRestart::EnsembleRestart(const std::string& path) : file_(path) { format.require(file_); }

Continuation EnsembleRestart::continuation() const {
  const std::string text = file_.text("seed");
  std::uint64_t seed = 0;
  SKERRY_REQUIRE(std::from_chars(text.data(), text.data() + text.size(), seed).ec == std::errc(),
                 file_.path() << ": the attribute seed is missing or damaged");
  return {stored_clock(file_),
          static_cast<std::int64_t>(stored_number(file_, "steps_done", 0, 0x1p30)), seed};
}

void EnsembleRestart::require_suits(const Scene& scene) const {
  const double members = stored_number(file_, "members", 1, 1e9);
  SKERRY_REQUIRE(members == scene.members(), file_.path() << ": it has " << members
                                                          << " members, but " << scene.config.path
                                                          << " has " << scene.members());
  SKERRY_REQUIRE(file_.text("stations") == station_list(scene),
                 file_.path() << ": it has other stations than " << scene.config.path
                              << ", or another order of them");
  const auto cell = file_.find("cell");
  const std::vector<double> cells = cell ? file_.read(*cell) : std::vector<double>{};
  SKERRY_REQUIRE(static_cast<std::int64_t>(cells.size()) == scene.cells() &&
                     (cells.empty() ||
                      std::equal(cells.begin(), cells.end(), scene.deck->simulated().begin())),
                 file_.path() << ": its " << cells.size() << " cells are not the " << scene.cells()
                              << " of " << scene.config.path);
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

bool EnsembleRestart::load_group(const Scene& scene, Population& population,
                                 const Population::Group& group) const {
  // Runs that leave one out and are new go on from the open loop, which has seen no station.
  const bool has_same_runs = file_.text("left_out") == left_out_list(scene);
  const auto stations = static_cast<std::int64_t>(group.stations.size());
  bool has_noise = true;
  for (const Table& table : group.packs->state()) {
    const std::string name = group.name + "_" + table.name;
    if (is_noise(table) && !file_.find(name)) {
      has_noise = false;
      continue;
    }
    const bool is_whole = group.is_grid() || has_same_runs;
    std::vector<double> values =
        read(name, table, group.is_grid() ? population.own_cells().first : 0,
             is_whole ? table.rows : (main_run + 1) * stations, scene.members());
    const std::vector<double> open_loop(values.begin(),
                                        values.begin() + stations * scene.members());
    for (std::size_t k = 0; !is_whole && k < scene.left_out.size(); ++k)
      values.insert(values.end(), open_loop.begin(), open_loop.end());
    table.write(values.data());
  }
  return has_noise;
}

bool EnsembleRestart::load(const Scene& scene, Population& population, River* river,
                           Warnings& warnings) const {
  bool has_noise = true;
  for (const Population::Group& group : population.groups())
    has_noise = load_group(scene, population, group) && has_noise;
  for (const Table& table : population.noise().state()) {
    const auto variable = file_.find("waves_" + table.name);
    has_noise = has_noise && variable && variable->dimensions.at(0).length == table.rows;
    if (has_noise) table.write(read(variable->name, table, 0, table.rows, scene.members()).data());
  }
  if (!has_noise)
    warnings.push_back(file_.path() +
                       ": its noise does not suit [perturb] and the method, so that starts afresh");
  if (river == nullptr) return has_noise;
  if (!file_.find("river_soil")) {
    warnings.push_back(file_.path() +
                       ": it has no soil and no river, so those start from their initial stores");
    return has_noise;
  }
  const auto particles = static_cast<std::int64_t>(river->filter().weights().size());
  for (const Table& table : river->state()) {
    const auto variable = file_.find("river_" + table.name);
    // Without this, only the gauge's mean that spans the restart goes unused.
    if (table.name == "recent_discharge" &&
        (!variable || variable->dimensions.at(0).length != table.rows))
      continue;
    SKERRY_REQUIRE(
        variable && variable->dimensions.size() == 2 &&
            variable->dimensions[0].length == table.rows &&
            variable->dimensions[1].length == particles,
        file_.path() << ": its river has other particles, routing or steps than [runoff] in "
                     << scene.config.path);
    table.write(read(variable->name, table, 0, table.rows, particles).data());
  }
  return has_noise;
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
    file.emplace(scene.config.output_path("restart.nc"), variables,
                 netcdf::Attributes{{"format", format.name},
                                    {"source", session.origin()},
                                    {"time", io::format_time(scene.time(step))},
                                    {"seed", std::to_string(scene.config.perturbation.seed)},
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

}  // namespace skerry::cli
