#pragma once

#include "core/calendar.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace skerry::io {

/// Such as "2009-10-01 06:30", with seconds only if there are any.
std::string format_time(Time time, char separator = ' ');

/// A date with the year first, and perhaps a time of day: "2009-10-01", "2009/10/1 6:30",
/// "2009-10-01T06:30:00Z". A time zone may follow, and is ignored.
std::optional<Time> parse_time(std::string_view text);

/// CF's units for a time axis, such as "hours since 2009-10-01 00:00:00 -07:00".
std::string hours_since(Time origin, double utc_offset);

struct TimeUnits {
  Time origin;
  double hours;  ///< in one unit
};

std::optional<TimeUnits> parse_time_units(std::string_view text);

}  // namespace skerry::io
