#pragma once

#include "core/launch.hpp"

#if defined(__SSE2__) && !SKERRY_ON_DEVICE
#include <xmmintrin.h>
#endif

namespace skerry {

/// Vector lanes also work out the branches that they do not take, and may divide by 0 there. While
/// this lives, that sets off no trap of the host program's, and leaves it no raised flag.
class QuietLanes {
 public:
  QuietLanes(const QuietLanes&) = delete;
  QuietLanes& operator=(const QuietLanes&) = delete;

#if defined(__SSE2__) && !SKERRY_ON_DEVICE
  KOKKOS_FORCEINLINE_FUNCTION QuietLanes() { _mm_setcsr(saved_ | _MM_MASK_MASK); }
  KOKKOS_FORCEINLINE_FUNCTION ~QuietLanes() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  KOKKOS_FORCEINLINE_FUNCTION QuietLanes() {}
#endif
};

}  // namespace skerry
