#pragma once

// What gpu.cpp needs of AMD's runtime that NVIDIA's does not offer under the same name.

#include "core/config.hpp"

#include <skerry/core/kokkos_compat.hpp>
#include <skerry/core/machine.hpp>

#define SKERRY_GPU(name) hip##name

namespace skerry::maker {

using Properties = hipDeviceProp_t;

inline constexpr const char* toolkit = "HIP";
inline constexpr const char* checks = "rocminfo and ROCR_VISIBLE_DEVICES";

inline std::string toolkit_version() {
  return std::to_string(HIP_VERSION_MAJOR) + "." + std::to_string(HIP_VERSION_MINOR);
}

inline std::string why_no_gpu(hipError_t status) { return hipGetErrorString(status); }

inline int kokkos_device() { return Kokkos::HIP().hip_device(); }
inline const Properties& kokkos_properties() { return Kokkos::HIP().hip_device_prop(); }

inline constexpr auto multiprocessor_scratch = &Properties::maxSharedMemoryPerMultiProcessor;

/// Kokkos heeds no such limit here.
inline void limit_teams(Properties& /*properties*/, int /*teams*/) {}

inline int memory_kilohertz(const Properties& properties, int /*device*/) {
  return properties.memoryClockRate;
}

/// Without the features that follow it, as in "gfx90a:sramecc+:xnack-".
inline std::string architecture(const Properties& properties) {
  const std::string name = properties.gcnArchName;
  return name.substr(0, name.find(':'));
}

inline bool runs_this_build(const Properties& properties) {
  return architecture(properties) == SKERRY_GPU_ARCH;
}

inline bool is_device_memory(const hipPointerAttribute_t& attributes) {
#if HIP_VERSION_MAJOR >= 6
  return attributes.type == hipMemoryTypeDevice;
#else
  return attributes.memoryType == hipMemoryTypeDevice && attributes.isManaged == 0;
#endif
}

using PointerAttributes = hipPointerAttribute_t;

}  // namespace skerry::maker
