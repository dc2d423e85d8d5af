#pragma once

// A GPU takes a third of a second to start, which is longer than many whole jobs. Kokkos starts all
// its execution spaces at once, so this holds the GPU's back until it is wanted.

#include <skerry/core/runtime.hpp>

#include <memory>

namespace skerry {

/// A share of Kokkos, as a Runtime is. If this call starts Kokkos, it leaves the GPU alone, and
/// only the host's backends can be used before await_gpu().
std::shared_ptr<void> share_without_gpu(const RuntimeOptions& options);

/// Whether the GPU is still held back, so that no memory can be its own.
bool is_gpu_asleep();

// These two do nothing unless the GPU has been held back, and are for the thread that started
// Kokkos.

/// Starts it on another thread.
void wake_gpu();

/// Returns when its backend can be used. Throws as the constructor of Runtime does.
void await_gpu();

namespace detail {

/// Call this before Kokkos starts. `check` throws if the GPU cannot be used.
void hold_gpu_back(int device, void (*check)(int device));

}  // namespace detail
}  // namespace skerry
