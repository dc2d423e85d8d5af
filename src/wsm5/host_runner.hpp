#pragma once

#include "core/gpu_memory.hpp"
#include "wsm5/advance.hpp"
#include "wsm5/runner.hpp"

#include <skerry/core/require.hpp>

namespace skerry::wsm5::detail {

/// Works in place on a CPU. It needs no running Kokkos unless it owns the host's threads.
template <class Exec, class Real>
class HostRunner : public Runner<Real> {
 public:
  void run(const Tile<Real>& tile, const Request& request, bool owns_host_threads) override {
    SKERRY_REQUIRE(memory_kind(tile.data[th]) != MemoryKind::device,
                   "the arrays are on the GPU, but the backend is the CPU's");
    if (const std::int64_t size = scratch_size<CallingThread>(tile); size > capacity_) {
      scratch_.reset(new Real[size]);  // make_unique would touch all of it, on this thread
      capacity_ = size;
    }
    if (!owns_host_threads) return advance(CallingThread(), tile, request, scratch_.get());
    const Exec exec;
    advance(exec, tile, request, scratch_.get());
    exec.fence();
  }

 private:
  std::unique_ptr<Real[]> scratch_;
  std::int64_t capacity_ = 0;
};

}  // namespace skerry::wsm5::detail
