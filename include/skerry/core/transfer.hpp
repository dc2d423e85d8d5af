#pragma once

// Between the host and an execution space's memory.

#include <skerry/core/launch.hpp>
#include <skerry/core/machine.hpp>

#include <array>

namespace skerry {

/// A copy of a vector in any memory. Fences.
template <class Exec, class View>
std::vector<typename View::non_const_value_type> download(const Exec& exec, const View& view) {
  using T = typename View::non_const_value_type;
  std::vector<T> values = large_vector<T>(view.size());
  Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()), view);
  exec.fence();
  return values;
}

/// Fills a vector in any memory from the host. Fences.
template <class Exec, class View>
void overwrite(const Exec& exec, const View& view, const typename View::value_type* values) {
  using T = typename View::value_type;
  Kokkos::deep_copy(exec, view, Kokkos::View<const T*, Kokkos::HostSpace>(values, view.size()));
  exec.fence();
}

/// Puts `values` at the start of a workspace, which grows if it must. Fences.
template <class Exec, class View, class T>
void refill(const Exec& exec, View& workspace, const char* label, const std::vector<T>& values) {
  reserve(workspace, label, values.size());
  overwrite(exec, head(workspace, values.size()), values.data());
}

template <class View>
View part_of(const View& view, std::int64_t first, std::int64_t count) {
  return Kokkos::subview(view, Kokkos::make_pair(first, first + count));
}

/// The elements of a contiguous View of any rank, as a vector that does not own them.
template <class View>
auto flat(const View& view) {
  return Kokkos::View<typename View::value_type*, typename View::memory_space>(view.data(),
                                                                               view.size());
}

/// Double buffering: two pinned buffers that the host fills or empties in turns, while kernels work
/// on a device buffer. A second device buffer lets a copy overlap the kernels. On a CPU the kernels
/// use the host's buffers themselves, if those hold all that they need.
template <class T, class Exec, int DeviceBuffers = 1>
class StagingBuffer {
 public:
  /// Makes room for `size` elements, of which the first `size_on_host` pass through the host, in
  /// each of `turns` turns. A buffer that grows loses its contents, so none may be in use.
  void reserve(const char* label, std::int64_t size, std::int64_t size_on_host,
               std::int64_t turns = 2) {
    is_shared_ = !is_gpu<Exec> && size <= size_on_host;
    for (int turn = 0; turn < min<std::int64_t>(turns, 2); ++turn) {
      skerry::reserve(host_[turn], label, size_on_host);
      if (!is_shared_) skerry::reserve(device_[turn % DeviceBuffers], label, size);
    }
  }

  Span<T> host(std::int64_t turn) const { return span(host_[turn % 2]); }
  Span<T> device(std::int64_t turn) const {
    return is_shared_ ? host(turn) : span(device_[turn % DeviceBuffers]);
  }

  /// Copies the first `count` elements to the device. Does not fence.
  void send(const Exec& exec, std::int64_t turn, std::int64_t count) const {
    if (is_shared_) return;
    Kokkos::deep_copy(exec, head(device_[turn % DeviceBuffers], count),
                      head(host_[turn % 2], count));
  }

  /// Copies the first `count` elements to the host. Does not fence.
  void fetch(const Exec& exec, std::int64_t turn, std::int64_t count) const {
    if (is_shared_) return;
    Kokkos::deep_copy(exec, head(host_[turn % 2], count),
                      head(device_[turn % DeviceBuffers], count));
  }

 private:
  bool is_shared_ = !is_gpu<Exec>;
  std::array<Vector<T, Exec>, DeviceBuffers> device_;
  std::array<Kokkos::View<T*, HostVisibleSpace<Exec>>, 2> host_;
};

/// Takes `turns` batches through a StagingBuffer. The host fills a turn's buffer, enqueues its work
/// once `fence` has waited for the turn before, and finishes that one while the device goes on.
/// `fill`, `enqueue` and `finish` take the turn, from 0.
template <class Fill, class Fence, class Enqueue, class Finish>
void pipeline(std::int64_t turns, const Fill& fill, const Fence& fence, const Enqueue& enqueue,
              const Finish& finish) {
  for (std::int64_t turn = 0; turn <= turns; ++turn) {
    if (turn < turns) fill(turn);
    if (turn > 0) fence();
    if (turn < turns) enqueue(turn);
    if (turn > 0) finish(turn - 1);
  }
}

}  // namespace skerry
