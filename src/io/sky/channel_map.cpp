#include "io/sky/channel_map.hpp"

#include <algorithm>

namespace skerry::io::sky {
namespace {

constexpr double same_edge = 1e-3;  // channels

/// For edge_frequency() of `output`, by the row's own definition of its axis.
grid::detail::ChannelEdges exact_edges(const SpectralAxis& row, const SpectralAxis& output) {
  using Scale = grid::detail::ChannelEdges::Scale;
  const double hertz = output.is_velocity() ? output.rest : 1;
  const double origin = 0.5 - row.start / row.step;  // where the axis's value is 0
  if (!row.is_velocity()) return {origin, 1 / row.step, hertz, Scale::frequency};
  const double light = speed_of_light / row.step;
  const double ratio = hertz / row.rest;
  if (row.type == SpectralType::radio) return {origin + light, -light, ratio, Scale::frequency};
  if (row.type == SpectralType::optical) return {origin - light, light, ratio, Scale::wavelength};
  return {origin, light, ratio, Scale::relativistic_velocity};
}

}  // namespace

double edge_frequency(SpectralAxis axis, std::int64_t k) {
  axis.rest = 1;
  return axis.frequency_at(static_cast<double>(k) - 0.5);
}

ChannelMap::ChannelMap(const SpectralAxis& row, const SpectralAxis& output, std::int64_t count)
    : output_(output) {
  const auto edge_at = [&](double k) { return row.channel_of(output.frequency_at(k - 0.5)) + 0.5; };
  const auto channels = static_cast<double>(count);
  double first = edge_at(0);
  double last = edge_at(channels);
  if (!(std::fabs(edge_at(channels / 2) - (first + last) / 2) < same_edge)) {
    edges_ = exact_edges(row, output);
    return;
  }
  const auto is_on_edge = [](double at) { return std::fabs(at - std::round(at)) <= same_edge; };
  if (is_on_edge(first) && is_on_edge(last) && std::fabs(last - first) > 0.5) {
    first = std::round(first);
    last = std::round(last);
  }
  edges_ = {first, (last - first) / channels};
}

std::pair<double, double> ChannelMap::span(ChannelRange block, std::int64_t channels) const {
  const auto within = [&](std::int64_t k) {
    return std::fmin(std::fmax(edge(k), 0), static_cast<double>(channels));
  };
  return std::minmax({within(block.first), within(block.last)});
}

ChannelRange ChannelMap::overlapping(ChannelRange block, std::int64_t channels) const {
  const auto [low, high] = span(block, channels);
  return {static_cast<std::int64_t>(low), static_cast<std::int64_t>(std::ceil(high))};
}

ChannelRange ChannelMap::centred_in(ChannelRange block, std::int64_t channels) const {
  const auto [low, high] = span(block, channels);
  return {std::llround(low), std::llround(high)};
}

void ChannelBounds::include(const ChannelMap& map, std::int64_t count) {
  const std::array<double, 2> ends = {map.edge(0), map.edge(count)};
  if (map.is_linear()) {
    const double width = map.edges().width;
    return merge({ends, ends, std::fabs(std::fabs(width) - 1), false, width < 0});
  }
  // No line bounds a curve but that of its ends.
  const auto [low, high] = std::minmax(ends[0], ends[1]);
  merge({{low, low}, {high, high}, HUGE_VAL, true, false});
}

void ChannelBounds::merge(const ChannelBounds& other) {
  for (const int end : {0, 1}) {
    least[end] = std::min(least[end], other.least[end]);
    most[end] = std::max(most[end], other.most[end]);
  }
  slip = std::max(slip, other.slip);
  has_curved = has_curved || other.has_curved;
  has_reversed = has_reversed || other.has_reversed;
}

ChannelRange ChannelBounds::inputs_of(ChannelRange block, std::int64_t count,
                                      std::int64_t channels) const {
  const auto between = [&](const std::array<double, 2>& ends, std::int64_t k) {
    return ends[0] + (ends[1] - ends[0]) * static_cast<double>(k) / static_cast<double>(count);
  };
  constexpr double margin = grid::detail::shifted_margin;
  const double low = std::min(between(least, block.first), between(least, block.last)) - margin;
  const double high = std::max(between(most, block.first), between(most, block.last)) + margin;
  const auto all = static_cast<double>(channels);
  const double first = std::fmin(std::fmax(std::floor(low), 0), all - 1);
  const double last = std::fmax(std::fmin(std::ceil(high), all), first + 1);
  return {static_cast<std::int64_t>(first), static_cast<std::int64_t>(last)};
}

}  // namespace skerry::io::sky
