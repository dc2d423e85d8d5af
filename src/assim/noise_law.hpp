#pragma once

#include <skerry/core/random.hpp>

#include <vector>

namespace skerry::assim::detail {

inline constexpr int most_fields = 6;

/// Standard normal fields with the correlation exp(-distance / length) in space, `memory` from one
/// step to the next, and any among each other.
struct NoiseLaw {
  std::uint64_t seed = 0;
  int members = 1;
  int waves = 256;
  double length = 1;
  double memory = 0;
  std::vector<std::uint32_t> streams;  ///< one for each field
  std::vector<double> mixing;  ///< the Cholesky factor of their correlations; empty for none

  int fields() const { return static_cast<int>(streams.size()); }
};

/// The first of the counter's pair, for the host.
double standard_normal(std::uint64_t seed, Counter counter);

}  // namespace skerry::assim::detail
