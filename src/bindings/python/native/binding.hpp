#pragma once

// What the files that use nanobind share: arrays, the GIL, and who owns the models.

#include "bindings/python/native/facade.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace skerry::python {

namespace nb = nanobind;

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// A NumPy array that takes the values over without a copy.
template <class T>
nb::object to_numpy(std::vector<T> values) {
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return nb::cast(nb::ndarray<nb::numpy, T>(kept->data(), {kept->size()}, owner));
}

/// The models, by address. Python frees its objects in any order and on any thread, so it only
/// points to these. They last until release() or stop(), which run on Kokkos's thread.
inline auto* const models = new std::map<void*, std::shared_ptr<void>>;  // never destroyed at exit

template <class Model, class... Arguments>
void def_maker(nb::module_& module, const char* name,
               std::unique_ptr<Model> (*make)(Arguments...)) {
  const auto make_and_keep = [make](Arguments... arguments) {
    const std::shared_ptr<Model> model = make(std::forward<Arguments>(arguments)...);
    models->emplace(model.get(), model);
    return model.get();
  };
  module.def(name, make_and_keep, nb::rv_policy::reference, Unlocked());
}

// The parts that need no facade. What depends on the precision goes into a submodule.
void bind_grid(nb::module_& module, nb::module_& float32, nb::module_& float64);
void bind_microphysics(nb::module_& float32, nb::module_& float64);
void bind_shallow_water(nb::module_& module);
void bind_bmi(nb::module_& module);
void bind_workflows(nb::module_& module);

}  // namespace skerry::python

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
    // The caller's reference keeps the memory alive.
    value = {array.data(), {1, 1, 1}};
    switch (array.device_type()) {
      case device::cuda::value:
      case device::rocm::value: value.gpu = array.device_id(); break;
      case device::cuda_managed::value: value.gpu = skerry::python::any_gpu; break;
      case device::cpu::value:
      case device::cuda_host::value:
      case device::rocm_host::value: break;
      default: return false;
    }
    for (std::size_t axis = 0; axis < array.ndim(); ++axis)
      value.shape[axis] = static_cast<std::int64_t>(array.shape(axis));
    return true;
  }
};

/// A vector of numbers comes from a sequence or a host's array of any shape, and goes to NumPy.
template <class T>
struct numbers_caster : list_caster<std::vector<T>, T> {
  template <class Flags>
  bool from_python(handle source, Flags flags, cleanup_list* cleanup) noexcept {
    make_caster<skerry::python::Array<const T>> array;
    if (!array.from_python(source, flags, cleanup) || array.value.gpu >= 0)
      return list_caster<std::vector<T>, T>::from_python(source, flags, cleanup);
    this->value.assign(array.value.data, array.value.data + array.value.size());
    return true;
  }

  static handle from_cpp(std::vector<T> values, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return skerry::python::to_numpy(std::move(values)).release();
  }
};
template <>
struct type_caster<std::vector<double>> : numbers_caster<double> {};
template <>
struct type_caster<std::vector<std::int32_t>> : numbers_caster<std::int32_t> {};

}  // namespace nanobind::detail
