#include "workflows/snow/restart.hpp"

#include "io/time_text.hpp"
#include "snow/state.hpp"
#include "workflows/snow/stored_clock.hpp"

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace detail = snow::detail;
namespace netcdf = io::netcdf;

constexpr std::array<const char*, 2> extreme_names = {"day_lowest_temperature",
                                                      "day_highest_temperature"};

}  // namespace

SnowRestart::SnowRestart(const std::string& path, const SnowCase& snow_case)
    : CheckpointReader(path, format),
      notes_{stored_clock(file()), count("steps_done", 1e9),
             file().text("precision") == "single" ? Precision::float32 : Precision::float64,
             count("conserve_mass", 1) != 0, count("day_was_cut", 1) != 0} {
  const io::ueb::Deck& deck = snow_case.deck();
  SKERRY_REQUIRE(notes_.clock.steps_per_day == deck.steps_per_day &&
                     notes_.clock.utc_offset == deck.utc_offset,
                 path << ": it has steps of " << 24.0 / notes_.clock.steps_per_day
                      << " h and the UTC offset " << notes_.clock.utc_offset << ", but "
                      << deck.files[0] << " has " << 24.0 / deck.steps_per_day << " h and "
                      << deck.utc_offset);
  const io::ueb::Watershed& watershed = snow_case.watershed();
  SKERRY_REQUIRE(count("rows") == watershed.rows() && count("columns") == watershed.columns() &&
                     count("cells") >= static_cast<std::int64_t>(snow_case.simulated().size()),
                 path << ": it has " << count("cells") << " cells of a grid of " << count("rows")
                      << " x " << count("columns") << ", but the deck simulates "
                      << snow_case.simulated().size() << " of " << watershed.rows() << " x "
                      << watershed.columns());
  if (snow_case.own().empty()) return;
  const std::vector<double> cells = file().read(file().require("cell"));
  auto found = cells.begin();
  for (const std::int64_t cell : snow_case.own()) {
    found = std::find(found, cells.end(), static_cast<double>(cell));
    SKERRY_REQUIRE(found != cells.end(), path << ": it has other cells than the deck, from "
                                              << watershed.describe(cell) << " on");
    places_.push_back(found - cells.begin());
  }
}

DayExtremes SnowRestart::extremes() const {
  if (!file().find(extreme_names[0])) return {};
  return {rows(extreme_names[0], {}, places_), rows(extreme_names[1], {}, places_)};
}

void SnowRestart::load(detail::Runner& runner) const {
  for (int column = 0; column < detail::state_columns(notes_.clock.steps_per_day); ++column) {
    const detail::StateColumn state = detail::state_column(column, notes_.clock.steps_per_day);
    runner.set_state(column, rows(state.name, state.slot, places_).data());
  }
}

void SnowRestart::save(CheckpointWriter& file, const SnowCase& snow_case, const RestartNotes& notes,
                       const detail::Runner& runner, const std::optional<DayExtremes>& extremes) {
  const io::ueb::Cells& cells = snow_case.simulated();
  const netcdf::Dimension cell{"cell", static_cast<std::int64_t>(cells.size())};
  const Time time = detail::Timeline::of(notes.clock)[notes.steps_done];
  file.texts.insert(file.texts.end(),
                    {{"time", io::format_time(time)},
                     {"precision", notes.precision == Precision::float32 ? "single" : "double"}});
  for (const netcdf::Number& number : clock_attributes(notes.clock)) file.numbers.push_back(number);
  file.numbers.insert(file.numbers.end(), {{"steps_done", notes.steps_done},
                                           {"conserve_mass", notes.conserve_mass},
                                           {"day_was_cut", notes.day_was_cut},
                                           {"rows", snow_case.watershed().rows()},
                                           {"columns", snow_case.watershed().columns()},
                                           {"cells", cell.length}});
  file.add({"cell", {cell}, netcdf::Type::int32, {{"long_name", "row * columns + column"}}},
           [&cells] { return std::vector<std::int32_t>(cells.begin(), cells.end()); });
  const int steps_per_day = notes.clock.steps_per_day;
  for (int column = 0; column < detail::state_columns(steps_per_day); ++column) {
    const detail::StateColumn state = detail::state_column(column, steps_per_day);
    netcdf::Definition variable{
        state.name, {cell}, netcdf::Type::float64, {{"units", state.units}}};
    if (state.slot) variable.dimensions = {{"slot", steps_per_day}, cell};
    file.add_partitioned(
        variable, [&runner, column] { return runner.state(column); }, state.slot);
  }
  for (std::size_t k = 0; extremes && k < extreme_names.size(); ++k) {
    std::vector<double> own = k == 0 ? extremes->lowest : extremes->highest;
    if (own.size() == 1) own.resize(snow_case.own().size(), double{own[0]});
    file.add_partitioned({extreme_names[k], {cell}, netcdf::Type::float64, {{"units", "degC"}}},
                         [own] { return own; });
  }
}

}  // namespace skerry::workflows
