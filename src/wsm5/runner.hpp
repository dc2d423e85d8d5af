#pragma once

// The scheme as code without Kokkos sees it: the command, and the C and Fortran interfaces.

#include "wsm5/tile.hpp"

#include <skerry/core/backend.hpp>

#include <memory>

namespace skerry::wsm5::detail {

/// Keeps the buffers for one call at a time. Several runners may be used by threads at once.
template <class Real>
class Runner {
 public:
  virtual ~Runner() = default;

  /// For a valid tile and request. Each array may lie in any memory that the backend can copy from.
  /// Returns when the arrays hold the result. With `owns_host_threads` it may use Kokkos's host
  /// backend; without, it keeps to the calling thread and the GPU.
  virtual void run(const Tile<Real>& tile, const Request& request, bool owns_host_threads) = 0;
};

/// Defined for each enabled execution space.
template <class Exec, class Real>
std::unique_ptr<Runner<Real>> make_runner_on();

template <class Real>
std::unique_ptr<Runner<Real>> make_runner(Backend backend);

}  // namespace skerry::wsm5::detail
