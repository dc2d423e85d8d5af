#include "io/units.hpp"
#include "support/catch.hpp"

#include <cmath>

namespace skerry::testing {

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
                                         {"K", "degC", 263.15, -10},
                                         {"degrees_Celsius", "K", 20, 293.15},
                                         {"deg F", "degC", -40, -40},
                                         {"km.h-1", "m/s", 36, 10},
                                         {"knots", "m/s", 3600, 1852},
                                         {"%", "1", 80, 0.8},
                                         {"radians", "degrees", M_PI, 180},
                                         {"ft3/s", "cfs", 2, 2},
                                         {"cfs", "m3/s", 1, 0.028316846592}}) {
    CAPTURE(row.from);
    CHECK(std::fabs(io::conversion(row.from, row.to, "")(row.given) / row.expected - 1) < 1e-14);
  }
  CHECK_FALSE(io::conversion("m hr-1", "m/h", "").changes_values());
}

TEST_CASE("a unit that is unknown, or of another kind, does not convert", "[io]") {
  for (const char* unit : {"", "m/", "/m", "mm/h", "m2", "m-", "10 m", "m 2", "furlong", "K", "%"})
    CHECK_FALSE(io::find_conversion(unit, "m"));
  CHECK_FALSE(io::find_conversion("%", "degrees"));
  CHECK_THROWS_WITH(io::conversion("lb", "mm", "a.csv: swe"),
                    "a.csv: swe has the unit 'lb', which does not convert to mm");
}

}  // namespace skerry::testing
