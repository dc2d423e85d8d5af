#include "core/host_threads.hpp"
#include "support/catch.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/core/math.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/random.hpp>
#include <skerry/core/sort.hpp>
#include <skerry/core/transfer.hpp>

#include <algorithm>
#include <numeric>
#include <thread>

namespace skerry::testing::core_tests {
namespace {

struct CountVisit {
  Span<int> visits;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    Kokkos::atomic_add(&visits[index], 1);
  }
};

struct AddIndex {
  Span<std::int64_t> before;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& sum,
                                         bool is_final) const {
    if (is_final) before[index] = sum;
    sum += index;
  }
};

struct FindLargest {
  Span<std::int64_t> values;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, std::int64_t& largest) const {
    largest = max(largest, values[index]);
  }
};

template <class Exec, class Key>
void require_stable_order(const Exec& exec, const std::vector<Key>& keys, Key largest) {
  KeySorter<Exec, Key> sorter;
  Kokkos::deep_copy(sorter.new_keys(keys.size()), upload(exec, "test::keys", keys));
  sorter.sort(exec, largest);
  exec.fence();
  const auto order = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), sorter.indices());
  std::vector<std::uint32_t> expected(keys.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(),
                   [&](auto a, auto b) { return keys[a] < keys[b]; });
  REQUIRE(std::equal(expected.begin(), expected.end(), order.data()));

  const auto unsorted = upload(exec, "test::keys", keys);
  REQUIRE((download(exec, argsort(exec, unsorted)) == expected));
  REQUIRE((download(exec, unsorted) == keys));
}

}  // namespace

TEMPLATE_TEST_CASE("the sort agrees with std::stable_sort", "[core]", std::uint32_t,
                   std::uint64_t) {
  FOR_EACH_BACKEND();
  const int count = GENERATE(0, 1, 1919, 1920, 16385, 70001);
  const int bits = GENERATE(1, 11, static_cast<int>(8 * sizeof(TestType)));
  CAPTURE(count, bits);
  std::vector<TestType> keys(count);
  for (int i = 0; i < count; ++i)
    keys[i] = static_cast<TestType>(RandomSequence(1).bits(i) >> (64 - bits));
  const auto largest = static_cast<TestType>(UINT64_MAX >> (64 - bits));
  with_backend(backend, [&](const auto& exec) { require_stable_order(exec, keys, largest); });
}

TEST_CASE("scans and reductions are right on one thread and on all", "[core]") {
  FOR_EACH_BACKEND();
  const std::int64_t count = GENERATE(2, 5, 300001);
  with_backend(backend, [&](const auto& exec) {
    for (int repeat = 0; repeat < 3; ++repeat) {  // the first launch's time steers the next
      const auto before = zeros<std::int64_t>(exec, "test::before", count);
      par_scan<std::int64_t>("test::scan", exec, count, AddIndex{before});
      std::int64_t largest = 0;
      par_reduce("test::reduce", exec, count, FindLargest{before},
                 Kokkos::Max<std::int64_t>(largest));
      CHECK(largest == (count - 1) * (count - 2) / 2);
      CHECK(download(exec, before)[count / 2] == count / 2 * (count / 2 - 1) / 2);
    }
  });
}

TEST_CASE("a launch goes to one thread only if its kernel is known to be short", "[core]") {
  double unknown = HUGE_VAL;
  CHECK(detail::HostLaunch(unknown, 100, 8).blocks() == 8);
  for (const auto& [count, blocks] : {std::pair(100LL, 1), std::pair(1LL << 40, 8)}) {
    double seconds_an_item = 1e-8;
    CHECK(detail::HostLaunch(seconds_an_item, count, 8).blocks() == blocks);
  }
}

TEMPLATE_TEST_CASE("inline_exp2 is good to a few roundings", "[core]", float, double) {
  double worst = 0;
  for (int i = 0; i <= 100000; ++i) {
    const auto x = static_cast<TestType>(100 - 2e-3 * i);
    worst = std::max(worst, std::fabs(inline_exp2(x) / std::exp2(double{x}) - 1));
  }
  CHECK(worst < 3 * std::numeric_limits<TestType>::epsilon());
  CHECK(inline_exp2(TestType(-1e30)) == 0);
}

