#pragma once

// Counter-based random numbers: the same on every backend, thread count and rank count.

#include <skerry/core/arithmetic.hpp>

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

/// Four random words by Philox4x32-10 (Salmon et al. 2011). The rounds recurse so that no loop
/// keeps a caller from being vectorised.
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

/// The standard deviation of the logarithm of a factor whose own is `spread`.
inline double lognormal_scale(double spread) { return std::sqrt(std::log1p(spread * spread)); }

template <class Real>
SKERRY_ANYWHERE Real lognormal_factor(Real scale, Real normal) {
  return std::exp(scale * (normal - scale / 2));
}

/// Counter-based random numbers for generated inputs: a value depends on the seed and its index
/// alone, so threads can draw in any order. The mixer is SplitMix64 (Steele, Lea & Flood 2014).
class RandomSequence {
 public:
  explicit RandomSequence(std::uint64_t seed) : seed_(mix(seed)) {}

  /// SplitMix64 from exactly this state, to repeat another program's numbers.
  static RandomSequence from_state(std::uint64_t state) {
    RandomSequence sequence(0);
    sequence.seed_ = state;
    return sequence;
  }

  std::uint64_t bits(std::int64_t index) const {
    return mix(seed_ + static_cast<std::uint64_t>(index) * golden_gamma);
  }

  /// In [0, 1).
  double uniform(std::int64_t index) const {
    return static_cast<double>(bits(index) >> 11) * 0x1p-53;
  }

  /// Mean 0 and variance 1, by the Box-Muller transform.
  double normal(std::int64_t index) const {
    return std::sqrt(-2 * std::log(1 - uniform(2 * index))) *
           std::cos(2 * M_PI * uniform(2 * index + 1));
  }

 private:
  static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t z) {
    z += golden_gamma;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t seed_;
};

}  // namespace skerry
