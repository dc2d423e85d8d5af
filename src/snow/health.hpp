#pragma once

#include <cstdint>
#include <cstring>

namespace skerry::snow::detail {

/// What the kernel has met since the start.
struct Health {
  using Word = std::uint64_t;
  static constexpr Word none = ~Word{0};
  static constexpr int item_bits = 34;

  Word first_fault = none;   ///< (step << item_bits) + item of the first state that is not finite
  Word largest_error = 0;    ///< the bits of a positive double, which order as integers do
  Word failed_searches = 0;  ///< for a temperature, in UEB's own physics

  bool has_fault() const { return first_fault != none; }
  std::int64_t faulty_step() const { return static_cast<std::int64_t>(first_fault >> item_bits); }
  std::int64_t faulty_item() const {
    return static_cast<std::int64_t>(first_fault % (Word{1} << item_bits));
  }

  /// In any balance of water, at any step [m].
  double balance_error() const {
    double error = 0;
    std::memcpy(&error, &largest_error, sizeof error);
    return error;
  }
};

}  // namespace skerry::snow::detail
