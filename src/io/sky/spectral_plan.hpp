#pragma once

#include "io/sky/channel_map.hpp"
#include "io/sky/row_axes.hpp"

namespace skerry::io::sky {

/// The output's channels, and how the rows get on to them.
struct SpectralPlan {
  ChannelPick pick;  ///< of the first row's channels; for an axis set in full, only their count
  std::optional<SpectralAxis> axis;  ///< none if the rows give no frequencies
  RestFrame frame = RestFrame::topocentric;
  bool is_radio = false;  ///< whether velocities are to be shown by the radio definition
  FrameRule rule;

  RowAxis first;  ///< the first kept row
  std::int64_t first_channels = 0;
  double first_reference_value = NAN;
  Pointing first_pointing;

  /// For a table whose first kept row is `row`. Throws InputError.
  static SpectralPlan of(const SampleTable& table, std::int64_t row, const Selection& selection,
                         const SpectralRequest& request, FrameRule rule);

  /// On an axis of velocity, a row's own line is at 0.
  ChannelMap map_of(const RowAxis& row) const;

  double middle_frequency() const;

  /// The width of the middle channel as a velocity [m/s].
  double velocity_resolution() const;
};

}  // namespace skerry::io::sky
