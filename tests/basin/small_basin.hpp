#pragma once

#include "basin/model.hpp"
#include "basin/sun.hpp"

namespace skerry::testing {

inline constexpr int small_basin_days = 400;

/// Two nested gauges over three units, of which the highest is ice, from 1 October on.
inline basin::Setup small_basin_setup() {
  basin::Setup setup;
  setup.latitude = 45;
  setup.units = {{0, 0, 2, 1200, -0.4, -0.4, 0.9, false},
                 {1, 1, 3, 1700, 0.1, 0.1, 0.8, false},
                 {1, 1, 1, 2400, 0.8, 0.8, 1, true}};
  setup.zones = setup.gauges = 2;
  setup.links = {{0, 0, 2, 1}, {1, 1, 4, 2}, {1, 0, 4, 60}};
  setup.tracks_depth = true;
  for (int k = 0; k < 3 * basin::declinations * 24; ++k)
    setup.illumination.push_back(static_cast<float>(positive_part(-0.6 * std::cos(k * M_PI / 12))));
  for (int day = 0; day < small_basin_days; ++day) {
    const bool is_wet = day % 5 < 2;
    const auto temperature =
        static_cast<float>(3 + 10 * std::cos((day + 72) / 58.1) + 3 * std::sin(day));
    const basin::Weather weather = is_wet
                                       ? basin::Weather{9, temperature, 3, 1, 0.3F, 0.9F, 3, NAN}
                                       : basin::Weather{0, temperature, 9, 4, 0.7F, 0.1F, 2, NAN};
    setup.weather.insert(setup.weather.end(), 3, weather);
    setup.day_of_year.push_back((day + 273) % 365 + 1);
  }
  return setup;
}

}  // namespace skerry::testing
