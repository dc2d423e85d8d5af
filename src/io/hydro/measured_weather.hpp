#pragma once

#include "io/hydro/station_report.hpp"

namespace skerry::io::hydro {

struct PlacedReport {
  const StationReport* report;
  double x, y;  ///< [km]
};

/// What a station measured before some day, with the increments that its accumulation tells, and
/// with NaN for what is missing or impossible.
class MeasuredWeather {
 public:
  using Variable = double StationDay::*;

  /// Days without an increment, of which the accumulation tells only the sum.
  struct KnownTotal {
    std::vector<int> days;
    double amount;
  };

  MeasuredWeather(const PlacedReport& station, int until);

  double at(int day, Variable variable) const {
    return day < first || day > last ? NAN : days_[day - first].*variable;
  }

  /// The first and the last day of the gap that holds this one.
  std::pair<int, int> gap_around(int day, Variable variable) const;

  /// Of the days within `reach` of any of `middles`; NaN if fewer than `least` have a value.
  double mean(const std::vector<int>& middles, int reach, Variable variable, int least) const;

  /// For the time of year, from the station's other years; NaN if those are too few.
  double normal(int day, Variable variable) const;

  std::string path;
  double x, y;
  int first, last;
  std::vector<KnownTotal> totals;

 private:
  std::vector<StationDay> days_;
};

}  // namespace skerry::io::hydro
