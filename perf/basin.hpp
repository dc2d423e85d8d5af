#pragma once

// The benchmark "basin": hourly steps from 15 March on a deep pack that melts by day and refreezes
// by night, with a storm every fifth day.

#include "snow/runner.hpp"
#include "workflows/snow/terrain.hpp"

namespace skerry::perf {

inline constexpr snow::Clock basin_clock{2010, 3, 15, 0, 24, -7};

inline snow::Site basin_site(std::int64_t cell, std::int64_t side) {
  const std::int64_t row = cell / side;
  const auto y = static_cast<double>(row);
  const auto x = static_cast<double>(cell % side);
  snow::Site site = workflows::mountain_site(y, x);
  site.initial_energy = -1500;
  site.initial_swe = 0.25 + 0.35 * workflows::relative_height(y, x);
  site.initial_surface_age = 0.3;
  return site;
}

inline double basin_temperature(std::int64_t step) {
  const auto t = static_cast<double>(step);
  const double daily = workflows::wave(t - 9, 24);
  return 5 * workflows::wave(t, 151) - 1 + (step / 24 % 5 == 2 ? 2 * daily - 4 : 6 * daily);
}

/// Calls set(input, value) for the inputs of a step.
template <class Set>
void basin_weather(std::int64_t step, const Set& set) {
  using snow::Input;
  const auto t = static_cast<double>(step);
  const std::int64_t hour = step % 24;
  const bool is_stormy = step / 24 % 5 == 2;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (std::int64_t other = step - hour; other < step - hour + 24; ++other) {
    lowest = min(lowest, basin_temperature(other));
    highest = max(highest, basin_temperature(other));
  }
  set(Input::precipitation, is_stormy && hour >= 4 && hour < 20 ? 0.0012 : 0);
  set(Input::temperature, basin_temperature(step));
  set(Input::lowest_temperature, lowest);
  set(Input::highest_temperature, highest);
  set(Input::wind, 2.5 + 1.5 * workflows::wave(t, 37) + 0.7 * workflows::wave(t, 11));
  set(Input::relative_humidity, is_stormy ? 0.95 : 0.6 - 0.2 * workflows::wave(t - 9, 24));
  set(Input::pressure, 74000.0);
}

inline snow::detail::InputShapes basin_inputs() {
  snow::detail::InputShapes shapes;
  basin_weather(0, [&](snow::Input input, double) { shapes[static_cast<int>(input)].emplace(); });
  return shapes;
}

/// Stages the weather of `count` steps from `first` on.
template <class Runner>
void stage_basin_weather(Runner& runner, int turn, std::int64_t first, int count) {
  for (int step = 0; step < count; ++step) {
    basin_weather(first + step, [&](snow::Input input, double value) {
      runner.set_input(turn, input, step, &value);
    });
  }
}

}  // namespace skerry::perf
