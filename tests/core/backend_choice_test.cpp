#include "run/backend_choice.hpp"
#include "support/catch.hpp"

namespace skerry::testing::backend_choice_tests {

using workflows::repays_gpu;
using workflows::Work;

TEST_CASE("a GPU is repaid by wide work that lasts, and not by either alone", "[io]") {
  CHECK_FALSE(repays_gpu({}));
  CHECK(repays_gpu({{Work::snow, 4000, 1e5}}));
  CHECK_FALSE(repays_gpu({{Work::snow, 4000, 100}}));
  CHECK_FALSE(repays_gpu({{Work::snow, 10, 1e9}}));
  CHECK(repays_gpu({{Work::flood, 1e6, HUGE_VAL}}));
}

TEST_CASE("the parts of a job share one start of the GPU", "[io]") {
  workflows::JobSize part{Work::snow, 1e5, 1};
  while (!repays_gpu({{part.work, part.items, 2 * part.steps}})) part.steps *= 2;
  CHECK_FALSE(repays_gpu({part}));
  CHECK(repays_gpu({part, part}));
}

}  // namespace skerry::testing::backend_choice_tests
