#include "microphysics/radii.hpp"
#include "microphysics/reflectivity.hpp"
#include "microphysics/sedimentation.hpp"
#include "microphysics/wsm5.hpp"
#include "microphysics/wsm6.hpp"
#include "support/catch.hpp"

#include <skerry/core/random.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace skerry::testing::microphysics_tests {
namespace {

using namespace microphysics;
using Sizes = SizeDistribution<double>;

Coefficients<double> over(double dt) { return Coefficients<double>::of({dt}, dt); }
const Coefficients<double> c = over(60);

auto near(double value, double share = 1e-12) { return Catch::Matchers::WithinRel(value, share); }

/// In air of the reference density.
Sizes sizes_of(const Species<double>& species, double amount) {
  return Sizes::of(species, InverseSlope<double>::of(species, amount, 1.28), 1, 200);
}

/// The integral of f(D) over the particles of an exponential distribution, by the midpoint rule.
template <class Function>
double over_particles(const Sizes& sizes, const Function& f) {
  constexpr double step = 0.05;
  double sum = 0;
  for (int n = 0; n < 800; ++n)
    sum += std::exp(-(n + 0.5) * step) * f((n + 0.5) * step * sizes.rslope);
  return sum * step * sizes.number;
}

/// The speed of particles, whatever their level, as a function of their mixing ratio.
struct PowerLaw {
  double factor, exponent;
};

/// One column in a team of one thread.
struct Shaft {
  struct Alone {
    static constexpr int lanes = 1, width = 1, level_step = 1, first_level = 0;
    Span<double> workspace;
    KOKKOS_FUNCTION void barrier() const {}
  };

  struct Speed {
    Span<double> amount;
    PowerLaw law;
    KOKKOS_FUNCTION PerLane<double, 1> operator()(int k, const PerLane<double, 1>& stretch) const {
      return {amount[k] > 0 ? law.factor * math::pow(amount[k] * stretch[0], law.exponent) : 0};
    }
  };

  std::vector<double> amount;
  std::vector<double> density = std::vector<double>(amount.size(), 1);
  std::vector<double> thickness = std::vector<double>(amount.size(), 100);

  double fall(double dt, PowerLaw law) {
    const int levels = static_cast<int>(amount.size());
    Tile<double> tile{{}, 1, levels, 1, {1, 1, levels}, {}};
    tile.data[den] = density.data();
    tile.data[delz] = thickness.data();
    const TileViews<double> views(tile);
    std::vector<double> workspace(workspace_size(levels, 1));
    const Alone team{span_at(workspace.data(), workspace.size())};
    const Sedimentation<double, Alone> sedimentation(team, views, {0, 0, 1}, levels - 1);
    const Speed speed{span_at(amount.data(), levels), law};
    sedimentation.move({0, levels - 1}, dt, true, speed);
    return sedimentation.remap(speed.amount, {0, levels - 1})[0];
  }

  double mass() const {
    return std::inner_product(amount.begin(), amount.end(), thickness.begin(), 0.0);
  }
};

/// Takes one layer through a minor step of 90 s, at 700 hPa.
template <class Scheme>
struct OneLayer {
  using Record = typename Scheme::Record;
  Record layer;

  template <class Stage>
  KOKKOS_FUNCTION void each(const Stage& stage) {
    stage(layer);
  }

  template <class IsNeeded, class Stage>
  KOKKOS_FUNCTION void where(const IsNeeded& is_needed, const Stage& stage) {
    if (is_needed(layer)) stage(layer);
  }

  static Record after_step(const GraupelLayer<double>& before) {
    static const Coefficients<double> coefficients = over(90);
    OneLayer one{before};
    one.layer.density = 0.9;
    one.layer.pressure = 7e4;
    one.layer.set_thermal_properties(coefficients, before.t, before.vapour);
    Scheme::advance(coefficients, one);
    return one.layer;
  }
};

GraupelLayer<double> clear_layer(double t, double humidity) {
  GraupelLayer<double> layer{};
  layer.t = t;
  layer.vapour = humidity * Saturation<double>(c.vapour, t, 7e4).over_water();
  return layer;
}

double water_of(const Layer<double>& x) { return x.vapour + x.cloud + x.ice + x.rain + x.snow; }

}  // namespace

