#pragma once

#include <skerry/mesh/setup.hpp>

namespace skerry::mesh::detail {

inline constexpr int most_levels = 30;

/// Throws InputError, naming the limit that it passes.
void require_valid(const Domain& domain);

/// Such as "(i = 3, j = 1, level = 2)".
std::string describe(std::int64_t i, std::int64_t j, int level);

/// The first of `count` things that belongs to a rank, if all have equal shares.
inline std::int64_t share_start(std::int64_t count, int rank, int ranks) {
  return count / ranks * rank + count % ranks * rank / ranks;
}

}  // namespace skerry::mesh::detail
