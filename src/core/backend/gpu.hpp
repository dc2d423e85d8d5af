#pragma once

// What core needs of a GPU maker's runtime, beside core/gpu_memory.hpp and survey_gpus(). A build
// takes them from gpu.cpp or from none.cpp.

#include <skerry/core/machine.hpp>

namespace skerry {

/// Makes the context of a GPU, which is most of its start, on any thread.
void open_gpu(int device);

/// The GPU that Kokkos runs on.
Processor describe_running_gpu();

/// Such as ", CUDA 13.0".
std::string gpu_toolkit();

/// For tests: from now on, Kokkos and skerry take a multiprocessor of the running GPU to hold no
/// more than this, and so launch, or refuse to, as on a smaller one. The teams and the
/// scratch are a T4's. The threads are an L4's, since only a build for Turing has bounds for fewer.
void lower_gpu_limits(int threads = 1536, int teams = 16, std::int64_t scratch_bytes = 64 << 10);

}  // namespace skerry
