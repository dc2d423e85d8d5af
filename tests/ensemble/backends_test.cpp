// Each backend against Serial, in every cell and member.

#include "support/backends.hpp"
#include "ensemble/catchment.hpp"
#include "workflows/snow/terrain.hpp"

namespace skerry::testing::ensemble_tests {
namespace {

using namespace ensemble;
using snow::Input;

constexpr int members = 9;

// Fused multiply-adds and another libm differ by a few roundings. The finite differences in the
// snow model's solvers magnify those 1e5 times.
constexpr double of_doubles = 1e-7;
// The noise is a sum of 512 floats, which may round as often.
constexpr double of_floats = 3e-5;

void check_tables(const std::vector<Table>& got, const std::vector<Table>& expected,
                  double tolerance) {
  REQUIRE(got.size() == expected.size());
  for (std::size_t k = 0; k < got.size(); ++k) {
    INFO("table " << k << ", " << got[k].name);
    check_each(got[k].read(), expected[k].read(), tolerance, 1e-12);
  }
}

std::vector<double> values_of(const BorrowedArray& on_host) {
  return {on_host.data, on_host.data + on_host.count};
}

/// A line of cells, forest and open, under deep snow.
struct Transect {
  Transect(Backend backend, int cells, bool is_time_invariant, bool is_small = false) {
    Perturbation perturbation{7, members, {1.5, 0.4, 0.2, 20, 0.3, 0.1}, 20, 0.9};
    perturbation.is_time_invariant = is_time_invariant;
    perturbation.is_small = is_small;
    noise = make_for<SnowEnsemble>(backend, perturbation);
    CellSet set{{}, {2010, 4, 1, 0, 24, -7}, {}, site_of, {}};
    for (int cell = 0; cell < cells; ++cell) set.positions.push_back({1.3 * cell, 0.4 * cell});
    for (std::uint32_t key = 0; key < set.positions.size(); ++key)
      set.local_noise.push_back({0.4 * (key % 2), key});
    for (const auto& entry : weather(0)) set.inputs[static_cast<int>(entry.first)].emplace();
    packs = noise->add(set);
  }

  static snow::Site site_of(std::int64_t cell) {
    const auto x = static_cast<double>(cell);
    snow::Site site = workflows::mountain_site(7 * x, 3 * x);
    site.initial_swe = 0.4 + 0.01 * x;
    site.initial_energy = cell % 2 == 0 ? -400 : 9000;  // cold, or so wet that it drains
    return site;
  }

  static std::vector<std::pair<Input, double>> weather(int hour) {
    return {{Input::precipitation, hour % 8 < 3 ? 0.0013 : 0},
            {Input::temperature, 1 + 5 * workflows::wave(hour - 9, 24)},
            {Input::lowest_temperature, -4},
            {Input::highest_temperature, 6},
            {Input::wind, 2.5},
            {Input::relative_humidity, 0.7},
            {Input::pressure, 75000}};
  }

  void set_weather(int first, int count) const {
    for (int step = 0; step < count; ++step) {
      for (const auto& [input, value] : weather(first + step))
        packs->set_input(input, step, 0, &value);
    }
  }

  void advance(int first) const {
    set_weather(first, max_steps);
    packs->advance(max_steps);
  }

