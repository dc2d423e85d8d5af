#pragma once

// Small functions for kernels and for code that does not see Kokkos alike.

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define SKERRY_ANYWHERE __host__ __device__ __forceinline__
#elif defined(__HIP__)
#define SKERRY_ANYWHERE __attribute__((host, device, always_inline)) inline
#else
#define SKERRY_ANYWHERE __attribute__((always_inline)) inline
#endif

namespace skerry {

inline constexpr double degree = M_PI / 180;

template <class T>
SKERRY_ANYWHERE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SKERRY_ANYWHERE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SKERRY_ANYWHERE constexpr T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}

template <class T>
SKERRY_ANYWHERE constexpr T positive_part(T x) {
  return max(x, T(0));
}

template <class T>
SKERRY_ANYWHERE constexpr T squared(T x) {
  return x * x;
}

/// For a >= 0 and b > 0.
SKERRY_ANYWHERE constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

}  // namespace skerry
