#pragma once

// Physics that is written once for a `Real` which is either a number or a Simd of several cells. A
// GPU thread takes one cell, and a CPU thread a vector of them. Such code chooses with where(), and
// skips work that no lane needs with any_lane(), which on a GPU is the thread's own branch.

#include <skerry/core/lanes.hpp>

#include <type_traits>

namespace skerry {

template <class Real>
struct LaneTraits {
  using Scalar = Real;
  using Mask = bool;
  static constexpr int count = 1;
};

template <class Real>
using Scalar = typename LaneTraits<Real>::Scalar;
template <class Real>
using Mask = typename LaneTraits<Real>::Mask;
template <class Real>
inline constexpr int lane_count = LaneTraits<Real>::count;

KOKKOS_FORCEINLINE_FUNCTION bool any_lane(bool condition) { return condition; }

template <class Yes, class No>
KOKKOS_FORCEINLINE_FUNCTION auto where(bool condition, Yes yes, No no) {
  return condition ? yes : no;
}

/// a * b + c, in one rounding where the processor can.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real multiply_add(Real a, Real b, Real c) {
  return a * b + c;
}

#if SKERRY_ON_DEVICE

template <class T>
using Simd = T;

#else

#ifdef __AVX__
inline constexpr int simd_bytes = 32;
#else
inline constexpr int simd_bytes = 16;
#endif

/// A condition in each lane of a Simd<T>.
template <class T>
struct SimdMask {
  using Word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef Word Words __attribute__((vector_size(simd_bytes)));

  Words words;  ///< all bits of a lane are alike

  KOKKOS_FORCEINLINE_FUNCTION SimdMask(bool condition) : words(Words{} - Word{condition}) {}
  KOKKOS_FORCEINLINE_FUNCTION SimdMask(Words lanes, int /*tag*/) : words(lanes) {}

  KOKKOS_FORCEINLINE_FUNCTION friend SimdMask operator!(SimdMask a) { return {~a.words, 0}; }
  KOKKOS_FORCEINLINE_FUNCTION friend SimdMask operator&&(SimdMask a, SimdMask b) {
    return {a.words & b.words, 0};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend SimdMask operator||(SimdMask a, SimdMask b) {
    return {a.words | b.words, 0};
  }

  KOKKOS_FORCEINLINE_FUNCTION friend bool any_lane(SimdMask a) {
#if defined(__AVX__)
    return __builtin_ia32_movmskps256(__builtin_bit_cast(Floats, a.words)) != 0;
#elif defined(__SSE2__)
    return __builtin_ia32_movmskps(__builtin_bit_cast(Floats, a.words)) != 0;
#else
    Word found = 0;
    for (std::size_t lane = 0; lane < simd_bytes / sizeof(T); ++lane) found |= a.words[lane];
    return found != 0;
#endif
  }

 private:
  typedef float Floats __attribute__((vector_size(simd_bytes)));  // NOLINT(modernize-use-using)
};

/// A vector register of floats or doubles, with the arithmetic of one. A lane's bits depend on
/// neither its place nor its neighbours.
template <class T>
struct Simd {
  static constexpr int count = simd_bytes / sizeof(T);
  typedef T Values __attribute__((vector_size(simd_bytes)));  // NOLINT(modernize-use-using)
  using Condition = SimdMask<T>;

  Values values;

  Simd() = default;

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  KOKKOS_FORCEINLINE_FUNCTION Simd(Number value) : values(static_cast<T>(value) - Values{}) {}

