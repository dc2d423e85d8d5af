#pragma once

#include <skerry/grid/kernel.hpp>
#include <skerry/grid/targets.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <memory>

namespace skerry::grid {

template <class Exec>
using Angles = Kokkos::View<const double*, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Indexed (sample, channel).
template <class Exec, class Real>
using Spectra = Kokkos::View<const Real**, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Indexed (channel, target).
template <class Exec, class Real>
using Planes = Kokkos::View<Real**, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Samples in any order. A value is skipped, in its channel only, if it or its weight is not
/// finite. A sample is skipped if its position is not finite.
template <class Exec, class Real>
struct Samples {
  Angles<Exec> lon;  ///< degrees; periodic
  Angles<Exec> lat;  ///< degrees, from -90 to 90
  Spectra<Exec, Real> values;
  Spectra<Exec, Real> weights = {};  ///< one column, or one a channel; if empty, all are 1
};

namespace detail {
template <class Exec, class Real>
class Engine;
}

/// Convolution gridding on the sphere, accumulated over calls. `Exec` is any enabled execution
/// space and `Real` is float or double. Calls that share a gridder must be ordered: use one
/// instance of `Exec`, or fence between them. Like a View, it must not outlive Kokkos.
template <class Exec, class Real>
class Gridder {
 public:
  /// Plans the search, with all sums at 0. Fences. Throws InputError for a target's latitude
  /// outside [-90, 90], coordinates of unequal length, or fewer than one channel.
  Gridder(const Exec& exec, Targets targets, const Kernel& kernel, std::int64_t channels = 1);
  Gridder(Gridder&&) noexcept;
  Gridder& operator=(Gridder&&) noexcept;
  ~Gridder();

  /// Uses `kernel` for later samples and keeps the sums. Fences.
  void set_kernel(const Exec& exec, const Kernel& kernel);

  /// Adds samples and returns how many of them had no position. Fences on the way but not at the
  /// end. Allocates only when a call needs more than earlier ones did. Throws InputError, with the
  /// sums unchanged, if the shapes do not match or a latitude is outside [-90, 90].
  std::int64_t add(const Exec& exec, const Samples<Exec, Real>& samples);

  /// Fills `planes` with as many channels as it has, from `first_channel` on. Does not fence.
  /// Throws InputError if those are not among the gridder's or the number of targets differs.
  void read(const Exec& exec, Quantity quantity, const Planes<Exec, Real>& planes,
            std::int64_t first_channel = 0) const;

  /// Sets the sums to 0. Does not fence.
  void clear(const Exec& exec);

 private:
  std::unique_ptr<detail::Engine<Exec, Real>> engine_;
};

}  // namespace skerry::grid
