// A build without a GPU backend.

#include "core/backend/gpu.hpp"
#include "core/gpu_memory.hpp"

namespace skerry {

GpuSurvey survey_gpus() { return {}; }
void open_gpu(int /*device*/) {}
Processor describe_running_gpu() { return {}; }
GpuLimits gpu_limits() { return {}; }
void lower_gpu_limits(int /*threads*/, int /*teams*/, std::int64_t /*scratch_bytes*/) {}
std::string gpu_toolkit() { return ""; }
MemoryKind memory_kind(const void* /*address*/) { return MemoryKind::ordinary; }
void pin(void* /*address*/, std::size_t /*bytes*/) {}
void unpin(void* /*address*/) {}
void use_kokkos_gpu_on_this_thread() {}
void wait_for_gpu() {}

}  // namespace skerry
