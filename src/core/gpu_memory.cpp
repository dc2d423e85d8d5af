#include "core/gpu_memory.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/kokkos_compat.hpp>

namespace skerry {

std::mutex& gpu_mutex() {
  static std::mutex mutex;
  return mutex;
}

#ifdef KOKKOS_ENABLE_CUDA

namespace {

void require_success(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or Kokkos would report it as its own
  throw Error(std::string("cannot ") + what + ": " + cudaGetErrorString(status));
}

}  // namespace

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

#else

MemoryKind memory_kind(const void* /*address*/) { return MemoryKind::ordinary; }
void pin(void* /*address*/, std::size_t /*bytes*/) {}
void unpin(void* /*address*/) {}
void use_kokkos_gpu_on_this_thread() {}
void wait_for_gpu() {}

#endif

}  // namespace skerry
