#pragma once

#include <memory>

namespace skerry {

struct RuntimeOptions {
  int threads = 0;  ///< OpenMP threads; 0 leaves the choice to OMP_NUM_THREADS or the idle cores
  int device = -1;  ///< GPU number; -1 leaves the choice to Kokkos
};

/// A share of the Kokkos runtime. The first share starts Kokkos, unless the host program already
/// has; the last one stops it, if skerry started it. Kokkos cannot start twice, so keep one share
/// for as long as skerry is in use. Views must not outlive it.
class Runtime {
 public:
  /// The options count only if this call starts Kokkos. Throws InputError if the device does not
  /// exist, and Error if a GPU build finds no usable GPU or Kokkos has already been stopped.
  explicit Runtime(const RuntimeOptions& options = {});

 private:
  std::shared_ptr<void> share_;
};

/// skerry's version, such as "0.1.0".
const char* version();

}  // namespace skerry
