#pragma once

#include <skerry/core/backend.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace skerry::stream {

struct Transfer {
  std::string name;        ///< such as "host to device, pinned"
  std::int64_t bytes = 0;  ///< counted once, but twice (read and written) within the device
  double best_seconds = 0;
  double latency_seconds = 0;  ///< median time to copy 8 bytes
};

/// Copies of `bytes` bytes in each direction. None on a host backend.
/// Throws Error if a copy does not deliver its data.
std::vector<Transfer> measure_transfers(Backend backend, std::int64_t bytes, int repeats);

}  // namespace skerry::stream
