#include "snow/step.hpp"
#include "support/catch.hpp"

#include <skerry/core/random.hpp>

namespace skerry::testing::snow_tests {
namespace {

using namespace snow::detail;

const auto usual = coefficients<double>({}, 24);

auto near(double value, double margin) { return Catch::Matchers::WithinAbs(value, margin); }

snow::Site forest() {
  snow::Site site;
  site.canopy_cover = 0.7;
  site.canopy_height = 15;
  site.leaf_area_index = 4.5;
  return site;
}

Weather<double> cold_night(double wind) { return {0, -8, wind, 75000, 0.6, 0, 0, 0, 800, 0, 0, 0}; }

/// The balance at some hour from winter to summer, on snow or bare ground.
template <bool Forest>
EnergyBalance<Forest, double> random_balance(int number) {
  int drawn = 0;
  const auto between = [&](double low, double high) {
    return low + (high - low) * RandomSequence(number).uniform(drawn++);
  };
  const double air = between(-25, 15);
  const Weather<double> weather{0,
                                air,
                                positive_part(between(-0.5, 8)),
                                75000,
                                between(0.2, 1),
                                0.5,
                                positive_part(between(-2000, 3000)),
                                0.5,
                                between(0.7, 1) * black_body(air),
                                0,
                                0,
                                0};
  const auto place = site_terms<double>(Forest ? forest() : snow::Site{}, {}, 0);
  const double swe = positive_part(between(-0.2, 0.8)), past = air + between(-6, 3);
  const double share = Forest ? positive_part(between(-1, 0.9)) : 0;
  return {{weather, absorb<Forest>(weather, 0.7, place, usual), place, usual},
          share,
          between(-10, 10),
          0,
          force_restore(3 * swe, {past, past, past / 2}, usual),
          swe,
          share / 100};
}

}  // namespace

TEST_CASE("saturation pressures are those of the tables", "[physics]") {
  CHECK_THAT(saturation(20.0).value, near(2338, 2));  // Lowe's fit is good to 0.1%
  CHECK_THAT(saturation(-20.0).value, near(103.2, 0.2));
  for (int t = -40; t < 0; ++t)
    CHECK(saturation_over_ice(1.0 * t).value < saturation_over_water(1.0 * t).value);
}

TEST_CASE("the bulk temperature waits at 0 C while ice melts", "[physics]") {
  CHECK_THAT(bulk_temperature(-2090.0, 1.0, 0.0), near(-1, 1e-12));
  CHECK(bulk_temperature(333499.0, 1.0, 355.3) == 0);
  CHECK_THAT(bulk_temperature(710.6, 0.0, 355.3), near(2, 1e-12));
}

TEST_CASE("the mean sunlight on a slope is the integral of its cosine", "[physics]") {
  snow::Site site;
  site.latitude = GENERATE(-45, 0, 42, 78);
  site.slope = GENERATE(0, 25, 60);
  site.aspect = GENERATE(10, 100, 200, 355);
  const double from = GENERATE(6, 20);
  const double hours = GENERATE(9, 24);
  const int day = GENERATE(10, 172);
  const SunPath<double> path = solar_day(day, exposure_of<double>(site)).slope;
  const double declination = 23.5 * degree * std::sin(0.017214206321 * (day - 82));
  const double latitude = site.latitude * degree;
  double sum = 0;
  constexpr int parts = 30000;
  for (int part = 0; part < parts; ++part) {  // by the sun's own direction
    const double angle = (from - 12 + hours * (part + 0.5) / parts) * 15 * degree;
    const double equator = std::cos(declination) * std::cos(angle);
    const double up = std::sin(declination) * std::sin(latitude) + equator * std::cos(latitude);
    const double north = std::sin(declination) * std::cos(latitude) - equator * std::sin(latitude);
    const double east = -std::cos(declination) * std::sin(angle);
    const double outward =
        north * std::cos(site.aspect * degree) + east * std::sin(site.aspect * degree);
    if (up > 0)
      sum += positive_part(up * std::cos(site.slope * degree) +
                           outward * std::sin(site.slope * degree));
  }
  CHECK_THAT(illumination(path, from, hours), near(sum / parts, 2e-5));  // one part at sunrise
}

TEST_CASE("a sliver of sun is positive in single precision too", "[physics]") {
  snow::Site site;
  site.latitude = 50;
  const SunPath<float> path = solar_day(250, exposure_of<float>(site)).level;
  for (int k = 1; k < 100; ++k) {
    CHECK(illumination(path, 12 + path.set * float(12 / M_PI) - 1e-4F * float(k), 3.0F) > 0);
  }
}

TEST_CASE("a canopy passes less the deeper it is, and makes no light", "[physics]") {
  CHECK_THAT(exponential_integral(0.5), near(0.5597736, 3e-7));
  CHECK_THAT(exponential_integral(2), near(0.0489005, 1e-7));
  double before = diffuse_optics(0, 0.5).transmittance;
  CHECK_THAT(before, near(1, 1e-15));
  for (int k = 1; k < 50; ++k) {
    const Optics<double> optics = diffuse_optics(0.1 * k, 0.5);
    CHECK(optics.transmittance < before);
    CHECK(optics.transmittance + optics.reflectance < 1);
    before = optics.transmittance;
  }
}

TEST_CASE("rain and snow are exactly 0 outside the mixed range", "[physics]") {
  CHECK(partition(0.002, -1.0, 1.5, 3.0, 4.0).rain == 0);
  CHECK(partition(0.002, 3.0, 1.5, 3.0, 4.0).snow == 0);
  CHECK_THAT(partition(0.002, 1.0, 1.5, 3.0, 4.0).snow, near(0.0015, 1e-18));
  CHECK_THAT(partition(0.002, 5.0, 1.5, 3.0, 4.0).heat, near(2 * (333.5 + 5 * 4.18), 1e-10));
}

TEST_CASE("a canopy catches no more than it has room for", "[physics]") {
  CHECK_THAT(intercept(0.0, 0.01, 0.7, 0.001).rate, near(0.0007, 1e-18));
  CHECK_THAT(intercept(0.009, 0.01, 0.7, 1.0).rate, near(0.001, 1e-17));
  CHECK(intercept(0.02, 0.01, 0.7, 1.0).rate == 0);
  CHECK_THAT(intercept(0.001, 0.008, 0.7, 0.0).snowy_share, near(0.25, 1e-15));
}

TEST_CASE("snow darkens with age and is renewed by snowfall", "[physics]") {
  CHECK_THAT(snow_albedo(0.0, 0.8, usual), near(0.75, 1e-15));
  CHECK(snow_albedo(2.0, 0.8, usual) < snow_albedo(2.0, 0.1, usual));
  CHECK_THAT(aged(1.0, 0.0, 0.0, usual), near(1 + 0.0036 * 2.03, 1e-15));
  CHECK(aged(1.0, -5.0, 0.001, usual) == 0);
  CHECK(substrate_share(0.0, 0.1) == 1);
  CHECK(substrate_share(0.0, 0.0) == 0);
}

TEST_CASE("a pack drains only what it cannot hold", "[physics]") {
  CHECK(drainage(0.04 * melting_energy, 1.0, 0.0, usual) == 0);
  CHECK_THAT(drainage(0.2 * melting_energy, 1.0, 0.0, usual),
             near(20 * std::pow(0.2 / (1000 / 337.0 - 1000 / 917.0 - 0.05), 3), 1e-15));
  CHECK(drainage(1.0, 0.0, 0.003, usual) == 0.003);
}

TEST_CASE("the front deepens only while the surface loses heat", "[physics]") {
  CHECK(advanced_front(0.01, -100.0, 30.0, usual) > 0.01);
  CHECK(advanced_front(0.01, 100.0, 30.0, usual) == 0);
  snow::Parameters dry;
  dry.liquid_capacity = 0;
  CHECK(advanced_front(0.01, -100.0, 30.0, coefficients<double>(dry, 24)) == 0);
}

TEST_CASE("the search for a root falls back on bisection, where only UEB's can fail", "[physics]") {
  const RootSearch<double> search{0.005, 50, 0.005, GENERATE(false, true)};
  int failures = 0;
  CHECK_THAT(find_root([](double t) { return -3 - t; }, 0.0, 0.0, search, failures),
             near(-3, 1e-9));
  CHECK_THAT(find_root([](double t) { return t < -70 ? 1.0 : -1.0; }, 0.0, 0.0, search, failures),
             near(-70, 0.008));
  CHECK(failures == 0);
  // As with the vapour pressures, the sign changes back far below the root.
  const auto turning = [](double t) { return t < -40 && t > -100 ? 1.0 : -1.0; };
  CHECK_THAT(find_root(turning, -5.0, -5.0, search, failures),
             near(search.is_original_ueb ? 0 : -40, 0.008));
  CHECK(find_root([](double) { return 1.0; }, -5.0, -5.0, search, failures) ==
        (search.is_original_ueb ? 0 : -5));
  CHECK(failures == (search.is_original_ueb ? 2 : 0));
}

TEST_CASE("canopy and ground share a given net radiation", "[physics]") {
  snow::Parameters parameters;
  parameters.radiation = snow::Radiation::net;
  const auto c = coefficients<double>(parameters, 24);
  Weather<double> weather = cold_night(2);
  weather.net_radiation = 500;
  const Exchange<true, double> exchange(weather, {0, 0, 0},
                                        site_terms<double>(forest(), parameters, 0), c);
  const auto fluxes =
      exchange.fluxes(exchange.surface(-3, {400, 0}), exchange.canopy(-1, {500, 0}), 0.5);
  CHECK_THAT(fluxes.surface.radiation + fluxes.canopy.radiation, near(500, 1e-12));
  CHECK(fluxes.surface.radiation < fluxes.canopy.radiation);
}

TEST_CASE("the wind below a canopy is slower than above it, however low it is", "[physics]") {
  snow::Site site = forest();
  site.canopy_height = GENERATE(0.01, 0.5, 2, 2.5, 15);
  const auto place = site_terms<double>(site, {}, 0);
  CHECK(place.wind_below < 0.5);
  CHECK(place.below_conductance > 0);
}

TEST_CASE("the surface temperatures balance their heat", "[physics]") {
  const double wind = GENERATE(0.0, 0.5, 6.0);
  const auto place = site_terms<double>(forest(), {}, 0);
  const Exchange<true, double> exchange(cold_night(wind), {0, 0, 0}, place, usual);
  const EnergyBalance<true, double> balance{
      exchange, 0.5, 0, 0, force_restore(1.0, {-6, -6, -2}, usual), 0.3, 0.002};
  SearchState<double> start{-6, -8, 0};
  const auto temperatures = surface_temperatures(balance, GENERATE(false, true), start);
  const auto residual =
      balance.residual(balance.surface(temperatures.surface), balance.canopy(temperatures.canopy));
  CHECK(temperatures.canopy < -8);  // it radiates to a clear sky
  CHECK_THAT(residual.surface, near(0, 0.01));
  CHECK_THAT(residual.canopy, near(0, 0.01));
}

TEMPLATE_TEST_CASE("a balance's gradients are its central differences", "[physics]",
                   std::false_type, std::true_type) {
  constexpr double half = 1e-6;  // [K]
  for (int number = 0; number < 500; ++number) {
    const auto balance = random_balance<TestType::value>(number);
    const double air = balance.exchange.air_temperature();
    const double surface = air + (number % 2 == 0 ? 0.01 : 1) * (number % 21 - 10.5),
                 canopy = air + 2;
    const auto at = [&](double by_surface, double by_canopy) {
      return balance.residual(balance.surface(surface + by_surface),
                              balance.canopy(canopy + by_canopy));
    };
    const auto check = [&](double slope, double above, double below) {
      CAPTURE(number);
      // The fluxes' roundings, of 1e-12, over the difference.
      CHECK_THAT(slope, near((above - below) / (2 * half), 1e-5 * (1 + std::fabs(slope))));
    };
    check(at(0, 0).surface_gradient.by_surface, at(half, 0).surface, at(-half, 0).surface);
    check(at(0, 0).surface_gradient.by_canopy, at(0, half).surface, at(0, -half).surface);
    check(at(0, 0).canopy_gradient.by_surface, at(half, 0).canopy, at(-half, 0).canopy);
    check(at(0, 0).canopy_gradient.by_canopy, at(0, half).canopy, at(0, -half).canopy);
  }
}

TEMPLATE_TEST_CASE("Newton's method settles where UEB's search ends", "[physics]", std::false_type,
                   std::true_type) {
  constexpr int balances = 20000;
  int unsettled = 0, elsewhere = 0, melting = 0;
  for (int number = 0; number < balances; ++number) {
    const auto balance = random_balance<TestType::value>(number);
    const double air = balance.exchange.air_temperature();
    SearchState<double> start{TestType::value ? air : air + number % 15 - 7, air, 0};
    SurfaceTemperatures<double> guess{start.surface, 0, air, 0, 0};
    unsettled += settle(balance, guess) ? 0 : 1;
    const auto got = surface_temperatures(balance, false, start);
    const auto expected = search_as_ueb(balance, true).temperatures;
    // UEB's search stops at steps of 0.005 K, which change the heat by up to 1 kJ/m^2/h.
    const bool agrees = std::fabs(got.surface - expected.surface) < 0.005 &&
                        std::fabs(got.canopy - expected.canopy) < 0.005 &&
                        std::fabs(got.surface_melting - expected.surface_melting) < 1 &&
                        std::fabs(got.canopy_melting - expected.canopy_melting) < 1;
    elsewhere += agrees ? 0 : 1;
    melting += expected.surface_melting > 0 ? 1 : 0;
  }
  CHECK(melting > balances / 20);
  CHECK(unsettled <= balances / 2000);
  CHECK(elsewhere <= balances / 2000);  // at another root
}

TEST_CASE("UEB's search takes over where Newton's method has no slope to follow", "[physics]") {
  snow::Parameters parameters;
  parameters.radiation = snow::Radiation::net;
  const auto c = coefficients<double>(parameters, 24);
  Weather<double> calm = cold_night(0);  // so that nothing warms a canopy that loses heat
  calm.net_radiation = -100;
  const EnergyBalance<true, double> balance{
      {calm, {0, 0, 0}, site_terms<double>(forest(), parameters, 0), c},
      0,
      0,
      0,
      {50, 300},
      0.3,
      0};
  SearchState<double> start{-6, -8, 0};
  const auto found = surface_temperatures(balance, false, start);
  CHECK(found.canopy == -8);
  CHECK_THAT(balance.residual(balance.surface(found.surface), balance.canopy(-8)).surface,
             near(0, 1e-6));
}

TEST_CASE("a load that halves for ever stays above 0 in single precision", "[physics]") {
  const auto c = coefficients<float>({}, 24);
  const auto place = site_terms<float>(forest(), {}, 0);
  const Weather<float> dry{0, -3, 4, 75000, 0.2F, 0, 0, 0, 1000, 0, 0, 0};
  Pack<float> pack{-1000, 0.5F, 0, 1e-5F, 0, 0};
  for (int step = 0; step < 300; ++step)
    take_step<true>(pack, dry, {}, {-3, -3, -3}, place, c, Recorder<float>{});
  CHECK(pack.canopy_swe > 0);
  CHECK(pack.canopy_swe < 1e-20);
}

}  // namespace skerry::testing::snow_tests
