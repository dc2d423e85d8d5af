#pragma once

// Functions that a CPU's compiler can vectorise, which it cannot do with calls into libm.

#include "core/launch.hpp"

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace skerry {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(Real x) {
  constexpr Real largest = std::numeric_limits<Real>::max();
  return math::fabs(x) <= largest;
}

/// Of a word that is not 0.
KOKKOS_FORCEINLINE_FUNCTION int trailing_zeros(std::uint64_t word) {
#if SKERRY_ON_DEVICE
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// 2^x for x <= 0, to about one rounding. On a CPU, results below the normal range are 0.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp2_nonpositive(Real x) {
#if SKERRY_ON_DEVICE
  return math::exp2(x);
#else
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int mantissa_bits = std::numeric_limits<Real>::digits - 1;
  constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  constexpr int degree = sizeof(Real) == 4 ? 6 : 12;  // of the Taylor series on [-1/2, 1/2]
  // Adding this rounds x to an integer and leaves the biased exponent in the lowest bits.
  constexpr Real shifter = Real(Bits{3} << (mantissa_bits - 1)) + bias;
  x = x > Real(-bias) ? x : Real(-bias);
  const Real shifted = x + shifter;
  const Real fraction = x - (shifted - shifter);

  double coefficient = 1;
  SKERRY_UNROLL
  for (int k = 1; k <= degree; ++k) coefficient *= M_LN2 / k;
  Real series = Real(coefficient);
  SKERRY_UNROLL
  for (int k = degree; k > 0; --k) {
    coefficient *= k / M_LN2;
    series = series * fraction + (k == 1 ? Real(1) : Real(coefficient));
  }

  Bits bits = 0;
  std::memcpy(&bits, &shifted, sizeof bits);
  bits <<= mantissa_bits;
  Real power = 0;
  std::memcpy(&power, &bits, sizeof bits);
  return series * power;
#endif
}

/// ln x for a positive x in the normal range, to about two roundings.
KOKKOS_FORCEINLINE_FUNCTION double log_positive(double x) {
#if SKERRY_ON_DEVICE
  return math::log(x);
#else
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t one = 0x3ff0000000000000;
  constexpr std::uint64_t two_to_52 = 0x4330000000000000;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  bits += one - root_half;  // x = fraction * 2^exponent, with the fraction within a root of 2 of 1
  const std::uint64_t exponent_bits = bits >> 52 | two_to_52;
  const std::uint64_t fraction_bits = (bits & ((std::uint64_t{1} << 52) - 1)) + root_half;
  double exponent = 0;
  double fraction = 0;
  std::memcpy(&exponent, &exponent_bits, sizeof bits);
  std::memcpy(&fraction, &fraction_bits, sizeof bits);
  const double ratio = (fraction - 1) / (fraction + 1);
  double series = 0;  // of atanh
  SKERRY_UNROLL
  for (int k = 21; k > 0; k -= 2) series = series * (ratio * ratio) + 2.0 / k;
  return (exponent - (0x1p52 + 1023)) * M_LN2 + ratio * series;
#endif
}

struct SinCos {
  double sin;
  double cos;
};

/// For an angle in degrees of magnitude below 1e9. Exact at multiples of 90.
KOKKOS_FORCEINLINE_FUNCTION SinCos sincos_degrees(double angle) {
  const double quarters = math::floor(angle * (1.0 / 90) + 0.5);
  const double x = (angle - 90 * quarters) * (M_PI / 180);
  const double square = x * x;
  double sin = 1;  // Taylor series on [-pi/4, pi/4]
  double cos = 1;
  SKERRY_UNROLL
  for (int k = 16; k > 0; k -= 2) {
    sin = 1 - sin * (square * (1.0 / (k * (k + 1))));
    cos = 1 - cos * (square * (1.0 / (k * (k - 1))));
  }
  sin *= x;
  const int quadrant = static_cast<int>(quarters);
  const double first = (quadrant & 1) != 0 ? cos : sin;
  const double second = (quadrant & 1) != 0 ? -sin : cos;
  return (quadrant & 2) != 0 ? SinCos{-first, -second} : SinCos{first, second};
}

}  // namespace skerry
