#include "runoff/terrain.hpp"

#include "runoff/checks.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace skerry::runoff::detail {
namespace {

constexpr std::int64_t no_cell = -1;

struct Move {
  int east, north;
};

/// The move that one of ESRI's codes stands for.
Move move_of(int d8) {
  constexpr std::array<Move, 8> moves = {
      {{1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}, {0, 1}, {1, 1}}};
  return d8 > 0 ? moves[__builtin_ctz(d8)] : Move{0, 0};
}

/// The index in the grid of the cell that a valid `d8` points at, unless that is none or masked.
std::int64_t neighbour(const Network& network, std::int64_t index, int d8) {
  const Move move = move_of(d8);
  const std::int64_t row =
      index / network.columns + (network.north_per_row > 0 ? move.north : -move.north);
  const std::int64_t column =
      index % network.columns + (network.east_per_column > 0 ? move.east : -move.east);
  if (d8 == 0 || row < 0 || row >= network.rows || column < 0 || column >= network.columns)
    return no_cell;
  const std::int64_t next = row * network.columns + column;
  return network.grid[next].d8 == Drainage::masked ? no_cell : next;
}

struct Convention {
  const char* owner;
  std::array<int, 8> codes;  ///< clockwise from east
  const char* all;
};

constexpr const char* powers = "0, 1, 2, 4, 8, 16, 32, 64 or 128";
constexpr std::array<Convention, 3> conventions = {
    {{"ESRI's", {1, 2, 4, 8, 16, 32, 64, 128}, powers},
     {"WhiteboxTools'", {2, 4, 8, 16, 32, 64, 128, 1}, powers},
     {"TauDEM's", {1, 8, 7, 6, 5, 4, 3, 2}, "from 0 to 8"}}};

std::optional<int> esri_code(int code, const Convention& convention) {
  if (code == 0 || code == Drainage::masked) return code;
  const auto* found = std::find(convention.codes.begin(), convention.codes.end(), code);
  if (found == convention.codes.end()) return std::nullopt;
  return 1 << (found - convention.codes.begin());
}

std::int64_t size_of(const Network& network) {
  return static_cast<std::int64_t>(network.grid.size());
}

std::int64_t first_unknown_code(const Network& network, const Convention& convention) {
  for (std::int64_t index = 0; index < size_of(network); ++index) {
    if (!esri_code(network.grid[index].d8, convention)) return index;
  }
  return no_cell;
}

std::int64_t downstream_of(const Network& network, std::int64_t index) {
  return neighbour(network, index, network.grid[index].d8);
}

double distance(const Network& network, std::int64_t from, std::int64_t to) {
  const std::int64_t rows = to / network.columns - from / network.columns;
  const std::int64_t columns = to % network.columns - from % network.columns;
  return std::hypot(static_cast<double>(rows) * network.north_per_row,
                    static_cast<double>(columns) * network.east_per_column);
}

/// Positive downhill. 0 where it is unknown.
double gradient(const Network& network, const std::vector<double>& elevation, std::int64_t from,
                std::int64_t to) {
  if (to == no_cell || std::isnan(elevation[from] + elevation[to])) return 0;
  return (elevation[from] - elevation[to]) / distance(network, from, to);
}

/// The steepest gradients up and down from a cell, both from 0.
std::pair<double, double> steepest(const Network& network, const std::vector<double>& elevation,
                                   std::int64_t index) {
  std::pair<double, double> found;
  for (const int code : conventions[0].codes) {
    const double down = gradient(network, elevation, index, neighbour(network, index, code));
    found = {max(found.first, -down), max(found.second, down)};
  }
  return found;
}

/// How much like a river network the codes look under one convention.
struct Evidence {
  Evidence(const Network& network, const Convention& convention,
           const std::vector<double>& elevation)
      : below(network.grid.size(), no_cell) {
    for (std::int64_t index = 0; index < size_of(network); ++index) {
      if (network.grid[index].d8 == Drainage::masked) continue;
      below[index] = neighbour(network, index, *esri_code(network.grid[index].d8, convention));
      ++cells;
    }
    count_crossings(network.columns);
    find_largest();
    if (!elevation.empty()) measure_descent(network, elevation);
  }

