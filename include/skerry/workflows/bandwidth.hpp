#pragma once

#include <skerry/core/precision.hpp>
#include <skerry/workflows/result.hpp>
#include <skerry/workflows/session.hpp>

namespace skerry::workflows {

/// The flags of `skerry stream`.
struct BandwidthOptions {
  std::int64_t size = 0;  ///< elements an array and rank; 0 picks one well beyond the cache
  Precision precision = Precision::float64;
  int repeats = 20;                  ///< passes; the first is dropped
  std::vector<std::string> kernels;  ///< of copy, scale, add, triad and dot; empty for all
  std::string variant = "all";       ///< or "range" or "strided"
  bool sweep = false;                ///< also sizes that double from 4 kB an array
  bool transfers = false;            ///< also copies to and from the GPU
  bool scaling = false;              ///< also Triad on 1, 2, 4, ... ranks
  std::string plot;                  ///< PNG of the sweep, which it implies
};

/// Measures memory bandwidth. Returns the columns of `skerry stream --json`, whose names hold their
/// units: those of "results" as they are, and the others as `transfers_name` or `scaling_ranks`.
/// Collective. Throws InputError for bad options, and Error if a kernel's result is wrong.
Result run_bandwidth(Session& session, const BandwidthOptions& options);

}  // namespace skerry::workflows
