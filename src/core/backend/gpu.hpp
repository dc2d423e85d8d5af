#pragma once

// What core needs of a GPU maker's runtime, beside core/gpu_memory.hpp and survey_gpus(). Each file
// in this folder defines all of them, and a build takes one.

#include <skerry/core/machine.hpp>

namespace skerry {

/// The GPU that Kokkos runs on.
Processor describe_running_gpu();

/// Such as ", CUDA 13.0".
std::string gpu_toolkit();

}  // namespace skerry
