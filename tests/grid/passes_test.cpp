#include "workflows/cube/passes.hpp"
#include "grid/streaming_gridder.hpp"
#include "support/catch.hpp"

namespace skerry::testing::grid_tests {

TEST_CASE("passes cover the output once and stay within the limit", "[io]") {
  const auto job =
      GENERATE(workflows::CubeShape{9000, 90, 1, 20}, workflows::CubeShape{3000, 60, 700, 2816},
               workflows::CubeShape{5000, 5000, 17, 84}, workflows::CubeShape{777, 0, 129, 532});
  const std::int64_t limit = GENERATE(50'000, 3'000'000, 1'000'000'000);
  const int ranks = GENERATE(1, 3, 16);
  CAPTURE(job.targets, limit, ranks);
  const workflows::PassPlan plan = workflows::plan_passes(job, limit, ranks);
  CHECK(plan.batch_rows == workflows::plan_passes(job, limit, 1).batch_rows);
  std::vector<char> covered(job.targets * job.channels);
  std::int64_t most_bytes = 0;
  std::int64_t fewest_channels = job.channels;
  for (const workflows::Pass& pass : plan.passes) {
    most_bytes = std::max(most_bytes, pass.targets * (grid::detail::bytes_per_target +
                                                      pass.channels * grid::detail::bytes_per_sum));
    fewest_channels = std::min(fewest_channels, pass.channels);
    for (std::int64_t c = pass.first_channel; c < pass.first_channel + pass.channels; ++c) {
      for (std::int64_t t = 0; t < pass.targets; ++t)
        ++covered[c * job.targets + pass.first_target + t];
    }
  }
  CHECK(std::count(covered.begin(), covered.end(), 1) == job.targets * job.channels);
  CHECK(most_bytes + 4 * plan.batch_rows * job.row_bytes <= limit);
  CHECK(fewest_channels >= std::min(job.channels, grid::detail::max_map_channels + 1));
}

TEST_CASE("ranks share the channels, or else strips of the map", "[io]") {
  CHECK(workflows::plan_passes({9000, 90, 1024, 4112}, 1 << 30, 4).passes[3].channels == 256);
  CHECK(workflows::plan_passes({9000, 90, 1, 20}, 1 << 30, 4).passes[3].first_target == 96 * 90);
  const auto shifted = workflows::plan_passes({9000, 90, 2500, 10016, 1024}, 1 << 30, 4).passes;
  CHECK(shifted[1].first_channel == 1024);
  CHECK(shifted[1].channels == 1476);
  for (const auto& pass :
       workflows::plan_passes({9000, 90, 1024, 4112, 1, true}, 1 << 24, 4).passes)
    CHECK(pass.channels == 1024);
  CHECK_THROWS_WITH(workflows::plan_passes({9000, 90, 1, 20}, 512, 1), says("too small"));
}

}  // namespace skerry::testing::grid_tests
