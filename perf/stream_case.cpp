#include "cases.hpp"

#include <skerry/stream/stream.hpp>

namespace skerry::perf {

std::vector<Measurement> stream_case(const Settings& settings) {
  std::vector<Measurement> measurements;
  for (const Precision precision : {Precision::float64, Precision::float32}) {
    stream::Options options;
    options.precision = precision;
    options.size = std::int64_t{settings.scale} << (settings.quick ? 20 : 28);
    if (settings.scale > 1) options.repeats = 4;
    for (const stream::Timing& timing : stream::measure(settings.backend, options)) {
      measurements.push_back({std::string(precision == Precision::float64 ? "double " : "single ") +
                                  to_string(timing.kernel) + " " + to_string(timing.variant),
                              timing.seconds, static_cast<double>(timing.bytes)});
    }
  }
  return measurements;
}

}  // namespace skerry::perf
