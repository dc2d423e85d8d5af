#pragma once

#include "core/kokkos_compat.hpp"

#include <skerry/core/backend.hpp>
#include <skerry/core/error.hpp>

#include <string>

namespace skerry {

/// Throws InputError, saying how to get `backend`, which this build lacks.
[[noreturn]] void throw_not_built(Backend backend);

/// Calls `function` with the default instance of the backend's execution space.
template <class Function>
decltype(auto) with_backend(Backend backend, Function&& function) {
#ifdef KOKKOS_ENABLE_CUDA
  if (backend == Backend::cuda) return function(Kokkos::Cuda());
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  if (backend == Backend::openmp) return function(Kokkos::OpenMP());
#endif
#ifdef KOKKOS_ENABLE_SERIAL
  if (backend == Backend::serial) return function(Kokkos::Serial());
#endif
  throw_not_built(backend);
}

}  // namespace skerry
