#include "workflows/cube/beam.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace skerry::workflows {
namespace {

using grid::KernelShape;

/// The sigmas of the kernel's Gaussian factor, along its first axis and across it.
std::array<double, 2> taper_of(const grid::Kernel& kernel) {
  const auto& p = kernel.parameters();
  if (kernel.shape() == KernelShape::gauss1d) return {p[0], p[0]};
  if (kernel.shape() == KernelShape::gauss2d) return {p[0], p[1]};
  const double sigma =
      p[0] * p[1] / (kernel.shape() == KernelShape::tapered_sinc ? M_PI * M_SQRT2 : 1);
  return {sigma, sigma};
}

bool is_gaussian(const grid::Kernel& kernel) {
  return kernel.shape() == KernelShape::gauss1d || kernel.shape() == KernelShape::gauss2d;
}

double lobes_at(const grid::Kernel& kernel, double distance) {
  if (is_gaussian(kernel)) return 1;
  const double v = M_PI * distance / (kernel.parameters()[0] * kernel.parameters()[2]);
  return (kernel.shape() == KernelShape::tapered_sinc ? std::sin(v) : ::j1(v)) / v;
}

/// The convolution, by the midpoint rule in polar coordinates over the kernel's support.
class Response {
 public:
  Response(const grid::Kernel& kernel, double fwhm) : rate_(4 * M_LN2 / (fwhm * fwhm)) {
    constexpr int rings = 256;
    constexpr int spokes = 64;
    const auto [along, across] = taper_of(kernel);
    reach_ = std::min(kernel.support(), 6 * std::max(along, across));
    for (int ring = 0; ring < rings; ++ring) {
      const double distance = reach_ * (ring + 0.5) / rings;
      const double radial = distance * lobes_at(kernel, distance);
      for (int spoke = 0; spoke < spokes; ++spoke) {
        const double angle = 2 * M_PI * (spoke + 0.5) / spokes;
        const double x = distance * std::cos(angle);
        const double y = distance * std::sin(angle);
        const double weight =
            radial * std::exp(-(x * x / (along * along) + y * y / (across * across)) / 2);
        nodes_.push_back({{x, y}, weight});
        total_ += weight;
      }
    }
  }

  /// At `offset` from a point source, along one of the kernel's axes.
  double at(int axis, double offset) const {
    double sum = 0;
    for (const Node& node : nodes_) {
      const double along = node.place[axis] - offset;
      const double across = node.place[1 - axis];
      sum += node.weight * std::exp(-rate_ * (along * along + across * across));
    }
    return sum / total_;
  }

  double fwhm(int axis) const {
    const double half = at(axis, 0) / 2;
    double inside = 0;
    double outside = reach_ + 2 / std::sqrt(rate_);
    for (int step = 0; step < 20; ++step) {
      const double middle = (inside + outside) / 2;
      (at(axis, middle) > half ? inside : outside) = middle;
    }
    return inside + outside;
  }

 private:
  struct Node {
    std::array<double, 2> place;
    double weight;
  };

  double rate_;
  double reach_;
  double total_ = 0;
  std::vector<Node> nodes_;
};

}  // namespace

Beam convolved_beam(const grid::Kernel& kernel, double fwhm) {
  const Response response(kernel, fwhm);
  const auto width = [&](int axis) {
    // A Gaussian that reaches about 3 sigma counts as whole.
    const double sigma = taper_of(kernel)[axis];
    const bool is_whole = is_gaussian(kernel) && kernel.support() > 2.9 * sigma;
    return is_whole ? std::hypot(fwhm, sigma * fwhm_per_sigma) : response.fwhm(axis);
  };
  const double first = width(0);
  const double peak = response.at(0, 0);
  if (kernel.shape() != KernelShape::gauss2d) return {first, first, 0, peak};
  const double second = width(1);
  const double angle = kernel.parameters()[2] * 180 / M_PI + (first < second ? 90 : 0);
  return {std::max(first, second), std::min(first, second), std::remainder(angle, 180), peak};
}

}  // namespace skerry::workflows
