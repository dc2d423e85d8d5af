#pragma once

// What gpu.cpp needs of NVIDIA's runtime that AMD's does not offer under the same name.

#include "core/config.hpp"

#include <skerry/core/kokkos_compat.hpp>
#include <skerry/core/machine.hpp>

#define SKERRY_GPU(name) cuda##name

namespace skerry::maker {

using Properties = cudaDeviceProp;

inline constexpr const char* toolkit = "CUDA";
inline constexpr const char* checks = "nvidia-smi and CUDA_VISIBLE_DEVICES";

inline std::string toolkit_version() {
  return std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION / 10 % 100);
}

inline std::string why_no_gpu(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status);
}

inline int kokkos_device() { return Kokkos::Cuda().cuda_device(); }
inline const Properties& kokkos_properties() { return Kokkos::Cuda().cuda_device_prop(); }

inline constexpr auto multiprocessor_scratch = &Properties::sharedMemPerMultiprocessor;

inline void limit_teams(Properties& properties, int teams) {
  properties.maxBlocksPerMultiProcessor = teams;
}

inline int memory_kilohertz(const Properties& /*properties*/, int device) {
  int kilohertz = 0;
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device);
  return kilohertz;
}

inline std::string architecture(const Properties& properties) {
  return "sm_" + std::to_string(10 * properties.major + properties.minor);
}

/// Machine code runs on later minor versions of the same major version.
inline bool runs_this_build(const Properties& properties) {
  return SKERRY_CUDA_ARCH / 10 == properties.major && SKERRY_CUDA_ARCH % 10 <= properties.minor;
}

inline bool is_device_memory(const cudaPointerAttributes& attributes) {
  return attributes.type == cudaMemoryTypeDevice;
}

using PointerAttributes = cudaPointerAttributes;

}  // namespace skerry::maker
