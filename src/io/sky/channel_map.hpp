#pragma once

// Putting a spectrum on another axis. An input channel counts in an output channel by the fraction
// of it that it covers, which keeps a line's integral.

#include "io/sky/selection.hpp"
#include "io/sky/spectral_axis.hpp"

#include <cstdint>
#include <utility>
#include <vector>

namespace skerry::io::sky {

/// Channels from `first` up to, but not including, `last`.
struct ChannelRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  std::int64_t size() const { return last - first; }
};

/// For a range of one row's channels: weight times value, and weight. Both are 0 for `margin`
/// channels on either side.
template <class Real>
struct RowSums {
  static constexpr std::int64_t margin = 2;
  ChannelRange range;
  std::vector<Real> all_sums, all_weights;

  void reset(ChannelRange channels) {
    range = channels;
    all_sums.assign(range.size() + 2 * margin, 0);
    all_weights.assign(all_sums.size(), 0);
  }

  Real* sums(std::int64_t channel) { return &all_sums[channel - range.first + margin]; }
  Real* weights(std::int64_t channel) { return &all_weights[channel - range.first + margin]; }
};

/// Where the output's channels lie on a row, whose channel j reaches from j to j + 1.
class ChannelMap {
 public:
  /// By channel number.
  explicit ChannelMap(const ChannelSelection& selected)
      : offset_(static_cast<double>(selected.first)),
        width_(static_cast<double>(selected.average)) {}

  /// By frequency, for `count` channels of `output`. If both ends of those are within 0.001 channel
  /// of an edge of the row's, they are taken to be on it.
  ChannelMap(const SpectralAxis& row, const SpectralAxis& output, std::int64_t count);

  /// Where output channel k starts.
  double edge(std::int64_t k) const {
    const auto at = static_cast<double>(k);
    return is_linear_ ? offset_ + at * width_
                      : row_.channel_of(output_.frequency_at(at - 0.5)) + 0.5;
  }

  bool is_same_as(const ChannelMap& other) const {
    return is_linear_ && other.is_linear_ && offset_ == other.offset_ && width_ == other.width_;
  }

  /// Those of a row's `channels` that overlap the output's `block`.
  ChannelRange overlapping(ChannelRange block, std::int64_t channels) const;

  /// Those whose middle lies in it, so that each belongs to one block.
  ChannelRange centred_in(ChannelRange block, std::int64_t channels) const;

  /// Fills the sum and weight of each channel of `block` from `row`, which holds all that overlap.
  /// No bit of them depends on where the block starts or ends.
  template <class Real>
  void resample(RowSums<Real>& row, ChannelRange block, Real* sums, Real* weights) const;

 private:
  /// As they are after a Doppler shift.
  bool has_like_widths() const { return is_linear_ && std::fabs(std::fabs(width_) - 1) < 0.05; }

  /// For like widths. The row's channels run in the output's `direction`, 1 or -1.
  template <int direction, class Real>
  void interpolate(RowSums<Real>& row, ChannelRange block, Real* sums, Real* weights) const;

  /// The lower and the upper end of `block`, within a row of `channels`.
  std::pair<double, double> span(ChannelRange block, std::int64_t channels) const;

  double offset_;
  double width_;
  bool is_linear_ = true;
  SpectralAxis row_, output_;
};

}  // namespace skerry::io::sky
