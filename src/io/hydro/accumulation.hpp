#pragma once

// A storage gauge's level wanders with the temperature, and falls when the gauge is emptied or a
// new water year starts. Its precipitation is the rise of the level's monotone fit.

#include "io/hydro/station_report.hpp"

namespace skerry::io::hydro {

/// What fell from the start of the day `first` up to that of `last` [mm].
struct Rise {
  std::size_t first, last;  ///< places among the days
  double amount;
};

/// Between each two successive levels, except across a reset that hides what fell.
std::vector<Rise> rises_of(const std::vector<StationDay>& days, int first_day);

/// The NRCS's increments are the level's daily rises with its falls set to 0, which counts that
/// wandering as precipitation. Removes increments of that kind, so that the fit takes their place.
void drop_clipped_increments(std::vector<StationDay>& days);

/// Slightly negative increments are that wandering too, and cancel the positive ones beside them.
void cancel_negative_increments(std::vector<StationDay>& days);

}  // namespace skerry::io::hydro
