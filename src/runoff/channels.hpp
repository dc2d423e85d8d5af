#pragma once

// A Network as the routing sweeps it.

#include <skerry/runoff/setup.hpp>

namespace skerry::runoff::detail {

/// A volume V drains at `rate` V^`power` [m^3/s].
struct Outflow {
  double rate, power;
};

struct Channel {
  Outflow hillslope, reach;
  std::int64_t cell;
  std::int64_t first_tributary;  ///< they are neighbours in the order of the channels
  int tributaries;
  int level;  ///< one more than that of its tributaries
  int gauge;  ///< -1 for most
};

struct Channels {
  std::vector<Channel> by_level;
  std::vector<std::int64_t> level_start;  ///< with one more for the end
  double cell_area;                       ///< [m^2]
};

/// Throws InputError, naming a row and a column, for a wrong value or a cycle.
Channels channels_of(const Network& network, const std::vector<std::int64_t>& gauges);

}  // namespace skerry::runoff::detail
