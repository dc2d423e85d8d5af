#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace skerry::io::hydro {

/// NaN for what is missing.
struct StationDay {
  double swe = NAN, depth = NAN, accumulation = NAN;  ///< at the day's start [mm]
  double precipitation = NAN;                         ///< [mm]
  double highest = NAN, lowest = NAN;                 ///< [C]
  std::int64_t line = 0;                              ///< of the snow; 0 if it has no row

  bool has_temperatures() const { return lowest > -70 && lowest < highest && highest < 60; }
  bool has_precipitation() const { return precipitation >= 0 && precipitation < 2000; }
};

/// A station's daily record.
struct StationReport {
  std::string path;
  int first_day = 0, last_day = 0;
  std::vector<StationDay> days;  ///< from the first; values of the last's end add one more
  bool has_swe = false, has_depth = false;

  /// Without a long stretch at either end that lacks temperature or precipitation.
  int first_weather_day = 0, last_weather_day = 0;
};

/// The longest gap that is filled without any other record to go by [days].
inline constexpr int short_gap = 3;

/// Reads a daily report of the US Natural Resources Conservation Service, such as SNOTEL's, or any
/// table of dates, precipitation and the extremes of temperature, by its headings and their units.
/// The `longitude` tells a local midnight that is written in another zone. Throws InputError.
StationReport read_station_report(const std::string& path, double longitude);

/// Days without an increment, of which the accumulation tells only the sum [mm].
struct KnownTotal {
  std::vector<int> days;
  double amount;
};

/// Gives `days` the increments that their accumulation tells, and NaN for unknown or impossible
/// ones. The last day gives only its level, and is removed.
std::vector<KnownTotal> complete_increments(std::vector<StationDay>& days, int first_day);

inline constexpr double reach_km = 200;  ///< of a neighbour

struct PlacedReport {
  const StationReport* report;
  double x, y;  ///< [km]
};

/// With the days over which its temperatures are taken as right.
struct ReferencedReport : PlacedReport {
  int first_day, last_day;
};

/// The reports, with each day's extremes less the drift that a new sensor or site brings. That is
/// the running mean, over earlier days only, of how far a station's departure from its monthly
/// normals passes the median of its neighbours'. It takes three stations with three years each.
std::vector<StationReport> homogenised(const std::vector<ReferencedReport>& stations);

/// Each station's weather from the day `first` to `last`, without gaps. Those are filled from its
/// accumulation, from its neighbours, or if short from its other days; `warnings` count them. Days
/// before `unknown_from` use nothing of that day's weather or later. Throws InputError, naming the
/// dates, for a gap that is too long, or a record that does not span those days.
std::vector<std::vector<StationDay>> filled_weather(const std::vector<PlacedReport>& stations,
                                                    int first, int last, int unknown_from,
                                                    std::vector<std::string>& warnings);

}  // namespace skerry::io::hydro
