#pragma once

#include "run/session.hpp"
#include "stream/benchmark.hpp"

#include <skerry/workflows/bandwidth.hpp>

#include <string>
#include <vector>

namespace skerry::workflows {

struct ScalingRow {
  int ranks;
  double bytes_per_s;  ///< of Triad: all bytes over the slowest rank's time
  double sum_of_best_bytes_per_s;
};

struct StreamReport {
  BandwidthOptions asked;
  stream::Options options;  ///< with the size filled in
  Backend backend = Backend::serial;
  Processor processor;
  std::vector<std::string> rank_places;  ///< each rank's host and device
  std::vector<stream::Total> totals;     ///< by size, variant and kernel
  std::vector<stream::Transfer> transfers;
  std::vector<ScalingRow> scaling;
  std::vector<std::string> warnings;

  std::int64_t array_bytes(std::int64_t size) const {
    return size * stream::element_bytes(options.precision);
  }
  /// The largest size at which all three arrays fit in the last-level cache.
  std::int64_t cache_resident_size() const { return processor.cache_bytes / (3 * array_bytes(1)); }
};

/// Measures, warns and plots. Collective.
StreamReport measure_bandwidth(Session& session, const BandwidthOptions& asked);

std::string as_text(const StreamReport& report);
std::string as_json(const StreamReport& report);
std::string as_csv(const StreamReport& report);

}  // namespace skerry::workflows
