#include "stream/benchmark.hpp"
#include "support/catch.hpp"

#include <skerry/core/error.hpp>

namespace skerry::testing::stream_tests {

using stream::Kernel;
using stream::Timing;
using stream::Variant;

TEST_CASE("every kernel and variant verifies at awkward sizes", "[stream]") {
  FOR_EACH_BACKEND();
  stream::Options options;
  options.size = GENERATE(1, 7, 1025, 300007);
  options.precision = GENERATE(Precision::float32, Precision::float64);
  options.repeats = 3;
  const auto timings = stream::measure(backend, options);
  REQUIRE(timings.size() == 10);
  const std::int64_t array = options.size * (options.precision == Precision::float32 ? 4 : 8);
  const std::vector<std::int64_t> words = {2, 2, 3, 3, 2};
  for (std::size_t i = 0; i < timings.size(); ++i) {
    CHECK(timings[i].bytes == words[i % 5] * array);
    CHECK(timings[i].seconds.size() == 2);
  }
}

TEST_CASE("a long run of kernels that make the values grow still verifies", "[stream]") {
  FOR_EACH_BACKEND();
  stream::Options options{64, Precision::float32, 500, {Kernel::add, Kernel::triad, Kernel::dot}};
  CHECK(stream::measure(backend, options).front().seconds.size() == 499);
}

TEST_CASE("impossible options are refused before allocating", "[stream]") {
  FOR_EACH_BACKEND();
  CHECK_THROWS_WITH(stream::measure(backend, {std::int64_t{1} << 50}), says("need 27 PB"));
  CHECK_THROWS_AS(stream::measure(backend, {-1}), InputError);
  CHECK_THROWS_AS(stream::measure(backend, {8, Precision::float64, 1}), InputError);
}

TEST_CASE("transfers are measured on a GPU alone", "[stream]") {
  FOR_EACH_BACKEND();
  CHECK(stream::measure_transfers(backend, 1 << 16, 2).size() == (is_gpu_backend(backend) ? 5 : 0));
}

TEST_CASE("the default size is past the cache and fits in memory", "[stream]") {
  Processor cpu;
  cpu.cache_bytes = 200'000'000;
  cpu.free_bytes = std::int64_t{1} << 40;
  CHECK(stream::default_size(cpu, Precision::float64) == 1 << 27);
  CHECK(stream::default_size(cpu, Precision::float32) == 1 << 28);
  cpu.free_bytes = 1 << 30;
  CHECK(stream::default_size(cpu, Precision::float64) == 1 << 24);
}

TEST_CASE("ranks add up in two ways", "[stream]") {
  const auto total = stream::add_up({{Kernel::triad, Variant::range, 1, 24, {1, 4}},
                                     {Kernel::triad, Variant::range, 1, 24, {3, 2}}});
  CHECK(total.sum_of_best_bytes_per_s == 24.0 / 1 + 24.0 / 2);
  CHECK(total.slowest.best_bytes_per_s() == 48.0 / 3);
}

TEST_CASE("the sweep names the first size that reaches a share of the full rate", "[stream]") {
  std::vector<Timing> sweep;
  for (const auto& [size, rate] : {std::pair{1, 10}, {2, 50}, {4, 89}, {8, 130}, {16, 100}}) {
    sweep.push_back({Kernel::triad, Variant::range, size, rate, {1}});
  }
  CHECK(stream::size_reaching(sweep, Kernel::triad, 0.5) == 2);
  CHECK(stream::size_reaching(sweep, Kernel::triad, 0.9) == 8);
}

}  // namespace skerry::testing::stream_tests
