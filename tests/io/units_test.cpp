#include "io/units.hpp"
#include "support/catch.hpp"

#include <cmath>

namespace skerry::testing::io_tests {

TEST_CASE("units convert however they are spelt", "[io]") {
  struct Row {
    const char *from, *to;
    double given, expected;
  };
  for (const Row& row : std::vector<Row>{{"mm/day", "m/h", 48, 0.002},
                                         {"kg m-2 s-1", "m/h", 1, 3.6},
                                         {"kg/m^2", "mm", 7, 7},
                                         {"inches per hour", "m/h", 1, 0.0254},
                                         {"W m**-2", "kJ/m2/h", 10, 36},
                                         {"MJ/(m² d)", "kJ/m2/h", 24, 1000},
                                         {"kJ m⁻² hr⁻¹", "kJ/m2/h", 5, 5},
                                         {"g kg{-1}", "kg/kg", 3, 0.003},
                                         {"HPA", "Pa", 850, 85000},
                                         {"N m-2", "hPa", 85000, 850},
                                         {"non-dimensional", "%", 0.5, 50},
                                         {"oF", "degC", 212, 100},
                                         {"K", "degC", 263.15, -10},
                                         {"degrees_Celsius", "K", 20, 293.15},
                                         {"deg F", "degC", -40, -40},
                                         {"km.h-1", "m/s", 36, 10},
                                         {"knots", "m/s", 3600, 1852},
                                         {"%", "1", 80, 0.8},
                                         {"Wm-2", "kJ/m2/h", 10, 36},
                                         {"kgm-2s-1", "m/h", 1, 3.6},
                                         {"ms-1", "m/s", 2, 2},
                                         {"mm/3hr", "m/h", 6, 0.002},
                                         {"mm w.e.", "m", 5, 0.005},
                                         {"m of water equivalent", "mm", 2, 2000},
                                         {"l/s", "m3/s", 1500, 1.5},
                                         {"1/km", "1/m", 3, 0.003},
                                         {"mi2", "km2", 1, 2.589988110336},
                                         {"ºC", "K", 0, 273.15},
                                         {"radians", "degrees", M_PI, 180},
                                         {"ft3/s", "cfs", 2, 2},
                                         {"cfs", "m3/s", 1, 0.028316846592}}) {
    CAPTURE(row.from);
    CHECK(std::fabs(io::conversion(row.from, row.to, "")(row.given) / row.expected - 1) < 1e-14);
  }
  CHECK_FALSE(io::conversion("m hr-1", "m/h", "").changes_values());
}

TEST_CASE("a unit that is unknown, or of another kind, does not convert", "[io]") {
  for (const char* unit :
       {"", "m/", "/m", "mm/h", "m2", "m-", "10 m", "m 2", "furlong", "K", "%", "2m", "m/0", "m12"})
    CHECK_FALSE(io::find_conversion(unit, "m"));
  CHECK_FALSE(io::find_conversion("%", "degrees"));
  CHECK_THROWS_WITH(io::conversion("lb", "mm", "a.csv: swe"),
                    "a.csv: swe has the unit 'lb', which does not convert to mm");
}

}  // namespace skerry::testing::io_tests
