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

/// A buffer for kernels, and two that the host fills or empties in turns while they run. On a CPU
/// the kernels use those two themselves.
template <class T, class Exec>
class Staged {
 public:
  Staged() = default;

  Staged(const std::string& label, std::int64_t size, std::int64_t size_on_host) {
    if (is_gpu<Exec> || size > size_on_host) device_ = uninitialized<Vector<T, Exec>>(label, size);
    for (auto& host : host_) host = uninitialized<Host>(label, size_on_host);
  }

  T* host(int turn) const { return host_[turn % 2].data(); }
  T* device(int turn) const { return is_shared() ? host(turn) : device_.data(); }

  // Neither fences.

  void send(const Exec& exec, int turn, std::int64_t count) const {
    if (!is_shared()) Kokkos::deep_copy(exec, head(device_, count), head(host_[turn % 2], count));
  }

  void fetch(const Exec& exec, int turn, std::int64_t count) const {
    if (!is_shared()) Kokkos::deep_copy(exec, head(host_[turn % 2], count), head(device_, count));
  }

 private:
  using Host = Kokkos::View<T*, HostVisibleSpace<Exec>>;

  bool is_shared() const { return device_.size() == 0; }

  Vector<T, Exec> device_;
  std::array<Host, 2> host_;
};

}  // namespace skerry
