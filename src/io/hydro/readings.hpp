#pragma once

// Files of observations and forcing. Each reader throws InputError, naming file and line, and moves
// times that name their zone to the `clock`, as TimeColumns::on() does.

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

/// In m^3/s, from a table of times and discharge with a unit, the USGS's RDB or JSON, Gichamo &
/// Tarboton's layout, or that of CAMELS. A rate such as mm/day is one over `area_km2`. Of a file
/// with several gauges, the `name` FILE:SITE picks one. A reading from JSON has the line 0.
std::vector<Reading> read_discharge(const std::string& name, UtcOffset clock, double area_km2);

/// Depths of water over even steps, each of which starts at its time [mm].
struct StepTotals {
  UtcOffset clock;
  Time start;
  double step_hours;
  std::vector<std::vector<double>> columns;

  std::int64_t steps() const { return static_cast<std::int64_t>(columns[0].size()); }
  Time time(std::int64_t step) const {
    return time_at(start.day, start.hour + static_cast<double>(step) * step_hours);
  }
};

/// Reads the times and the columns named, such as "pet" for pet_mm or "pet (in/day)". A single row
/// is taken as a day. Without a `clock`, the first zone that a time names serves. Throws
/// InputError, naming file, line and column, for uneven steps or a missing or negative value.
StepTotals read_step_totals(const std::string& path, const std::vector<std::string>& names,
                            UtcOffset clock = {});

}  // namespace skerry::io::hydro
