#pragma once

// The run rules and the measurements, for one rank or many.

#include <skerry/core/communicator.hpp>
#include <skerry/core/machine.hpp>
#include <skerry/stream/stream.hpp>

#include <string>
#include <vector>

namespace skerry::stream {

inline int element_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// The size for Options::size = 0: a power of two, up to 2^28, that takes at most half of the
/// free memory. A CPU gets no more than its cache calls for, since each pass there is slow.
std::int64_t default_size(const Processor& processor, Precision precision);

/// measure() on every rank, with a barrier before each timing. A timing covers `launches`
/// launches. `options.size` must be set. Collective.
std::vector<Timing> measure_together(Backend backend, const Options& options,
                                     const Communicator& ranks, int launches = 1);

/// measure_together() for sizes that double from 4 kB an array up to `options.size`.
std::vector<Timing> sweep_sizes(Backend backend, const Options& options, const Communicator& ranks);

/// The smallest size of the sweep at which `kernel`, in its better variant, reaches `fraction` of
/// its rate at the largest.
std::int64_t size_reaching(const std::vector<Timing>& sweep, Kernel kernel, double fraction);

/// What the ranks' timings of one kernel add up to.
struct Total {
  Timing slowest;  ///< all ranks' bytes, and the slowest rank's time in each pass
  double sum_of_best_bytes_per_s = 0;
  std::vector<double> rank_bytes_per_s;
};

/// `by_rank` holds the same kernel, variant and size from each rank.
Total add_up(const std::vector<Timing>& by_rank);

/// Collective.
std::vector<Total> add_up(const std::vector<Timing>& own, const Communicator& ranks);

/// Broken run rules and other reasons to doubt the rates at the largest size.
std::vector<std::string> diagnose(const Processor& processor, const Options& options,
                                  const std::vector<Total>& totals);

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
