// The calls into the GPU's runtime. SKERRY_GPU(Name) is cudaName or hipName.

#include "core/backend/gpu.hpp"

#include "core/config.hpp"
#include "core/deferred_gpu.hpp"
#include "core/gpu_memory.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/kokkos_compat.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include "core/backend/cuda.hpp"
#else
#include "core/backend/hip.hpp"
#endif

#include <algorithm>

namespace skerry {
namespace {

bool succeeds(SKERRY_GPU(Error_t) status) {
  if (status == SKERRY_GPU(Success)) return true;
  static_cast<void>(SKERRY_GPU(GetLastError)());  // or Kokkos would report it as its own
  return false;
}

void require_success(SKERRY_GPU(Error_t) status, const char* what) {
  if (!succeeds(status))
    throw Error(std::string("cannot ") + what + ": " + SKERRY_GPU(GetErrorString)(status));
}

Gpu describe_gpu(int device) {
  maker::Properties properties{};
  require_success(SKERRY_GPU(GetDeviceProperties)(&properties, device), "query the GPU");
  Gpu gpu;
  gpu.name = properties.name;
  gpu.bus_id = std::to_string(properties.pciDomainID) + ":" + std::to_string(properties.pciBusID) +
               ":" + std::to_string(properties.pciDeviceID);
  gpu.architecture = maker::architecture(properties);
  gpu.capability = 10 * properties.major + properties.minor;
  gpu.multiprocessors = properties.multiProcessorCount;
  gpu.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  gpu.cache_bytes = properties.l2CacheSize;
  const double transfers_per_s = 2 * 1e3 * maker::memory_kilohertz(properties, device);
  gpu.peak_bytes_per_s = transfers_per_s * properties.memoryBusWidth / 8;
  const std::string built_for = SKERRY_GPU_ARCH;
  if (!built_for.empty() && !maker::runs_this_build(properties)) {
    gpu.problem = "this build is for " + built_for + ", but GPU " + std::to_string(device) + " (" +
                  gpu.name + ") is " + gpu.architecture +
                  ". Configure a new build folder on this machine, or name the GPU with "
                  "-DKokkos_ARCH_*";
  }
  return gpu;
}

}  // namespace

GpuSurvey survey_gpus() {
  GpuSurvey survey;
  int count = 0;
  const auto status = SKERRY_GPU(GetDeviceCount)(&count);
  if (status == SKERRY_GPU(Success) && count > 0) {
    for (int device = 0; device < count; ++device) survey.gpus.push_back(describe_gpu(device));
    return survey;
  }
  survey.problem = std::string("this is a ") + maker::toolkit +
                   " build, and there is no usable GPU (" + maker::why_no_gpu(status) +
                   "). Check " + maker::checks +
                   ", give the command --backend openmp, or use the CPU build: cmake --preset "
                   "openmp && cmake --build --preset openmp";
  return survey;
}

void open_gpu(int device) {
  require_success(SKERRY_GPU(SetDevice)(device), "select the GPU");
  require_success(SKERRY_GPU(Free)(nullptr), "start the GPU");
}

Processor describe_running_gpu() {
  Processor processor;
  processor.device = maker::kokkos_device();
  const Gpu gpu = describe_gpu(processor.device);
  std::size_t free = 0;
  std::size_t total = 0;
  require_success(SKERRY_GPU(MemGetInfo)(&free, &total), "query the GPU's memory");
  processor.name = gpu.name;
  processor.id = host_name() + "/" + gpu.bus_id;
  processor.threads = 0;
  processor.cache_bytes = gpu.cache_bytes;
  processor.free_bytes = static_cast<std::int64_t>(free);
  processor.peak_bytes_per_s = gpu.peak_bytes_per_s;
  return processor;
}

// From Kokkos's own record, by which it accepts or refuses a launch.
GpuLimits gpu_limits() {
  const maker::Properties& properties = maker::kokkos_properties();
  return {properties.multiProcessorCount, static_cast<std::int64_t>(properties.sharedMemPerBlock),
          static_cast<std::int64_t>(properties.*maker::multiprocessor_scratch)};
}

void lower_gpu_limits(int threads, int teams, std::int64_t scratch_bytes) {
  auto& properties = const_cast<maker::Properties&>(maker::kokkos_properties());
  auto& scratch = properties.*maker::multiprocessor_scratch;
  scratch = std::min<std::size_t>(scratch, scratch_bytes);
  properties.maxThreadsPerMultiProcessor =
      std::min(properties.maxThreadsPerMultiProcessor, threads);
  maker::limit_teams(properties, teams);
}

std::string gpu_toolkit() {
  return std::string(", ") + maker::toolkit + " " + maker::toolkit_version();
}

std::shared_ptr<GpuStream> create_gpu_stream() {
  GpuStream* stream = nullptr;
  require_success(SKERRY_GPU(StreamCreateWithFlags)(&stream, SKERRY_GPU(StreamNonBlocking)),
                  "create a stream");
  return {stream, [](GpuStream* own) { succeeds(SKERRY_GPU(StreamDestroy)(own)); }};
}

MemoryKind memory_kind(const void* address) {
  if (is_gpu_asleep()) return MemoryKind::ordinary;  // to ask would start it
  maker::PointerAttributes attributes{};
  if (!succeeds(SKERRY_GPU(PointerGetAttributes)(&attributes, address)))
    return MemoryKind::ordinary;
  if (maker::is_device_memory(attributes)) return MemoryKind::device;
  // Managed memory counts as pinned: both sides can reach it.
  return attributes.devicePointer == address && address ? MemoryKind::pinned : MemoryKind::ordinary;
}

void pin(void* address, std::size_t bytes) {
  require_success(SKERRY_GPU(HostRegister)(address, bytes, SKERRY_GPU(HostRegisterMapped)),
                  "pin the array");
}

void unpin(void* address) {
  require_success(SKERRY_GPU(HostUnregister)(address), "unpin the array");
}

void use_kokkos_gpu_on_this_thread() {
  const std::lock_guard<std::mutex> lock(gpu_mutex());
  require_success(SKERRY_GPU(SetDevice)(maker::kokkos_device()), "select the GPU");
}

void wait_for_gpu() { require_success(SKERRY_GPU(DeviceSynchronize)(), "finish the GPU's work"); }

}  // namespace skerry
