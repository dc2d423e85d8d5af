#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace skerry::io {

/// Copies one value of `Bytes` bytes between this machine's byte order and big-endian.
template <std::size_t Bytes>
inline void copy_big_endian(void* to, const void* from) {
  using Short = std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>;
  using Long = std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>;
  std::conditional_t<(Bytes <= 2), Short, Long> bits = 0;
  std::memcpy(&bits, from, Bytes);
  if constexpr (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
    if constexpr (Bytes == 2) bits = __builtin_bswap16(bits);
    if constexpr (Bytes == 4) bits = __builtin_bswap32(bits);
    if constexpr (Bytes == 8) bits = __builtin_bswap64(bits);
  }
  std::memcpy(to, &bits, Bytes);
}

}  // namespace skerry::io
