#pragma once

// Which cell of a Network drains into which, and how fast.

#include <skerry/runoff/setup.hpp>

#include <optional>
#include <string>

namespace skerry::runoff::detail {

struct Move {
  int east, north;
};

/// The move that a D8 code stands for, if it is a direction.
std::optional<Move> move_of(int d8);

inline constexpr std::int64_t no_cell = -1;

/// The index in the grid of the cell that a valid `d8` points at, unless that is none or masked.
std::int64_t neighbour(const Network& network, std::int64_t index, int d8);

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

/// A volume V drains at `rate` V^`power` [m^3/s].
struct OutflowLaw {
  double rate, power;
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

/// The network in the order in which the routing sweeps it. Throws as tree_of() does.
Channels channels_of(const Network& network, const std::vector<std::int64_t>& gauges);

}  // namespace skerry::runoff::detail
