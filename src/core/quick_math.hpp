#pragma once

// Elementary functions of a number or a Simd, good to a few roundings, for long chains of
// arithmetic. On a GPU they leave out what IEEE 754 asks for beyond that: the last bit, subnormal
// numbers, and the branches to code that handles those.

#include "core/simd.hpp"

#if SKERRY_ON_DEVICE && defined(__NVCC__)
#define SKERRY_HAS_PTX 1
#else
#define SKERRY_HAS_PTX 0
#endif

namespace skerry::quick {

#if SKERRY_HAS_PTX
namespace detail {

// The special function unit's estimates: to one rounding of a float, and to 20 bits of a double.

KOKKOS_FORCEINLINE_FUNCTION float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

KOKKOS_FORCEINLINE_FUNCTION float sqrt(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

KOKKOS_FORCEINLINE_FUNCTION float exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

KOKKOS_FORCEINLINE_FUNCTION float log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// One step of third order takes an estimate to 60 bits.

KOKKOS_FORCEINLINE_FUNCTION double reciprocal(double x) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = 1 - x * estimate;
  return estimate + estimate * (error + error * error);
}

KOKKOS_FORCEINLINE_FUNCTION double sqrt(double x) {
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x + 1e-300));
  const double estimate = x * inverse;
  const double error = 1 - estimate * inverse;
  return estimate + estimate * error * (0.5 + 0.375 * error);
}

KOKKOS_FORCEINLINE_FUNCTION double exp2(double x) { return math::exp2(x); }
KOKKOS_FORCEINLINE_FUNCTION double log2(double x) { return math::log2(x); }

}  // namespace detail
#endif

/// The least divisor and argument of a logarithm.
template <class Real>
inline constexpr Scalar<Real> tiny = std::numeric_limits<Scalar<Real>>::min();

/// For a finite x of magnitude `tiny` or more.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal(Real x) {
#if SKERRY_HAS_PTX
  return detail::reciprocal(x);
#else
  return 1 / x;
#endif
}

/// For such a divisor.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real divide(Real dividend, Real divisor) {
#if SKERRY_HAS_PTX
  return dividend * detail::reciprocal(divisor);
#else
  return dividend / divisor;
#endif
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real abs(Real x) {
  if constexpr (lane_count<Real> == 1) {
    return math::fabs(x);
  } else {
    return max(x, -x);
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real floor(Real x) {
  if constexpr (lane_count<Real> == 1) {
    return math::floor(x);
  } else {
    return x.map([](Scalar<Real> lane) { return math::floor(lane); });
  }
}

/// For a finite x.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sqrt(Real x) {
#if SKERRY_HAS_PTX
  return detail::sqrt(x);
#else
  if constexpr (lane_count<Real> == 1) {
    return math::sqrt(x);
  } else {
    return x.map([](Scalar<Real> lane) { return math::sqrt(lane); });
  }
#endif
}

/// Results below `tiny` may be 0.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp2(Real x) {
#if SKERRY_HAS_PTX
  return detail::exp2(x);
#else
  if constexpr (lane_count<Real> == 1) {
    return math::exp2(x);
  } else {
    const Real power = x.map([](Scalar<Real> lane) { return inline_exp2(lane); });
    return where(x < Ieee<Scalar<Real>>::bias, power, x + HUGE_VAL);  // which keeps a NaN
  }
#endif
}

/// Of 0, it may be that of about `tiny`. Near 1, its error is that of a rounding of x.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real log2(Real x) {
#if SKERRY_HAS_PTX
  return detail::log2(x);
#else
  if constexpr (lane_count<Real> == 1) {
    return math::log2(x);
  } else {
    return where(x >= 0, x.map([](Scalar<Real> lane) { return inline_log2(lane); }), Real(NAN));
  }
#endif
}

/// To about 2 + |x| roundings.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp(Real x) {
  return quick::exp2(x * Real(M_LOG2E));
}

/// For a positive x, to about 2 + |y log2 x| roundings.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real pow(Real x, Real y) {
  return quick::exp2(y * quick::log2(x));
}

/// For an angle of a few turns at most, to one rounding of the angle.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sin(Real angle) {
  // Adding this rounds to an integer.
  const Real shifter = Real(std::uint64_t{3} << (Ieee<Scalar<Real>>::mantissa_bits - 1));
  const Real turns = multiply_add(angle, Real(0.5 / M_PI), shifter) - shifter;
  const Real reduced = multiply_add(turns, Real(-2 * M_PI), angle);
  const Real x = max(min(reduced, Real(M_PI) - reduced), Real(-M_PI) - reduced);
  constexpr int degree = sizeof(Scalar<Real>) == 4 ? 13 : 21;  // of the Taylor series to pi/2
  double coefficient = 1;
  SKERRY_UNROLL
  for (int k = 3; k <= degree; k += 2) coefficient /= -k * (k - 1);
  const Real square = x * x;
  Real series = Real(coefficient);
  SKERRY_UNROLL
  for (int k = degree; k > 1; k -= 2) {
    coefficient *= -k * (k - 1);
    series = multiply_add(series, square, k == 3 ? Real(1) : Real(coefficient));
  }
  return x * series;
}

}  // namespace skerry::quick
