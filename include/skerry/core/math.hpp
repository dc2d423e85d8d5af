#pragma once

// Functions that a CPU's compiler can vectorise, which it cannot do with calls into libm.

#include <skerry/core/launch.hpp>

#include <cstdint>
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
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// The layout of a float or a double.
template <class Real>
struct Ieee {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int mantissa_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;

  KOKKOS_FORCEINLINE_FUNCTION static Bits bits_of(Real x) {
    Bits bits = 0;
    copy_bytes(&bits, &x, sizeof bits);
    return bits;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real value_of(Bits bits) {
    Real x = 0;
    copy_bytes(&x, &bits, sizeof bits);
    return x;
  }
};

/// 2^x for an x that does not overflow it, to about one rounding. On a CPU, results below the
/// normal range are 0.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inline_exp2(Real x) {
#if SKERRY_ON_DEVICE
  return math::exp2(x);
#else
  using Format = Ieee<Real>;
  constexpr int degree = sizeof(Real) == 4 ? 6 : 12;  // of the Taylor series on [-1/2, 1/2]
  // Adding this rounds x to an integer and leaves the biased exponent in the lowest bits.
  constexpr Real shifter = Real(std::uint64_t{3} << (Format::mantissa_bits - 1)) + Format::bias;
  x = x > Real(-Format::bias) ? x : Real(-Format::bias);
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
  return series * Format::value_of(Format::bits_of(shifted) << Format::mantissa_bits);
#endif
}

/// e^x likewise. On a CPU it also bears the rounding of x / ln 2.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inline_exp(Real x) {
#if SKERRY_ON_DEVICE
  return math::exp(x);
#else
  return inline_exp2(x * Real(M_LOG2E));
#endif
}

/// A positive x in the normal range as fraction * 2^exponent, with the fraction within a root of 2
/// of 1. The fraction's logarithm is ratio * series.
template <class Real>
struct SplitLog {
  Real exponent, ratio, series = 0;

  KOKKOS_FORCEINLINE_FUNCTION explicit SplitLog(Real x) {
    using Format = Ieee<Real>;
    constexpr auto unit = typename Format::Bits{1} << Format::mantissa_bits;
    const auto root_half = Format::bits_of(Real(M_SQRT1_2));
    const auto bits = Format::bits_of(x) + (Format::bits_of(1) - root_half);
    exponent = Format::value_of(bits / unit | Format::bits_of(unit)) - Real(unit + Format::bias);
    const Real fraction = Format::value_of(bits % unit + root_half);
    ratio = (fraction - 1) / (fraction + 1);
    constexpr int degree = sizeof(Real) == 4 ? 9 : 21;  // of the series of atanh
    SKERRY_UNROLL
    for (int k = degree; k > 0; k -= 2) series = series * (ratio * ratio) + Real(2.0 / k);
  }
};

/// ln x for a positive x in the normal range, to about two roundings.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inline_log(Real x) {
#if SKERRY_ON_DEVICE
  return math::log(x);
#else
  const SplitLog<Real> log(x);
  return log.exponent * Real(M_LN2) + log.ratio * log.series;
#endif
}

/// log2 x likewise.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inline_log2(Real x) {
#if SKERRY_ON_DEVICE
  return math::log2(x);
#else
  const SplitLog<Real> log(x);
  return log.exponent + log.ratio * Real(M_LOG2E) * log.series;
#endif
}

/// x^y for such an x, to about 2 + |y log2 x| roundings. It overflows to infinity.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inline_pow(Real x, Real y) {
  return inline_exp2(min(y * inline_log2(x), Real(Ieee<Real>::bias + 1)));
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
