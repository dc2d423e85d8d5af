#pragma once

// A key interleaves the bits of a position on the finest grid: x in the even bits, y in the odd. A
// cell covers `area` consecutive keys from its first. Its id is 2 * first + area, so one word gives
// place and size, and ids of cells that do not overlap rise as their keys do.

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace skerry::mesh::detail {

using Key = std::uint64_t;
using Id = std::uint64_t;

inline constexpr Key x_bits = 0x5555555555555555;
inline constexpr Key y_bits = ~x_bits;

KOKKOS_FORCEINLINE_FUNCTION constexpr Key spread(std::uint64_t x) {
  x = (x | x << 16) & 0x0000ffff0000ffff;
  x = (x | x << 8) & 0x00ff00ff00ff00ff;
  x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
  x = (x | x << 2) & 0x3333333333333333;
  return (x | x << 1) & x_bits;
}

/// The even bits.
KOKKOS_FORCEINLINE_FUNCTION constexpr std::int64_t gathered(Key x) {
  x &= x_bits;
  x = (x | x >> 1) & 0x3333333333333333;
  x = (x | x >> 2) & 0x0f0f0f0f0f0f0f0f;
  x = (x | x >> 4) & 0x00ff00ff00ff00ff;
  x = (x | x >> 8) & 0x0000ffff0000ffff;
  return static_cast<std::int64_t>((x | x >> 16) & 0xffffffff);
}

KOKKOS_FORCEINLINE_FUNCTION constexpr Key area_of(Id id) { return id & (0 - id); }
KOKKOS_FORCEINLINE_FUNCTION constexpr Key first_key(Id id) { return (id - area_of(id)) / 2; }

/// `depth` is the number of levels below the cell's.
KOKKOS_FORCEINLINE_FUNCTION constexpr Id id_of(std::uint32_t i, std::uint32_t j, int depth) {
  return (2 * (spread(i) | spread(j) << 1) + 1) << 2 * depth;
}

}  // namespace skerry::mesh::detail
