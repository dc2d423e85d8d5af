#pragma once

// Sustained memory bandwidth: a variant of McCalpin's STREAM, with BabelStream's Dot.
// This header does not include Kokkos. To make several calls, hold a skerry::Runtime across them.

#include <skerry/core/backend.hpp>
#include <skerry/core/precision.hpp>

#include <cstdint>
#include <vector>

namespace skerry::stream {

enum class Kernel {
  copy,   ///< c = a
  scale,  ///< b = q c
  add,    ///< c = a + b
  triad,  ///< a = b + q c
  dot,    ///< the sum of a b
};

enum class Variant {
  range,    ///< one element an index of a plain RangePolicy
  strided,  ///< several a thread, with loads before stores
};

const char* to_string(Kernel kernel);
const char* to_string(Variant variant);

struct Options {
  /// Elements in each of the three arrays. 0 picks a size well beyond the cache that fits.
  std::int64_t size = 0;
  Precision precision = Precision::float64;
  int repeats = 20;  ///< passes over the kernels, at least 2; the first is dropped
  std::vector<Kernel> kernels = {Kernel::copy, Kernel::scale, Kernel::add, Kernel::triad,
                                 Kernel::dot};
  std::vector<Variant> variants = {Variant::range, Variant::strided};
};

struct Timing {
  Kernel kernel = Kernel::triad;
  Variant variant = Variant::range;
  std::int64_t size = 0;        ///< elements an array
  std::int64_t bytes = 0;       ///< that one launch asks to read and write
  std::vector<double> seconds;  ///< one launch, for each pass but the first

  double best_bytes_per_s() const;
};

/// Times each kernel in each variant, and verifies all of them.
/// Throws InputError for bad options or a size that does not fit, and Error for a wrong result.
std::vector<Timing> measure(Backend backend, const Options& options = {});

/// The two ceilings that bound a kernel.
struct Roofline {
  double triad_bytes_per_s = 0;  ///< in double, the better variant
  double float32_flops = 0;      ///< a multiply-add counts as two
  double float64_flops = 0;
};

/// Takes a second or so.
Roofline measure_roofline(Backend backend);

}  // namespace skerry::stream
