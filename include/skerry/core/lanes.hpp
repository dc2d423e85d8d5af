#pragma once

#include <skerry/core/math.hpp>

#if defined(__SSE2__) && !SKERRY_ON_DEVICE
#include <xmmintrin.h>
#endif

namespace skerry {

/// Values that are aligned in memory, so that one instruction can move them.
template <class Real, int Size>
struct alignas(sizeof(Real) * Size) Packet {
  Real lane[Size];
};

/// `Count` values that one thread holds in registers and treats alike. On a CPU they are vectors:
/// left to itself, the compiler keeps a block of accumulators in memory.
template <class Real, int Count>
class Lanes {
 public:
  /// from[0], from[Stride], ...
  template <int Stride = 1>
  KOKKOS_FORCEINLINE_FUNCTION static Lanes load(const Real* from) {
    Lanes result;
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) {
      if constexpr (Stride == 1 || per_part == 1) {
        read(result.part_[k], from + k * per_part * Stride);
      } else {
        Real values[per_part];
        for (int l = 0; l < per_part; ++l) values[l] = from[(k * per_part + l) * Stride];
        read(result.part_[k], values);
      }
    }
    return result;
  }

  template <class Narrow>
  KOKKOS_FORCEINLINE_FUNCTION static Lanes widen(const Packet<Narrow, Count>& from) {
    Lanes result;
#if SKERRY_ON_DEVICE
    const Packet<Narrow, Count> packet = from;
    SKERRY_UNROLL
    for (int k = 0; k < Count; ++k) result.part_[k] = packet.lane[k];
#else
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) {
      Part part;
      SKERRY_UNROLL
      for (int l = 0; l < per_part; ++l) part[l] = from.lane[k * per_part + l];
      result.part_[k] = part;
    }
#endif
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Lanes all(Real value) {
    Lanes result;
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) result.part_[k] = value - Part{};
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Real (&to)[Count]) const {
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) {
      const Part part = part_[k];
      copy_bytes(to + k * per_part, &part, sizeof part);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_product(Real factor, const Lanes& x) {
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) part_[k] += factor * x.part_[k];
  }

  KOKKOS_FORCEINLINE_FUNCTION Lanes operator*(const Lanes& other) const {
    Lanes result;
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) result.part_[k] = part_[k] * other.part_[k];
    return result;
  }

  /// function(a, b, ...) of each lane. It may be given vectors of lanes, so it must be generic.
  template <class Function, class... Others>
  KOKKOS_FORCEINLINE_FUNCTION static Lanes map(const Function& function,
                                               const Others&... arguments) {
    Lanes result;
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) result.part_[k] = function(arguments.part_[k]...);
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real operator[](int lane) const {
#if SKERRY_ON_DEVICE
    return part_[lane];
#else
    return part_[lane / per_part][lane % per_part];
#endif
  }

  /// These values where both `a` and `b` are finite, and 0 elsewhere.
  KOKKOS_FORCEINLINE_FUNCTION Lanes where_finite(const Lanes& a, const Lanes& b) const {
    Lanes result;
    SKERRY_UNROLL
    for (int k = 0; k < parts; ++k) {
      const Part zero{};
      result.part_[k] = a.part_[k] * zero == b.part_[k] * zero ? part_[k] : zero;
    }
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool all_finite() const {
    Real values[Count];
    store(values);
    int blanks = 0;
    SKERRY_UNROLL
    for (int l = 0; l < Count; ++l) blanks += !is_finite(values[l]);
    return blanks == 0;
  }

 private:
#if SKERRY_ON_DEVICE
  static constexpr int per_part = 1;
  using Part = Real;
#else
#ifdef __AVX__
  static constexpr int vector_bytes = 32;
#else
  static constexpr int vector_bytes = 16;
#endif
  static constexpr int per_part = min<int>(Count, vector_bytes / sizeof(Real));
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef Real Part __attribute__((vector_size(per_part * sizeof(Real))));
#endif
  static constexpr int parts = Count / per_part;
  static_assert(parts * per_part == Count, "skerry: Lanes must fill whole vectors");

  KOKKOS_FORCEINLINE_FUNCTION static void read(Part& to, const Real* from) {
#if SKERRY_ON_DEVICE
    to = *from;
#else
    Part part;
    copy_bytes(&part, from, sizeof part);
    to = part;
#endif
  }

  Part part_[parts];
};

/// Vector lanes also work out the branches that they do not take, and may divide by 0 there. While
/// this lives, that sets off no trap of the host program's, and leaves it no raised flag.
class FloatingPointTrapGuard {
 public:
  FloatingPointTrapGuard(const FloatingPointTrapGuard&) = delete;
  FloatingPointTrapGuard& operator=(const FloatingPointTrapGuard&) = delete;

#if defined(__SSE2__) && !SKERRY_ON_DEVICE
  KOKKOS_FORCEINLINE_FUNCTION FloatingPointTrapGuard() { _mm_setcsr(saved_ | _MM_MASK_MASK); }
  KOKKOS_FORCEINLINE_FUNCTION ~FloatingPointTrapGuard() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  KOKKOS_FORCEINLINE_FUNCTION FloatingPointTrapGuard() {}
#endif
};

}  // namespace skerry
