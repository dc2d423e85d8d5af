#include "workflows/snow/restart.hpp"

#include "io/time_text.hpp"
#include "snow/state.hpp"
#include "workflows/snow/stored_clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace skerry::workflows {
namespace {

namespace detail = snow::detail;
namespace netcdf = io::netcdf;

constexpr netcdf::StoredFormat format{"skerry snow restart", 1};
constexpr std::array<const char*, 2> extreme_names = {"day_lowest_temperature",
                                                      "day_highest_temperature"};

std::string as_text(const WrittenOutputs& outputs) {
  std::ostringstream text;
  for (const auto& [name, written] : outputs) {
    text << std::quoted(name) << ' ' << written.amount << ' ' << written.checksum << '\n';
  }
  return text.str();
}

WrittenOutputs outputs_from(const std::string& attribute) {
  WrittenOutputs outputs;
  std::istringstream text(attribute);
  std::string name;
  for (io::ueb::Written written; text >> std::quoted(name) >> written.amount >> written.checksum;) {
    outputs[name] = written;
  }
  return outputs;
}

std::vector<netcdf::Definition> definitions(std::int64_t cells, int steps_per_day,
                                            bool has_extremes) {
  const netcdf::Dimension cell{"cell", cells};
  std::vector<netcdf::Definition> all = {
      {"cell", {cell}, netcdf::Type::int32, {{"long_name", "row * columns + column"}}}};
  for (int column = 0; column < detail::state_columns(steps_per_day); ++column) {
    const detail::StateColumn state = detail::state_column(column, steps_per_day);
    if (state.slot > 0) continue;
    all.push_back({state.name, {cell}, netcdf::Type::float64, {{"units", state.units}}});
    if (state.slot) all.back().dimensions = {{"slot", steps_per_day}, cell};
  }
  for (const char* name : extreme_names) {
    if (has_extremes) all.push_back({name, {cell}, netcdf::Type::float64, {{"units", "degC"}}});
  }
  return all;
}

}  // namespace

Restart::Restart(const std::string& path, const SnowCase& snow_case)
    : file_(path), case_(snow_case) {
  format.require(file_);
  const auto number = [&](const char* name, double lowest, double highest) {
    return stored_number(file_, name, lowest, highest);
  };
  notes_ = {stored_clock(file_),
            static_cast<std::int64_t>(number("steps_done", 0, 1e9)),
            file_.text("precision") == "single" ? Precision::float32 : Precision::float64,
            number("conserve_mass", 0, 1) != 0,
            number("day_was_cut", 0, 1) != 0,
            outputs_from(file_.text("outputs"))};

  const io::ueb::Deck& deck = case_.deck();
  SKERRY_REQUIRE(notes_.clock.steps_per_day == deck.steps_per_day &&
                     notes_.clock.utc_offset == deck.utc_offset,
                 path << ": it has steps of " << 24.0 / notes_.clock.steps_per_day
                      << " h and the UTC offset " << notes_.clock.utc_offset << ", but "
                      << deck.files[0] << " has " << 24.0 / deck.steps_per_day << " h and "
                      << deck.utc_offset);
  const io::ueb::Watershed& watershed = case_.watershed();
  const auto count = [&](const char* name) {
    return static_cast<std::int64_t>(number(name, 0, 0x1p31));
  };
  SKERRY_REQUIRE(count("rows") == watershed.rows() && count("columns") == watershed.columns() &&
                     count("cells") >= static_cast<std::int64_t>(case_.simulated().size()),
                 path << ": it has " << count("cells") << " cells of a grid of " << count("rows")
                      << " x " << count("columns") << ", but the deck simulates "
                      << case_.simulated().size() << " of " << watershed.rows() << " x "
                      << watershed.columns());
  if (case_.own().empty()) return;
  const std::vector<double> cells = file_.read(file_.require("cell"));
  auto found = cells.begin();
  for (const std::int64_t cell : case_.own()) {
    found = std::find(found, cells.end(), static_cast<double>(cell));
    SKERRY_REQUIRE(found != cells.end(), path << ": it has other cells than the deck, from "
                                              << watershed.describe(cell) << " on");
    places_.push_back(found - cells.begin());
  }
}

