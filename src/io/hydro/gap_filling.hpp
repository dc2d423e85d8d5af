#pragma once

#include "io/hydro/station_report.hpp"

namespace skerry::io::hydro {

struct PlacedReport {
  const StationReport* report;
  double x, y;  ///< [km]
};

/// Each station's weather from the day `first` to `last`, without gaps. Those are filled from its
/// accumulation, from its neighbours, or if short from its other days; `warnings` count them. Days
/// before `unknown_from` use nothing of that day's weather or later. Throws InputError, naming the
/// dates, for a gap that is too long, or a record that does not span those days.
std::vector<std::vector<StationDay>> filled_weather(const std::vector<PlacedReport>& stations,
                                                    int first, int last, int unknown_from,
                                                    std::vector<std::string>& warnings);

}  // namespace skerry::io::hydro
