#pragma once

#include "core/machine.hpp"

#include <vector>

namespace skerry {

/// Zeros, on huge pages: to fault in small ones takes longer than to fill them.
template <class T>
std::vector<T> large_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

}  // namespace skerry
