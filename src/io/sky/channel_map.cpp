#include "io/sky/channel_map.hpp"

#include <algorithm>

namespace skerry::io::sky {
namespace {

constexpr double same_edge = 1e-3;  // channels

/// An overlap below this fraction of a channel is rounding, and would fill a blank from its
/// neighbour.
constexpr double least_overlap = 1e-5;

}  // namespace

ChannelMap::ChannelMap(const SpectralAxis& row, const SpectralAxis& output, std::int64_t count)
    : is_linear_(false), row_(row), output_(output) {
  double first = edge(0);
  double last = edge(count);
  const auto channels = static_cast<double>(count);
  const double middle = row.channel_of(output.frequency_at(channels / 2 - 0.5)) + 0.5;
  is_linear_ = std::fabs(middle - (first + last) / 2) < same_edge;
  const auto is_on_edge = [](double at) { return std::fabs(at - std::round(at)) <= same_edge; };
  if (is_on_edge(first) && is_on_edge(last) && std::fabs(last - first) > 0.5) {
    first = std::round(first);
    last = std::round(last);
  }
  offset_ = first;
  width_ = (last - first) / channels;
  if (!has_like_widths()) return;
  // Rounded so that every edge is exact, on which interpolate() relies.
  const double grain =
      std::ldexp(1.0, std::ilogb(std::max({std::fabs(first), std::fabs(last), 1.0})) - 50);
  offset_ = std::round(offset_ / grain) * grain;
  width_ = std::round(width_ / grain) * grain;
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

/// An output channel overlaps at most three of the row's. Which they are, relative to it, stays the
/// same over long stretches, so the loop over one vectorises.
template <int direction, class Real>
void ChannelMap::interpolate(RowSums<Real>& row, ChannelRange block, Real* sums,
                             Real* weights) const {
  const double slip = width_ - direction;  // a channel, of the lower edge within the row's channel
  const auto width = static_cast<Real>(std::fabs(width_));
  const auto fraction = [per_width = 1 / width](Real overlap) {
    return overlap > Real(least_overlap) ? overlap * per_width : 0;
  };
  const std::int64_t lowest = row.range.first - row.margin;
  const std::int64_t highest = row.range.last - 1;
  for (std::int64_t k = block.first; k < block.last;) {
    const double low = edge(direction > 0 ? k : k + 1);
    const std::int64_t done = k - block.first;
    if (!(low >= static_cast<double>(lowest) && low < static_cast<double>(highest + 1))) {
      sums[done] = weights[done] = 0;
      ++k;
      continue;
    }
    const auto j = static_cast<std::int64_t>(std::floor(low));
    const double phase = low - std::floor(low);
    auto length = static_cast<int>(std::min<std::int64_t>(
        {block.last - k, direction > 0 ? highest - j + 1 : j - lowest + 1, 1 << 20}));
    if (slip != 0) {  // stops a channel early rather than late
      const double room = std::floor((slip > 0 ? 1 - phase : phase) / std::fabs(slip));
      length = static_cast<int>(std::clamp<double>(room, 1, length));
    }
    const auto blend = [&](const Real* from, Real* to) {
      for (int i = 0; i < length; ++i) {
        const auto start = static_cast<Real>(phase + i * slip);
        const Real first = std::min(1 - start, width);
        const Real third = std::max(start + width - 2, Real(0));
        const Real* at = from + std::int64_t{direction} * i;
        to[i] = fraction(first) * at[0] + fraction(width - first - third) * at[1] +
                fraction(third) * at[2];
      }
    };
    blend(row.sums(j), sums + done);
    blend(row.weights(j), weights + done);
    k += length;
  }
}

template <class Real>
void ChannelMap::resample(RowSums<Real>& row, ChannelRange block, Real* sums, Real* weights) const {
  if (has_like_widths()) {
    return width_ > 0 ? interpolate<1>(row, block, sums, weights)
                      : interpolate<-1>(row, block, sums, weights);
  }
  const auto begin = static_cast<double>(row.range.first);
  const auto end = static_cast<double>(row.range.last);
  const double least = least_overlap * std::min(std::fabs(width_), 1.0);
  const auto kept = [&](double overlap) { return overlap > least ? overlap : 0; };
  double next = edge(block.first);
  for (std::int64_t k = 0; k < block.size(); ++k) {
    const double start = std::exchange(next, edge(block.first + k + 1));
    const double low = std::min(end, std::max(begin, std::min(start, next)));
    const double high = std::max(low, std::min(end, std::max(start, next)));
    const auto first = static_cast<std::int64_t>(low);
    const auto last = static_cast<std::int64_t>(high);
    const double head = kept(std::min(static_cast<double>(first + 1), high) - low);
    const double tail = last > first ? kept(high - static_cast<double>(last)) : 0;
    const double fraction = 1 / std::fabs(next - start);
    const auto total = [&](const Real* from) {
      double sum = head * from[0] + tail * from[last - first];
      for (std::int64_t j = 1; j < last - first; ++j) sum += from[j];
      return static_cast<Real>(sum * fraction);
    };
    sums[k] = total(row.sums(first));
    weights[k] = total(row.weights(first));
  }
}

template void ChannelMap::resample(RowSums<float>&, ChannelRange, float*, float*) const;
template void ChannelMap::resample(RowSums<double>&, ChannelRange, double*, double*) const;

}  // namespace skerry::io::sky