TEST_CASE("the derived constants are WRF's", "[physics]") {
  const auto collection = [](const Species<double>& x) {
    return x.cross_section * x.speed * x.intercept;
  };
  CHECK_THAT(c.autoconversion_threshold, near(5.026548245743669e-4));
  CHECK_THAT(c.autoconversion_rate, near(6.773895402122533));
  CHECK_THAT(c.rain.speed, near(2500.068200970108));
  CHECK_THAT(c.snow.speed, near(20.05178523089473));
  CHECK_THAT(collection(c.rain), near(2.481338850235283e10));
  CHECK_THAT(collection(c.snow), near(5.544208573073352e7));
  CHECK_THAT(c.rain.ventilated * c.rain.intercept, near(8.2585186700362e8));
  CHECK_THAT(c.snow.ventilated * c.snow.intercept, near(1.868187191303502e7));
}

TEST_CASE("saturation rises with temperature, and is lower over ice", "[physics]") {
  CHECK_THAT(Saturation<double>(c.vapour, 273.16, 1e5).over_water(),
             near(287 / 461.6 * 610.78 / (1e5 - 610.78)));
  double previous = 0;
  for (int t = 170; t < 320; ++t) {
    const Saturation<double> saturation(c.vapour, t, 5e4);
    REQUIRE(saturation.over_ice() > previous);
    REQUIRE(saturation.over_ice() <= saturation.over_water());
    previous = saturation.over_ice();
    REQUIRE(may_be_saturated<double>(c, t, 5e4, previous));
    REQUIRE(!may_be_saturated<double>(c, t, 5e4, 0.9 * previous));
  }
}

TEST_CASE("processes start at their thresholds and take no more than there is", "[physics]") {
  CHECK(autoconversion(c, c.autoconversion_threshold) == 0);
  CHECK_THAT(autoconversion(c, 1e-3), near(60 * 6.773895402122533e-7));
  CHECK(autoconversion(over(1e4), 1e-2) == 1e-2);
  CHECK(accretion(c, c.rain, 1e-9, sizes_of(c.rain, 1e-9), 1e-3) == 0);
  CHECK(accretion(c, c.rain, 1e-2, sizes_of(c.rain, 1e-2), 1e-3) == 1e-3);
  CHECK(aggregation(8.1e-5, 1.0) == 0);
  CHECK_THAT(aggregation(1e-4, 1.0), near(1.875e-5));
  CHECK(cloud_freezing(c, 1e-3, 0.0, 40.5, 0.0, 1.0) == 1e-3);
  CHECK(cloud_freezing(c, 1e-3, 0.0, 10.0, freezing_events(c, 10.0), 1.0) < 1e-9);
  CHECK(cloud_freezing(c, 1e-15, 1e-15, 30.0, freezing_events(c, 30.0), 1.0) == 0);
  const auto size = InverseSlope<double>::of(c.rain, 1e-3, 1.0);
  CHECK(rain_freezing(c, 1e-3, size, freezing_events(c, 35.0), 1.0) == 1e-3);
  const double exchange = sizes_of(c.snow, 1e-4).exchange;
  CHECK(melting(c, 1e-4, exchange, 300.0, 1.0) == 1e-4);
  CHECK(melting(c, 1e-4, exchange, 273.2, 1.0) < melting(c, 1e-4, exchange, 273.3, 1.0));
  CHECK(melting(c, 1e-4, exchange, 273.1, 1.0) == 0);
  CHECK_THAT(melting_by_water(c, 1e-3, 1e-4, -7.0), near(4190 * 7 * 1e-4 / 3.5e5));
  CHECK(rain_growth(6e-4, -1.0, -1.0) == -6e-4);
  CHECK(meltwater_growth(6e-4, 1.0) == 0);
  CHECK(snow_autoconversion(c, 6e-4, 10.0) == 0);
  CHECK_THAT(snow_autoconversion(c, 1e-3, 10.0), near(60 * 1e-3 * std::exp(-0.9) * 4e-4));
  CHECK_THAT(collection_efficiency(1e-4, 1e-3), near(0.01));
  CHECK(collection_efficiency(1e-3, 1e-4) == 1);
  CHECK(nucleation<double>(1e-3, 20, 1, {1, 0}) == 0);
  CHECK_THAT(nucleation<double>(0, 20, 1, {1, 0}),
             near(4.92e-11 * std::pow(1000 * std::exp(2.0), 1.33)));
  CHECK(condensation(c, 1e-3, 1e-6, 1e-2, 290.0, 2.5e6, 2489.0) == -1e-6);

  VapourSupply<double> supply{2, 3};  // the rain took more than the excess
  CHECK(supply.deposit(1e-4, 5, false) == -1);
  CHECK(supply.deposit(1e-4, 5, false) == 0);
}

