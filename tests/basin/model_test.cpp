#include "basin/model.hpp"

#include "basin/objective.hpp"
#include "basin/small_basin.hpp"
#include "support/backends.hpp"

#include <optional>

namespace skerry::testing::basin_tests {
namespace {

struct Outcome {
  std::vector<double> swe, flow;
};

/// Three members that differ, or `only` one of them, in calls of at most `piece` days.
Outcome outcome_of(Backend backend, int piece, std::optional<int> only = {}) {
  const basin::Setup setup = small_basin_setup();
  std::vector<basin::Parameters> members(3, basin::usual_parameters());
  members[1].temperature_offset = -2;
  members[1].precipitation_delay = 0.4;
  members[2].lag = 2.6;
  members[2].depletion = 0.8;
  if (only) members = {members[*only]};
  const auto model = make_for<basin::Model>(backend, setup);
  std::vector<basin::Snowpack> packs(setup.units.size() * members.size());
  basin::River river = basin::initial_river(setup, members);
  Outcome outcome;
  for (int first = 0; first < small_basin_days; first += piece) {
    const int days = std::min(piece, small_basin_days - first);
    std::vector<basin::SnowDay> snow;
    model->melt(members, std::vector<int>(members.size(), first), days, {}, packs, &snow);
    for (const basin::SnowDay& day : snow) outcome.swe.push_back(day.swe);
    for (const double flow : model->drain(members, 0, days, river, nullptr))
      outcome.flow.push_back(flow);
  }
  return outcome;
}

}  // namespace

TEST_CASE("a basin's backends agree on every day", "[basin]") {
  FOR_EACH_BACKEND();
  const Outcome got = outcome_of(backend, small_basin_days);
  const Outcome expected = outcome_of(reference_backend(), small_basin_days);
  REQUIRE(*std::max_element(expected.swe.begin(), expected.swe.end()) > 200);
  // The snow hands floats to the soil and to its history, and either may round the other way.
  check_each(got.swe, expected.swe, 1e-6);
  check_each(got.flow, expected.flow, 1e-6);
}

TEST_CASE("a basin's run does not depend on how it is cut", "[basin]") {
  FOR_EACH_BACKEND();
  const Outcome whole = outcome_of(backend, small_basin_days);
  const Outcome pieces = outcome_of(backend, GENERATE(1, 37));
  CHECK(pieces.swe == whole.swe);
  CHECK(pieces.flow == whole.flow);
}

TEST_CASE("a basin's member has the same bits in any lane, and alone", "[basin]") {
  FOR_EACH_BACKEND();
  const Outcome together = outcome_of(backend, small_basin_days);
  const int member = GENERATE(0, 1, 2);
  const Outcome alone = outcome_of(backend, small_basin_days, member);
  const auto own = [&](const std::vector<double>& all) {
    std::vector<double> values;
    for (std::size_t k = member; k < all.size(); k += 3) values.push_back(all[k]);
    return values;
  };
  CHECK(alone.swe == own(together.swe));
  CHECK(alone.flow == own(together.flow));
}

TEST_CASE("lag and K route a day's rain as their closed form does", "[basin]") {
  FOR_EACH_BACKEND();
  basin::Setup setup = small_basin_setup();
  for (basin::Weather& day : setup.weather) day = {0, 25, 5, 2, 0.5, 0.5, 2, 0};
  setup.weather[0].precipitation = 86.4;  // on the first unit, of 2 km2
  basin::Parameters paved = basin::usual_parameters();
  paved.precipitation_gradient = paved.adimp = 0;
  paved.pctim = 1;
  paved.lag = 1.25;
  paved.attenuation = 2;
  setup.units[2].is_ice = false;
  for (basin::Link& link : setup.links) link.distance_km = 0;
  const auto model = make_for<basin::Model>(backend, setup);
  std::vector<basin::Snowpack> packs(setup.units.size());
  basin::River river = basin::initial_river(setup, {paved});
  model->melt({paved}, {0}, 10, {}, packs, nullptr);
  const std::vector<double> flow = model->drain({paved}, 0, 10, river, nullptr);
  const auto passed = [](int days) {  // of a steady inflow through the first day
    return days <= 0 ? 0 : 1 - 2 * (1 - std::exp(-0.5)) * std::exp(-(days - 1) / 2.0);
  };
  std::vector<double> got, expected;
  for (int day = 0; day < 10; ++day) {
    got.push_back(flow[2 * day]);
    expected.push_back(
        2 * (0.75 * (passed(day) - passed(day - 1)) + 0.25 * (passed(day - 1) - passed(day - 2))));
  }
  check_each(got, expected, 1e-6);  // the rain is a float
}

TEST_CASE("a blend at a full step scores as that member of the snow does", "[basin]") {
  FOR_EACH_BACKEND();
  const basin::Setup setup = small_basin_setup();
  std::vector<basin::Parameters> members(2, basin::usual_parameters());
  members[1].precipitation_factor = 1.5;
  const auto model = make_for<basin::Model>(backend, setup);
  std::vector<basin::Snowpack> packs(setup.units.size() * 2);
  model->melt(members, {0, 0}, small_basin_days, {}, packs, nullptr);
  const std::vector<double> both = model->flow_of(members, {});
  std::vector<double> observed;
  for (std::size_t k = 1; k < both.size(); k += 2) observed.push_back(k % 7 == 0 ? NAN : both[k]);
  model->set_observed(observed);
  const std::vector<basin::FlowSums> sums = model->score(members, {{1, 0}, {1, 1}});
  for (const auto objective : {basin::Objective::kge, basin::Objective::nse}) {
    const basin::Fit fit(objective, observed, setup.gauges);
    CHECK(fit.score(sums, 0) < 0.95);
    CHECK(fit.score(sums, 1) > 1 - 1e-5);
  }
}

TEST_CASE("a quadratic loss is least where its bounds allow", "[basin]") {
  // The residuals are x + y - 3 and x - y - 1.
  const basin::QuadraticLoss loss({-3, -1}, {{1, 1}, {1, -1}});
  check_each(loss.best_move({{-9, 9}, {-9, 9}}, 0), {2.0, 1.0}, 1e-6);
  check_each(loss.best_move({{-9, 0.5}, {-9, 9}}, 0), {0.5, 1.0}, 1e-6);
  check_each(loss.best_move({{-9, 9}, {-9, 9}}, 2), {1.0, 0.5}, 1e-6);
}

}  // namespace skerry::testing::basin_tests
