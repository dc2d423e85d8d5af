#pragma once

#include <skerry/stream/stream.hpp>

#include <cstdint>
#include <memory>

namespace skerry::stream {

/// q = sqrt(2) - 1. A pass multiplies a by q (2 + q), which is then 1.
inline constexpr double scalar = 0.41421356237309505;

/// One backend's arrays in one precision, as the driver sees them. The checks throw Error.
class Arrays {
 public:
  virtual ~Arrays() = default;

  /// Runs the kernel once on values that depend on the index, and checks every element.
  virtual void check_kernel(Kernel kernel, Variant variant) = 0;

  /// Sets each array to one value, which time() then follows in a scalar replay.
  virtual void fill() = 0;

  /// Seconds for one of `launches` launches, between fences.
  virtual double time(Kernel kernel, Variant variant, int launches) = 0;

  /// Compares every element, and the last Dot, with the replay.
  virtual void check_replay(Variant variant) = 0;
};

std::unique_ptr<Arrays> make_arrays(Backend backend, Precision precision, std::int64_t size);

/// Floating-point operations a second in a loop of independent multiply-adds.
double measure_flops(Backend backend, Precision precision);

}  // namespace skerry::stream