std::vector<double> Restart::own_values(const std::string& name, std::optional<int> slot) const {
  if (places_.empty()) return {};
  std::vector<std::size_t> start = {static_cast<std::size_t>(places_[0])};
  std::vector<std::size_t> count = {static_cast<std::size_t>(places_.back() + 1 - places_[0])};
  if (slot) {
    start.insert(start.begin(), *slot);
    count.insert(count.begin(), 1);
  }
  const netcdf::Variable variable = file_.require(name);
  SKERRY_REQUIRE(variable.dimensions.size() == start.size(),
                 file_.path() << ": " << name << " has the wrong shape");
  std::vector<double> values = file_.read(variable, start, count);
  for (std::size_t k = 0; k < places_.size(); ++k) {
    values[k] = values[places_[k] - places_[0]];
    SKERRY_REQUIRE(std::isfinite(values[k]),
                   file_.path() << ", " << case_.watershed().describe(case_.own()[k]) << ": "
                                << name << " is not finite");
  }
  values.resize(places_.size());
  return values;
}

DayExtremes Restart::extremes() const {
  if (!file_.find(extreme_names[0])) return {};
  return {own_values(extreme_names[0]), own_values(extreme_names[1])};
}

void Restart::load(detail::Runner& runner) const {
  for (int column = 0; column < detail::state_columns(notes_.clock.steps_per_day); ++column) {
    const detail::StateColumn state = detail::state_column(column, notes_.clock.steps_per_day);
    runner.set_state(column, own_values(state.name, state.slot).data());
  }
}

void write_restart(const std::string& path, const Communicator& ranks, const SnowCase& snow_case,
                   const RestartNotes& notes, const detail::Runner& runner,
                   const std::optional<DayExtremes>& extremes, const std::string& origin) {
  const auto cells = static_cast<std::int64_t>(snow_case.simulated().size());
  const int steps_per_day = notes.clock.steps_per_day;
  const detail::Timeline timeline = detail::Timeline::of(notes.clock);
  std::optional<netcdf::Writer> file;
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    netcdf::Numbers numbers = clock_attributes(notes.clock);
    numbers.insert(numbers.end(), {{"format_version", format.version},
                                   {"steps_done", notes.steps_done},
                                   {"conserve_mass", notes.conserve_mass},
                                   {"day_was_cut", notes.day_was_cut},
                                   {"rows", snow_case.watershed().rows()},
                                   {"columns", snow_case.watershed().columns()},
                                   {"cells", cells}});
    file.emplace(path,
                 cells > 0 ? definitions(cells, steps_per_day, extremes.has_value())
                           : std::vector<netcdf::Definition>{},
                 netcdf::Attributes{
                     {"format", format.name},
                     {"source", origin},
                     {"time", io::format_time(timeline[notes.steps_done])},
                     {"precision", notes.precision == Precision::float32 ? "single" : "double"},
                     {"outputs", as_text(notes.outputs)}},
                 numbers);
    const std::vector<std::int32_t> indices(snow_case.simulated().begin(),
                                            snow_case.simulated().end());
    if (cells > 0) file->write("cell", 0, cells, indices.data());
  });
  const auto write = [&](const char* name, std::optional<int> slot, std::vector<double> own) {
    if (own.size() == 1) own.resize(snow_case.own().size(), double{own[0]});
    const std::vector<double> all = ranks.gather(std::move(own));
    ranks.together([&] {
      if (file && cells > 0) file->write(name, slot.value_or(0), slot ? 1 : cells, all.data());
    });
  };
  for (int column = 0; column < detail::state_columns(steps_per_day); ++column) {
    const detail::StateColumn state = detail::state_column(column, steps_per_day);
    write(state.name, state.slot, runner.state(column));
  }
  if (extremes) {
    write(extreme_names[0], {}, extremes->lowest);
    write(extreme_names[1], {}, extremes->highest);
  }
  ranks.together([&] {
    if (file) file->commit();
  });
}

}  // namespace skerry::workflows
