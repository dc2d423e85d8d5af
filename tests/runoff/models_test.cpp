#include "runoff/checks.hpp"
#include "runoff/reservoirs.hpp"
#include "runoff/sacramento.hpp"
#include "support/backends.hpp"
#include "support/table.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/random.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/runoff/models.hpp>

#include <cfenv>
#include <numeric>

namespace skerry::testing::runoff_tests {
namespace {

using namespace runoff;

constexpr SoilParameters loam{50,   40,  140, 30, 120, 0.3, 0.07, 0.006,
                              0.01, 0.1, 60,  2,  0.3, 0.3, 0.03, 0.1};

struct Routed {
  std::vector<double> discharge;  ///< [step][gauge][member]
  std::vector<double> storage;    ///< of member 0 after each call [m^3]
};

/// `fast` and `slow` are hourly, as [step][cell], and feed two members alike.
Routed route(Backend backend, const Network& network, const std::vector<std::int64_t>& gauges,
             const std::vector<double>& fast, const std::vector<double>& slow, std::int64_t cells,
             std::int64_t batch) {
  return with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    Routing<Exec> routing(exec, network, gauges, 2, 1);
    const auto inputs =
        std::array{upload(exec, "test::fast", fast), upload(exec, "test::slow", slow)};
    const Field<Exec> discharge("test::discharge", batch, gauges.size(), 2);
    Routed result;
    for (std::size_t first = 0; first < fast.size(); first += batch * cells) {
      const auto part = [&](int k) {
        return Field<Exec, const double>(inputs[k].data() + first, batch, cells, 1);
      };
      routing.advance(exec, part(0), part(1), discharge);
      for (const double value : download(exec, flat(discharge))) result.discharge.push_back(value);
      const std::vector<double> volumes = download(exec, flat(routing.state()));
      REQUIRE(*std::min_element(volumes.begin(), volumes.end()) >= 0);
      result.storage.push_back(std::accumulate(volumes.begin(), volumes.end(), 0.0) / 2);
    }
    return result;
  });
}

Network network_of(std::int64_t rows, const std::vector<int>& codes) {
  Network network{rows, static_cast<std::int64_t>(codes.size()) / rows, -1000, 1000, {}};
  for (const int code : codes) network.grid.push_back({code});
  return network;
}

runoff::detail::SoilFluxes<double> soil_step(Stores& stores, const SoilParameters& p, double water,
                                             double demand, double days) {
  return runoff::detail::soil_step(stores, runoff::detail::soil_terms<double>(p, days), water,
                                   demand);
}

/// Water that came, less what left and what is held, for one step.
double imbalance(Stores stores, const SoilParameters& p, double water, double demand,
                 Stores* after = nullptr) {
  const double before = runoff::detail::storage(stores, p);
  const auto y = soil_step(stores, p, water, demand, 1);
  if (after != nullptr) *after = stores;
  return water + y.created - y.fast - y.slow - y.evaporation - y.deep_loss -
         (runoff::detail::storage(stores, p) - before);
}

/// Every flux and state of a row of cells that drain east, through storms and dry spells.
std::map<std::string, std::vector<double>> run_river(Backend backend, int cells, int members) {
  return with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    constexpr int steps = 12;
    const auto field = [&](int rows) { return Field<Exec>("test::field", steps, rows, members); };
    const auto random = [&](std::uint64_t seed, double low, double high) {
      Field<Exec> result = field(cells);
      std::vector<double> values;
      for (std::int64_t k = 0; k < steps * cells * members; ++k)
        values.push_back(positive_part(low + (high - low) * RandomSequence(seed).uniform(k)));
      overwrite(exec, flat(result), values.data());
      return result;
    };
    std::vector<SoilParameters> parameters(cells, loam);
    // No full store is a multiple of 5 mm, where the number of a step's increments changes.
    for (int cell = 0; cell < cells; ++cell) parameters[cell].uzfwm = 11.3 + cell;
    Soil<Exec> soil(exec, parameters, {{45, 4, 90, 10, 60, 110}}, cells, members, 6);
    UnitHydrograph<Exec> unit(exec, {2.5, 0.4}, cells, members, 6);
    std::vector<std::int64_t> gauges(cells);
    std::iota(gauges.begin(), gauges.end(), 0);
    Routing<Exec> routing(exec, network_of(1, std::vector<int>(cells, 1)), gauges, members, 6);

    const Fluxes<Exec> fluxes{field(cells), field(cells), field(cells),
                              field(cells), field(cells), field(store_count * cells)};
    const Field<Exec> water = random(1, -30, 40), demand = random(2, 0, 2);
    const Field<Exec> flow = field(cells), discharge = field(cells);
    soil.advance(exec, water, demand, fluxes);
    unit.advance(exec, fluxes.fast, fluxes.slow, flow);
    routing.advance(exec, fluxes.fast, fluxes.slow, discharge);
    const auto values = [&](const auto& view) { return download(exec, flat(view)); };
    return std::map<std::string, std::vector<double>>{{"fast", values(fluxes.fast)},
                                                      {"slow", values(fluxes.slow)},
                                                      {"evaporation", values(fluxes.evaporation)},
                                                      {"deep_loss", values(fluxes.deep_loss)},
                                                      {"created", values(fluxes.created)},
                                                      {"stores", values(fluxes.stores)},
                                                      {"flow", values(flow)},
                                                      {"discharge", values(discharge)},
                                                      {"soil", values(soil.state())},
                                                      {"pending", values(unit.state())},
                                                      {"volumes", values(routing.state())}};
  });
}

}  // namespace

