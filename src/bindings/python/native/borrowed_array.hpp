#pragma once

#include "bindings/python/native/facade.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/transfer.hpp>

namespace skerry::python {

enum class Intent { in, in_out, out };

/// A caller's array where kernels on `Exec` can reach it: in place, or else as a copy.
template <class Exec, class T>
class BorrowedArray {
 public:
  using Space = typename Exec::memory_space;
  using Matrix = Kokkos::View<T**, Kokkos::LayoutRight, Space>;
  using Block = Kokkos::View<T***, Kokkos::LayoutRight, Space>;

  BorrowedArray(const Exec& exec, const Array<T>& array, Intent intent = Intent::in)
      : array_(array) {
    require_reachable(backend_of<Exec>(), array.gpu);
    if (!is_gpu<Exec> || array.gpu >= 0 || array.size() == 0) return;
    copy_ = uninitialized<decltype(copy_)>("skerry::python::copy", array.size());
    if (intent != Intent::out) overwrite(exec, copy_, array.data);
  }

  T* data() const { return copy_.size() > 0 ? copy_.data() : array_.data; }

  Kokkos::View<T*, Space> vector() const { return Kokkos::View<T*, Space>(data(), array_.size()); }

  Matrix matrix() const {
    return Matrix(data(), array_.shape[0], array_.shape[1] * array_.shape[2]);
  }
  Block block() const { return Block(data(), array_.shape[0], array_.shape[1], array_.shape[2]); }

  /// Leaves what the kernels wrote in the caller's array. Fences.
  void copy_back(const Exec& exec) const {
    if (copy_.size() > 0)
      Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace>(array_.data, copy_.size()),
                        copy_);
    exec.fence();
  }

 private:
  Array<T> array_;
  Vector<std::remove_const_t<T>, Exec> copy_;
};

template <class Exec, class T>
BorrowedArray<Exec, T> borrow(const Exec& exec, const Array<T>& array, Intent intent = Intent::in) {
  return {exec, array, intent};
}

/// Copies a contiguous View into a caller's array of the same size. Fences.
template <class Exec, class View, class T>
void copy_out(const Exec& exec, const View& view, const Array<T>& array) {
  const auto to = borrow(exec, array, Intent::out);
  Kokkos::deep_copy(exec, to.vector(), flat(view));
  to.copy_back(exec);
}

}  // namespace skerry::python
