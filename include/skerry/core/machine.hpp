#pragma once

// What this machine and this build have. Only describe() and gpu_limits() need Kokkos running.

#include <skerry/core/backend.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace skerry {

struct Gpu {
  std::string name;
  std::string bus_id;        ///< tells the cards of one host apart
  std::string architecture;  ///< such as "sm_90" or "gfx90a"
  int capability = 0;        ///< 90 for compute capability 9.0
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;
  double peak_bytes_per_s = 0;
  std::string problem;  ///< why this build cannot use it and what to do; empty if it can
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  std::string problem;  ///< why a GPU build sees no GPU and what to do; else empty
};

/// Finds nothing, and no problem, in a build without a GPU backend.
GpuSurvey survey_gpus();

/// What the shape of a launch depends on.
struct GpuLimits {
  int multiprocessors = 0;
  std::int64_t team_scratch_bytes = 0;
  std::int64_t multiprocessor_scratch_bytes = 0;
};

/// Those of the GPU that Kokkos runs on; 0 in a build without a GPU backend. It is quick.
GpuLimits gpu_limits();

struct Cpu {
  std::string name;
  int cores = 0;                 ///< hardware threads of the machine
  int usable_cores = 0;          ///< those that this process may run on
  std::int64_t cache_bytes = 0;  ///< last level, all sockets together; 0 if unknown
};

Cpu survey_cpu();
std::string host_name();

/// Host memory that can be taken without swapping or passing the control group's limit.
std::int64_t free_host_bytes();

/// For a large block of host memory not yet touched: fewer page faults and TLB misses.
void prefer_huge_pages(void* data, std::size_t bytes);

/// The processor behind a running backend.
struct Processor {
  std::string name;
  std::string id;   ///< equal for ranks that share the processor
  int device = -1;  ///< GPU number; -1 on the host
  int threads = 1;  ///< host threads; 0 on a GPU
  bool threads_bound = true;
  std::int64_t cache_bytes = 0;
  std::int64_t free_bytes = 0;
  double peak_bytes_per_s = 0;  ///< 0 if unknown
};

Processor describe(Backend backend);

struct Build {
  std::string kokkos_version;
  std::string compiler;
  std::string cpu_arch;
  std::string gpu_arch;  ///< as Gpu::architecture; empty if there is none
  int cuda_arch = 0;
  bool mpi = false;
  bool debug = false;
};

Build this_build();

/// Zeros, on huge pages: to fault in small ones takes longer than to fill them.
template <class T>
std::vector<T> large_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

}  // namespace skerry
