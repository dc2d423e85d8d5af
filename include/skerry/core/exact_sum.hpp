#pragma once

#include <skerry/core/arithmetic.hpp>

namespace skerry {

/// A sum that has the same bits in any order of its terms, so on any number of threads and ranks.
/// It is in fixed point: up to 2^31 terms, each cut off below 2^-80 and limited to 2^48.
struct ExactSum {
  static constexpr int limbs = 4;

  /// In units of 2^16, 2^-16, 2^-48 and 2^-80. Adding two sums limb by limb is exact.
  std::int64_t limb[limbs] = {};

  /// `term` must not be NaN.
  SKERRY_ANYWHERE void add(double term) {
    double rest = clamp(term * 0x1p-16, 1 - 0x1p32, 0x1p32 - 1);
    for (std::int64_t& part : limb) {
      const auto whole = static_cast<std::int64_t>(rest);
      part += whole;
      rest = (rest - static_cast<double>(whole)) * 0x1p32;
    }
  }

  SKERRY_ANYWHERE void add(const ExactSum& other) {
    for (int k = 0; k < limbs; ++k) limb[k] += other.limb[k];
  }

  SKERRY_ANYWHERE double value() const {
    // Carrying first lets limbs of opposite signs cancel before anything is rounded.
    constexpr std::int64_t base = std::int64_t{1} << 32;
    std::int64_t carry = 0;
    double fraction = 0;
    for (int k = limbs - 1; k > 0; --k) {
      const std::int64_t part = limb[k] + carry;
      carry = (part + (part < 0 ? -base : base) / 2) / base;
      fraction = (fraction + static_cast<double>(part - carry * base)) * 0x1p-32;
    }
    return (static_cast<double>(limb[0] + carry) + fraction) * 0x1p16;
  }
};

}  // namespace skerry
