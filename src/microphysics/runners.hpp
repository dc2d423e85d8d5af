#pragma once

// The Runner for a CPU, and the choice of runner. CMake compiles this file once for each
// SKERRY_EXEC and SKERRY_REAL.

#include "core/gpu_memory.hpp"
#include "microphysics/advance.hpp"
#include "microphysics/gpu_runner.hpp"
#include "microphysics/runner.hpp"

namespace skerry::microphysics {

/// Works in place on a CPU, and needs no running Kokkos unless it owns the host's threads.
template <class Exec, class Real>
class HostRunner : public Runner<Real> {
 public:
  void run(const Tile<Real>& tile, const StepOptions& options, bool owns_host_threads) override {
    SKERRY_REQUIRE(memory_kind(tile.data[th]) != MemoryKind::device,
                   "the arrays are on the GPU, but the backend is the CPU's");
    const std::int64_t size =
        owns_host_threads ? scratch_size<Exec>(tile) : scratch_size<CallingThread>(tile);
    if (size > capacity_) {
      scratch_.reset(new Real[size]);  // make_unique would touch all of it, on this thread
      capacity_ = size;
    }
    const auto scratch = span_at(scratch_.get(), capacity_);
    if (!owns_host_threads) return advance(CallingThread(), tile, options, scratch);
    const Exec exec;
    advance(exec, tile, options, scratch);
    exec.fence();
  }

 private:
  std::unique_ptr<Real[]> scratch_;
  std::int64_t capacity_ = 0;
};

template <class Real>
template <class Exec>
std::unique_ptr<Runner<Real>> Runner<Real>::make_on() {
  return std::make_unique<
      std::conditional_t<is_gpu<Exec>, GpuRunner<Exec, Real>, HostRunner<Exec, Real>>>();
}

template std::unique_ptr<Runner<SKERRY_REAL>> Runner<SKERRY_REAL>::make_on<SKERRY_EXEC>();

}  // namespace skerry::microphysics
