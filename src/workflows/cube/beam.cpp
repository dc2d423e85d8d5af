#include "workflows/cube/setup.hpp"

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

/// A point of the midpoint rule in polar coordinates over the kernel's support.
struct Node {
  std::array<double, 2> offset;
  double weight;
};

std::vector<Node> quadrature(const grid::Kernel& kernel, double radius) {
  constexpr int rings = 256;
  constexpr int spokes = 64;
  const auto [along, across] = taper_of(kernel);
  std::vector<Node> nodes;
  for (int ring = 0; ring < rings; ++ring) {
    const double distance = radius * (ring + 0.5) / rings;
    const double radial = distance * lobes_at(kernel, distance);
    for (int spoke = 0; spoke < spokes; ++spoke) {
      const double angle = 2 * M_PI * (spoke + 0.5) / spokes;
      const double x = distance * std::cos(angle);
      const double y = distance * std::sin(angle);
      nodes.push_back(
          {{x, y}, radial * std::exp(-(x * x / (along * along) + y * y / (across * across)) / 2)});
    }
  }
  return nodes;
}

}  // namespace

Beam convolved_beam(const grid::Kernel& kernel, double fwhm) {
  const std::array<double, 2> sigma = taper_of(kernel);
  const double radius = std::min(kernel.support(), 6 * std::max(sigma[0], sigma[1]));
  const double rate = 4 * M_LN2 / (fwhm * fwhm);
  const std::vector<Node> nodes = quadrature(kernel, radius);
  // At `offset` from a point source, along one of the kernel's axes.
  const auto response = [&](int axis, double offset) {
    double sum = 0;
    double total = 0;
    for (const Node& node : nodes) {
      const double along = node.offset[axis] - offset;
      const double across = node.offset[1 - axis];
      sum += node.weight * std::exp(-rate * (along * along + across * across));
      total += node.weight;
    }
    return sum / total;
  };
  const double peak = response(0, 0);
  const auto width = [&](int axis) {
    // A Gaussian that reaches about 3 sigma counts as whole.
    if (is_gaussian(kernel) && kernel.support() > 2.9 * sigma[axis])
      return std::hypot(fwhm, sigma[axis] * fwhm_per_sigma);
    double inside = 0;
    double outside = radius + 2 / std::sqrt(rate);
    for (int step = 0; step < 20; ++step) {
      const double middle = (inside + outside) / 2;
      (response(axis, middle) > peak / 2 ? inside : outside) = middle;
    }
    return inside + outside;
  };
  const double first = width(0);
  if (kernel.shape() != KernelShape::gauss2d) return {first, first, 0, peak};
  const double second = width(1);
  const double angle = kernel.parameters()[2] * 180 / M_PI + (first < second ? 90 : 0);
  return {std::max(first, second), std::min(first, second), std::remainder(angle, 180), peak};
}

}  // namespace skerry::workflows
