#pragma once

// The gridder for ordinary host arrays. This header does not include Kokkos.

#include <skerry/core/backend.hpp>
#include <skerry/core/runtime.hpp>
#include <skerry/grid/kernel.hpp>
#include <skerry/grid/targets.hpp>

#include <cstdint>
#include <memory>

namespace skerry::grid {

enum class Weighting {
  none,        ///< all weights are 1
  by_sample,   ///< weights[sample]
  by_channel,  ///< weights[sample][channel]
};

/// Samples in any order. A value is skipped, in its channel only, if it or its weight is not
/// finite. A sample is skipped if its position is not finite.
template <class Real>
struct HostSamples {
  std::int64_t count = 0;
  const double* lon = nullptr;   ///< degrees; periodic
  const double* lat = nullptr;   ///< degrees, from -90 to 90
  const Real* values = nullptr;  ///< [sample][channel]
  const Real* weights = nullptr;
  Weighting weighting = Weighting::none;
};

namespace detail {
template <class Real>
class StreamingGridder;
}

/// Gridder (gridder.hpp) on a backend chosen at run time. Samples reach a GPU in batches, so they
/// need not fit in its memory. `Real` is float or double. When a call returns, the caller's arrays
/// are no longer in use.
template <class Real>
class HostGridder {
 public:
  /// Holds a share of the Runtime, starting it if need be. Throws as Runtime and Gridder do.
  HostGridder(Backend backend, Targets targets, const Kernel& kernel, std::int64_t channels = 1);
  HostGridder(HostGridder&&) noexcept;
  HostGridder& operator=(HostGridder&&) noexcept;
  ~HostGridder();

  /// Uses `kernel` for later samples and keeps the sums.
  void set_kernel(const Kernel& kernel);

  /// Adds samples and returns how many of them had no position. Throws InputError, with the sums
  /// unchanged, if an array is missing or a latitude is outside [-90, 90].
  std::int64_t add(const HostSamples<Real>& samples);

  /// Fills planes[channel][target] for every channel.
  void read(Quantity quantity, Real* planes);

  /// Sets the sums to 0.
  void clear();

 private:
  Runtime runtime_;
  std::unique_ptr<detail::StreamingGridder<Real>> gridder_;
};

}  // namespace skerry::grid
