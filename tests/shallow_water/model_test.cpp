#include "support/catch.hpp"

#include <skerry/shallow_water/model.hpp>

#include <algorithm>

namespace skerry::testing::shallow_water_tests {
namespace {

namespace water = shallow_water;

/// A wave that floods islands, with friction, a levee finer than the cells, and every kind of side.
water::Case surge(int max_level, water::Criterion criterion = water::Criterion::surface) {
  constexpr std::int64_t nodes = 121;
  std::vector<double> bed;
  for (std::int64_t k = 0; k < nodes * nodes; ++k) {
    const std::int64_t row = k / nodes;
    const double x = -2 + static_cast<double>(k % nodes) / 30;
    const double y = -2 + static_cast<double>(row) / 30;
    bed.push_back(1.2 * std::sin(2.1 * x + 0.3) * std::cos(1.7 * y) - 0.3 +
                  (k % nodes == 37 ? 0.8 : 0));
  }
  water::Case setup;
  setup.domain = {13, 11, max_level};
  setup.extent = {-2, 2, -2, 2};
  setup.bed = {bed, {nodes, nodes, -2, -2, 1.0 / 30, 1.0 / 30}};
  setup.manning = 0.03;
  setup.level = 0;
  setup.patches = {{water::Shape::circle({-0.7, 0}, 0.4), 0.5}};
  setup.boundaries = {{{water::BoundaryKind::wave, {{0, 0.1, 0.6}, {0, 0.3, 0.1}}},
                       {water::BoundaryKind::level, {{0}, {0.05}}},
                       {water::BoundaryKind::wall},
                       {water::BoundaryKind::open}}};
  setup.criterion = criterion;
  setup.tolerance = 0.06;
  return setup;
}

water::Case dam_break(int max_level) {
  water::Case setup;
  setup.domain = {17, 15, max_level};
  setup.extent = {0, 34, 0, 30};
  setup.level = 1;
  setup.patches = {{water::Shape::circle({12, 14}, 5), 2}};
  setup.criterion = water::Criterion::relative_depth;
  return setup;
}

/// A river through a dry valley in the rain, with every source and structure.
water::Case valley(bool is_on_sphere) {
  const double unit = is_on_sphere ? 1e-5 : 1;  // a degree is about 100 km
  const auto at = [&](double x, double y) { return water::Point{x * unit, 40 + y * unit}; };
  const auto box = [&](double west, double east, double south, double north) {
    return water::Box{at(west, 0)[0], at(east, 0)[0], at(0, south)[1], at(0, north)[1]};
  };
  water::Case setup;
  setup.domain = {10, 5, 2};
  setup.extent = box(0, 200, 0, 100);
  setup.is_on_sphere = is_on_sphere;
  setup.coriolis = water::Case::earth_coriolis;
  setup.bed = {{1, 0.4, 0, -0.6, 1, 0.4}, {2, 3, 0, 40, 200 * unit, 50 * unit}};
  setup.manning = 0.035;
  setup.boundaries[0] = {water::BoundaryKind::discharge, {{0, 30, 90}, {0, 20, 5}}};
  setup.boundaries[1] = {water::BoundaryKind::normal_depth, {}, 0.003};
  setup.stretches = {{3, at(33, 0)[0], at(71, 0)[0], {water::BoundaryKind::outfall}}};
  setup.inflows = {{water::Shape::circle(at(170, 70), 9 * unit), {{0}, {1}}}};
  setup.rain = {{10, 70}, {1e-4, 0}};
  setup.infiltration = {water::InfiltrationKind::green_ampt, 1e-6, 0, 0.05, 0.1};
  setup.weirs = {{{at(60, 0), at(70, 100)}, 0.1}};
  setup.culverts = {{at(50, 50), at(85, 50), 0.5}};
  setup.sections = {{at(100, 0), at(110, 100)}};
  return setup;
}

/// An earthquake and a slide under a coast with a survey and a reef. Its finest grid is too
/// large to hold, so its tiles are made as cells need them.
water::Case coast() {
  water::Case setup;
  setup.domain = {7, 6, 8};
  setup.extent = {170, 177, -43, -37};
  setup.is_on_sphere = true;
  setup.bed = {{-900, -700, -800, -950, -600, -500}, {3, 2, 170, -43, 3.5, 6}};
  setup.nested_beds = {
      {{{-300, -350, -320, 200}, {2, 2, 172, -41, 0.05, 0.05}}, {172, 172.05, -41, -40.95}}};
  setup.zones = {{water::Shape::of({{{{174, -40}, {174.3, -40}, {174, -39.6}}}}), 0.05, 100}};
  setup.faults = {{173, -40, 1e4, 8e4, 4e4, 3, 30, 15, 90}};
  setup.movement = {{1, 30}, {0, {{0, 1, -1, 0}, {2, 2, 175, -42, 0.3, 0.3}}}};
  setup.level = 0;
  setup.boundaries[0] = {water::BoundaryKind::open};
  setup.tolerance = 0.2;
  setup.raster_level = 2;
  return setup;
}

water::Case one_cell() {
  water::Case setup;
  setup.level = 1;
  setup.u = 0.1;
  return setup;
}

void require_equal(const char* name, const std::vector<double>& found,
                   const std::vector<double>& wanted) {
  REQUIRE(found.size() == wanted.size());
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (found[k] == wanted[k]) continue;
    FAIL(name << "[" << k << "] is " << found[k] << ", off by " << found[k] - wanted[k]);
  }
}

void require_equal(const water::Checkpoint& found, const water::Checkpoint& wanted) {
  REQUIRE(found.totals.steps == wanted.totals.steps);
  REQUIRE((found.state.i == wanted.state.i && found.state.j == wanted.state.j &&
           found.state.level == wanted.state.level));
  require_equal("bed", found.state.bed, wanted.state.bed);
  require_equal("h", found.state.h, wanted.state.h);
  require_equal("qx", found.state.qx, wanted.state.qx);
  require_equal("qy", found.state.qy, wanted.state.qy);
  require_equal("max_depth", found.maps.max_depth, wanted.maps.max_depth);
  require_equal("arrival_time", found.maps.arrival_time, wanted.maps.arrival_time);
  require_equal("hazard", found.maps.hazard, wanted.maps.hazard);
  require_equal("infiltrated", found.state.infiltrated, wanted.state.infiltrated);
  require_equal("sections", found.totals.sections, wanted.totals.sections);
  require_equal("gain", {found.totals.net_gain()}, {wanted.totals.net_gain()});
}

}  // namespace