TEST_CASE("soil and channels agree with Serial in every cell, member and step", "[runoff]") {
  FOR_EACH_BACKEND();
  const int cells = GENERATE(0, 1, 13);
  const auto got = run_river(backend, cells, 5);
  for (const auto& [name, expected] : run_river(reference_backend(), cells, 5)) {
    INFO(name << " of " << cells << " cells");
    // Fused multiply-adds and another pow() differ by roundings, which draining stores damp.
    // 1 - pow(1 - lzpk, t) loses four digits, and `created` is a difference of stores near 100 mm.
    check_each(got.at(name), expected, 1e-9, 1e-12);
  }
}

TEST_CASE("routing equals the reference, and conserves water", "[runoff]") {
  FOR_EACH_BACKEND();
  Network network{5, 5, -1000, 1000, {}};
  const std::vector<Row> cells = rows_of("runoff/routing/cells.csv.gz");
  for (const Row& c : cells) {
    network.grid.push_back({static_cast<int>(c["d8"]), c["drainage_density_per_m"], c["hill_slope"],
                            c["hill_n"], c["channel_slope"], c["channel_n"], c["alpha"],
                            c["beta"]});
  }
  std::vector<double> fast;
  std::vector<double> slow;
  for (const Row& hour : rows_of("runoff/routing/inflow.csv.gz")) {
    for (const Row& cell : cells) {
      fast.push_back(hour["fast_mm"] * cell["runoff_factor"]);
      slow.push_back(hour["slow_mm"] * cell["runoff_factor"]);
    }
  }
  const std::vector<Row> expected = rows_of("runoff/routing/expected.csv.gz");
  const Routed got = route(backend, network, {23, 12}, fast, slow, 25, 1);
  double left = 0;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CHECK(distance({got.discharge[4 * k], got.discharge[4 * k + 3]},
                   {expected[k]["outlet_m3s"], expected[k]["centre_m3s"]}) < 1e-9);
    CHECK(std::fabs(got.storage[k] - expected[k]["storage_m3"]) <=
          1e-11 * got.storage[k]);  // 12 digits
    left += 3600 * got.discharge[4 * k];
  }
  const double came = 1000 * (std::accumulate(fast.begin(), fast.end(), 0.0) +
                              std::accumulate(slow.begin(), slow.end(), 0.0));
  CHECK(std::fabs(left + got.storage.back() - came) < 1e-12 * came);
  CHECK(
      route(backend, network, {23, 12}, fast, slow, 25, static_cast<std::int64_t>(expected.size()))
          .discharge == got.discharge);
}

TEST_CASE("steady runoff gives its rate times the drained area, in any order of rows", "[runoff]") {
  FOR_EACH_BACKEND();
  Network network = network_of(2, {2, 4, 4, Drainage::masked, 1, 0});
  const std::vector<double> rain(300, 1.8);
  const std::vector<double> got = route(backend, network, {3, 4}, rain, rain, 1, 300).discharge;
  CHECK(distance({got.end() - 4, got.end()}, {3, 3, 5, 5}) < 1e-9);
  network = network_of(2, {Drainage::masked, 1, 0, 2, 4, 4});
  network.north_per_row = 1000;
  CHECK(distance(route(backend, network, {0, 1}, rain, rain, 1, 300).discharge, got) < 1e-12);
}

