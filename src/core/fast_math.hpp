#pragma once

// Arithmetic to a few roundings, for kernels that are bound by it. The arguments are finite, and
// in the normal range unless a function says otherwise. A CPU takes what it can vectorise.

#include <skerry/core/math.hpp>

#include <limits>

#if defined(__SSE2__) && !SKERRY_ON_DEVICE
#include <xmmintrin.h>
#endif

namespace skerry::fast {

#ifdef __CUDA_ARCH__

// NVIDIA's own functions also handle every special value, at twice the instructions, which then
// overflow a long kernel's cache. These start from the hardware's approximations. In double those
// have 20 bits, and one step of third order gives the rest.

#define SKERRY_APPROXIMATION(name, Real, instruction, kind) \
  __device__ __forceinline__ Real name(Real x) {            \
    asm(instruction " %0, %0;" : "+" kind(x));              \
    return x;                                               \
  }
SKERRY_APPROXIMATION(inverse, float, "rcp.approx.ftz.f32", "f")
SKERRY_APPROXIMATION(inverse_sqrt, float, "rsqrt.approx.ftz.f32", "f")
SKERRY_APPROXIMATION(exp2, float, "ex2.approx.ftz.f32", "f")
SKERRY_APPROXIMATION(log2, float, "lg2.approx.ftz.f32", "f")
SKERRY_APPROXIMATION(rough_inverse, double, "rcp.approx.ftz.f64", "d")
SKERRY_APPROXIMATION(rough_inverse_sqrt, double, "rsqrt.approx.ftz.f64", "d")
#undef SKERRY_APPROXIMATION

__device__ __forceinline__ double inverse(double x) {
  const double rough = rough_inverse(x);
  const double error = 1 - x * rough;
  return rough + rough * (error + error * error);
}

__device__ __forceinline__ double inverse_sqrt(double x) {
  const double rough = rough_inverse_sqrt(x);
  const double error = 1 - x * rough * rough;
  return rough + rough * error * (0.5 + 0.375 * error);
}

template <class Real>
__device__ __forceinline__ Real divide(Real a, Real b) {
  return a * fast::inverse(b);
}

template <class Real>
__device__ __forceinline__ Real sqrt(Real x) {
  constexpr Real least = std::numeric_limits<Real>::min();
  return x * fast::inverse_sqrt(x + least);
}

/// By Horner's rule, from the highest coefficient down.
template <class... Lower>
__device__ __forceinline__ double polynomial(double x, double highest, Lower... lower) {
  ((highest = highest * x + lower), ...);
  return highest;
}

// The two polynomials are fits at Chebyshev's nodes, within 3e-16. Their first three coefficients
// are short enough to be part of an instruction.

__device__ __forceinline__ double exp2(double x) {
  constexpr double shifter = 0x1.8p52;  // adding it leaves the nearest integer in the lowest bits
  const double shifted = x + shifter;
  const double power = polynomial(x - (shifted - shifter), 0x1.e61d6p-28, 0x1.b675cp-24,
                                  0x1.62bfcp-20, 0x1.ffcb540267f81p-17, 0x1.4309131581ac5p-13,
                                  0x1.5d87fe9d7bc2ap-10, 0x1.3b2ab6fb9c50dp-7, 0x1.c6b08d703ce3cp-5,
                                  0x1.ebfbdff82c5ccp-3, 0x1.62e42fefa3a19p-1, 1.0);
  const int exponent = max(__double2loint(shifted), -1020);
  return __hiloint2double(__double2hiint(power) + exponent * (1 << 20), __double2loint(power));
}

__device__ __forceinline__ double log2(double x) {
  constexpr int root_half = 0x3fe6a09e;  // the high word of sqrt(1/2)
  const int exponent = (__double2hiint(x) - root_half) >> 20;
  const double fraction =
      __hiloint2double(__double2hiint(x) - exponent * (1 << 20), __double2loint(x));
  const double ratio = divide(fraction - 1, fraction + 1);
  return exponent + ratio * polynomial(ratio * ratio, 0x1.f1848p-3, 0x1.0bb7cp-2, 0x1.484fbp-2,
                                       0x1.a617563c38237p-2, 0x1.2776c51734145p-1,
                                       0x1.ec709dc39bcd4p-1, 0x1.71547652b83p+1);
}

#else

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse(Real x) {
  return 1 / x;
}

/// `a` may be of any size.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real divide(Real a, Real b) {
  return a / b;
}

/// x may be 0. Below the normal range, a GPU's result is too low.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sqrt(Real x) {
  return math::sqrt(x);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_sqrt(Real x) {
  return 1 / math::sqrt(x);
}

/// For an x that does not overflow it. Results below the normal range are 0, or near its end.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp2(Real x) {
  return inline_exp2(x);
}

/// Near 1, a GPU's error in single precision is 2e-7 however small the result.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log2(Real x) {
  return inline_log2(x);
}

#endif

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
