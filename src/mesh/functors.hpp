#pragma once

// Small kernels that several of the mesh's algorithms use.

#include <skerry/core/atomics.hpp>
#include <skerry/core/workspace.hpp>

namespace skerry::mesh::detail {

template <class T>
struct Fill {
  Span<T> values;
  T value;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const { values[index] = value; }
};

template <class T>
struct CountFrom {
  Span<T> values;
  std::int64_t first;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    values[k] = static_cast<T>(first + k);
  }
};

using Word = std::uint64_t;

KOKKOS_FORCEINLINE_FUNCTION void raise_flag(const Span<int>& flag) {
  if (static_cast<volatile int&>(flag[0]) == 0) flag[0] = 1;
}

/// Calls write(index, sum of the counts before it) for each index, and leaves the total in `total`.
template <class Count, class Write>
struct Scan {
  using value_type = std::int64_t;

  Count count;
  Write write;
  std::int64_t size;
  Span<std::int64_t> total;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& sum,
                                         bool is_final) const {
    if (is_final) write(index, sum);
    sum += count(index);
    if (is_final && index == size - 1) total[0] = sum;
  }
};

/// Returns the total. Fences.
template <class Exec, class Count, class Write>
std::int64_t scan(const char* label, const Exec& exec, std::int64_t size,
                  DeviceScalar<std::int64_t, Exec>& total, const Count& count, const Write& write) {
  par_scan<std::int64_t>(label, exec, size,
                         Scan<Count, Write>{count, write, size, total.reset(exec)});
  return total.read(exec);
}

/// A `write` that keeps the sums.
template <class T>
struct Keep {
  Span<T> sums;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, std::int64_t sum) const {
    sums[index] = static_cast<T>(sum);
  }
};

/// A `count` that reads them.
template <class T>
struct Read {
  Span<const T> counts;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t index) const {
    return counts[index];
  }
};

}  // namespace skerry::mesh::detail