TEST_CASE("a channel's flow does not depend on those that share its vector", "[runoff]") {
  FOR_EACH_BACKEND();
  // Lone cells from dry to flooded, whose searches take different branches and numbers of steps.
  constexpr std::int64_t cells = 21;
  std::vector<double> rain(cells);
  std::vector<std::int64_t> gauges(cells);
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    rain[cell] = cell % 5 == 0 ? 0 : std::pow(10.0, static_cast<double>(cell * 8 % cells - 16));
    gauges[cell] = cell;
  }
  const Network row = network_of(1, std::vector<int>(cells, 0));
  std::feclearexcept(FE_ALL_EXCEPT);
  const std::vector<double> together = route(backend, row, gauges, rain, rain, cells, 1).discharge;
  CHECK(std::fetestexcept(FE_DIVBYZERO | FE_INVALID) == 0);
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    const Routed alone = route(backend, network_of(1, {0}), {0}, {rain[cell]}, {rain[cell]}, 1, 1);
    CHECK(alone.discharge[0] == together[2 * cell + 1]);
    CHECK((alone.discharge[0] > 0 || rain[cell] < 1e-3));
  }
}

TEST_CASE("routing has the same bits however its substeps fall into launches", "[runoff]") {
  FOR_EACH_BACKEND();
  Network network = network_of(2, {2, 4, 4, 1, 1, 0});
  network.substep = GENERATE(3600, 1200, 720);
  const std::vector<double> rain = {5, 9, 0, 0, 3, 0};
  CHECK(route(backend, network, {5, 1}, rain, rain, 1, 1).discharge ==
        route(backend, network, {5, 1}, rain, rain, 1, 6).discharge);
}

TEST_CASE("a reservoir's volume is the root that bisection finds, at any size", "[runoff]") {
  constexpr int count = 16;
  const double power = GENERATE(1.0, 1.1, 5.0 / 3, 3.0, 8.0);
  const double all = GENERATE(1e-190, 1e-40, 0.003, 7.0, 1e12);
  runoff::detail::Reservoirs<count> stores;
  double water[count], log2_rate[count];
  std::int64_t is_due[count];
  for (int l = 0; l < count; ++l) {
    // From stores that keep nearly all to those that keep nearly nothing.
    log2_rate[l] = std::pow(l - 7.3, 3) / 12 - (power - 1) * std::log2(all);
    stores.set_law(l, {log2_rate[l], power}, 0);
    stores.volume[l] = water[l] = all / 2;
    is_due[l] = 1;
  }
  stores.drain(water, is_due);
  for (int l = 0; l < count; ++l) {
    long double low = 0, high = all;
    for (int halvings = 0; halvings < 150; ++halvings) {
      const long double z = (low + high) / 2;
      (z + std::exp2(log2_rate[l] + power * std::log2(z)) > all ? high : low) = z;
    }
    CAPTURE(power, all, l);
    // The exponent, of up to 600 times the power, is rounded.
    CHECK(std::fabs(stores.volume[l] / static_cast<double>(low) - 1) < 2e-13);
    CHECK(water[l] == all - stores.volume[l]);
  }
}

TEST_CASE("a soil has the same bits in any lane, and alone", "[runoff]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    constexpr int steps = 40, cells = 11;
    const auto state = [&](int first, int count) {
      std::vector<SoilParameters> parameters(count, loam);
      std::vector<double> rain(steps * count);
      for (int cell = first; cell < first + count; ++cell) {
        parameters[cell - first].uzk = 0.08 * (cell + 2);
        for (int step = 0; step < steps; ++step)
          rain[step * count + cell - first] =
              positive_part(200 * RandomSequence(cell).uniform(step) - 150);
      }
      Soil<Exec> soil(exec, parameters, {{45, 4, 90, 10, 60, 110}}, count, 1, 24);
      const auto water = upload(exec, "test::water", rain);
      const auto demand = upload(exec, "test::demand", std::vector<double>(steps, 4));
      soil.advance(exec, Field<Exec, const double>(water.data(), steps, count, 1),
                   Field<Exec, const double>(demand.data(), steps, 1, 1), {});
      return download(exec, flat(soil.state()));
    };
    const std::vector<double> together = state(0, cells);
    for (int cell = 0; cell < cells; ++cell) {
      const std::vector<double> alone = state(cell, 1);
      for (int store = 0; store < store_count; ++store)
        CHECK(alone[store] == together[store * cells + cell]);
    }
  });
}

TEST_CASE("routing converges at first order", "[runoff]") {
  FOR_EACH_BACKEND();
  Network network = network_of(1, {1, 1, 0});
  std::vector<std::vector<double>> runs;
  for (const double substep : {225.0, 112.5, 56.25}) {
    network.substep = substep;
    runs.push_back(
        route(backend, network, {2}, {5, 9, 0, 0, 0, 0}, std::vector<double>(6), 1, 6).discharge);
  }
  CHECK(std::fabs(distance(runs[0], runs[1]) / distance(runs[1], runs[2]) - 2) < 0.15);
}

