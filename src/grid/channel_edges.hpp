#pragma once

// What stands between spectra as they were observed and the output's channels. No Kokkos here.

#include <skerry/core/arithmetic.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace skerry::grid::detail {

/// Where the output's channels start on one spectrum, whose own channel j reaches from j to j + 1.
struct ChannelEdges {
  /// What the spectrum's channels are linear in.
  enum class Scale { output_channel, frequency, wavelength, relativistic_velocity };

  double offset = 0;
  double width = 1;  ///< the spectrum's channels for a unit of the scale
  double ratio = 1;  ///< turns one of Preparation::frequencies into the scale's own
  Scale scale = Scale::output_channel;

  /// Of the output's channel `k`, which starts at `frequency`.
  SKERRY_ANYWHERE double at(std::int64_t k, double frequency) const {
    if (scale == Scale::output_channel) return offset + width * static_cast<double>(k);
    const double f = ratio * frequency;
    if (scale == Scale::frequency) return offset + width * f;
    return offset + width * (scale == Scale::wavelength ? 1 / f : (1 - f * f) / (1 + f * f));
  }
};

/// Spectra whose channels are as wide as the output's to within `max_slip`, as they are after a
/// Doppler shift, are aligned as they are gridded. That goes by blocks of channels, over which they
/// slip by less than one, so a part of the axis gives the whole's bits if it starts with a block.
inline constexpr std::int64_t shifted_block = 1024;
inline constexpr double max_slip = 0.9 / shifted_block;
inline constexpr std::int64_t max_shifted_inputs = 1 << 20;

/// That path looks at up to this many input channels beyond those that overlap the output's.
inline constexpr std::int64_t shifted_margin = 4;

inline constexpr int max_baseline_degree = 20;

/// What is done to each spectrum before it is summed: a baseline is subtracted, and each datum then
/// counts in an output channel by the fraction of it that it covers.
struct Preparation {
  std::int64_t first_input = 0;    ///< the spectra's own channel with which a batch's rows start
  std::int64_t inputs = 0;         ///< in such a row
  std::int64_t first_channel = 0;  ///< the gridder's, on the output's axis
  /// At the edges of the gridder's channels, in any unit. Empty if every spectrum is linear in
  /// them.
  std::vector<double> frequencies = {};
  /// Whether all spectra are linear, within max_slip and max_shifted_inputs, and have one weight.
  bool is_shift = false;
  bool has_reversed = false;  ///< spectra, whose `width` is negative

  std::optional<int> baseline_degree = {};
  std::vector<bool> is_fitted = {};  ///< for each of the inputs
};

}  // namespace skerry::grid::detail
