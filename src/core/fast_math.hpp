#pragma once

// Arithmetic to a few roundings, for kernels that are bound by it. In single precision a GPU takes
// its hardware's approximations. A CPU takes what it can vectorise.

#include <skerry/core/math.hpp>

#include <limits>

#if defined(__SSE2__) && !SKERRY_ON_DEVICE
#include <xmmintrin.h>
#endif

namespace skerry::fast {

/// a / b, for a b that is less than 1e37 in magnitude.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real divide(Real a, Real b) {
#if SKERRY_ON_DEVICE
  if constexpr (sizeof(Real) == 4) return __fdividef(a, b);
#endif
  return a / b;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse(Real x) {
  return sizeof(Real) == 4 ? divide(Real(1), x) : 1 / x;
}

/// 1 / sqrt(x), for a positive x.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_sqrt(Real x) {
#if SKERRY_ON_DEVICE
  return sizeof(Real) == 4 ? Real(rsqrtf(x)) : Real(rsqrt(double{x}));
#else
  return 1 / math::sqrt(x);
#endif
}

/// For an x that is not negative. On a GPU it is too low below the normal range.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sqrt(Real x) {
#if SKERRY_ON_DEVICE
  constexpr Real least = std::numeric_limits<Real>::min();
  return x * inverse_sqrt(max(x, least));
#else
  return math::sqrt(x);
#endif
}

/// As inline_exp2.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp2(Real x) {
  return inline_exp2(x);
}

/// As inline_log2. Near 1, a GPU's error in single precision is 2e-7 however small the result.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log2(Real x) {
#if SKERRY_ON_DEVICE
  if constexpr (sizeof(Real) == 4) return __log2f(x);
#endif
  return inline_log2(x);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp(Real x) {
  return fast::exp2(x * Real(M_LOG2E));
}

/// For a positive x, and a result that does not overflow.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real pow(Real x, double exponent) {
  return fast::exp2(Real(exponent) * fast::log2(x));
}

/// Of flags that have all bits or none. Left to itself, a compiler takes them out one by one.
template <class Bits, int Count>
KOKKOS_FORCEINLINE_FUNCTION bool is_any_set(const Bits (&flags)[Count]) {
#if defined(__SSE2__) && !SKERRY_ON_DEVICE
  constexpr int step = sizeof(__m128) / sizeof(Bits);
  static_assert(Count % step == 0, "skerry: the flags must fill whole vectors");
  __m128 any = _mm_setzero_ps();
  for (int first = 0; first < Count; first += step) {
    __m128 part;
    copy_bytes(&part, flags + first, sizeof part);
    any = _mm_or_ps(any, part);
  }
  return _mm_movemask_ps(any) != 0;
#else
  Bits any = 0;
  for (const Bits flag : flags) any |= flag;
  return any != 0;
#endif
}

}  // namespace skerry::fast
