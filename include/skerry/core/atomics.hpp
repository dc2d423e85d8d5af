#pragma once

// Atomic updates of 64 bits. All are exact, so their order does not matter.

#include <skerry/core/exact_sum.hpp>
#include <skerry/core/kokkos_compat.hpp>

#include <cstdint>

namespace skerry {

KOKKOS_FORCEINLINE_FUNCTION void add_atomically(std::uint64_t* total, std::uint64_t part) {
  if (part != 0) Kokkos::atomic_add(reinterpret_cast<AtomicWord*>(total), AtomicWord{part});
}

KOKKOS_FORCEINLINE_FUNCTION void add_atomically(ExactSum* total, const ExactSum& part) {
  for (int k = 0; k < ExactSum::limbs; ++k)
    add_atomically(reinterpret_cast<std::uint64_t*>(&total->limb[k]), part.limb[k]);
}

// These two skip the atomic where it would change nothing, which is nearly always.

KOKKOS_FORCEINLINE_FUNCTION void lower_to(std::uint64_t* least, std::uint64_t value) {
  if (value < *static_cast<volatile std::uint64_t*>(least))
    Kokkos::atomic_fetch_min(reinterpret_cast<AtomicWord*>(least), AtomicWord{value});
}

KOKKOS_FORCEINLINE_FUNCTION void raise_to(std::uint64_t* most, std::uint64_t value) {
  if (value > *static_cast<volatile std::uint64_t*>(most))
    Kokkos::atomic_fetch_max(reinterpret_cast<AtomicWord*>(most), AtomicWord{value});
}

}  // namespace skerry
