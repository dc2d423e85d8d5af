#pragma once

// The one place that tests KOKKOS_VERSION or asks whether code is compiled for the device.

#include <skerry/core/runtime.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SKERRY_ON_DEVICE 1
#else
#define SKERRY_ON_DEVICE 0
#endif

// SKERRY_UNROLL goes before a short loop of fixed length, so that the arrays it indexes stay in
// registers. SKERRY_VECTORISE goes before one whose steps are independent: a CPU runs them as
// vector lanes, a GPU thread one after another. SKERRY_KEEP_LOOP goes before one with a long body.
#if SKERRY_ON_DEVICE
#define SKERRY_KEEP_LOOP _Pragma("unroll 1")
#define SKERRY_UNROLL _Pragma("unroll")
#define SKERRY_UNROLL_ON_DEVICE _Pragma("unroll")
#define SKERRY_VECTORISE _Pragma("unroll")
#else
#ifdef __NVCC__
#pragma nv_diag_suppress 1675  // nvcc passes GCC's pragmas on, but warns that it does not know them
#endif
#define SKERRY_KEEP_LOOP
#define SKERRY_UNROLL _Pragma("GCC unroll 128")
#define SKERRY_UNROLL_ON_DEVICE
#ifdef _OPENMP
#define SKERRY_VECTORISE _Pragma("omp simd")
#else
#define SKERRY_VECTORISE
#endif
#endif

// For a kernel's body that a CPU must run as the same machine code from every launch, so that
// fused multiply-adds fall in the same places.
#if SKERRY_ON_DEVICE
#define SKERRY_SHARED_FUNCTION KOKKOS_FORCEINLINE_FUNCTION
#else
#define SKERRY_SHARED_FUNCTION __attribute__((noinline)) KOKKOS_FUNCTION
#endif

// For a function that a kernel must call, because inline copies would overflow the instruction
// cache.
#ifdef __NVCC__
#define SKERRY_CALLED_FUNCTION __noinline__ KOKKOS_FUNCTION
#else
#define SKERRY_CALLED_FUNCTION __attribute__((noinline)) KOKKOS_FUNCTION
#endif

namespace skerry {

#if KOKKOS_VERSION >= 30700
namespace math = Kokkos;
#else
namespace math = Kokkos::Experimental;
#endif

/// The 64-bit type for which Kokkos uses the GPU's own atomics. The other one gets a loop of
/// compare-and-swap, which crawls when many threads share an address.
#if KOKKOS_VERSION >= 30500
using AtomicWord = std::uint64_t;
#else
using AtomicWord = unsigned long long;
#endif

#if defined(KOKKOS_ENABLE_CUDA)
using GpuStream = std::remove_pointer_t<cudaStream_t>;
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP)
using GpuStream = std::remove_pointer_t<hipStream_t>;
using PinnedSpace = Kokkos::HIPHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

template <class Exec>
inline constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// Host memory that `Exec` can reach, and copy from while the host does other work.
template <class Exec>
using HostVisibleSpace = std::conditional_t<is_gpu<Exec>, PinnedSpace, Kokkos::HostSpace>;

/// Whether Kokkos takes GPU memory from a stream's pool, which MPI may be unable to share.
#if defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC) || defined(KOKKOS_ENABLE_IMPL_HIP_MALLOC_ASYNC)
inline constexpr bool has_pooled_gpu_memory = true;
#else
inline constexpr bool has_pooled_gpu_memory = false;
#endif

/// Names a stretch of code for Kokkos Tools and Nsight.
class Region {
 public:
  explicit Region(const std::string& name) { Kokkos::Profiling::pushRegion(name); }
  ~Region() { Kokkos::Profiling::popRegion(); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

/// An instance of `Exec` whose work can overlap that of the default instance.
template <class Exec>
class SideInstance {
 public:
  const Exec& get() const { return exec_; }

 private:
  Exec exec_;
};

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
std::shared_ptr<GpuStream> create_gpu_stream();

template <>
class SideInstance<Kokkos::DefaultExecutionSpace> {
 public:
  const Kokkos::DefaultExecutionSpace& get() const { return exec_; }

 private:
  std::shared_ptr<GpuStream> stream_ = create_gpu_stream();
  Kokkos::DefaultExecutionSpace exec_{stream_.get()};
};
#endif

/// Asks for the cache line at `address`. A GPU hides that wait with other threads instead.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#if !SKERRY_ON_DEVICE
  __builtin_prefetch(address, 0, 2);
#endif
}

/// memcpy for kernels. HIP's own is a loop over bytes.
KOKKOS_FORCEINLINE_FUNCTION void copy_bytes(void* to, const void* from, std::size_t bytes) {
#ifdef __HIP__
  __builtin_memcpy(to, from, bytes);
#else
  std::memcpy(to, from, bytes);
#endif
}

/// Lets the compiler use shared-memory instructions for a pointer into level-0 team scratch.
KOKKOS_FORCEINLINE_FUNCTION void assume_in_scratch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(address));
#endif
}

inline void initialize_kokkos(const RuntimeOptions& options) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  if (options.threads > 0) settings.set_num_threads(options.threads);
  if (options.device >= 0) settings.set_device_id(options.device);
  settings.set_disable_warnings(true);
#else
  Kokkos::InitArguments settings;
  if (options.threads > 0) settings.num_threads = options.threads;
  if (options.device >= 0) settings.device_id = options.device;
  settings.disable_warnings = true;
#endif
  Kokkos::initialize(settings);
}

/// Whether Kokkos has run and been stopped, as far as this version can tell.
inline bool kokkos_was_finalized() {
#if KOKKOS_VERSION >= 30700
  return Kokkos::is_finalized();
#else
  return false;
#endif
}

inline std::string kokkos_version_text() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

}  // namespace skerry
