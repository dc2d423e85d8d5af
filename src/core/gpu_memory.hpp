#pragma once

// What a host program with its own threads and memory needs of the GPU, beyond Kokkos.
// In a build without a GPU backend all memory is ordinary, and the rest does nothing.

#include <cstddef>
#include <mutex>

namespace skerry {

/// From the farthest from the GPU to the nearest.
enum class MemoryKind { ordinary, pinned, device };

MemoryKind memory_kind(const void* address);

/// Makes host memory pinned, and ordinary again. Both throw Error.
void pin(void* address, std::size_t bytes);
void unpin(void* address);

/// A new thread starts on GPU 0, whichever Kokkos chose.
void use_kokkos_gpu_on_this_thread();

/// Waits for all work on the GPU, that of other libraries too.
void wait_for_gpu();

/// To hold while a thread of the host's calls Kokkos on the GPU.
std::mutex& gpu_mutex();

}  // namespace skerry