  /// function(x) of each lane, which must be simple enough for the compiler to vectorise.
  template <class Function>
  KOKKOS_FORCEINLINE_FUNCTION Simd map(const Function& function) const {
    T lanes[count];
    copy_bytes(lanes, &values, sizeof lanes);
    SKERRY_VECTORISE
    for (int lane = 0; lane < count; ++lane) lanes[lane] = function(lanes[lane]);
    Values result;
    copy_bytes(&result, lanes, sizeof lanes);
    return rounded(result);
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Simd operator-(Simd a) { return of(-a.values); }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd operator+(Simd a, Simd b) {
    return of(a.values + b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd operator-(Simd a, Simd b) {
    return of(a.values - b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd operator*(Simd a, Simd b) {
    return rounded(a.values * b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd operator/(Simd a, Simd b) {
    return rounded(a.values / b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd multiply_add(Simd a, Simd b, Simd c) {
    return of(a.values * b.values + c.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION Simd& operator+=(Simd b) { return *this = *this + b; }
  KOKKOS_FORCEINLINE_FUNCTION Simd& operator-=(Simd b) { return *this = *this - b; }

  KOKKOS_FORCEINLINE_FUNCTION friend Condition operator<(Simd a, Simd b) {
    return condition(a.values < b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Condition operator<=(Simd a, Simd b) {
    return condition(a.values <= b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Condition operator==(Simd a, Simd b) {
    return condition(a.values == b.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Condition operator>(Simd a, Simd b) { return b < a; }
  KOKKOS_FORCEINLINE_FUNCTION friend Condition operator>=(Simd a, Simd b) { return b <= a; }
  KOKKOS_FORCEINLINE_FUNCTION friend Condition operator!=(Simd a, Simd b) { return !(a == b); }

  KOKKOS_FORCEINLINE_FUNCTION friend Simd min(Simd a, Simd b) {
    return of(b.values < a.values ? b.values : a.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd max(Simd a, Simd b) {
    return of(a.values < b.values ? b.values : a.values);
  }
  KOKKOS_FORCEINLINE_FUNCTION friend Simd where(Condition is, Simd yes, Simd no) {
    return of(is.words < 0 ? yes.values : no.values);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Simd of(Values lanes) {
    Simd result;
    result.values = lanes;
    return result;
  }

  template <class Comparison>
  KOKKOS_FORCEINLINE_FUNCTION static Condition condition(Comparison lanes) {
    return {__builtin_bit_cast(typename Condition::Words, lanes), 0};
  }

  /// Keeps the compiler from fusing a product into a later sum. It might do so on only one side of
  /// a branch on any_lane(), and a lane's rounding would then depend on its neighbours.
  KOKKOS_FORCEINLINE_FUNCTION static Simd rounded(Values lanes) {
#if defined(__SSE2__)
    __asm__("" : "+x"(lanes));
#elif defined(__aarch64__)
    __asm__("" : "+w"(lanes));
#else
    __asm__("" : "+m"(lanes));
#endif
    return of(lanes);
  }
};

template <class T>
struct LaneTraits<Simd<T>> {
  using Scalar = T;
  using Mask = SimdMask<T>;
  static constexpr int count = Simd<T>::count;
};

#endif

/// The values that one thread of `Exec` works on at once.
template <class Exec, class T>
using SimdOn = std::conditional_t<is_gpu<Exec>, T, Simd<T>>;

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Scalar<Real> lane_of(const Real& x, [[maybe_unused]] int lane) {
  if constexpr (lane_count<Real> == 1) {
    return x;
  } else {
    return x.values[lane];
  }
}

/// The Real whose lanes are value_of(lane).
template <class Real, class Function>
KOKKOS_FORCEINLINE_FUNCTION Real from_lanes(const Function& value_of) {
  if constexpr (lane_count<Real> == 1) {
    return value_of(0);
  } else {
    Real result = 0;
    SKERRY_UNROLL
    for (int lane = 0; lane < lane_count<Real>; ++lane) result.values[lane] = value_of(lane);
    return result;
  }
}

/// One lane of a struct that holds only Reals, as the same struct of numbers.
template <class Real, class Plain, class Wide>
KOKKOS_FORCEINLINE_FUNCTION Plain get_lane(const Wide& from, [[maybe_unused]] int lane) {
  static_assert(sizeof(Wide) == lane_count<Real> * sizeof(Plain));
  if constexpr (lane_count<Real> == 1) {
    return from;
  } else {
    constexpr std::size_t size = sizeof(Scalar<Real>);
    Plain to;
    for (std::size_t at = 0; at < sizeof to; at += size) {
      copy_bytes(reinterpret_cast<char*>(&to) + at,
                 reinterpret_cast<const char*>(&from) + at * lane_count<Real> + lane * size, size);
    }
    return to;
  }
}

/// The inverse of get_lane().
template <class Real, class Plain, class Wide>
KOKKOS_FORCEINLINE_FUNCTION void set_lane(Wide& to, [[maybe_unused]] int lane, const Plain& from) {
  static_assert(sizeof(Wide) == lane_count<Real> * sizeof(Plain));
  if constexpr (lane_count<Real> == 1) {
    to = from;
  } else {
    constexpr std::size_t size = sizeof(Scalar<Real>);
    for (std::size_t at = 0; at < sizeof from; at += size) {
      copy_bytes(reinterpret_cast<char*>(&to) + at * lane_count<Real> + lane * size,
                 reinterpret_cast<const char*>(&from) + at, size);
    }
  }
}

}  // namespace skerry
