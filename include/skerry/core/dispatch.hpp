#pragma once

#include <skerry/core/backend.hpp>
#include <skerry/core/error.hpp>
#include <skerry/core/kokkos_compat.hpp>

#include <string>

namespace skerry {

template <class T>
struct TypeTag {
  using type = T;
};

/// Calls `function` with the TypeTag of the backend's execution space. Kokkos need not be running.
template <class Function>
decltype(auto) with_backend_type(Backend backend, Function&& function) {
#ifdef KOKKOS_ENABLE_CUDA
  if (backend == Backend::cuda) return function(TypeTag<Kokkos::Cuda>());
#endif
#ifdef KOKKOS_ENABLE_HIP
  if (backend == Backend::hip) return function(TypeTag<Kokkos::HIP>());
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  if (backend == Backend::openmp) return function(TypeTag<Kokkos::OpenMP>());
#endif
#ifdef KOKKOS_ENABLE_SERIAL
  if (backend == Backend::serial) return function(TypeTag<Kokkos::Serial>());
#endif
  throw_not_built(backend);
}

template <class Exec>
Backend backend_of() {
  return parse_backend(Exec::name());
}

/// Calls `function` with the default instance of the backend's execution space.
template <class Function>
decltype(auto) with_backend(Backend backend, Function&& function) {
  return with_backend_type(backend,
                           [&](auto tag) { return function(typename decltype(tag)::type()); });
}

}  // namespace skerry
