#pragma once

#include <skerry/core/require.hpp>
#include <skerry/mesh/setup.hpp>

namespace skerry::mesh::detail {

inline constexpr int most_levels = 30;

/// Throws InputError, naming the limit that the domain passes.
inline void require_valid(const Domain& domain) {
  SKERRY_REQUIRE(
      domain.max_level >= 0 && domain.max_level <= most_levels,
      "max_level is " << domain.max_level << ", outside the limit of 0 to " << most_levels);
  const std::int64_t most = std::int64_t{1} << (31 - domain.max_level);
  SKERRY_REQUIRE(domain.nx >= 1 && domain.ny >= 1 && domain.nx <= most && domain.ny <= most,
                 "nx and ny are " << domain.nx << " and " << domain.ny
                                  << ", outside the limit of 1 to " << most << " for max_level "
                                  << domain.max_level);
}

/// Such as "(i = 3, j = 1, level = 2)".
inline std::string describe(std::int64_t i, std::int64_t j, int level) {
  return "(i = " + std::to_string(i) + ", j = " + std::to_string(j) +
         ", level = " + std::to_string(level) + ")";
}

/// The first of `count` things that belongs to a rank, if all have equal shares.
inline std::int64_t share_start(std::int64_t count, int rank, int ranks) {
  return count / ranks * rank + count % ranks * rank / ranks;
}

}  // namespace skerry::mesh::detail
