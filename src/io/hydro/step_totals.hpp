#pragma once

#include "io/time_text.hpp"

#include <string>
#include <vector>

namespace skerry::io::hydro {

/// Depths of water over even steps, each of which starts at its time [mm].
struct StepTotals {
  UtcOffset clock;
  Time start;
  double step_hours;
  std::vector<std::vector<double>> columns;

  std::int64_t steps() const { return static_cast<std::int64_t>(columns[0].size()); }
  Time time(std::int64_t step) const {
    return time_at(start.day, start.hour + static_cast<double>(step) * step_hours);
  }
};

/// Reads the times and the columns named, such as "pet" for pet_mm or "pet (in/day)". A single row
/// is taken as a day. Without a `clock`, the first zone that a time names serves. Throws
/// InputError, naming file, line and column, for uneven steps or a missing or negative value.
StepTotals read_step_totals(const std::string& path, const std::vector<std::string>& names,
                            UtcOffset clock = {});

}  // namespace skerry::io::hydro
