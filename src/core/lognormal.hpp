#pragma once

// Random factors that are positive and have the mean 1.

#include "core/arithmetic.hpp"

namespace skerry {

/// The standard deviation of the logarithm of a factor whose own is `spread`.
inline double lognormal_scale(double spread) { return std::sqrt(std::log1p(spread * spread)); }

template <class Real>
SKERRY_ANYWHERE Real lognormal_factor(Real scale, Real normal) {
  return std::exp(scale * (normal - scale / 2));
}

}  // namespace skerry
