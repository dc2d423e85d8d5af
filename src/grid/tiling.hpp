#pragma once

#include <skerry/grid/targets.hpp>

#include <cstdint>
#include <vector>

namespace skerry::grid::detail {

/// Targets are tiled in strips of this many: 16 rows of a map, or a long run of sight lines. So a
/// gridder for some whole strips gives the same bits as one for all of them.
inline std::int64_t strip_size(std::int64_t row_length) {
  return row_length > 0 ? 16 * row_length : std::int64_t{1} << 18;
}

inline constexpr std::int32_t no_target = -1;

/// Groups the targets that are on the sky into tiles of neighbours. Returns width * height target
/// numbers for each tile, the last of which may be no_target. No target is farther from its
/// tile's first than 8 times `support`, so float offsets from that one keep 1e-6 of the support.
std::vector<std::int32_t> make_tiles(const Targets& targets, double support, int width, int height);

}  // namespace skerry::grid::detail
