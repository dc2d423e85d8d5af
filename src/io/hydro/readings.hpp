#pragma once

// Files of observations. Each reader throws InputError, naming file and line, and moves times that
// name their zone to the `clock`, as TimeColumns::on() does.

#include "io/time_text.hpp"

#include <array>
#include <string>
#include <vector>

namespace skerry::io::hydro {

struct Reading {
  Time time;
  double value;  ///< NaN if it is missing
  std::int64_t line;
  std::string station = {};
  double sigma = NAN;
};

struct SnowReadings {
  std::vector<Reading> readings;
  /// Of a file in the layout of Gichamo & Tarboton (2019), which has SWE: each station's y and x.
  /// Its stations are named 1, 2, ... and its values have been turned into mm.
  std::vector<std::array<double, 2>> points;
};

/// A table of time, station, value and perhaps sigma, or that layout. `unit` is the length in which
/// the values are returned, and in which a table has them unless it names another; or empty.
SnowReadings read_snow_readings(const std::string& path, const std::string& unit, UtcOffset clock);

/// In m^3/s, from a table of times and discharge with a unit, Gichamo & Tarboton's layout, or that
/// of CAMELS. A rate such as mm/day is one over `area_km2`.
std::vector<Reading> read_discharge(const std::string& path, UtcOffset clock, double area_km2);

}  // namespace skerry::io::hydro
