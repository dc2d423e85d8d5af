#pragma once

#include <cmath>
#include <cstdint>

namespace skerry {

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
