#pragma once

// Which cell of a Network drains into which, and how fast, from what terrain programs write: D8
// codes of several conventions, and elevations. `elevation` is by index in the grid, with NaN where
// it is unknown, or empty [m].

#include <skerry/runoff/setup.hpp>

#include <string>

namespace skerry::runoff::detail {

inline const std::vector<std::string> d8_conventions = {"esri", "whitebox", "taudem"};

/// Turns the grid's codes into ESRI's from one of `d8_conventions`. Without one they must be
/// ESRI's. Throws InputError for a code that the convention lacks; and without one, if the
/// elevation or the paths' shape speak for another, which the message asks to give as `option`.
void convert_d8(Network& network, const std::string& convention,
                const std::vector<double>& elevation, const std::string& option);

/// Sets hill_slope from each cell's steepest gradient, and channel_slope from the fall along the
/// flow. Returns false, and sets nothing, if the elevation has no relief.
bool derive_slopes(Network& network, const std::vector<double>& elevation);

/// Names a cell, such as "row 3, column 7".
std::string describe(const Network& network, std::int64_t index);

/// The area of one cell [m^2].
double cell_area(const Network& network);

struct DrainageTree {
  struct Node {
    std::int64_t index;            ///< in the network's grid
    std::int64_t cell;             ///< its number among those that are not masked
    std::int64_t first_tributary;  ///< the others follow it
    int tributaries;
    int distance;  ///< in cells, to its outlet
  };

  std::vector<Node> nodes;  ///< breadth first from the outlets

  /// The cells that drain through each, itself included, by its number.
  std::vector<std::int64_t> drained_cells() const;
};

/// Throws InputError, naming a row and a column, for a wrong value or a cycle.
DrainageTree tree_of(const Network& network);

/// A volume V drains at 2^`log2_rate` V^`power` [m^3/s].
struct OutflowLaw {
  double log2_rate, power;
};

struct Channel {
  OutflowLaw hillslope, reach;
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

/// Of the routing. More would save launches and passes over the volumes, but take registers and
/// memory.
inline constexpr int substeps_per_launch = 2;

/// The network in the order in which the routing sweeps it. Throws as tree_of() does.
Channels channels_of(const Network& network, const std::vector<std::int64_t>& gauges);

}  // namespace skerry::runoff::detail
