// A convolution kernel: its checks, and the profile in which the device evaluates it.

#include "grid/profiles.hpp"

#include <skerry/core/require.hpp>

#include <array>
#include <optional>
#include <string>
#include <utility>

namespace skerry::grid {
namespace {

struct Description {
  const char* name;
  std::size_t parameter_count;
  const char* parameters;
};

// In the order of KernelShape.
constexpr std::array<Description, 4> descriptions = {{
    {"gauss1d", 1, "sigma"},
    {"gauss2d", 3, "sigma_1,sigma_2,angle"},
    {"tapered_sinc", 3, "s,a,b"},
    {"gaussbessel", 3, "s,a,b"},
}};

}  // namespace

const char* to_string(KernelShape shape) { return descriptions.at(static_cast<int>(shape)).name; }

KernelShape parse_kernel_shape(std::string_view name) {
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    if (name == descriptions[i].name) return static_cast<KernelShape>(i);
  }
  throw InputError("unknown kernel '" + std::string(name) +
                   "'; use gauss1d, gauss2d, tapered_sinc or gaussbessel");
}

Kernel::Kernel(KernelShape shape, std::vector<double> parameters, double support)
    : shape_(shape), parameters_(std::move(parameters)), support_(support) {
  const Description& description = descriptions.at(static_cast<int>(shape));
  SKERRY_REQUIRE(parameters_.size() == description.parameter_count,
                 "the kernel " << description.name << " takes " << description.parameter_count
                               << " parameter(s) (" << description.parameters << "), got "
                               << parameters_.size());
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const bool is_angle = shape == KernelShape::gauss2d && i == 2;
    SKERRY_REQUIRE(std::isfinite(parameters_[i]) && (is_angle || parameters_[i] > 0),
                   "parameter " << i + 1 << " of the kernel " << description.name << " ("
                                << description.parameters << ") must be "
                                << (is_angle ? "finite" : "positive and finite") << ", got "
                                << parameters_[i]);
  }
  SKERRY_REQUIRE(support > 0 && support <= 180,
                 "the support must be above 0 and at most 180 degrees, got " << support);
}

namespace detail {
namespace {

DirectProfile direct_profile(const Kernel& kernel) {
  const auto& p = kernel.parameters();
  const auto rate = [](double sigma) { return 0.5 / (sigma * degree * sigma * degree); };
  DirectProfile profile{kernel.shape(), 1 / make_metric(kernel).scale, rate(p[0]), 0, 0};
  if (kernel.shape() == KernelShape::tapered_sinc || kernel.shape() == KernelShape::gaussbessel) {
    const bool sinc = kernel.shape() == KernelShape::tapered_sinc;
    profile.along_rate = rate(p[0] * p[1]) * (sinc ? 2 * M_PI * M_PI : 1);
    profile.wavenumber = M_PI / (p[0] * p[2] * degree);
  }
  profile.across_rate = kernel.shape() == KernelShape::gauss2d ? rate(p[1]) : profile.along_rate;
  return profile;
}

/// `factor` times (d / c)^2 as a series in q, where c is the chord of the angle d; or, with
/// `over_sine`, times (d / sin d)^2. From d^2 = the sum over n of 2 c^2n / (n^2 binomial(2n, n)),
/// and sin^2 d = c^2 (1 - c^2 / 4).
template <class Real>
Polynomial<Real> arc_series(double factor, double support_chord, bool over_sine) {
  Polynomial<Real> series{};
  double binomial = 1;
  double previous = 0;
  double power = 1;
  for (int n = 1; n <= series.terms; ++n) {
    binomial *= (4.0 * n - 2) / n;
    previous = 2 / (n * n * binomial) + (over_sine ? previous / 4 : 0);
    // Terms too small to count could be subnormal, which is slow on a CPU.
    if (power > std::numeric_limits<Real>::epsilon() / 16) {
      series.coefficient[n - 1] = static_cast<Real>(factor * previous * power);
    }
    power *= support_chord * support_chord;
  }
  return series;
}

/// Interpolates the oscillating factor at Chebyshev nodes. Nothing if the series is too short.
template <class Real>
std::optional<TaperedSeries<Real>> fit_series(const DirectProfile& direct,
                                              const RoundGaussian<Real>& taper) {
  constexpr int nodes = 64;
  if (direct.wavenumber * direct.distance(1) > nodes / 2.0) return std::nullopt;  // would alias
  const double negligible = sizeof(Real) == 4 ? 1e-8 : 1e-14;
  std::array<double, nodes> values{};
  for (int j = 0; j < nodes; ++j) {
    values[j] = direct.oscillation(direct.distance((1 + std::cos(M_PI * (j + 0.5) / nodes)) / 2));
  }
  TaperedSeries<Real> series{taper, {}};
  for (int k = 0; k < series.terms + 3; ++k) {
    double sum = 0;
    for (int j = 0; j < nodes; ++j) sum += values[j] * std::cos(M_PI * k * (j + 0.5) / nodes);
    const double coefficient = sum * (k == 0 ? 1.0 : 2.0) / nodes;
    if (k < series.terms) {
      series.coefficient[k] = static_cast<Real>(coefficient);
    } else if (std::fabs(coefficient) > negligible) {
      return std::nullopt;
    }
  }
  return series;
}

}  // namespace

ChordMetric make_metric(const Kernel& kernel) {
  const double angle = kernel.shape() == KernelShape::gauss2d ? kernel.parameters()[2] : 0;
  return {0.5 / std::sin(kernel.support() * degree / 2), {std::sin(angle), std::cos(angle)}};
}

template <class Real>
AnyProfile<Real> make_profile(const Kernel& kernel) {
  const DirectProfile direct = direct_profile(kernel);
  const double chord = direct.chord;
  const double to_log2 = -chord * chord * M_LOG2E;
  const double steepest = -to_log2 * max(direct.along_rate, direct.across_rate);
  constexpr double least_chord = 1e-8;  // that a SamplePoint<float> can be scaled to
  if (chord * chord > max_series_chord_squared || chord < least_chord || steepest > 1e30)
    return direct;
  if (kernel.shape() == KernelShape::gauss2d) {
    return EllipticalGaussian<Real>{arc_series<Real>(1, chord, true),
                                    static_cast<Real>(to_log2 * direct.along_rate),
                                    static_cast<Real>(to_log2 * direct.across_rate)};
  }
  const RoundGaussian<Real> gaussian{arc_series<Real>(to_log2 * direct.along_rate, chord, false)};
  if (kernel.shape() == KernelShape::gauss1d) return gaussian;
  if (const auto series = fit_series(direct, gaussian)) return *series;
  return direct;
}

template AnyProfile<float> make_profile(const Kernel&);
template AnyProfile<double> make_profile(const Kernel&);

}  // namespace detail
}  // namespace skerry::grid
