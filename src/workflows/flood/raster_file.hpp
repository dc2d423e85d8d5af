#pragma once

#include "core/host_threads.hpp"
#include "io/netcdf/writer.hpp"
#include "workflows/flood/config.hpp"

namespace skerry::workflows {

struct Layer {
  const char* name;
  const char* meaning;
  const char* units;
  std::vector<float> values;  ///< what is not finite is missing
};

/// Sets each element to value(its index), on all host threads.
template <class T, class Value>
void fill(std::vector<T>& values, const Value& value) {
  for_each_block(static_cast<std::int64_t>(values.size()), 1 << 15,
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t k = first; k < last; ++k) values[k] = static_cast<T>(value(k));
                 });
}

/// A CF file on the case's raster, in its coordinate system. A frame has a `time`.
void write_raster_file(const std::string& path, const WaterConfig& config,
                       const io::netcdf::Attributes& provenance, std::vector<Layer> layers,
                       std::optional<double> time);

}  // namespace skerry::workflows
