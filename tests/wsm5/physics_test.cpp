#include "support/catch.hpp"
#include "wsm5/diagnostics.hpp"
#include "wsm5/layer.hpp"
#include "wsm5/sedimentation.hpp"

#include <skerry/core/random.hpp>

#include <numeric>

namespace skerry::testing::wsm5_tests {
namespace {

using namespace wsm5::detail;

const Coefficients<double> c = Coefficients<double>::of({}, {});

auto near(double value, double share = 1e-12) { return Catch::Matchers::WithinRel(value, share); }

struct Column {
  std::vector<double> amount;
  std::vector<double> density = std::vector<double>(amount.size(), 1);
  std::vector<double> thickness = std::vector<double>(amount.size(), 100);

  template <class Speed>
  double fall(double dt, const Speed& speed) {
    std::vector<double> heights(amount.size() + 1);
    std::vector<double> values(amount.size());
    const auto all = [](std::vector<double>& array) { return span_at(array.data(), array.size()); };
    const FallingColumn<double> column{static_cast<int>(amount.size()),
                                       dt,
                                       {all(amount), 1},
                                       {all(density), 1},
                                       {all(thickness), 1},
                                       {all(heights), 1},
                                       {all(values), 1}};
    return column.fall(speed, true);
  }

  double mass() const {
    return std::inner_product(amount.begin(), amount.end(), thickness.begin(), 0.0);
  }
};

}  // namespace

TEST_CASE("the derived constants are WRF's", "[physics]") {
  CHECK_THAT(c.autoconversion_threshold, near(5.026548245743669e-4));
  CHECK_THAT(c.autoconversion_rate, near(6.773895402122533));
  CHECK_THAT(c.rain.speed, near(2500.068200970108));
  CHECK_THAT(c.snow.speed, near(20.05178523089473));
  CHECK_THAT(c.rain.collection, near(2.481338850235283e10));
  CHECK_THAT(c.snow.collection, near(5.544208573073352e7));
  CHECK_THAT(c.rain.ventilated, near(8.2585186700362e8));
  CHECK_THAT(c.snow.ventilated, near(1.868187191303502e7));
}

TEST_CASE("saturation rises with temperature, and is lower over ice", "[physics]") {
  CHECK_THAT(Saturation<double>(c, 273.16, 1e5).over_water(),
             near(c.ep2 * 610.78 / (1e5 - 610.78)));
  double previous = 0;
  for (int t = 170; t < 320; ++t) {
    const Saturation<double> saturation(c, t, 5e4);
    REQUIRE(saturation.over_ice() > previous);
    REQUIRE(saturation.over_ice() <= saturation.over_water());
    previous = saturation.over_ice();
  }
}

TEST_CASE("processes start at their thresholds and take no more than there is", "[physics]") {
  CHECK(autoconversion(c, c.autoconversion_threshold, 60.0) == 0);
  CHECK_THAT(autoconversion(c, 1e-3, 60.0), near(6.773895402122533e-7));
  CHECK(autoconversion(c, 1e-2, 1e4) == 1e-6);
  CHECK(accretion(c, c.rain, 1e-9, rain_rslope(c, 1e-9, 1.0), 1.0, 1e-3, 1.0, 60.0) == 0);
  CHECK(accretion(c, c.rain, 1e-2, rain_rslope(c, 1e-2, 1.0), 1.0, 1e-3, 1.0, 100.0) == 1e-5);
  CHECK(aggregation(8.1e-5, 1.0, 60.0) == 0);
  CHECK_THAT(aggregation(1e-4, 1.0, 1.0), near(1.875e-5));
  CHECK(cloud_freezing(c, 1e-3, 40.5, 1.0, 60.0) == 1e-3);
  CHECK(cloud_freezing(c, 1e-3, 10.0, 1.0, 60.0) < 1e-9);
  CHECK(rain_freezing(c, 1e-3, rain_rslope(c, 1e-3, 1.0), 35.0, 1.0, 60.0) == 1e-3);
  CHECK(snow_melt(c, 1e-4, 290.0, 1.0, 9e4, 120.0) == 1e-4);
  CHECK(snow_melt(c, 1e-3, 273.2, 1.0, 9e4, 10.0) < snow_melt(c, 1e-3, 273.3, 1.0, 9e4, 10.0));
  CHECK(rain_growth(6e-4, -1.0, -1.0, 60.0) == -6e-4 / 60);
  CHECK(deposition(1e-4, 5.0, false, 2.0, 3.0, 60.0) ==
        -1);  // the others took more than the excess
  CHECK(nucleation(1e-3, 20.0, 1.0, 1.0, 0.0, 60.0) == 0);
  CHECK_THAT(nucleation(0.0, 20.0, 1.0, 1.0, 0.0, 1.0),
             near(4.92e-11 * std::pow(1000 * std::exp(2.0), 1.33)));
  CHECK(condensation(c, 1e-3, 1e-6, 1e-2, 290.0, 2.5e6, 1004.5) == -1e-6);
}

TEST_CASE("a layer keeps its water, and no species goes negative", "[physics]") {
  const RandomSequence random(1);
  std::int64_t draw = 0;
  const auto amount = [&] {
    return random.uniform(draw++) < 0.3 ? 0 : std::pow(10, -2.3 - 9 * random.uniform(draw++));
  };
  const auto total = [](const MixingRatios<double>& w) {
    return w.vapour + w.cloud + w.ice + w.rain + w.snow;
  };
  for (int trial = 0; trial < 20000; ++trial) {
    const double t = 210 + 95 * random.uniform(draw++);
    const double vapour = Saturation<double>(c, t, 7e4).over_water() * 1.2 * random.uniform(draw++);
    const MixingRatios<double> before{vapour, amount(), amount(), amount(), amount()};
    Layer<double> layer{c, 90, 0.9, 7e4, ThermalProperties<double>::of(c, t, vapour), t, before};
    layer.advance();
    const MixingRatios<double>& after = layer.water;
    CAPTURE(trial);
    REQUIRE(std::min({after.cloud, after.ice, after.rain, after.snow}) >= 0);
    // Cleaning up takes qmin from two species. A later budget can scale down a rate that an earlier
    // one counted on, which WRF leaves alone: that only adds water.
    REQUIRE(total(after) >= total(before) - 3e-15);
    if (t > 290) REQUIRE(total(after) <= total(before) + 3e-15);
  }
}

TEST_CASE("a uniform shaft falls by speed times time, however many layers that is", "[physics]") {
  Column column{std::vector<double>(40, 0)};
  std::fill_n(column.amount.begin(), 30, 1e-3);
  CHECK_THAT(column.fall(110, [](int, double) { return 5.0; }), near(0.55));
  CHECK_THAT(column.amount[10], near(1e-3));
  CHECK_THAT(column.mass(), near(3 - 0.55));
  CHECK(column.amount[24] > 0);  // the top, from 3000 m, is now at 2450 m
  CHECK(column.amount[25] == 0);
}

TEST_CASE("a fall that stays aloft keeps its mass, but the top layer is emptied as in WRF",
          "[physics]") {
  Column column{std::vector<double>(60, 0)};
  for (int k = 30; k < 50; ++k) column.amount[k] = k % 7 == 0 ? 0 : 1e-4 * (1 + k % 5);
  const double before = column.mass();
  const auto speed = [](int, double ratio) { return 30 * std::pow(ratio, 0.2); };
  CHECK(column.fall(120, speed) == 0);
  CHECK_THAT(column.mass(), near(before));
  column.amount.back() = 1e-3;
  column.fall(1, speed);
  CHECK(column.amount.back() == 0);
}

TEST_CASE("radii stay in their ranges, and melting brightens snow", "[physics]") {
  CHECK(cloud_radius(c, 0.0, 1.0) == 2.49e-6);
  CHECK(cloud_radius(c, 1e-10, 1.0) == 2.51e-6);
  CHECK(ice_radius(c, 1e-2, 1.0) == 125e-6);
  CHECK(snow_radius(c, 2e-2, 1.0, 275.0) == 999e-6);
  const Radar radar{1000, 100, MeltingBins::get()};
  const auto flakes = radar.snow_of(1e-3, 274);
  CHECK(radar.wet_snow_reflectivity(flakes, 0.5) > 3 * radar.dry_snow_reflectivity(flakes));
}

}  // namespace skerry::testing::wsm5_tests
