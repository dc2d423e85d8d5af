#pragma once

// The gridding sum straight from its definition, in double, sharing no code with the gridder.

#include <skerry/core/arithmetic.hpp>
#include <skerry/grid/kernel.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace skerry::testing {

/// `d` in degrees, `bearing` in radians.
inline double kernel_value(const grid::Kernel& kernel, double d, double bearing) {
  const auto& p = kernel.parameters();
  const auto square = [](double x) { return x * x; };
  if (kernel.shape() == grid::KernelShape::gauss1d) return std::exp(-square(d / p[0]) / 2);
  if (kernel.shape() == grid::KernelShape::gauss2d) {
    return std::exp(-(square(d * std::cos(bearing - p[2]) / p[0]) +
                      square(d * std::sin(bearing - p[2]) / p[1])) /
                    2);
  }
  const double v = std::max(M_PI * d / (p[0] * p[2]), 1e-30);
  if (kernel.shape() == grid::KernelShape::tapered_sinc) {
    return std::sin(v) / v * std::exp(-square(M_PI * d / (p[0] * p[1])));
  }
  return std::cyl_bessel_j(1.0, v) / v * std::exp(-square(d / (p[0] * p[1])) / 2);
}

/// The two sums for each channel of one target, and the error allowed in each. A term may be off
/// by `precision` of itself, and its sample by `precision` of the support, even across the edge.
class DirectSum {
 public:
  DirectSum(const grid::Kernel& kernel, double lon, double lat, std::int64_t channels,
            double precision)
      : kernel_(kernel), lon_(lon), lat_(lat), precision_(precision), channels_(channels) {}

  /// `weights` has `weight_count` entries: 0, 1 or one a channel.
  template <class Real>
  void add(double lon, double lat, const Real* values, const Real* weights,
           std::int64_t weight_count) {
    const double support = kernel_.support();
    const double shift = precision_ * support;
    if (!(std::fabs(lat - lat_) < support + shift) || !std::isfinite(lon - lon_)) return;
    const double turn = std::remainder(lon - lon_, 360) * degree;
    const double east = std::cos(lat * degree) * std::sin(turn);
    const double bend = 2 * std::cos(lat * degree) * std::pow(std::sin(turn / 2), 2);
    const double north = std::sin((lat - lat_) * degree) + bend * std::sin(lat_ * degree);
    const double up = std::cos((lat - lat_) * degree) - bend * std::cos(lat_ * degree);
    const double d = std::atan2(std::hypot(east, north), up) / degree;
    if (d >= support + shift) return;

    const double bearing = std::atan2(east, north);
    const double k = kernel_value(kernel_, d, bearing);
    const auto& p = kernel_.parameters();
    const double moved = kernel_.shape() == grid::KernelShape::gauss2d
                             ? k * d * shift / std::pow(std::min(p[0], p[1]), 2)
                             : std::fabs(kernel_value(kernel_, d + shift, bearing) - k);
    const double error = std::fabs(k) * (d > support - shift ? 1 + precision_ : precision_) + moved;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      const double x = values[c];
      const double w = weight_count == 0 ? 1 : weights[weight_count == 1 ? 0 : c];
      if (!std::isfinite(x) || !std::isfinite(w)) continue;
      Channel& channel = channels_[c];
      channel.sum += d < support ? k * w * x : 0;
      channel.weight += d < support ? k * w : 0;
      channel.sum_slack += error * std::fabs(w * x);
      channel.weight_slack += error * std::fabs(w);
    }
  }

  /// The larger error of a mean and a weight, as a multiple of what is allowed. NaN counts as
  /// infinite, except for a mean whose weight is 0.
  double error(std::int64_t channel, double mean, double weight) const {
    const Channel& want = channels_[channel];
    if (std::isnan(mean) != (weight == 0)) return HUGE_VAL;
    const auto ratio = [](double got, double expected, double slack) {
      const double result = got == expected ? 0 : std::fabs(got - expected) / slack;
      return std::isnan(result) ? HUGE_VAL : result;
    };
    const double weight_error = ratio(weight, want.weight, want.weight_slack);
    if (weight == 0) return weight_error;
    return std::max(weight_error, ratio(mean * weight, want.sum, want.sum_slack));
  }

  double weight(std::int64_t channel) const { return channels_[channel].weight; }

 private:
  struct Channel {
    double sum = 0, weight = 0, sum_slack = 0, weight_slack = 0;
  };

  const grid::Kernel& kernel_;
  double lon_;
  double lat_;
  double precision_;
  std::vector<Channel> channels_;
};

}  // namespace skerry::testing