// The limits allow for WRF's gamma function, which is up to 0.24% low, and for the quadrature.
TEST_CASE("WSM6's collections are the integrals over their particles", "[physics]") {
  const Coefficients<double> brief = over(1e-3);
  const Sizes drops = sizes_of(c.rain, 1e-3);
  const Sizes pellets = sizes_of(c.graupel, 2e-3);
  const auto drop_mass = [](double d) { return M_PI / 6 * 1000 * d * d * d; };
  const auto area = [](double d) { return M_PI / 4 * d * d; };
  CHECK_THAT(over_particles(pellets, drop_mass) / 2, near(1.28 * 2e-3, 1e-6));

  const double swept =
      over_particles(pellets, [&](double d) { return area(d) * 330 * std::pow(d, 0.8); });
  CHECK_THAT(accretion(brief, c.graupel, 2e-3, pellets, 1e-4), near(1e-3 * swept * 1e-4, 1e-3));

  const double met = over_particles(pellets, [&](double d) { return area(d + 3e-4); });
  CHECK_THAT(ice_collection(brief, 2e-3, pellets, 1e-5, 3e-4, -2.0, 0.5),
             near(1e-3 * met * 1e-5, 1e-3));

  const double frozen = over_particles(
      drops, [&](double d) { return area(d) * 841.9 * std::pow(d, 0.8) * drop_mass(d); });
  CHECK_THAT(contact_freezing(brief, 1e-3, drops, 1e-3, 10.0, 1.0), near(1e-3 * frozen * 10, 3e-3));

  const double collected = over_particles(drops, [&](double d) {
    return drop_mass(d) * over_particles(pellets, [&](double other) { return area(d + other); });
  });
  CHECK_THAT(collision(brief, 2e-3, pellets, 1e-3, drops, 1000.0, 2.0, 1.0),
             near(1e-3 * collected * 2, 1e-3));
}

TEST_CASE("a layer keeps its water, and no species goes negative", "[physics]") {
  const RandomSequence random(1);
  std::int64_t draw = 0;
  const auto amount = [&] {
    return random.uniform(draw++) < 0.3 ? 0 : std::pow(10, -2.3 - 9 * random.uniform(draw++));
  };
  for (int trial = 0; trial < 20000; ++trial) {
    const double t = 210 + 95 * random.uniform(draw++);
    GraupelLayer<double> before = clear_layer(t, 1.2 * random.uniform(draw++));
    for (double* species :
         {&before.cloud, &before.ice, &before.rain, &before.snow, &before.graupel})
      *species = amount();
    const Layer<double> five = OneLayer<Wsm5<double>>::after_step(before);
    const GraupelLayer<double> six = OneLayer<Wsm6<double>>::after_step(before);
    CAPTURE(trial);
    REQUIRE(std::min({five.cloud, five.ice, five.rain, five.snow}) >= 0);
    REQUIRE(std::min({six.cloud, six.ice, six.rain, six.snow, six.graupel}) >= 0);
    // Cleaning up takes qmin from two species. A later budget can scale down a rate that an earlier
    // one counted on, which WRF leaves alone: that only adds water.
    const double gain = water_of(five) - water_of(before);
    const double gain_of_six = water_of(six) + six.graupel - water_of(before) - before.graupel;
    REQUIRE(std::min(gain, gain_of_six) >= -3e-15);
    if (t < 290) continue;
    REQUIRE(gain <= 3e-15);
    REQUIRE(gain_of_six <= 2 * min_precipitation);  // which warm snow and graupel may overdraw
  }
}

