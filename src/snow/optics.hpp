#pragma once

// Radiation in a canopy, in the two-stream form of Mahat & Tarboton (2012).

#include <skerry/core/arithmetic.hpp>

namespace skerry::snow::detail {

template <class Real>
struct Optics {
  Real transmittance;
  Real reflectance;
};

/// The reflectance of an infinitely deep canopy whose leaves scatter this share.
inline double deep_reflectance(double scattering) {
  const double k = std::sqrt(1 - scattering);
  return (1 - k) / (1 + k);
}

/// The optics of a canopy of finite depth. `passed` is what would reach the same depth in an
/// infinitely deep canopy.
template <class Real>
SKERRY_ANYWHERE Optics<Real> finite_canopy(Real passed, Real deep_reflectance) {
  const Real reflections = 1 / (1 - squared(deep_reflectance * passed));
  return {passed * (1 - squared(deep_reflectance)) * reflections,
          deep_reflectance * (1 - squared(passed)) * reflections};
}

/// E1 for s > 0, by Abramowitz & Stegun 5.1.53 and 5.1.56.
inline double exponential_integral(double s) {
  if (s <= 1) {
    return -std::log(s) - 0.57721566 +
           s * (0.99999193 +
                s * (-0.24991055 + s * (0.05519968 + s * (-0.00976004 + s * 0.00107857))));
  }
  return std::exp(-s) / s *
         (0.2677737343 + s * (8.6347637343 + s * (18.0590169730 + s * (8.5733287401 + s)))) /
         (3.9584969228 + s * (21.0996530827 + s * (25.6329561486 + s * (9.5733223454 + s))));
}

/// The optics for diffuse light. `leaf_depth` is the leaf area times its orientation factor.
inline Optics<double> diffuse_optics(double leaf_depth, double scattering) {
  const double s = std::sqrt(1 - scattering) * leaf_depth;
  const double passed = s > 0 ? (1 - s) * std::exp(-s) + s * s * exponential_integral(s) : 1;
  return finite_canopy(passed, deep_reflectance(scattering));
}

}  // namespace skerry::snow::detail
