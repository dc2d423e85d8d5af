#include "core/calendar.hpp"
#include "support/catch.hpp"

#include <skerry/core/exact_sum.hpp>
#include <skerry/core/random.hpp>

#include <ctime>

namespace skerry::testing::core_tests {

TEST_CASE("the calendar is the C library's", "[io]") {
  for (int day = day_number({1, 1, 1}); day < day_number({9999, 12, 31}); day += 37) {
    const std::time_t seconds = std::time_t{day} * 86400;
    std::tm expected{};
    gmtime_r(&seconds, &expected);
    const Date date = date_of(day);
    if (date.year != expected.tm_year + 1900 || date.month != expected.tm_mon + 1 ||
        date.day != expected.tm_mday || day_of_year(day) != expected.tm_yday + 1 ||
        day_number(date) != day) {
      FAIL("day " << day);
    }
  }
  CHECK(is_valid({2000, 2, 29}));
  CHECK_FALSE(is_valid({1900, 2, 29}));
  CHECK(time_at(5, 24 - 1e-12).day == 6);
  CHECK(time_at(5, -1).hour == 23);
}

TEST_CASE("an exact sum has the same bits in any order, and survives cancellation", "[io]") {
  const RandomSequence random(1);
  ExactSum forward;
  std::array<ExactSum, 3> backward;
  long double expected = 0;
  const auto term = [&](int k) { return std::ldexp(random.normal(k), k % 40 - 20); };
  for (int k = 0; k < 10000; ++k) {
    forward.add(term(k));
    backward[k % 3].add(term(9999 - k));
    expected += term(k);
  }
  backward[2].add(backward[0]);
  backward[2].add(backward[1]);
  CHECK(forward.value() == backward[2].value());
  CHECK(std::fabs(forward.value() - expected) < 1e-15 * std::fabs(expected));

  ExactSum small;
  for (const double value : {1e12, -0x1p-60, 0.25, -1e12 - 0.25}) small.add(value);
  CHECK(small.value() == -0x1p-60);
}

}  // namespace skerry::testing::core_tests
