#pragma once

// Dates, times and zones as text, through Howard Hinnant's date library.

#include "core/calendar.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace date {
class time_zone;
}

namespace skerry::io {

/// Such as "2009-10-01 06:30", with seconds only if there are any.
std::string format_time(Time time, char separator = ' ');

/// Of a date in numbers that ends with the year.
enum class DayOrder { unknown, day_first, month_first };

/// The hours by which a clock is ahead of UTC, if they are known.
using UtcOffset = std::optional<double>;

struct Stamp {
  Time time;  ///< as it is written
  UtcOffset zone;
};

/// A date with a year of four digits, and perhaps a time of day and a zone: "2009-10-01",
/// "20091001", "1 Oct 2009 6:30 pm", "13/10/2009", "2009-10-01T06:30:00-07:00". Without an order, a
/// date that has two readings has none.
std::optional<Stamp> parse_stamp(std::string_view text, DayOrder order = DayOrder::unknown);

/// Whether parse_stamp() takes it in either order.
bool is_date(std::string_view text);

/// On a clock that is `utc_offset` hours ahead of UTC. A stamp without a zone is on it already.
Time on_clock(const Stamp& stamp, double utc_offset);

class TimeZone {
 public:
  /// From a label such as "UTC", "GMT-7", "+01:00", "PST" or "Europe/Oslo". False for other text.
  explicit TimeZone(std::string_view label = {});

  /// The same, but throws InputError, which starts with `place`, for what looks like an unknown
  /// zone. "local" and "dd/mm/yyyy" do not.
  static TimeZone named(std::string_view label, const std::string& place);

  explicit operator bool() const { return fixed_ || region_; }

  /// Call it for a series' times in order: of the hour that repeats when summer time ends, a time
  /// that is not after the last is the second.
  UtcOffset offset_at(Time local);

 private:
  UtcOffset fixed_;
  const date::time_zone* region_ = nullptr;
  double last_utc_ = -1e300;  ///< [h since 1970]
};

/// CF's units for a time axis, such as "hours since 2009-10-01 00:00:00 -07:00".
std::string hours_since(Time origin, double utc_offset);

struct TimeUnits {
  Time origin;   ///< as it is written
  double hours;  ///< in one unit
  UtcOffset zone;
};

/// Such as "days since 1-1-1 0:0:0.0", in units from nanoseconds to weeks.
std::optional<TimeUnits> parse_time_units(std::string_view text);

}  // namespace skerry::io
