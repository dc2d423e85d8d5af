#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io::hydro {

/// NaN for what is missing. The snow is that of the day's start.
struct StationDay {
  double swe = NAN, depth = NAN, precipitation = NAN;  ///< [mm]
  double highest = NAN, lowest = NAN;                  ///< [C]
  std::int64_t line = 0;                               ///< 0 if the day has no row

  bool has_temperatures() const { return lowest > -70 && lowest < highest && highest < 60; }
  bool has_precipitation() const { return precipitation >= 0 && precipitation < 2000; }
};

/// A station's daily record.
struct StationReport {
  std::string path;
  int first_day = 0;
  std::vector<StationDay> days;
  bool has_swe = false, has_depth = false;

  int last_day() const { return first_day + static_cast<int>(days.size()) - 1; }
};

/// Reads a daily report of the US Natural Resources Conservation Service, such as SNOTEL's, and
/// finds its columns and their units by heading. Throws InputError.
StationReport read_station_report(const std::string& path);

}  // namespace skerry::io::hydro