TEST_CASE("warm rain is the same in both schemes, and gives WRF-Chem its rates", "[physics]") {
  GraupelLayer<double> before = clear_layer(290, 0.7);
  before.rain = 1e-3;
  const GraupelLayer<double> dry = OneLayer<Wsm6<double>>::after_step(before);
  CHECK(dry.production == 0);
  CHECK_THAT(dry.evaporation, near(before.rain - dry.rain, 1e-10));
  CHECK(dry.evaporation > 1e-5);

  before = clear_layer(290, 1);
  before.rain = before.cloud = 1e-3;
  const GraupelLayer<double> six = OneLayer<Wsm6<double>>::after_step(before);
  const Layer<double> five = OneLayer<Wsm5<double>>::after_step(before);
  CHECK_THAT(six.production, near(six.rain - before.rain, 1e-10));
  CHECK_THAT(six.rain, near(five.rain));
  CHECK_THAT(six.cloud, near(five.cloud));
  CHECK(six.graupel == 0);
}

TEST_CASE("freezing rain becomes snow in WSM5 and graupel in WSM6", "[physics]") {
  GraupelLayer<double> before = clear_layer(235, 0.6);
  before.rain = 1e-3;
  CHECK(OneLayer<Wsm5<double>>::after_step(before).snow > 0.9e-3);
  const GraupelLayer<double> six = OneLayer<Wsm6<double>>::after_step(before);
  CHECK(six.graupel > 0.9e-3);
  CHECK(six.snow == 0);
}

TEST_CASE("a uniform shaft falls by speed times time, however many layers that is", "[physics]") {
  Shaft column{std::vector<double>(40, 0)};
  std::fill_n(column.amount.begin(), 30, 1e-3);
  CHECK_THAT(column.fall(110, {5, 0}), near(0.55));
  CHECK_THAT(column.amount[10], near(1e-3));
  CHECK_THAT(column.mass(), near(3 - 0.55));
  CHECK(column.amount[24] > 0);  // the top, from 3000 m, is now at 2450 m
  CHECK(column.amount[25] == 0);
}

TEST_CASE("a fall that stays aloft keeps its mass, but the top layer is emptied as in WRF",
          "[physics]") {
  Shaft column{std::vector<double>(60, 0)};
  for (int k = 30; k < 50; ++k) column.amount[k] = k % 7 == 0 ? 0 : 1e-4 * (1 + k % 5);
  const double before = column.mass();
  CHECK(column.fall(120, {30, 0.2}) == 0);
  CHECK_THAT(column.mass(), near(before));
  column.amount.back() = 1e-3;
  column.fall(1, {30, 0.2});
  CHECK(column.amount.back() == 0);
}

TEST_CASE("radii have their least values, and melting brightens snow and graupel", "[physics]") {
  CHECK(cloud_radius(c, 0.0, 1.0) == 0);
  CHECK(cloud_radius(c, 1e-10, 1.0) == 2.51e-6);
  CHECK_THAT(cloud_radius(c, 1e-3, 1.0), near(1.5 * std::cbrt(6e-3 / (M_PI * 1000 * 3e8))));
  CHECK(ice_radius(c, 1e-11, 1.0) == 10.01e-6);
  CHECK(snow_radius(c, 1e-11, 1.0, 275.0) == 25e-6);
  const RadarCoefficients radar = RadarCoefficients::of({60});
  for (const Scatterers& kind : {radar.snow, radar.graupel}) {
    const Echo sizes = Echo::of(1e-3, kind.density, kind.intercept);
    CHECK(wet_reflectivity(kind, sizes, 0.5) > 3 * dry_reflectivity(kind, sizes));
  }
}

}  // namespace skerry::testing::microphysics_tests
