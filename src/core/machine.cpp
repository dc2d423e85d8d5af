#include <skerry/core/machine.hpp>

#include "core/config.hpp"
#include "core/text.hpp"

#include <skerry/core/dispatch.hpp>

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>

namespace skerry {
namespace {

/// The rest of the first line of a /proc or /sys file that starts with `key`.
std::string system_value(const std::string& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.compare(0, key.size(), key) != 0) continue;
    const auto start = line.find_first_not_of(" \t:", key.size());
    return start == std::string::npos ? "" : line.substr(start);
  }
  return "";
}

std::int64_t system_number(const std::string& path, std::string_view key = "") {
  return std::strtoll(system_value(path, key).c_str(), nullptr, 10);
}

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

#ifdef KOKKOS_ENABLE_CUDA
Gpu describe_gpu(int device) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, device);
  int kilohertz = 0;
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device);
  Gpu gpu;
  gpu.name = properties.name;
  gpu.bus_id = std::to_string(properties.pciDomainID) + ":" + std::to_string(properties.pciBusID) +
               ":" + std::to_string(properties.pciDeviceID);
  gpu.capability = 10 * properties.major + properties.minor;
  gpu.multiprocessors = properties.multiProcessorCount;
  gpu.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  gpu.cache_bytes = properties.l2CacheSize;
  gpu.peak_bytes_per_s = 2 * 1e3 * kilohertz * properties.memoryBusWidth / 8;  // double data rate
  const int built_for = SKERRY_CUDA_ARCH;
  if (built_for != 0 && (built_for / 10 != properties.major || built_for > gpu.capability)) {
    gpu.problem = "this build is for sm_" + std::to_string(built_for) + ", but GPU " +
                  std::to_string(device) + " (" + gpu.name + ") is sm_" +
                  std::to_string(gpu.capability) +
                  ". Configure a new build folder on this machine, or name the GPU with "
                  "-DKokkos_ARCH_*";
  }
  return gpu;
}
#endif

}  // namespace

GpuSurvey survey_gpus() {
  GpuSurvey survey;
#ifdef KOKKOS_ENABLE_CUDA
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) {
    for (int device = 0; device < count; ++device) survey.gpus.push_back(describe_gpu(device));
    return survey;
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const std::string cause =
      driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status);
  survey.problem =
      "this is a CUDA build, and there is no usable GPU (" + cause +
      "). It needs one for every backend. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the "
      "CPU build: cmake --preset openmp && cmake --build --preset openmp";
#endif
  return survey;
}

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

std::int64_t free_host_bytes() {
  std::int64_t bytes = 1024 * system_number("/proc/meminfo", "MemAvailable");
  if (bytes <= 0) bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // A batch system or container may set a limit on any level of a control group, of either version.
  const auto fit_group = [&](const std::string& root, const std::string& own,
                             const char* limit_file, const char* used_key) {
    for (std::string group = "/" + own; !group.empty(); group.erase(group.rfind('/'))) {
      const std::string folder = root + group;
      if (const std::int64_t limit = system_number(folder + limit_file); limit > 0)
        bytes = std::min(bytes, limit - system_number(folder + "/memory.stat", used_key));
    }
  };
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // "id:controllers:path"
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    const std::string controllers = line.substr(first + 1, second - first - 1);
    const std::string own = line.substr(second + 1);
    if (controllers.empty()) fit_group("/sys/fs/cgroup", own, "/memory.max", "anon ");
    if (controllers == "memory")
      fit_group("/sys/fs/cgroup/memory", own, "/memory.limit_in_bytes", "total_rss ");
  }
  // ulimit -v and -d
  for (const auto& [kind, used_key] :
       {std::pair(RLIMIT_AS, "VmSize"), std::pair(RLIMIT_DATA, "VmData")}) {
    if (rlimit limit{}; getrlimit(kind, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      bytes = std::min(bytes, static_cast<std::int64_t>(limit.rlim_cur) -
                                  1024 * system_number("/proc/self/status", used_key));
    }
  }
  return bytes;
}

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (bytes < 2 * huge_page) return;
  std::align(huge_page, 1, data, bytes);
  madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // only advice, so it may fail
}

Processor describe(Backend backend) {
  Processor processor;
#ifdef KOKKOS_ENABLE_CUDA
  if (backend == Backend::cuda) {
    processor.device = Kokkos::Cuda().cuda_device();
    const Gpu gpu = describe_gpu(processor.device);
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    processor.name = gpu.name;
    processor.id = host_name() + "/" + gpu.bus_id;
    processor.threads = 0;
    processor.cache_bytes = gpu.cache_bytes;
    processor.free_bytes = static_cast<std::int64_t>(free);
    processor.peak_bytes_per_s = gpu.peak_bytes_per_s;
    return processor;
  }
#endif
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
#ifdef KOKKOS_ENABLE_CUDA
  build.compiler += ", CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
                    std::to_string(CUDART_VERSION / 10 % 100);
  build.cuda_arch = SKERRY_CUDA_ARCH;
#endif
  build.cpu_arch = SKERRY_CPU_ARCH;
  build.mpi = SKERRY_ENABLE_MPI != 0;
#if !defined(NDEBUG) || defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)
  build.debug = true;
#endif
  return build;
}

}  // namespace skerry