TEST_CASE("shallow water agrees with Serial cell by cell", "[shallow_water]") {
  FOR_EACH_BACKEND();
  const std::vector<std::pair<water::Case, double>> cases = {
      {dam_break(0), 2},
      {dam_break(2), 1},
      {surge(0), 0.5},
      {surge(2), 0.2},
      {surge(2, water::Criterion::wave), 0.2},
      {valley(false), 120},
      {valley(true), 120},
      {coast(), 40},
      {one_cell(), 1}};
  const int which = GENERATE(range(0, 9));
  CAPTURE(which);
  const auto run = [&](Backend on) {
    const auto model = make_model(on, cases[which].first);
    model->advance_to(cases[which].second);
    // Fluxes are shared by two cells, so only their sums round.
    CHECK_THAT(model->volume(),
               Catch::Matchers::WithinRel(model->totals().first_volume + model->totals().net_gain(),
                                          1e-13));
    return model->checkpoint();
  };
  const water::Checkpoint serial = run(Backend::serial);
  const auto& [i, j, level, h, qx, qy, bed, infiltrated] = serial.state;
  REQUIRE(*std::max_element(level.begin(), level.end()) == cases[which].first.domain.max_level);
  const water::Case& setup = cases[which].first;
  REQUIRE((*std::min_element(h.begin(), h.end()) == 0) ==
          (!setup.bed.is_constant() && setup.rain.times.empty()));
  // Every backend does the same IEEE operations in each cell, and sums exactly.
  require_equal(run(backend), serial);
}

TEST_CASE("a checkpoint continues shallow water bit for bit", "[shallow_water]") {
  FOR_EACH_BACKEND();
  const auto whole = make_model(backend, surge(2));
  whole->advance_to(0.05);
  const water::Checkpoint saved = whole->checkpoint();
  const auto second = make_model(backend, surge(2), {{}, &saved});
  REQUIRE(second->time() == 0.05);
  whole->advance_to(0.1);
  second->advance_to(0.1);
  require_equal(second->checkpoint(), whole->checkpoint());
}

TEST_CASE("a step of shallow water has the Courant number, or ends when told", "[shallow_water]") {
  FOR_EACH_BACKEND();
  water::Case lake = dam_break(0);
  lake.patches.clear();
  const auto model = make_model(backend, lake, {Communicator::of(ranks())});
  CHECK_THAT(model->step(),
             Catch::Matchers::WithinRel(0.95 / std::sqrt(9.81), 1e-14));  // cells of 2 m
  model->step(0.4);
  CHECK(model->time() == 0.4);
  for (const auto& gauge : model->gauges({{0, 0}, {34, 30}})) CHECK(gauge.eta() == 1);
  CHECK_THROWS_WITH(model->step(0.4), says("cannot end at t = 0.4"));
  CHECK_THROWS_WITH(model->advance_to(NAN), says("cannot advance"));
  CHECK_THROWS_WITH(model->gauges({{35, 1}}), says("outside the domain"));
  CHECK_THROWS_WITH(make_model(backend, water::Case())->step(), says("no water"));
}

TEST_CASE("a wrong case of shallow water is named", "[shallow_water]") {
  const auto refuses = [](const char* cause, const std::function<void(water::Case&)>& change) {
    water::Case setup = surge(1);
    change(setup);
    CHECK_THROWS_WITH(make_model(Backend::serial, setup), says(cause));
  };
  refuses("max_level is 31", [](auto& c) { c.domain.max_level = 31; });
  refuses("the width of the extent is -1", [](auto& c) { c.extent.east = -3; });
  refuses("bed at row 1, column 2 is nan", [](auto& c) { c.bed.values[123] = NAN; });
  refuses("14640 values for 121 rows", [](auto& c) { c.bed.values.pop_back(); });
  refuses("the dip of fault 1 is 100", [](auto& c) { c.faults = {{0, 0, 1, 1, 1, 1, 0, 100, 0}}; });
  refuses("no bed has a value at x = ", [](auto& c) {
    c.nested_beds = {{std::exchange(c.bed, NAN), {-2, 1, -2, 2}}};
  });
  refuses("the limit is 2^25", [](auto& c) {
    c.domain.max_level = 24;
    c.zones = {{{c.extent}, 0.1}};
  });
  refuses("manning is -1", [](auto& c) { c.manning = -1; });
  refuses("the left boundary: the time 0", [](auto& c) { c.boundaries[0].series.times[1] = 0; });
  refuses("the right boundary has 0 times", [](auto& c) { c.boundaries[1].series.times.clear(); });
  refuses("courant is 1.1", [](auto& c) { c.courant = 1.1; });
  refuses("raster_level is 2", [](auto& c) { c.raster_level = 2; });
}

}  // namespace skerry::testing::shallow_water_tests
