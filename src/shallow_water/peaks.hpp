#pragma once

// A pixel's peaks as words that only rise, so cells, levels and ranks join them in any order.

#include "shallow_water/terrain.hpp"

#include <skerry/shallow_water/model.hpp>

namespace skerry::shallow_water {

/// 0 stands for none in each.
struct Peaks {
  Word depth, eta;                 ///< ordered()
  Word arrival;                    ///< ordered(), of the negated time
  Word timed_level;                ///< timed()
  std::uint32_t speed2, product2;  ///< floats, squared
  std::uint32_t hazard;

  static constexpr int time_bits = 28;
  static constexpr double level_unit =
      0x1p-17;  ///< [m]; 36 bits span twice Case::highest either way

  /// A word that orders as its number does.
  KOKKOS_FORCEINLINE_FUNCTION static Word ordered(double value) {
    const auto bits = same_bits<Word>(value);
    return bits >> 63 != 0 ? ~bits : bits | Word{1} << 63;
  }
  KOKKOS_FORCEINLINE_FUNCTION static double unordered(Word word) {
    return word == 0 ? -HUGE_VAL : same_bits<double>(word >> 63 != 0 ? word << 1 >> 1 : ~word);
  }

  /// The greater, the earlier a time that is not negative.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t earliness(double time) {
    return 0x7fffffff - same_bits<std::uint32_t>(static_cast<float>(time));
  }

  /// In units that the rounding in still water does not reach.
  KOKKOS_FORCEINLINE_FUNCTION static double rounded(double level) {
    return math::floor(level * (1 / level_unit) + 0.5);
  }

  /// Orders by level, and then by earliness, to six digits.
  KOKKOS_FORCEINLINE_FUNCTION static Word timed(double level, double time) {
    return static_cast<Word>(rounded(level) + 0x1p35) << time_bits |
           earliness(time) >> (31 - time_bits);
  }

  KOKKOS_FORCEINLINE_FUNCTION Peaks joined(const Peaks& other) const {
    return {max(depth, other.depth),     max(eta, other.eta),
            max(arrival, other.arrival), max(timed_level, other.timed_level),
            max(speed2, other.speed2),   max(product2, other.product2),
            max(hazard, other.hazard)};
  }
};

Maps maps_of(const std::vector<Peaks>& pixels);

/// The inverse. A map that is empty gives none.
std::vector<Peaks> peaks_of(const Maps& maps);

}  // namespace skerry::shallow_water
