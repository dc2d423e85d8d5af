#include "runoff/channels.hpp"

#include "runoff/drainage_tree.hpp"

#include <skerry/core/require.hpp>

#include <cmath>

namespace skerry::runoff::detail {
namespace {

Outflow hillslope_outflow(const Drainage& d, double area) {
  const double by_depth = 2 * d.drainage_density * std::sqrt(d.hill_slope) / d.hill_n;
  return {by_depth * std::pow(area, -2.0 / 3), 5.0 / 3};
}

Outflow reach_outflow(const Drainage& d, const Network& network) {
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