  /// Whether this beats `other` beyond doubt.
  bool beats(const Evidence& other) const {
    if (std::fabs(descent - other.descent) > 0.1) return descent > other.descent;
    const bool gathers_more = largest > max<std::int64_t>(other.largest, 1) &&
                              (largest == cells || largest >= 2 * other.largest);
    return other.crossings > 2 + 4 * crossings || (gathers_more && crossings <= other.crossings);
  }

  std::vector<std::int64_t> below;
  std::int64_t cells = 0;
  std::int64_t crossings = 0;  ///< of two diagonal paths, which steepest descent never makes
  std::int64_t largest = 0;    ///< the cells that drain to one outlet
  double descent = 0;          ///< the mean gradient along the paths, as a share of the steepest

 private:
  void count_crossings(std::int64_t columns) {
    const auto joins = [&](std::int64_t a, std::int64_t b) {
      return below[a] == b || below[b] == a;
    };
    for (std::int64_t k = 0; k + columns + 1 < static_cast<std::int64_t>(below.size()); ++k) {
      if ((k + 1) % columns != 0 && joins(k, k + columns + 1) && joins(k + 1, k + columns))
        ++crossings;
    }
  }

  void find_largest() {
    std::vector<int> waiting(below.size());  // tributaries that are not yet counted
    std::vector<std::int64_t> drained(below.size(), 1);
    for (const std::int64_t next : below) {
      if (next != no_cell) ++waiting[next];
    }
    for (std::size_t start = 0; start < below.size(); ++start) {
      for (std::size_t k = start; waiting[k] == 0; k = below[k]) {
        waiting[k] = -1;
        largest = max(largest, drained[k]);
        if (below[k] == no_cell) break;
        drained[below[k]] += drained[k];
        --waiting[below[k]];
      }
    }
  }

  void measure_descent(const Network& network, const std::vector<double>& elevation) {
    double count = 0;
    for (std::int64_t index = 0; index < size_of(network); ++index) {
      const double most = steepest(network, elevation, index).second;
      if (network.grid[index].d8 == Drainage::masked || most == 0) continue;
      descent += max(gradient(network, elevation, index, below[index]) / most, -1.0);
      ++count;
    }
    descent /= max(count, 1.0);
  }
};

void require_esri(const Network& network, const std::vector<double>& elevation,
                  const std::string& option) {
  const Evidence esri(network, conventions[0], elevation);
  std::optional<Evidence> best;
  std::size_t other = 0;
  for (std::size_t k = 1; k < conventions.size(); ++k) {
    if (first_unknown_code(network, conventions[k]) != no_cell) continue;
    Evidence evidence(network, conventions[k], elevation);
    if (!evidence.beats(best ? *best : esri)) continue;
    best = std::move(evidence);
    other = k;
  }
  SKERRY_REQUIRE(!best,
                 "by " << (best->descent > esri.descent + 0.1 ? "the elevation" : "their paths")
                       << ", the codes of d8 are " << conventions[other].owner
                       << " and not ESRI's; set " << option << " to " << d8_conventions[other]
                       << ", or to esri if that is wrong");
  SKERRY_REQUIRE(esri.descent > -0.1,
                 "with ESRI's codes, d8 leads mostly uphill; if it is right all the same, set "
                     << option << " to esri");
}

/// Filled hollows are flat, so this goes on down to the first cell that is lower.
double fall_along(const Network& network, const std::vector<double>& elevation,
                  std::int64_t index) {
  constexpr int farthest = 50;  // [cells]
  double length = 0;
  std::int64_t at = index;
  for (int k = 0; k < farthest; ++k) {
    const std::int64_t next = downstream_of(network, at);
    if (next == no_cell) break;
    length += distance(network, at, next);
    if (elevation[next] < elevation[index]) return (elevation[index] - elevation[next]) / length;
    at = next;
  }
  return 0;
}

bool has_same_parameters(const Drainage& a, const Drainage& b) {
  return std::all_of(drainage_parameters.begin(), drainage_parameters.end(),
                     [&](const auto& entry) {
                       const double x = a.*entry.member;
                       const double y = b.*entry.member;
                       return x == y || (std::isnan(x) && std::isnan(y));
                     });
}

OutflowLaw hillslope_outflow(const Drainage& d, double area) {
  const double by_depth = 2 * d.drainage_density * std::sqrt(d.hill_slope) / d.hill_n;
  return {std::log2(by_depth) - 2.0 / 3 * std::log2(area), 5.0 / 3};
}

OutflowLaw reach_outflow(const Drainage& d, const Network& network) {
  const Move move = move_of(d.d8);
  const double length = !std::isnan(d.channel_length) ? d.channel_length
                        : d.d8 == 0                   ? std::sqrt(cell_area(network))
                                    : std::hypot(move.east * network.east_per_column,
                                                 move.north * network.north_per_row);
  double q0 = d.q0;
  double m = d.m;
  if (std::isnan(q0)) {  // Manning's law
    m = (d.beta + 5.0 / 3) / (d.beta + 1);
    q0 = std::sqrt(d.channel_slope) / d.channel_n *
         std::pow(d.alpha * std::pow(d.beta + 1, d.beta), -2 / (3 * (d.beta + 1)));
  }
  return {std::log2(q0) - m * std::log2(length / network.reaches), m};
}

}  // namespace

