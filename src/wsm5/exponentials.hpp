#pragma once

// The scheme's thirty exponentials and logarithms. In double a GPU calls one copy of each, because
// inline copies overflow its instruction cache.

#include <skerry/core/math.hpp>

namespace skerry::wsm5::detail {

template <class Real>
struct Exponentials {
  KOKKOS_FORCEINLINE_FUNCTION static Real exp2(Real x) { return inline_exp2(x); }
  KOKKOS_FORCEINLINE_FUNCTION static Real log2(Real x) { return inline_log2(x); }
  KOKKOS_FORCEINLINE_FUNCTION static Real exp(Real x) { return inline_exp(x); }
  KOKKOS_FORCEINLINE_FUNCTION static Real log(Real x) { return inline_log(x); }
};

#if SKERRY_ON_DEVICE
template <>
struct Exponentials<double> {
  __noinline__ KOKKOS_FUNCTION static double exp2(double x) { return inline_exp2(x); }
  __noinline__ KOKKOS_FUNCTION static double log2(double x) { return inline_log2(x); }
  KOKKOS_FORCEINLINE_FUNCTION static double exp(double x) { return exp2(x * M_LOG2E); }
  KOKKOS_FORCEINLINE_FUNCTION static double log(double x) { return log2(x) * M_LN2; }
};
#endif

}  // namespace skerry::wsm5::detail
