#pragma once

// How Python's objects become the facade's arguments.

#include "bindings/python/native/facade.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace nanobind::detail {

/// Through the buffer protocol or DLPack. It never converts, which would copy.
template <class T>
struct type_caster<skerry::python::Array<T>> {
  NB_TYPE_CASTER(skerry::python::Array<T>, const_name("Array"))

  template <class Flags>
  bool from_python(handle source, Flags /*flags*/, cleanup_list* cleanup) noexcept {
    make_caster<ndarray<T, c_contig>> caster;
    if (!caster.from_python(source, 0, cleanup) || caster.value.ndim() > 3) return false;
    const auto& array = caster.value;
    const bool is_on_gpu = array.device_type() == device::cuda::value;
    if (!is_on_gpu && array.device_type() != device::cpu::value) return false;
    // The caller's reference keeps the memory alive.
    value = {array.data(), {1, 1, 1}, is_on_gpu ? array.device_id() : -1};
    for (std::size_t axis = 0; axis < array.ndim(); ++axis)
      value.shape[axis] = static_cast<std::int64_t>(array.shape(axis));
    return true;
  }
};

}  // namespace nanobind::detail
