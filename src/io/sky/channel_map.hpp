#pragma once

// Where a spectrum lies on the output's axis. The gridder does the resampling.

#include "grid/channel_edges.hpp"
#include "io/sky/selection.hpp"
#include "io/sky/spectral_axis.hpp"

#include <cstdint>
#include <utility>

namespace skerry::io::sky {

/// The frequency at which channel `k` starts: in Hz, or on an axis of velocity, in rest
/// frequencies.
double edge_frequency(SpectralAxis axis, std::int64_t k);

/// Where the output's channels lie on a row, whose channel j reaches from j to j + 1.
class ChannelMap {
 public:
  /// By channel number.
  explicit ChannelMap(const ChannelSelection& selected)
      : edges_{static_cast<double>(selected.first), static_cast<double>(selected.average)} {}

  /// By frequency, for `count` channels of `output`. If both ends of those are within 0.001 channel
  /// of an edge of the row's, they are taken to be on it.
  ChannelMap(const SpectralAxis& row, const SpectralAxis& output, std::int64_t count);

  const grid::detail::ChannelEdges& edges() const { return edges_; }
  bool is_linear() const { return edges_.scale == Scale::output_channel; }

  /// Where output channel k starts.
  double edge(std::int64_t k) const {
    return edges_.at(k, is_linear() ? 0 : edge_frequency(output_, k));
  }

  bool is_same_as(const ChannelMap& other) const {
    return is_linear() && other.is_linear() && edges_.offset == other.edges_.offset &&
           edges_.width == other.edges_.width;
  }

  /// Those of a row's `channels` that overlap the output's `block`.
  ChannelRange overlapping(ChannelRange block, std::int64_t channels) const;

  /// Those whose middle lies in it, so that each belongs to one block.
  ChannelRange centred_in(ChannelRange block, std::int64_t channels) const;

 private:
  using Scale = grid::detail::ChannelEdges::Scale;

  /// The lower and the upper end of `block`, within a row of `channels`.
  std::pair<double, double> span(ChannelRange block, std::int64_t channels) const;

  grid::detail::ChannelEdges edges_;
  SpectralAxis output_;
};

/// What holds for all of some rows' maps on to an axis.
struct ChannelBounds {
  /// The least and the most edge, at the axis's start and at its end.
  std::array<double, 2> least = {HUGE_VAL, HUGE_VAL};
  std::array<double, 2> most = {-HUGE_VAL, -HUGE_VAL};
  double slip = 0;  ///< the most by which a width differs from one channel
  bool has_curved = false;
  bool has_reversed = false;

  /// For an axis of `count` channels.
  void include(const ChannelMap& map, std::int64_t count);
  void merge(const ChannelBounds& other);

  /// At least one of the rows' `channels`, and all that the gridder needs for `block`.
  ChannelRange inputs_of(ChannelRange block, std::int64_t count, std::int64_t channels) const;
};

}  // namespace skerry::io::sky
