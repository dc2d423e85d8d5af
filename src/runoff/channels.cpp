#include "runoff/channels.hpp"

#include "core/require.hpp"
#include "runoff/checks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace skerry::runoff::detail {
namespace {

constexpr std::int64_t none = -1;

struct Move {
  int east, north;
};

constexpr std::array<Move, 8> moves = {
    {{1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}, {0, 1}, {1, 1}}};

std::optional<Move> move_of(int d8) {
  for (std::size_t k = 0; k < moves.size(); ++k) {
    if (d8 == 1 << k) return moves[k];
  }
  return d8 == 0 ? std::optional(Move{0, 0}) : std::nullopt;
}

std::string describe(const Network& network, std::int64_t index) {
  return "row " + std::to_string(index / network.columns) + ", column " +
         std::to_string(index % network.columns);
}

double cell_area(const Network& network) {
  return std::fabs(network.north_per_row * network.east_per_column);
}

/// The index in the grid, or none for an outlet.
std::int64_t downstream_of(const Network& network, std::int64_t index) {
  const Drainage& own = network.grid[index];
  const auto move = move_of(own.d8);
  SKERRY_REQUIRE(move, describe(network, index)
                           << ": d8 is " << own.d8
                           << ", but must be 0, 1, 2, 4, 8, 16, 32, 64 or 128");
  const auto fault = fault_of(own);
  SKERRY_REQUIRE(!fault, describe(network, index) << ": " << fault->cause);
  const std::int64_t row =
      index / network.columns + (network.north_per_row > 0 ? move->north : -move->north);
  const std::int64_t column =
      index % network.columns + (network.east_per_column > 0 ? move->east : -move->east);
  if (own.d8 == 0 || row < 0 || row >= network.rows || column < 0 || column >= network.columns)
    return none;
  const std::int64_t next = row * network.columns + column;
  return network.grid[next].d8 == Drainage::masked ? none : next;
}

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

std::vector<std::int64_t> Channels::drained_cells() const {
  std::vector<std::int64_t> counts(by_level.size(), 1);
  for (const Channel& channel : by_level) {
    for (int k = 0; k < channel.tributaries; ++k)
      counts[channel.cell] += counts[by_level[channel.first_tributary + k].cell];
  }
  return counts;
}

Channels channels_of(const Network& network, const std::vector<std::int64_t>& gauges) {
  const auto size = static_cast<std::int64_t>(network.grid.size());
  SKERRY_REQUIRE(network.rows >= 0 && network.rows * network.columns == size,
                 "the network has " << size << " cells for " << network.rows << " rows and "
                                    << network.columns << " columns");
  SKERRY_REQUIRE(std::isnormal(cell_area(network)), "the network's cells must have a size");
  SKERRY_REQUIRE(network.reaches > 0 && network.substep >= 1,
                 "there must be at least one reach, and a substep of at least 1 s");

  // Breadth first from the outlets, so that each cell's tributaries follow one another.
  std::vector<std::int64_t> number(size, none), first_above(size, none), next_beside(size, none),
      queue;
  std::int64_t cells = 0;
  for (std::int64_t index = 0; index < size; ++index) {
    if (network.grid[index].d8 == Drainage::masked) continue;
    number[index] = cells++;
    const std::int64_t below = downstream_of(network, index);
    below == none ? queue.push_back(index)
                  : void(next_beside[index] = std::exchange(first_above[below], index));
  }
  std::vector<int> gauge(cells, -1);
  for (std::size_t k = 0; k < gauges.size(); ++k) {
    SKERRY_REQUIRE(gauges[k] >= 0 && gauges[k] < cells && gauge[gauges[k]] < 0,
                   "the gauge in cell " << gauges[k] << " is unknown or listed twice");
    gauge[gauges[k]] = static_cast<int>(k);
  }
  Channels channels{{}, {}, cell_area(network)};
  std::vector<int> distance(queue.size());
  for (std::size_t k = 0; k < queue.size(); ++k) {
    const std::int64_t index = queue[k];
    const std::size_t before = queue.size();
    for (std::int64_t above = first_above[index]; above != none; above = next_beside[above])
      queue.push_back(above);
    distance.resize(queue.size(), distance[k] + 1);
    const Drainage& own = network.grid[index];
    channels.by_level.push_back(
        {hillslope_outflow(own, channels.cell_area), reach_outflow(own, network), number[index],
         cells - static_cast<std::int64_t>(queue.size()), static_cast<int>(queue.size() - before),
         distance[k], gauge[number[index]]});
    number[index] = none;
  }
  const auto unreached =
      std::find_if(number.begin(), number.end(), [](auto n) { return n != none; });
  if (unreached != number.end()) {
    std::int64_t index = unreached - number.begin();
    for (std::int64_t k = 0; k < cells; ++k) index = downstream_of(network, index);
    throw InputError(describe(network, index) + ": d8 leads in a cycle back to this cell");
  }
  std::reverse(channels.by_level.begin(), channels.by_level.end());
  for (std::int64_t k = 0; k < cells; ++k) {
    int& level = channels.by_level[k].level;
    level = distance.back() - level;
    channels.level_start.resize(level + 1, k);
  }
  channels.level_start.push_back(cells);
  return channels;
}

}  // namespace skerry::runoff::detail
