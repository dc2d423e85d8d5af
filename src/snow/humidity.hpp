#pragma once

#include <skerry/core/arithmetic.hpp>

namespace skerry::snow::detail {

/// The saturation vapour pressure over water [Pa] at a temperature [C] by Tetens' formula, with
/// which UEB turns vapour pressure into humidity.
template <class Real>
SKERRY_ANYWHERE Real tetens_saturation(Real t) {
  return 611 * std::exp(Real(17.27) * t / (t + Real(237.3)));
}

}  // namespace skerry::snow::detail
