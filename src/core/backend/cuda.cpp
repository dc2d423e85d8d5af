// Every call into the CUDA runtime.

#include "core/backend/gpu.hpp"
#include "core/config.hpp"
#include "core/gpu_memory.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/kokkos_compat.hpp>

namespace skerry {
namespace {

void require_success(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or Kokkos would report it as its own
  throw Error(std::string("cannot ") + what + ": " + cudaGetErrorString(status));
}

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

}  // namespace

GpuSurvey survey_gpus() {
  GpuSurvey survey;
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
  return survey;
}

Processor describe_running_gpu() {
  Processor processor;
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

std::string gpu_toolkit() {
  return ", CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
         std::to_string(CUDART_VERSION / 10 % 100);
}

std::shared_ptr<CUstream_st> create_cuda_stream() {
  cudaStream_t stream = nullptr;
  require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, cudaStreamDestroy};
}

MemoryKind memory_kind(const void* address) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) {
    cudaGetLastError();
    return MemoryKind::ordinary;
  }
  if (attributes.type == cudaMemoryTypeDevice) return MemoryKind::device;
  // Managed memory counts as pinned: both sides can reach it.
  return attributes.devicePointer == address && address ? MemoryKind::pinned : MemoryKind::ordinary;
}

void pin(void* address, std::size_t bytes) {
  require_success(cudaHostRegister(address, bytes, cudaHostRegisterMapped), "pin the array");
}

void unpin(void* address) { require_success(cudaHostUnregister(address), "unpin the array"); }

void use_kokkos_gpu_on_this_thread() {
  const std::lock_guard<std::mutex> lock(gpu_mutex());
  require_success(cudaSetDevice(Kokkos::Cuda().cuda_device()), "select the GPU");
}

void wait_for_gpu() { require_success(cudaDeviceSynchronize(), "finish the GPU's work"); }

}  // namespace skerry
