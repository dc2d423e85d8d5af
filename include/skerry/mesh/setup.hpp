#pragma once

#include <cstdint>
#include <string>

namespace skerry::mesh {

/// A rectangle of `nx` by `ny` coarse cells, each of which may be split in four `max_level` times.
/// The cell (i, j, level) has the children (2i + a, 2j + b, level + 1), and j grows upward.
struct Domain {
  std::int64_t nx = 1;
  std::int64_t ny = 1;
  int max_level = 0;  ///< at most 30, and the finest grid at most 2^31 across
};

enum Side { left, right, bottom, top };

inline constexpr std::int32_t outside = -1;  ///< the neighbour beyond the domain's edge
inline constexpr std::int32_t absent = -2;   ///< a neighbour of an outer ghost that the rank lacks

/// How to find neighbours. All give the same answer.
enum class Hash {
  automatic,  ///< in at most 48 bytes a cell, at any depth
  perfect,    ///< an entry for every cell that the domain could have
  compact     ///< open addressing, in two to four slots a cell
};

struct HashReport {
  std::string method;  ///< "perfect", "folded", "paged", "compact" or "curve"
  std::int64_t slots = 0;
  std::int64_t bytes = 0;  ///< of workspace
  double load = 0;         ///< cells a slot
  double probes = 0;       ///< entries read for a neighbour, on average; 0 unless counted
};

/// Seconds are over the ranks.
struct PhaseTime {
  std::string name;
  std::int64_t calls = 0;
  double least = 0, mean = 0, most = 0;
};

}  // namespace skerry::mesh