TEMPLATE_TEST_CASE("inline logarithms and powers are good to a few roundings", "[core]", float,
                   double) {
  long double worst_log = 0;
  long double worst_power = 0;
  const auto y = TestType(2.0 / 3);
  for (int i = -50000; i <= 50000; i += 3) {  // ever closer near 1, which is left out
    const auto x = static_cast<TestType>(std::exp2(4e-8 * i * std::abs(i) + 1e-5 * i));
    const long double wide = x;
    worst_log = std::max({worst_log, std::fabs(inline_log(x) / std::log(wide) - 1),
                          std::fabs(inline_log2(x) / std::log2(wide) - 1)});
    worst_power = std::max(worst_power, std::fabs(inline_pow(x, y) / std::pow(wide, y) - 1) /
                                            (2 + std::fabs(y * std::log2(wide))));
  }
  CHECK(worst_log < 3 * std::numeric_limits<TestType>::epsilon());
  CHECK(worst_power < std::numeric_limits<TestType>::epsilon());
  CHECK(inline_pow(TestType(3), TestType(0)) == 1);
  CHECK(std::isinf(inline_pow(TestType(1e30), TestType(50))));
}

TEST_CASE("sincos_degrees is exact at right angles and close elsewhere", "[core]") {
  CHECK(sincos_degrees(90).cos == 0);
  CHECK(sincos_degrees(-180).cos == -1);
  long double worst = 0;
  for (int i = -7200; i <= 7200; ++i) {
    const double angle = i * (103.0 / 1024);  // exact, so that a fused multiply-add changes nothing
    const SinCos got = sincos_degrees(angle);
    const long double radians = angle * std::acos(-1.0L) / 180;
    worst = std::max(
        {worst, std::fabs(got.sin - std::sin(radians)), std::fabs(got.cos - std::cos(radians))});
  }
  CHECK(worst < 4e-16);
}

TEST_CASE("dynamic_for visits every index once, and none beyond", "[core]") {
  FOR_EACH_BACKEND();
  const int count = GENERATE(0, 1, 33, 100'003);
  std::vector<int> expected(count, 1);
  expected.resize(count + 1024);
  with_backend(backend, [&](auto exec) {
    const auto visits = zeros<int>(exec, "test::visits", count + 1024);
    dynamic_for("skerry::test::visit", exec, count, CountVisit{visits});
    const bool is_right = download(exec, visits) == expected;
    CHECK(is_right);
  });
}

TEST_CASE("for_each_block covers every item once, and reports the earliest failure", "[core]") {
  std::vector<int> visits(1003);
  for_each_block(1003, 10, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) ++visits[i];
  });
  CHECK(visits == std::vector<int>(1003, 1));
  const auto fail_late = [](std::int64_t first, std::int64_t /*last*/) {
    if (first >= 30) throw Error(std::to_string(first));
  };
  CHECK_THROWS_WITH(for_each_block(100, 10, fail_late), "30");
}

TEST_CASE("for_each_block within a block stays on that block's thread", "[core]") {
  std::vector<int> visits(412);
  for_each_block(4, 1, [&](std::int64_t row, std::int64_t /*last*/) {
    const auto owner = std::this_thread::get_id();
    for_each_block(103, 10, [&](std::int64_t first, std::int64_t last) {
      if (std::this_thread::get_id() != owner || last - first > 10) return;
      for (std::int64_t i = first; i < last; ++i) ++visits[103 * row + i];
    });
  });
  CHECK(visits == std::vector<int>(412, 1));
}

TEST_CASE("backends are named in any case, and an unknown one is refused", "[core]") {
  FOR_EACH_BACKEND();
  std::string name = to_string(backend);
  name[0] = static_cast<char>(std::toupper(name[0]));
  CHECK(parse_backend(name) == backend);
  CHECK_THROWS_AS(parse_backend("sycl"), InputError);
}

// The limits are those of NVIDIA's table of compute capabilities.
TEST_CASE("launch bounds ask for no more threads than a multiprocessor holds", "[core]") {
  const std::pair<int, int> holds[] = {{70, 2048}, {75, 1024}, {80, 2048},  {86, 1536},
                                       {89, 1536}, {90, 2048}, {100, 2048}, {120, 1536}};
  for (const auto& limit : holds) {
    CAPTURE(limit.first);
    CHECK(skerry::detail::resident_teams(128, 16, limit.first) * 128 == limit.second);
    CHECK(skerry::detail::resident_teams(128, 5, limit.first) == 5);
  }
  CHECK(skerry::detail::resident_warps(256, 2) == 2);
  CHECK(skerry::detail::resident_warps(64, 1) == 1);
}

TEST_CASE("a team's scratch is bounded by its own limit and by its share", "[core]") {
  const GpuLimits t4{40, 48 << 10, 64 << 10};
  const GpuLimits h100{132, 48 << 10, 228 << 10};
  constexpr int kokkos = 8 * (256 + 2) + 16;
  CHECK(2 * (scratch_room(t4, 256, 2) + kokkos) <= 64 << 10);
  CHECK(scratch_room(t4, 256, 2) > 28 << 10);
  CHECK(scratch_room(h100, 256, 2) + kokkos <= 48 << 10);
  CHECK(scratch_room(h100, 256, 2) > 45 << 10);
}

}  // namespace skerry::testing::core_tests
