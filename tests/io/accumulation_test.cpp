#include "core/calendar.hpp"
#include "io/hydro/station_report.hpp"
#include "support/catch.hpp"

#include <limits>
#include <numeric>

namespace skerry::io::hydro {
namespace {

using Values = std::vector<double>;

/// Of the first `count` days of a station that has only `variable` and temperatures.
Values precipitation(double StationDay::*variable, const Values& values, int count,
                     Date start = {2010, 1, 1}, int known = std::numeric_limits<int>::max() / 2) {
  const int first = day_number(start);
  StationReport report{"a.csv", first, first + static_cast<int>(values.size()) - 1, {}};
  for (const double value : values) {
    StationDay& day = report.days.emplace_back();
    day.*variable = value;
    day.lowest = 0;
    day.highest = 10;
  }
  std::vector<std::string> warnings;
  const auto weather =
      filled_weather({{&report, 0, 0}}, first, first + count - 1, first + known, warnings);
  Values amounts;
  for (const StationDay& day : weather[0]) amounts.push_back(day.precipitation);
  return amounts;
}

Values from_levels(const Values& levels, Date start = {2010, 1, 1}) {
  return precipitation(&StationDay::accumulation, levels, static_cast<int>(levels.size()) - 1,
                       start);
}

TEST_CASE("jitter in a gauge's level or its increments adds no water", "[io]") {
  CHECK(from_levels({100, 104, 100, 112, 116, 112, 120}) == Values{2, 0, 10, 2, 0, 6});
  CHECK(precipitation(&StationDay::precipitation, {4, -4, 12, 4, -4, 8}, 6) ==
        Values{2, 0, 10, 2, 0, 6});
}

TEST_CASE("jitter of more than an inch is no emptying of the gauge", "[io]") {
  Values levels(101, 500);
  for (std::size_t day = 1; day < 100; ++day)
    levels[day] += day % 4 == 1 ? 15 : day % 4 == 2 ? -15 : 0;
  for (std::size_t day = 1; day < 100; day += 8) levels[day] += 30;
  const Values amounts = from_levels(levels);
  // The fit runs from 500 to the mean of the last four levels: 545, 485, 500 and 500.
  CHECK(std::fabs(std::accumulate(amounts.begin(), amounts.end(), 0.0) - 7.5) < 1e-9);
}

TEST_CASE("a spike or a dropout of the level adds no water", "[io]") {
  CHECK(from_levels({100, 101, 900, 105, 106}) == Values{1, 2, 2, 1});
  CHECK(from_levels({100, 101, 0, 0, 107, 108}) == Values{1, 2, 2, 2, 1});
}

TEST_CASE("the level starts anew in October, and when the gauge is emptied", "[io]") {
  CHECK(from_levels({10, 12, 0, 5}, {2009, 9, 29}) == Values{2, 0, 5});
  CHECK(from_levels({700, 702, NAN, NAN, 6, 7}, {2009, 9, 29}) == Values{2, 1.5, 3, 3, 1});
  CHECK(from_levels({500, 502, 90, 94}) == Values{2, 3, 4});
}

TEST_CASE("levels after a forecast's issue do not change the days before it", "[io]") {
  CHECK(precipitation(&StationDay::accumulation, {100, 101, 110, 102, 102}, 2, {2010, 1, 1}, 2) ==
        Values{1, 9});
}

}  // namespace
}  // namespace skerry::io::hydro
