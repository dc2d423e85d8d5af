#pragma once

#include <string_view>
#include <vector>

namespace skerry::grid {

/// K as a function of the distance d and the bearing beta, as in cygrid (Winkel, Lenz & Floer
/// 2016). Widths are in degrees. The usual a and b are 2.52 and 1.55.
enum class KernelShape {
  /// (sigma): exp(-d^2 / 2 sigma^2)
  gauss1d,
  /// (sigma_1, sigma_2, angle): a Gaussian of width sigma_1 along the bearing `angle`, which is in
  /// radians from north through east, and sigma_2 across it
  gauss2d,
  /// (s, a, b): sin(u/b) / (u/b) exp(-(u/a)^2), with u = pi d / s
  tapered_sinc,
  /// (s, a, b): J1(v) / v exp(-d^2 / 2 (s a)^2), with v = pi d / (s b)
  gaussbessel,
};

const char* to_string(KernelShape shape);

/// The inverse of to_string. Throws InputError for another name.
KernelShape parse_kernel_shape(std::string_view name);

/// A convolution kernel, cut off at the distance `support` (degrees).
class Kernel {
 public:
  /// Throws InputError unless the shape has that many parameters, its widths are positive and
  /// 0 < support <= 180.
  Kernel(KernelShape shape, std::vector<double> parameters, double support);

  KernelShape shape() const { return shape_; }
  const std::vector<double>& parameters() const { return parameters_; }
  double support() const { return support_; }

 private:
  KernelShape shape_;
  std::vector<double> parameters_;
  double support_;
};

}  // namespace skerry::grid