void convert_d8(Network& network, const std::string& convention,
                const std::vector<double>& elevation, const std::string& option) {
  const auto found = std::find(d8_conventions.begin(), d8_conventions.end(), convention);
  SKERRY_REQUIRE(convention.empty() || found != d8_conventions.end(),
                 option << " is '" << convention << "', but must be esri, whitebox or taudem");
  const Convention& own = conventions[convention.empty() ? 0 : found - d8_conventions.begin()];
  const std::int64_t wrong = first_unknown_code(network, own);
  SKERRY_REQUIRE(wrong == no_cell,
                 describe(network, wrong)
                     << ": d8 is " << network.grid[wrong].d8 << ", but must be " << own.all
                     << (first_unknown_code(network, conventions[2]) == no_cell
                             ? "; for TauDEM's codes, set " + option + " to taudem"
                             : ""));
  if (convention.empty()) require_esri(network, elevation, option);
  for (Drainage& cell : network.grid) cell.d8 = *esri_code(cell.d8, own);
}

bool derive_slopes(Network& network, const std::vector<double>& elevation) {
  // A kinematic wave stands still on level ground.
  constexpr double least_of_hills = 1e-3, least_of_channels = 1e-4;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const double height : elevation) {
    lowest = std::fmin(lowest, height);
    highest = std::fmax(highest, height);
  }
  if (!(lowest < highest)) return false;
  for (std::int64_t index = 0; index < size_of(network); ++index) {
    Drainage& own = network.grid[index];
    if (own.d8 == Drainage::masked || std::isnan(elevation[index])) continue;
    const auto [up, down] = steepest(network, elevation, index);
    own.hill_slope = std::max({up, down, least_of_hills});
    own.channel_slope = max(fall_along(network, elevation, index), least_of_channels);
  }
  // An outlet goes on at the gradient of its gentlest tributary, which is the main stem.
  for (std::int64_t index = 0; index < size_of(network); ++index) {
    Drainage& own = network.grid[index];
    if (own.d8 == Drainage::masked || downstream_of(network, index) != no_cell) continue;
    own.channel_slope = own.hill_slope;
    for (const int code : conventions[0].codes) {
      const std::int64_t above = neighbour(network, index, code);
      if (above != no_cell && downstream_of(network, above) == index)
        own.channel_slope = min(own.channel_slope, network.grid[above].channel_slope);
    }
  }
  return true;
}

std::string describe(const Network& network, std::int64_t index) {
  return "row " + std::to_string(index / network.columns) + ", column " +
         std::to_string(index % network.columns);
}

double cell_area(const Network& network) {
  return std::fabs(network.north_per_row * network.east_per_column);
}

