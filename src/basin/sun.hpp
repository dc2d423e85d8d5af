#pragma once

// The sun through the year, after Allen et al. (1998).

#include <skerry/core/arithmetic.hpp>

namespace skerry::basin {

inline constexpr double solar_watts = 1367;  ///< at the Earth's mean distance [W/m^2]
inline constexpr double tilt = 0.409;        ///< of the Earth's axis [rad]

/// A table of illumination has this many declinations, evenly from -tilt to tilt, by 24 hours of
/// solar time.
inline constexpr int declinations = 13;

inline double declination_on(int day_of_year) {
  return tilt * std::sin(2 * M_PI / 365 * day_of_year - 1.39);
}

/// The sunlight above the atmosphere, facing the sun [W/m^2].
inline double beam_on(int day_of_year) {
  return solar_watts * (1 + 0.033 * std::cos(2 * M_PI / 365 * day_of_year));
}

/// A unit vector towards the sun.
struct SunDirection {
  SunDirection(double latitude_degrees, double declination, double solar_hour) {
    const double latitude = latitude_degrees * degree;
    const double angle = (solar_hour - 12) * M_PI / 12;
    const double meridional = std::cos(declination) * std::cos(angle);
    east = -std::cos(declination) * std::sin(angle);
    north = std::cos(latitude) * std::sin(declination) - std::sin(latitude) * meridional;
    up = std::sin(latitude) * std::sin(declination) + std::cos(latitude) * meridional;
  }

  double east, north, up;
};

struct Daylight {
  Daylight(double latitude_degrees, int day_of_year) {
    const double declination = declination_on(day_of_year);
    const double steady = std::sin(latitude_degrees * degree) * std::sin(declination);
    const double swing = std::cos(latitude_degrees * degree) * std::cos(declination);
    const double sunset = std::acos(clamp(-steady / swing, -1.0, 1.0));
    hours = 24 * sunset / M_PI;
    watts = beam_on(day_of_year) * (steady * sunset + swing * std::sin(sunset)) / M_PI;
  }

  double hours;
  double watts;  ///< the day's mean on a level plane above the atmosphere [W/m^2]
};

}  // namespace skerry::basin