TEST_CASE("a wrong network is refused by row and column", "[runoff]") {
  FOR_EACH_BACKEND();
  const auto of = [&](const Network& network) {
    return route(backend, network, {0}, {}, {}, 1, 1);
  };
  CHECK_THROWS_WITH(of(network_of(1, {1, 1, 16})), says("d8 leads in a cycle"));
  CHECK_THROWS_WITH(of(network_of(1, {1, 1, 16})), !says("column 0"));
  CHECK_THROWS_WITH(of(network_of(2, {0, 0, 3, 0})), says("row 1, column 0: d8 is 3"));
  Network flat = network_of(1, {1, 0});
  flat.grid[1].channel_slope = 0;
  CHECK_THROWS_WITH(of(flat), says("row 0, column 1: channel_slope is 0"));
  Network blank = network_of(1, {1, 1, 0});
  blank.grid[2].hill_n = Drainage::unset;
  CHECK_THROWS_WITH(of(blank), says("row 0, column 2: hill_n is nan"));
}

TEST_CASE("each cell and member of a soil steps on its own", "[runoff]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    std::vector<SoilParameters> parameters(3, loam);
    parameters[1].uzk = 0.6;
    const Stores start{30, 5, 90, 10, 60, 110};
    Soil<Exec> soil(exec, parameters, {start}, 3, 4, 6);
    const auto water =
        upload(exec, "test::water", std::vector<double>{0, 70, 20, 3});  // two steps of two members
    const auto demand = upload(exec, "test::demand", std::vector<double>{1, 2});
    Fluxes<Exec> fluxes;
    fluxes.slow = Field<Exec>("test::slow", 2, 3, 4);
    soil.advance(exec, Field<Exec, const double>(water.data(), 2, 1, 2),
                 Field<Exec, const double>(demand.data(), 2, 1, 1), fluxes);
    const std::vector<double> slow = download(exec, flat(fluxes.slow));
    for (int item = 0; item < 12; ++item) {
      Stores own = start;
      soil_step(own, parameters[item / 4], item % 2 == 0 ? 0 : 70, 1, 0.25);
      CHECK(std::fabs(slow[12 + item] -
                      soil_step(own, parameters[item / 4], item % 2 == 0 ? 20 : 3, 2, 0.25).slow) <
            1e-12);
    }
    CHECK_THROWS_WITH(soil.advance(exec, Field<Exec, const double>(water.data(), 1, 1, 3), {}, {}),
                      says("water has the extents (1, 1, 3)"));
    parameters[2].lzpk = 2;
    CHECK_THROWS_WITH(Soil<Exec>(exec, parameters, {start}, 3, 1, 6), says("cell 2: lzpk is 2"));
  });
}

TEST_CASE("the soil's rare branches hold", "[runoff]") {
  const auto terms = runoff::detail::soil_terms<double>(loam, 1);
  Stores after;
  SECTION("adimc gives no more than it has, and is then raised to uztwc") {
    CHECK(std::fabs(imbalance({40, 0, 0, 0, 0, 1}, loam, 0, 5, &after)) < 1e-13);
    CHECK(after.adimc == after.uztwc);
    Stores stores{40, 0, 0, 0, 0, 1};
    CHECK(runoff::detail::evaporate(stores, terms, 5.0).adimp == 1);
    CHECK(std::fabs(soil_step(stores, loam, 0, 0, 1).created - 0.1 * 36) < 1e-13);
  }
  SECTION("the last of the primary store drains at once") {
    CHECK(std::fabs(imbalance({0, 0, 140, 0, 1e-4, 0}, loam, 0, 0, &after)) < 1e-13);
    CHECK(after.lzfpc == 0);
  }
  SECTION("the primary share is at most all") {
    after = {0, 0, 140, 29, 0, 0};
    runoff::detail::share_percolation(after, terms, 5.0);
    CHECK((after.lzfpc == 5 && after.lzfsc == 29));
  }
  SECTION("a store that drains whole in a day does so in any part of one") {
    SoilParameters sand = loam;
    sand.lzsk = 1;
    after = {0, 0, 140, 29, 0, 0};
    soil_step(after, sand, 0, 0, 1.0 / 1440);
    CHECK(after.lzfsc == 0);
  }
  SECTION("a unit hydrograph shorter than a step is one ordinate") {
    CHECK(runoff::detail::unit_ordinates({2, 0.01}, 24) == std::vector<double>{1});
  }
}

}  // namespace skerry::testing::runoff_tests
