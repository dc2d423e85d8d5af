#pragma once

// Memory that an algorithm keeps between calls, so that a repeated call allocates nothing.

#include <skerry/core/parallel.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry {

/// Makes a workspace hold `count` values, with room to spare so that a growing problem seldom
/// allocates. The first `kept` survive, and it fences if there are any to move.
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

/// One value that kernels write and the host reads.
template <class T, class Exec>
class DeviceScalar {
 public:
  /// Sets the value, and returns it as a View of one element. Does not fence. A read() must come
  /// before the next call.
  Span<T> reset(const Exec& exec, const T& value = {}) {
    if (device_.size() == 0) {
      device_ = uninitialized<Vector<T, Exec>>("skerry::core::scalar", 1);
      host_ = uninitialized<Host>("skerry::core::scalar", 1);
    }
    host_[0] = value;
    Kokkos::deep_copy(exec, device_, host_);
    return device_;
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

/// std::bit_cast. The bits of a number that is not negative order as it does, with NaN above all.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  copy_bytes(&to, &from, sizeof to);
  return to;
}

}  // namespace skerry
