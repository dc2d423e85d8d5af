#pragma once

// The forcing as the host describes it: its steps, its records, and what an ensemble perturbs.

#include "core/calendar.hpp"

#include <skerry/snow/setup.hpp>

#include <optional>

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
    return time_at(start.day + static_cast<int>(step / steps_per_day),
                   start.hour + static_cast<int>(step % steps_per_day) * dt());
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

struct InputShape {
  bool by_cell = false;  ///< else one value serves all
  int steps_per_record = 1;
  int shift = 0;  ///< step k of the run reads record (k + shift) / steps_per_record

  bool operator==(const InputShape& other) const {
    return by_cell == other.by_cell && steps_per_record == other.steps_per_record &&
           shift == other.shift;
  }

  int steps_done(std::int64_t step) const {
    return static_cast<int>((step + shift) % steps_per_record);
  }

  /// The most records that `steps` consecutive steps can read.
  std::int64_t max_records(std::int64_t steps) const {
    return ceil_div(steps - 1, steps_per_record) + 1;
  }
};

using InputShapes = std::array<std::optional<InputShape>, input_count>;

/// The most values of forcing that a cell has to itself in `steps` consecutive steps.
inline std::int64_t values_per_cell(const InputShapes& shapes, std::int64_t steps) {
  std::int64_t values = 0;
  for (const auto& shape : shapes)
    values += shape && shape->by_cell ? shape->max_records(steps) : 0;
  return values;
}

/// The weather that an ensemble perturbs. Each is also the number of its random stream.
enum class Perturbed { temperature, precipitation, shortwave, longwave, wind, humidity };
inline constexpr int perturbed_count = 6;

inline constexpr std::array<const char*, perturbed_count> perturbed_names = {
    "temperature", "precipitation", "shortwave", "longwave", "wind", "humidity"};

/// Standard deviations: of the temperature [K], of longwave [W/m^2], and relative for the rest.
using Spreads = std::array<double, perturbed_count>;

/// The logarithm of the saturation vapour pressure over water at a temperature [C], over its
/// `tetens_pressure` at 0 C. UEB turns vapour pressure into humidity by this formula of Tetens.
template <class Real>
SKERRY_ANYWHERE Real tetens_exponent(Real t) {
  return Real(17.27) * t / (t + Real(237.3));
}

inline constexpr double tetens_pressure = 611;  ///< [Pa]

inline double tetens_saturation(double t) { return tetens_pressure * std::exp(tetens_exponent(t)); }

}  // namespace skerry::snow::detail
