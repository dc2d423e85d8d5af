#pragma once

// When each record of a series holds.

#include "io/time_text.hpp"
#include "io/ueb/deck.hpp"

#include <cmath>

namespace skerry::io::ueb {

inline constexpr double instant = 1e-5;  ///< [h], within which two times are the same

/// A record's time as its file has it, in hours since 1970.
struct RecordTime {
  double stamp;
  UtcOffset zone;                 ///< none for the deck's clock
  double begin = NAN, end = NAN;  ///< its bounds, if the file gives them
};

/// Times are hours since the deck's start, on its clock.
struct Schedule {
  struct Interval {
    double begin, end;
    std::int64_t record;
  };

  std::vector<Interval> intervals;  ///< in order, and none overlaps the next
  double spacing = 0;               ///< the most usual length of one [h]

  /// Records that are left out because that of an interval has the same time.
  std::vector<std::pair<std::int64_t, Interval>> repeats;
};

/// A record holds from its stamp until the next is due, and a daily one for its date. The day that
/// a year of 365 days lacks repeats the day before. `times` must not be empty.
Schedule schedule_of(const std::vector<RecordTime>& times, const Deck& deck);

/// The first step, from the deck's start, that starts on the deck's first date. Not above 0.
std::int64_t first_step_of_date(const Deck& deck);

}  // namespace skerry::io::ueb
