#include <skerry/core/machine.hpp>

#include "core/backend/gpu.hpp"
#include "core/config.hpp"
#include "core/system.hpp"

#include <skerry/core/dispatch.hpp>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <array>
#include <map>
#include <memory>

namespace skerry {
namespace {

std::int64_t last_level_cache_bytes(int cores) {
  std::map<std::string, std::int64_t> caches;  // by the cores that share each
  for (int core = 0; core < cores; ++core) {
    for (int index = 4; index >= 0; --index) {
      const std::string folder = "/sys/devices/system/cpu/cpu" + std::to_string(core) +
                                 "/cache/index" + std::to_string(index);
      if (const std::int64_t kibibytes = system_number(folder + "/size"); kibibytes > 0) {
        caches[system_value(folder + "/shared_cpu_list")] = kibibytes * 1024;
        break;
      }
    }
  }
  std::int64_t total = 0;
  for (const auto& cache : caches) total += cache.second;
  return total;
}

}  // namespace

Cpu survey_cpu() {
  Cpu cpu;
  cpu.name = system_value("/proc/cpuinfo", "model name");
  if (cpu.name.empty()) cpu.name = "CPU";
  cpu.cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
#ifdef _OPENMP
  // With OMP_PROC_BIND this thread's own mask has already shrunk to one core.
  cpu.usable_cores = omp_get_num_procs();
#else
  cpu_set_t mask;
  cpu.usable_cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : cpu.cores;
#endif
  cpu.cache_bytes = last_level_cache_bytes(cpu.cores);
  return cpu;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (bytes < 2 * huge_page) return;
  std::align(huge_page, 1, data, bytes);
  madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // only advice, so it may fail
}

Processor describe(Backend backend) {
  if (is_gpu_backend(backend)) return describe_running_gpu();
  Processor processor;
  const Cpu cpu = survey_cpu();
  processor.name = cpu.name;
  processor.id = host_name();
  processor.threads = with_backend(backend, [](const auto& exec) { return exec.concurrency(); });
#ifdef _OPENMP
  processor.threads_bound = processor.threads == 1 || omp_get_proc_bind() != omp_proc_bind_false;
#endif
  processor.cache_bytes = cpu.cache_bytes;
  processor.free_bytes = free_host_bytes();
  return processor;
}

Build this_build() {
  Build build;
  build.kokkos_version = kokkos_version_text();
#ifdef __clang__
  build.compiler = __VERSION__;
#else
  build.compiler = "GCC " __VERSION__;
#endif
  build.compiler += gpu_toolkit();
  build.gpu_arch = SKERRY_GPU_ARCH;
  if (built_backends().front() == Backend::cuda) build.cuda_arch = SKERRY_CUDA_ARCH;
  build.cpu_arch = SKERRY_CPU_ARCH;
  build.mpi = SKERRY_ENABLE_MPI != 0;
#if !defined(NDEBUG) || defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)
  build.debug = true;
#endif
  return build;
}

}  // namespace skerry
