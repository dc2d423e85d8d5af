#pragma once

// A Clock among the attributes of a restart.

#include "io/netcdf/writer.hpp"
#include "snow/timeline.hpp"

namespace skerry::workflows {

inline io::netcdf::Numbers clock_attributes(const snow::Clock& clock) {
  const Time start = snow::detail::Timeline::of(clock).start;
  return {{"start_day", start.day},
          {"start_hour", start.hour},
          {"steps_per_day", clock.steps_per_day},
          {"utc_offset", clock.utc_offset}};
}

/// Throws InputError.
inline snow::Clock stored_clock(const io::netcdf::Reader& file) {
  const Date date = date_of(static_cast<int>(
      stored_number(file, "start_day", day_number({1, 1, 1}), day_number({9999, 12, 31}))));
  return {date.year,
          date.month,
          date.day,
          stored_number(file, "start_hour", 0, 24),
          static_cast<int>(stored_number(file, "steps_per_day", 1, 86400)),
          stored_number(file, "utc_offset", -24, 24)};
}

}  // namespace skerry::workflows
