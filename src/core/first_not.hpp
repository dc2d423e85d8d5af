#pragma once

#include <algorithm>
#include <cstdint>

namespace skerry {

/// The index of the first value that is not `allowed`, or `count`. It counts before it searches,
/// because a loop that may stop early does not vectorise.
template <class Allowed>
std::int64_t first_not(const double* values, std::int64_t count, const Allowed& allowed) {
  std::int64_t good = 0;
  for (std::int64_t k = 0; k < count; ++k) good += allowed(values[k]) ? 1 : 0;
  return good == count ? count : std::find_if_not(values, values + count, allowed) - values;
}

}  // namespace skerry
