#include "runoff/drainage_tree.hpp"

#include "runoff/checks.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace skerry::runoff::detail {
namespace {

constexpr std::array<Move, 8> moves = {
    {{1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}, {0, 1}, {1, 1}}};

bool has_same_parameters(const Drainage& a, const Drainage& b) {
  return std::all_of(drainage_parameters.begin(), drainage_parameters.end(),
                     [&](const auto& entry) {
                       const double x = a.*entry.member;
                       const double y = b.*entry.member;
                       return x == y || (std::isnan(x) && std::isnan(y));
                     });
}

/// The index in the grid, or none for an outlet.
std::int64_t downstream_of(const Network& network, std::int64_t index) {
  const int d8 = network.grid[index].d8;
  SKERRY_REQUIRE(move_of(d8), describe(network, index)
                                  << ": d8 is " << d8
                                  << ", but must be 0, 1, 2, 4, 8, 16, 32, 64 or 128");
  return neighbour(network, index, d8);
}

OutflowLaw hillslope_outflow(const Drainage& d, double area) {
  const double by_depth = 2 * d.drainage_density * std::sqrt(d.hill_slope) / d.hill_n;
  return {by_depth * std::pow(area, -2.0 / 3), 5.0 / 3};
}

OutflowLaw reach_outflow(const Drainage& d, const Network& network) {
  const Move move = *move_of(d.d8);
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
  return {q0 * std::pow(length / network.reaches, -m), m};
}

}  // namespace

std::optional<Move> move_of(int d8) {
  for (std::size_t k = 0; k < moves.size(); ++k) {
    if (d8 == 1 << k) return moves[k];
  }
  return d8 == 0 ? std::optional(Move{0, 0}) : std::nullopt;
}

std::int64_t neighbour(const Network& network, std::int64_t index, int d8) {
  const Move move = *move_of(d8);
  const std::int64_t row =
      index / network.columns + (network.north_per_row > 0 ? move.north : -move.north);
  const std::int64_t column =
      index % network.columns + (network.east_per_column > 0 ? move.east : -move.east);
  if (d8 == 0 || row < 0 || row >= network.rows || column < 0 || column >= network.columns)
    return no_cell;
  const std::int64_t next = row * network.columns + column;
  return network.grid[next].d8 == Drainage::masked ? no_cell : next;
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
  const auto size = static_cast<std::int64_t>(network.grid.size());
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
