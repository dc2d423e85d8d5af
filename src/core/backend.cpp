#include <skerry/core/backend.hpp>

#include "core/text.hpp"

#include <skerry/core/dispatch.hpp>

#include <algorithm>

namespace skerry {

std::vector<Backend> built_backends() {
  return {
#ifdef KOKKOS_ENABLE_CUDA
      Backend::cuda,
#endif
#ifdef KOKKOS_ENABLE_HIP
      Backend::hip,
#endif
#ifdef KOKKOS_ENABLE_OPENMP
      Backend::openmp,
#endif
#ifdef KOKKOS_ENABLE_SERIAL
      Backend::serial,
#endif
  };
}

const char* to_string(Backend backend) {
  switch (backend) {
    case Backend::cuda: return "cuda";
    case Backend::hip: return "hip";
    case Backend::openmp: return "openmp";
    default: return "serial";
  }
}

void throw_not_built(Backend backend) {
  std::string built;
  for (const Backend other : built_backends()) {
    built += (built.empty() ? "" : ", ") + std::string(to_string(other));
  }
  const std::string name = to_string(backend);
  throw InputError("this build has no " + name + " backend (it has " + built +
                   "); configure with -DKokkos_ENABLE_" + upper_case(name) + "=ON to add it");
}

Backend parse_backend(std::string_view name) {
  const auto built = built_backends();
  for (const Backend backend : all_backends) {
    if (upper_case(name) != upper_case(to_string(backend))) continue;
    if (std::find(built.begin(), built.end(), backend) == built.end()) throw_not_built(backend);
    return backend;
  }
  throw InputError("unknown backend '" + std::string(name) + "'; use cuda, hip, openmp or serial");
}

}  // namespace skerry
