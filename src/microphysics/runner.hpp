#pragma once

#include "core/facade.hpp"
#include "microphysics/tile.hpp"

#include <memory>

namespace skerry::microphysics {

/// Keeps the buffers for one call at a time. Several runners may be used by threads at once.
template <class Real>
class Runner {
 public:
  /// For make_for.
  template <class Exec>
  static std::unique_ptr<Runner> make_on();

  virtual ~Runner() = default;

  /// Call it on the thread that started Kokkos, before other threads use runners of this backend.
  /// Without it they work too, but take turns on a GPU.
  virtual void prepare_for_threads() {}

  /// For a valid tile and options. Each array may lie in any memory that the backend can copy from.
  /// Returns when the arrays hold the result. With `owns_host_threads` it may use Kokkos's host
  /// backend; without, it keeps to the calling thread and the GPU.
  virtual void run(const Tile<Real>& tile, const StepOptions& options, bool owns_host_threads) = 0;
};

}  // namespace skerry::microphysics
