#pragma once

#include "core/calendar.hpp"

#include <skerry/snow/setup.hpp>

namespace skerry::snow::detail {

/// The steps of a run, counted from 0.
struct Timeline {
  Time start;
  int steps_per_day;

  static Timeline of(const Clock& clock) {
    return {time_at(day_number({clock.year, clock.month, clock.day}), clock.hour),
            clock.steps_per_day};
  }

  /// The length of a step [h].
  SKERRY_ANYWHERE double dt() const { return 24.0 / steps_per_day; }

  /// When a step starts. No error builds up, however long the run.
  SKERRY_ANYWHERE Time operator[](std::int64_t step) const {
    return at(static_cast<int>(step / steps_per_day), static_cast<int>(step % steps_per_day));
  }

  SKERRY_ANYWHERE Time at(int days, int steps) const {
    return time_at(start.day + days, start.hour + steps * dt());
  }

  /// The first step that starts at `time` or later, give or take a second.
  std::int64_t step_from(Time time) const {
    return static_cast<std::int64_t>(std::ceil((hours_between(start, time) - 1.0 / 3600) / dt()));
  }
};

/// How many of the `count` steps from `first` on are multiples of `stride`.
constexpr std::int64_t samples_in(std::int64_t first, std::int64_t count, std::int64_t stride) {
  return ceil_div(first + count, stride) - ceil_div(first, stride);
}

}  // namespace skerry::snow::detail
