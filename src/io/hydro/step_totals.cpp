#include "io/hydro/step_totals.hpp"

#include "io/csv_columns.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::io::hydro {

StepTotals read_step_totals(const std::string& path, const std::vector<std::string>& names,
                            UtcOffset clock) {
  constexpr double most = 5000;  // [mm]; more than has ever fallen in a day
  const auto depth = [](const std::string& name) { return Quantity{{name}, {"mm", "mm/h"}}; };
  CsvTable table(
      path,
      [&](const CsvTable& t) {
        return TimeColumns::are_in(t) &&
               std::all_of(names.begin(), names.end(),
                           [&](const std::string& name) { return depth(name).is_in(t); });
      },
      fmt::format("time, {}_mm", fmt::join(names, "_mm, ")));
  TimeColumns times(table);
  std::vector<Column> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(depth(name).find(table).value());

  StepTotals totals{clock, {}, 24, std::vector<std::vector<double>>(names.size())};
  for (std::int64_t step = 0; table.next_row(); ++step) {
    const Time time = times.on(totals.clock);
    if (step == 0) totals.start = time;
    const Time before = totals.time(step - 1);
    const double hours =
        std::round(3600 * hours_between(step == 1 ? totals.start : before, time)) / 3600;
    if (step == 1) totals.step_hours = hours;
    SKERRY_REQUIRE(step == 0 || hours > 0, table.place()
                                               << ": time " << format_time(time)
                                               << (hours == 0 ? " repeats the row before"
                                                              : " is earlier than the row before"));
    SKERRY_REQUIRE(totals.step_hours >= 1 && totals.step_hours <= 24,
                   table.place() << ": time has a step of " << hours << " h, but needs 1 to 24 h");
    SKERRY_REQUIRE(step == 0 || hours == totals.step_hours,
                   table.place() << ": time " << format_time(time)
                                 << " leaves a gap or an uneven step: it is " << hours
                                 << " h after the row before, not " << totals.step_hours);
    for (std::size_t k = 0; k < names.size(); ++k) {
      const double value = columns[k].convert(table.number(columns[k].index));
      SKERRY_REQUIRE(value >= 0 && value <= most,
                     table.place() << ": " << table.headings()[columns[k].index] << " is " << value
                                   << (value < 0 ? ", but must not be negative"
                                                 : ", which can only be a fill value"));
      totals.columns[k].push_back(value);
    }
  }
  SKERRY_REQUIRE(totals.steps() > 0, table.place() << ": there are no rows below the header");
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (columns[k].unit == "mm") continue;
    for (double& rate : totals.columns[k]) rate *= totals.step_hours;
  }
  return totals;
}

}  // namespace skerry::io::hydro
