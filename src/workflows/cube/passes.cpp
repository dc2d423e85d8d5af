#include "workflows/cube/passes.hpp"

#include "grid/streaming_gridder.hpp"

#include <skerry/core/arithmetic.hpp>
#include <skerry/core/require.hpp>

#include <algorithm>

namespace skerry::workflows {
namespace {

namespace detail = grid::detail;

constexpr std::int64_t largest_batch_bytes = 64 << 20;
constexpr std::int64_t batch_buffers = 4;
constexpr std::int64_t most_sums = std::int64_t{1} << 36;
constexpr std::int64_t most_targets = 1 << 26;  // so that a plane fits in an MPI message

// Every pass weighs all pairs again, which only enough channels make worth while.
constexpr std::int64_t fewest_channels = 64;
constexpr std::int64_t fewest_channels_a_rank = 2 * detail::max_map_channels;

/// For one target: what the gridder keeps, and a plane of results in each buffer on its way out.
std::int64_t target_bytes(std::int64_t channels) {
  return detail::bytes_per_target + 32 + channels * detail::bytes_per_sum;
}

/// Adds `pass` as `blocks` blocks of channels, which start at multiples of `step`, by pieces of
/// `piece` targets.
void cut(const Pass& pass, std::int64_t blocks, std::int64_t step, std::int64_t piece,
         std::vector<Pass>& to) {
  const auto start = [&](std::int64_t block) {
    return block == blocks ? pass.channels : pass.channels / step * block / blocks * step;
  };
  for (std::int64_t done = 0; done < pass.targets; done += piece) {
    for (std::int64_t block = 0; block < blocks; ++block) {
      to.push_back({pass.first_target + done, std::min(piece, pass.targets - done),
                    pass.first_channel + start(block), start(block + 1) - start(block)});
    }
  }
}

}  // namespace

PassPlan plan_passes(const CubeShape& job, std::int64_t memory_limit, int ranks) {
  const std::int64_t most_blocks =
      job.has_whole_spectra ? 1 : std::max<std::int64_t>(job.channels / fewest_channels, 1);
  const std::int64_t row_bytes = job.row_bytes + detail::bytes_per_batch_row / batch_buffers;
  const std::int64_t least = 2 * std::max((batch_buffers + 1) * row_bytes,
                                          target_bytes(ceil_div(job.channels, most_blocks)));
  SKERRY_REQUIRE(memory_limit >= least,
                 "a memory limit of " << memory_limit << " bytes is too small; this input needs "
                                      << least << ". Give a unit, as in 512MB");
  const std::int64_t batch_bytes =
      std::max(std::min(memory_limit / 16, largest_batch_bytes), row_bytes);
  const std::int64_t room =
      std::min(memory_limit - (batch_buffers + 1) * batch_bytes, most_sums * detail::bytes_per_sum);

  // Blocks of channels come first, since each reads only its own part of a long row.
  std::int64_t blocks = 1;
  const auto fitting = [&] {
    return std::min(room / target_bytes(ceil_div(job.channels, blocks)), most_targets);
  };
  while (blocks < most_blocks && fitting() < std::min(job.targets, most_targets)) ++blocks;
  const std::int64_t strip = detail::strip_size(job.row_length);
  std::int64_t piece = fitting();
  for (const std::int64_t whole : {strip, job.row_length}) {
    if (piece < job.targets && whole > 0 && piece >= whole) piece -= piece % whole;
  }
  std::vector<Pass> by_memory;
  cut({0, job.targets, 0, job.channels}, blocks, 1, piece, by_memory);

  PassPlan plan{{}, batch_bytes / row_bytes, batch_bytes};
  const std::int64_t parts = ceil_div(ranks, static_cast<std::int64_t>(by_memory.size()));
  for (const Pass& pass : by_memory) {
    const std::int64_t fewest =
        job.has_whole_spectra ? job.channels : std::max(fewest_channels_a_rank, job.channel_step);
    const auto channel_parts = std::clamp<std::int64_t>(pass.channels / fewest, 1, parts);
    const std::int64_t strips = ceil_div(ceil_div(pass.targets, strip), parts / channel_parts);
    cut(pass, channel_parts, job.channel_step, strips * strip, plan.passes);
  }
  return plan;
}

}  // namespace skerry::workflows
