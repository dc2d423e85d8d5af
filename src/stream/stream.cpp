#include <skerry/stream/stream.hpp>

#include "stream/arrays.hpp"
#include "stream/benchmark.hpp"

#include <skerry/core/runtime.hpp>

#include <algorithm>

namespace skerry::stream {

const char* to_string(Kernel kernel) {
  switch (kernel) {
    case Kernel::copy: return "copy";
    case Kernel::scale: return "scale";
    case Kernel::add: return "add";
    case Kernel::triad: return "triad";
    default: return "dot";
  }
}

const char* to_string(Variant variant) { return variant == Variant::range ? "range" : "strided"; }

double Timing::best_bytes_per_s() const {
  if (seconds.empty()) return 0;
  return static_cast<double>(bytes) / *std::min_element(seconds.begin(), seconds.end());
}

std::vector<Timing> measure(Backend backend, const Options& options) {
  const Runtime runtime;
  Options sized = options;
  if (sized.size == 0) sized.size = default_size(describe(backend), options.precision);
  return measure_together(backend, sized, Communicator());
}

Roofline measure_roofline(Backend backend) {
  const Runtime runtime;
  Options options;
  options.kernels = {Kernel::triad};
  options.repeats = 6;
  Roofline roofline;
  for (const Timing& timing : measure(backend, options)) {
    roofline.triad_bytes_per_s = std::max(roofline.triad_bytes_per_s, timing.best_bytes_per_s());
  }
  roofline.float32_flops = measure_flops(backend, Precision::float32);
  roofline.float64_flops = measure_flops(backend, Precision::float64);
  return roofline;
}

}  // namespace skerry::stream
