#include "assim/noise.hpp"

namespace skerry::assim::detail {

double standard_normal(std::uint64_t seed, Counter counter) {
  return normal_pair(seed, counter).first;
}

}  // namespace skerry::assim::detail
