#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace skerry {

/// Calls body(first, last) for consecutive blocks of at most `block` of the `count` items, on the
/// threads of Kokkos's host backend. For reading and converting, in files that do not see Kokkos.
/// If calls throw, rethrows the exception of the earliest block. A call from within a body runs on
/// that body's thread.
void for_each_block(std::int64_t count, std::int64_t block,
                    const std::function<void(std::int64_t, std::int64_t)>& body);

/// Whether this thread belongs to an OpenMP team, from which Kokkos's host backend cannot be used.
bool inside_parallel_region();

/// memcpy on those threads: one alone reaches a fraction of the memory's bandwidth.
void copy_in_parallel(void* to, const void* from, std::int64_t bytes);

/// The index of the first value that is not `allowed`, or `count`. It counts before it searches,
/// because a loop that may stop early does not vectorise.
template <class Allowed>
std::int64_t first_not(const double* values, std::int64_t count, const Allowed& allowed) {
  std::int64_t good = 0;
  for (std::int64_t k = 0; k < count; ++k) good += allowed(values[k]) ? 1 : 0;
  return good == count ? count : std::find_if_not(values, values + count, allowed) - values;
}

}  // namespace skerry
