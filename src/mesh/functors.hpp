#pragma once

// Small kernels that several of the mesh's algorithms use.

#include <skerry/core/workspace.hpp>

#include <optional>

namespace skerry::mesh::detail {

template <class T>
struct Fill {
  Span<T> values;
  T value;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const { values[index] = value; }
};

/// values[k] = first + k. Does not fence.
template <class Exec, class T>
static void count_from(const Exec& exec, const Span<T>& values, std::int64_t first) {
  par_for(
      "skerry::mesh::count_from", exec, values.size(),
      KOKKOS_LAMBDA(std::int64_t k) { values[k] = static_cast<T>(first + k); });
}

/// One element of a View in the memory of `exec`. Fences.
template <class Exec, class View>
auto element_of(const Exec& exec, const View& view, std::int64_t index) {
  return download(exec, Vector<typename View::value_type, Exec>(view.data() + index, 1))[0];
}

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

template <class Test>
struct FindFault {
  Test is_wrong;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& first) const {
    if (is_wrong(index)) first = min(first, index);
  }
};

/// The first index for which `is_wrong` holds. Fences.
template <class Exec, class Test>
std::optional<std::int64_t> first_fault(const Exec& exec, std::int64_t count,
                                        const Test& is_wrong) {
  std::int64_t first = count;
  par_reduce("skerry::mesh::find_fault", exec, count, FindFault<Test>{is_wrong},
             Kokkos::Min<std::int64_t>(first));
  return first < count ? std::optional(first) : std::nullopt;
}

}  // namespace skerry::mesh::detail