std::vector<std::int64_t> DrainageTree::drained_cells() const {
  std::vector<std::int64_t> counts(nodes.size(), 1);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    for (int k = 0; k < node->tributaries; ++k)
      counts[node->cell] += counts[nodes[node->first_tributary + k].cell];
  }
  return counts;
}

DrainageTree tree_of(const Network& network) {
  const std::int64_t size = size_of(network);
  SKERRY_REQUIRE(network.rows >= 0 && network.rows * network.columns == size,
                 "the network has " << size << " cells for " << network.rows << " rows and "
                                    << network.columns << " columns");
  SKERRY_REQUIRE(std::isnormal(cell_area(network)), "the network's cells must have a size");

  DrainageTree tree;
  auto& nodes = tree.nodes;
  std::vector<std::int64_t> number(size, no_cell), first_above(size, no_cell),
      next_beside(size, no_cell);
  std::int64_t cells = 0;
  const Drainage* checked = nullptr;  // most networks give most parameters one value
  for (std::int64_t index = 0; index < size; ++index) {
    const Drainage& own = network.grid[index];
    if (own.d8 == Drainage::masked) continue;
    number[index] = cells++;
    SKERRY_REQUIRE(esri_code(own.d8, conventions[0]),
                   describe(network, index) << ": d8 is " << own.d8 << ", but must be " << powers);
    const std::int64_t below = downstream_of(network, index);
    if (below == no_cell) {
      nodes.push_back({index, number[index], 0, 0, 0});
    } else {
      next_beside[index] = std::exchange(first_above[below], index);
    }
    if (checked != nullptr && has_same_parameters(own, *checked)) continue;
    const auto fault = fault_of(own);
    SKERRY_REQUIRE(!fault, describe(network, index) << ": " << fault->cause);
    checked = &own;
  }

  nodes.reserve(cells);
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    const std::int64_t index = nodes[k].index;
    nodes[k].first_tributary = static_cast<std::int64_t>(nodes.size());
    for (std::int64_t above = first_above[index]; above != no_cell; above = next_beside[above]) {
      nodes.push_back({above, number[above], 0, 0, nodes[k].distance + 1});
      ++nodes[k].tributaries;
    }
    number[index] = no_cell;
  }
  const auto unreached =
      std::find_if(number.begin(), number.end(), [](auto n) { return n != no_cell; });
  if (unreached != number.end()) {
    std::int64_t index = unreached - number.begin();
    for (std::int64_t k = 0; k < cells; ++k) index = downstream_of(network, index);
    throw InputError(describe(network, index) + ": d8 leads in a cycle back to this cell");
  }
  return tree;
}

Channels channels_of(const Network& network, const std::vector<std::int64_t>& gauges) {
  SKERRY_REQUIRE(network.reaches > 0 && network.substep >= 1,
                 "there must be at least one reach, and a substep of at least 1 s");
  const auto nodes = tree_of(network).nodes;
  const auto cells = static_cast<std::int64_t>(nodes.size());
  std::vector<int> gauge(cells, -1);
  for (std::size_t k = 0; k < gauges.size(); ++k) {
    SKERRY_REQUIRE(gauges[k] >= 0 && gauges[k] < cells && gauge[gauges[k]] < 0,
                   "the gauge in cell " << gauges[k] << " is unknown or listed twice");
    gauge[gauges[k]] = static_cast<int>(k);
  }
  Channels channels{{}, {}, cell_area(network)};
  channels.by_level.reserve(cells);
  for (std::int64_t k = 0; k < cells; ++k) {
    const DrainageTree::Node& node = nodes[cells - 1 - k];
    const Drainage& own = network.grid[node.index];
    const int level = nodes.back().distance - node.distance;
    channels.by_level.push_back({hillslope_outflow(own, channels.cell_area),
                                 reach_outflow(own, network), node.cell,
                                 cells - node.first_tributary - node.tributaries, node.tributaries,
                                 level, gauge[node.cell]});
    channels.level_start.resize(level + 1, k);
  }
  channels.level_start.push_back(cells);
  return channels;
}

}  // namespace skerry::runoff::detail
