#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace skerry {

/// Where kernels run. One binary holds every backend that was enabled at build time.
enum class Backend { serial, openmp, cuda, hip };

/// Built or not.
inline constexpr std::array all_backends = {Backend::cuda, Backend::hip, Backend::openmp,
                                            Backend::serial};

constexpr bool is_gpu_backend(Backend backend) {
  return backend == Backend::cuda || backend == Backend::hip;
}

/// The backends of this build, fastest first.
std::vector<Backend> built_backends();

/// "serial", "openmp", "cuda" or "hip".
const char* to_string(Backend backend);

/// The inverse of to_string, in any letter case.
/// Throws InputError if the name is unknown or the backend was not built.
Backend parse_backend(std::string_view name);

/// Throws InputError, saying how to get `backend`, which this build lacks.
[[noreturn]] void throw_not_built(Backend backend);

}  // namespace skerry
