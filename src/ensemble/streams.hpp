#pragma once

// The last word of each random number's counter. The weather has 0 to 5, as snow's Perturbed.

#include <skerry/core/random.hpp>

namespace skerry::ensemble {

enum class Stream : std::uint32_t {
  observation = 16,
  resampling = 17,
  ties = 18,
  water_input = 19,
  insertion = 20,
  first_store = 32
};

inline Counter counter_of(Stream stream, std::int64_t step, std::int64_t index = 0,
                          int member = 0) {
  return {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(member),
          static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(stream)};
}

}  // namespace skerry::ensemble
