#pragma once

// Philox4x32-10 (Salmon et al. 2011): the same words on every backend and thread count.

#include "core/arithmetic.hpp"

namespace skerry {

struct Counter {
  std::uint32_t index, member, step, stream;
};

SKERRY_ANYWHERE Counter philox_round(Counter c, std::uint32_t key_low, std::uint32_t key_high) {
  const std::uint64_t first = std::uint64_t{0xD2511F53} * c.index;
  const std::uint64_t second = std::uint64_t{0xCD9E8D57} * c.step;
  return {static_cast<std::uint32_t>(second >> 32) ^ c.member ^ key_low,
          static_cast<std::uint32_t>(second),
          static_cast<std::uint32_t>(first >> 32) ^ c.stream ^ key_high,
          static_cast<std::uint32_t>(first)};
}

/// Four random words. The rounds recurse so that no loop keeps a caller from being vectorised.
template <std::uint32_t Rounds = 10>
SKERRY_ANYWHERE Counter philox(std::uint64_t seed, Counter counter) {
  if constexpr (Rounds > 1) counter = philox<Rounds - 1>(seed, counter);
  return philox_round(counter, static_cast<std::uint32_t>(seed) + (Rounds - 1) * 0x9E3779B9,
                      static_cast<std::uint32_t>(seed >> 32) + (Rounds - 1) * 0xBB67AE85);
}

struct RandomPair {
  double first, second;
};

/// Strictly between 0 and 1.
SKERRY_ANYWHERE double uniform_from(std::uint32_t high, std::uint32_t low) {
  return (static_cast<std::int32_t>(high >> 6) * 0x1p26 + static_cast<std::int32_t>(low >> 6) +
          0.5) *
         0x1p-52;
}

SKERRY_ANYWHERE RandomPair uniform_pair(std::uint64_t seed, Counter counter) {
  const Counter words = philox(seed, counter);
  return {uniform_from(words.index, words.member), uniform_from(words.step, words.stream)};
}

}  // namespace skerry