  std::unique_ptr<SnowEnsemble> noise;
  std::unique_ptr<Snowpacks> packs;
};

/// Takes both through a day. Once the noise is compared both get Serial's, since a float's rounding
/// would flip the model's switches.
void advance_both(const Transect& got, const Transect& serial, bool is_time_invariant) {
  const int drawn = is_time_invariant ? 1 : max_steps;
  for (int first = 0; first < 24; first += max_steps) {
    for (const Transect* run : {&got, &serial}) {
      run->noise->draw(first, drawn, first == 0);
      run->packs->sample_noise();
    }
    check_tables(got.noise->state(), serial.noise->state(), of_doubles);
    const std::vector<float> noise = serial.packs->noise(drawn);
    check_each(got.packs->noise(drawn), noise, of_floats);
    got.packs->set_noise(drawn, noise.data());
    got.advance(first);
    serial.advance(first);
  }
  check_tables(got.packs->state(), serial.packs->state(), of_doubles);
}

Analysis analysis_by(Analysis::Method method) {
  const RandomSequence random(11);
  Analysis analysis{method, {}, {30}, {1.05, 0.7}, {}, 0.37};
  for (int k = 0; k < 3; ++k) {
    std::vector<double> predicted;
    for (int j = 0; j < members; ++j) {
      predicted.push_back(500 + 20 * random.normal(k * members + j));
      analysis.normals.push_back(random.normal(100 + k * members + j));
    }
    analysis.observations.push_back({{9.0 * k, 2}, 520, 25, predicted});
  }
  return analysis;
}

}  // namespace

TEST_CASE("batches that are made ready ahead give the bits of those made in turn", "[ensemble]") {
  FOR_EACH_BACKEND();
  const Transect ahead(backend, 6, false, true), in_turn(backend, 6, false);
  const auto prepare = [&](int first) {
    ahead.noise->draw(first, 24, first == 0);
    ahead.packs->sample_noise();
    ahead.set_weather(first, 24);
    ahead.packs->send_inputs(24);
  };
  const Analysis analysis = analysis_by(Analysis::Method::letkf);
  prepare(0);
  for (int first = 0; first < 72; first += 24) {
    ahead.packs->advance(24);
    prepare(first + 24);
    ahead.packs->analyse_blocks({0, 6}, {analysis, analysis});
    for (const int half : {first, first + max_steps}) {
      in_turn.noise->draw(half, max_steps, half == 0);
      in_turn.packs->sample_noise();
      in_turn.advance(half);
    }
    in_turn.packs->analyse_swe({0, 6}, analysis);
    const std::vector<double> shown = ahead.packs->swe();
    check_tables(ahead.packs->state(), in_turn.packs->state(), 0);
    check_tables(ahead.noise->state_before_draw(), in_turn.noise->state(), 0);
    CHECK(shown == in_turn.packs->swe());
  }
}

TEST_CASE("snowpacks agree with Serial through a day and a filter's analysis", "[ensemble]") {
  FOR_EACH_BACKEND();
  const int cells = GENERATE(0, 1, 37);
  const Analysis analysis = analysis_by(GENERATE(Analysis::Method::letkf, Analysis::Method::enkf));
  CAPTURE(cells, analysis.method);
  const Transect got(backend, cells, false), serial(reference_backend(), cells, false);
  advance_both(got, serial, false);

  const Insertion insertion{{{{3, 1}, 0}}, std::vector<double>(members, 900), 20, 2, {60}};
  for (const Transect* run : {&got, &serial}) {
    run->packs->analyse_swe({0, cells}, analysis);
    run->packs->insert_snow({cells / 3, cells - cells / 3}, insertion);
    std::vector<double> least(std::size_t{members} * cells);
    for (std::size_t item = 0; item < least.size(); item += 4) least[item] = 600;
    run->packs->raise_swe(least);
  }
  check_each(got.packs->depth(), serial.packs->depth(), of_doubles);
  check_tables(got.packs->state(), serial.packs->state(), of_doubles);
  check_each(got.packs->swe(), serial.packs->swe(), of_doubles);
  check_each(got.packs->ground_temperatures(), serial.packs->ground_temperatures(), of_doubles);
  check_each(values_of(got.packs->take_outflow(true)), values_of(serial.packs->take_outflow(true)),
             of_doubles);

  const auto sums = [&](const Transect& run) {
    std::vector<double> values;
    for (const ExactSum& sum : run.packs->swe_sums({0, cells})) values.push_back(sum.value());
    return values;
  };
  check_each(sums(got), sums(serial), of_doubles);
  const auto summaries = [](const Transect& run) {
    std::vector<float> values;
    for (const Summary& cell : run.packs->summarise())
      values.insert(values.end(),
                    {cell.swe_mean, cell.swe_sd, cell.increment, cell.outflow, cell.depth_mean});
    return values;
  };
  check_each(summaries(got), summaries(serial), 3e-7);  // and one rounding to float
  CHECK(got.packs->health().balance_error() < 1e-12);
}

TEST_CASE("snowpacks agree with Serial through a smoother's analysis", "[ensemble]") {
  FOR_EACH_BACKEND();
  constexpr int cells = 37;
  const Analysis analysis =
      analysis_by(GENERATE(Analysis::Method::letkf, Analysis::Method::particles));
  CAPTURE(analysis.method);
  const Transect got(backend, cells, true), serial(reference_backend(), cells, true);
  advance_both(got, serial, true);
  const std::vector<double> before = got.packs->state().back().read();
  for (const Transect* run : {&got, &serial}) run->packs->analyse_noise({2, cells - 3}, analysis);
  check_tables(got.packs->state(), serial.packs->state(), of_doubles);
  CHECK((got.packs->state().back().read() != before));
}

TEST_CASE("a catchment agrees with Serial through steps, resampling and noise", "[ensemble]") {
  FOR_EACH_BACKEND();
  CatchmentSetup setup;
  setup.soil = {50, 37.3, 140, 30, 120, 0.3, 0.07, 0.006, 0.01, 0.1, 60, 2, 0.3, 0.3, 0.03, 0.1};
  setup.initial = {45, 4, 90, 10, 60, 110};
  setup.step_hours = 6;
  setup.particles = 6;
  setup.soil_noise = 0.2;
  setup.keeps_history = true;
  if (GENERATE(false, true)) {
    setup.network = {1, 3, -1000, 1000, {{1}, {1}, {0}}};
    setup.outlets = {2};
    setup.positions = {{0, 0}, {1, 0}, {2, 0}};
  } else {
    setup.unit = {2.5, 0.4};
  }
  constexpr int steps = 8;
  std::vector<double> water(steps * setup.positions.size() * 3);  // of three members
  for (std::size_t k = 0; k < water.size(); ++k)
    water[k] = 30 * RandomSequence(3).uniform(static_cast<std::int64_t>(k));
  const BorrowedArray on_host{water.data(), static_cast<std::int64_t>(water.size()), true};
  const std::vector<double> demand(steps, 0.7);

  const auto got = make_for<Catchment>(backend, setup);
  const auto serial = make_for<Catchment>(reference_backend(), setup);
  check_each(got->advance(steps, on_host, demand), serial->advance(steps, on_host, demand),
             of_doubles);
  check_each(got->history().stores, serial->history().stores, of_doubles);
  for (Catchment* run : {got.get(), serial.get()}) run->resample({0, 0, 2, 4, 4, 5});
  check_tables(got->state(), serial->state(), of_doubles);
  for (Catchment* run : {got.get(), serial.get()}) run->perturb(steps);
  check_tables(got->state(), serial->state(), of_floats);
}

}  // namespace skerry::testing::ensemble_tests
