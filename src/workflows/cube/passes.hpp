#pragma once

#include <cstdint>
#include <vector>

namespace skerry::workflows {

/// A block of the output that one rank makes from one reading of the input.
struct Pass {
  std::int64_t first_target, targets, first_channel, channels;
};

struct CubeShape {
  std::int64_t targets;
  std::int64_t row_length;  ///< 0 for sight lines
  std::int64_t channels;
  std::int64_t row_bytes;          ///< of a sample in a batch, with all channels
  std::int64_t channel_step = 1;   ///< ranks share the channels in multiples of this
  bool has_whole_spectra = false;  ///< whether every pass must have all channels
};

struct PassPlan {
  std::vector<Pass> passes;
  std::int64_t batch_rows;
  std::int64_t slab_bytes;  ///< of results, fetched and written at a time
};

/// Cuts the output into passes that each fit in `memory_limit` bytes, and those further so that
/// every rank has one. The cuts for the ranks change no bit of the result. Throws InputError if the
/// limit is too small for any plan.
PassPlan plan_passes(const CubeShape& job, std::int64_t memory_limit, int ranks);

}  // namespace skerry::workflows
