#pragma once

#include <skerry/core/atomics.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::mesh::detail {

/// Makes an array hold `count` values, with room to spare so that a growing mesh seldom allocates.
/// The first `kept` survive.
template <class Exec, class View>
void grow(const Exec& exec, View& view, const char* label, std::int64_t count,
          std::int64_t kept = 0) {
  if (static_cast<std::int64_t>(view.size()) >= count) return;
  const View old = kept > 0 ? view : View();
  reserve(view, label, count + count / 8 + 1024);
  if (kept == 0) return;
  Kokkos::deep_copy(exec, head(view, kept), head(old, kept));
  exec.fence();
}

template <class T>
struct Fill {
  T* values;
  T value;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const { values[index] = value; }
};

template <class T>
struct CountFrom {
  T* values;
  std::int64_t first;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t k) const {
    values[k] = static_cast<T>(first + k);
  }
};

/// A small struct that kernels write to and the host reads.
template <class T, class Exec>
class Mailbox {
 public:
  /// Sets it, and returns it for kernels. Does not fence. A read() must come before the next.
  T* reset(const Exec& exec, const T& value = {}) {
    if (device_.size() == 0) {
      device_ = uninitialized<Vector<T, Exec>>("skerry::mesh::mailbox", 1);
      host_ = uninitialized<Host>("skerry::mesh::mailbox", 1);
    }
    host_[0] = value;
    Kokkos::deep_copy(exec, device_, host_);
    return device_.data();
  }

  /// Fences.
  T read(const Exec& exec) const {
    Kokkos::deep_copy(exec, host_, device_);
    exec.fence();
    return host_[0];
  }

 private:
  using Host = Kokkos::View<T*, HostVisibleSpace<Exec>>;

  Vector<T, Exec> device_;
  Host host_;
};

using Word = std::uint64_t;

KOKKOS_FORCEINLINE_FUNCTION void raise_flag(int* flag) {
  if (*static_cast<volatile int*>(flag) == 0) *flag = 1;
}

/// Those of a number that is not negative order as it does, with NaN above all.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Calls write(index, sum of the counts before it) for each index, and leaves the total in `total`.
template <class Count, class Write>
struct Scan {
  using value_type = std::int64_t;

  Count count;
  Write write;
  std::int64_t size;
  std::int64_t* total;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& sum,
                                         bool is_final) const {
    if (is_final) write(index, sum);
    sum += count(index);
    if (is_final && index == size - 1) *total = sum;
  }
};

/// Returns the total. Fences.
template <class Exec, class Count, class Write>
std::int64_t scan(const char* label, const Exec& exec, std::int64_t size,
                  Mailbox<std::int64_t, Exec>& total, const Count& count, const Write& write) {
  Kokkos::parallel_scan(label, range(exec, size),
                        Scan<Count, Write>{count, write, size, total.reset(exec)});
  return total.read(exec);
}

/// A `write` that keeps the sums.
template <class T>
struct Keep {
  T* sums;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index, std::int64_t sum) const {
    sums[index] = static_cast<T>(sum);
  }
};

/// A `count` that reads them.
template <class T>
struct Read {
  const T* counts;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t index) const {
    return counts[index];
  }
};

}  // namespace skerry::mesh::detail
