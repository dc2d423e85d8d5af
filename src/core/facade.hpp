#pragma once

// How code without Kokkos, which nvcc then never sees, gets an object that launches kernels.

#include "core/config.hpp"

#include <skerry/core/backend.hpp>

#include <memory>
#include <string_view>

namespace Kokkos {
class Cuda;
class HIP;
class OpenMP;
class Serial;
}  // namespace Kokkos

namespace skerry {

/// The implementation of the abstract class `Interface` for a backend. The class declares
///     template <class Exec> static std::unique_ptr<Interface> make_on(...);
/// and the header that skerry_instantiate compiles defines and instantiates that. That header must
/// not call this, or each of its files would compile every backend. Throws InputError if the
/// backend was not built.
template <class Interface, class... Arguments>
std::unique_ptr<Interface> make_for(Backend backend, Arguments&&... arguments) {
  constexpr std::string_view built = SKERRY_BACKENDS;
  if constexpr (built.find("Cuda") != std::string_view::npos) {
    if (backend == Backend::cuda)
      return Interface::template make_on<Kokkos::Cuda>(std::forward<Arguments>(arguments)...);
  }
  if constexpr (built.find("HIP") != std::string_view::npos) {
    if (backend == Backend::hip)
      return Interface::template make_on<Kokkos::HIP>(std::forward<Arguments>(arguments)...);
  }
  if constexpr (built.find("OpenMP") != std::string_view::npos) {
    if (backend == Backend::openmp)
      return Interface::template make_on<Kokkos::OpenMP>(std::forward<Arguments>(arguments)...);
  }
  if constexpr (built.find("Serial") != std::string_view::npos) {
    if (backend == Backend::serial)
      return Interface::template make_on<Kokkos::Serial>(std::forward<Arguments>(arguments)...);
  }
  throw_not_built(backend);
}

}  // namespace skerry
