#include "support/backends.hpp"
#include "workflows/snow/terrain.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/math.hpp>
#include <skerry/core/random.hpp>
#include <skerry/snow/model.hpp>

namespace skerry::testing::snow_tests {
namespace {

using snow::Input;
using snow::Output;

/// A month of spring on thin packs and glaciers, with storms, rain and calms.
struct Spring {
  std::int64_t cells = 301;
  int days = 30;
  int steps_per_day = 24;
  int steps_a_call = 10000;
  std::int64_t stride = 1;
  std::vector<Output> outputs = {Output::SWE};
  snow::Parameters parameters = {};
  double deepest = 0.3;
  double pressure = 76000;
  std::int64_t first_cell = 0;

  int steps() const { return days * steps_per_day; }

  snow::Site site(std::int64_t cell) const {
    snow::Site site =
        workflows::mountain_site(7.0 * static_cast<double>(cell), 3.0 * static_cast<double>(cell));
    site.initial_swe = deepest * (1 - RandomSequence(1).uniform(cell) / 2);
    site.initial_energy = -500 * deepest;
    site.is_glacier = cell % 7 == 3;
    site.surface_runoff_share = cell % 5 == 1 ? 0.5 : 0;
    return site;
  }

  double weather(Input input, int step, std::int64_t cell) const {
    const double hour = 24.0 * step / steps_per_day;
    const double mean =
        hour / 100 - 3 + 4 * workflows::wave(hour, 151) + static_cast<double>(cell % 3);
    switch (input) {
      case Input::precipitation: return 0.004 * positive_part(workflows::wave(hour, 113) - 0.7);
      case Input::temperature: return mean + 5 * workflows::wave(hour - 9, 24);
      case Input::lowest_temperature: return mean - 5;
      case Input::highest_temperature: return mean + 5;
      case Input::wind: return positive_part(2 + 2.2 * workflows::wave(hour, 37));
      case Input::relative_humidity: return 0.6 + 0.35 * workflows::wave(hour, 113);
      default: return pressure;
    }
  }

  template <class Exec, class Real>
  snow::Forcing<Exec, Real> forcing(int first, int count) const {
    snow::Forcing<Exec, Real> all;
    for (const Input input :
         {Input::precipitation, Input::temperature, Input::lowest_temperature,
          Input::highest_temperature, Input::wind, Input::relative_humidity, Input::pressure}) {
      const Kokkos::View<Real**, Kokkos::LayoutRight, Exec> view(
          "test::forcing", count, input == Input::temperature ? cells : 1);
      const auto host = Kokkos::create_mirror_view(view);
      for (int step = 0; step < count; ++step) {
        for (int cell = 0; cell < host.extent_int(1); ++cell)
          host(step, cell) = Real(weather(input, first + step, first_cell + cell));
      }
      Kokkos::deep_copy(view, host);
      all[input] = {view};
    }
    return all;
  }

  struct Result {
    std::vector<std::vector<double>> values;  ///< by output: [sample][cell]
    double balance_error;
  };

  template <class Real>
  Result run(Backend backend) const {
    return with_backend(backend, [&](auto exec) {
      using Exec = decltype(exec);
      snow::Model<Exec, Real> model(exec, parameters, {2010, 4, 1, 5.0, steps_per_day, -7}, cells,
                                    [&](std::int64_t cell) { return site(first_cell + cell); });
      Result result{std::vector<std::vector<double>>(outputs.size()), 0};
      for (int first = 0; first < steps(); first += steps_a_call) {
        const int count = std::min(steps_a_call, steps() - first);
        snow::Samples<Exec, Real> samples{outputs, {}, stride};
        samples.values = decltype(samples.values)(
            "test::samples", outputs.size(),
            ceil_div(first + count, stride) - ceil_div(first, stride), cells);
        model.advance(exec, count, forcing<Exec, Real>(first, count), samples);
        const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), samples.values);
        const std::size_t size = host.size() / outputs.size();
        for (std::size_t k = 0; k < host.size(); ++k)
          result.values[k / size].push_back(host.data()[k]);
      }
      result.balance_error = model.balance_error(exec);
      return result;
    });
  }
};

std::vector<Output> all_outputs() {
  std::vector<Output> all(snow::output_count);
  for (int k = 0; k < snow::output_count; ++k) all[k] = static_cast<Output>(k);
  return all;
}

/// The model has switches, which the rounding of floats flips in single steps, so the two
/// precisions are compared by their mean difference over their mean size.
double mean_error(const std::vector<double>& got, const std::vector<double>& expected) {
  REQUIRE(got.size() == expected.size());
  double difference = 0;
  double size = 0;
  for (std::size_t k = 0; k < got.size(); ++k) {
    difference += std::fabs(got[k] - expected[k]);
    size += std::fabs(expected[k]) + 1e-5;
  }
  return got.empty() ? 0 : difference / size;
}

}  // namespace

TEST_CASE("snow agrees with Serial in every output of every cell and step", "[snow]") {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.cells = GENERATE(0, 1, 131);
  spring.days = 3;       // with a storm and a calm
  spring.deepest = 0.8;  // a pack that melts out magnifies rounding errors
  spring.parameters.conserve_mass = GENERATE(true, false);
  spring.outputs = all_outputs();
  const auto expected = spring.run<double>(reference_backend()).values;
  const auto got = spring.run<double>(backend).values;
  for (int output = 0; output < snow::output_count; ++output) {
    CAPTURE(spring.cells, spring.parameters.conserve_mass, output);
    // Fused multiply-adds and another libm differ by a few roundings. The solvers' finite
    // differences over 0.005 K magnify those 1e5 times. errMB is itself a rounding error.
    check_each(got[output], expected[output], 1e-7, 1e-12);
  }
}

TEST_CASE("snow in single precision follows double for a month", "[snow]") {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.cells = 131;
  spring.deepest = 0.8;
  spring.outputs = {Output::Qsi,   Output::Qli,   Output::SWE,
                    Output::cumMr, Output::cumes, Output::Alb};
  const auto expected = spring.run<double>(reference_backend()).values;
  const auto single = spring.run<float>(backend).values;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CAPTURE(k);
    CHECK(mean_error(single[k], expected[k]) < 1e-3);
  }
}

TEMPLATE_TEST_CASE("snow has the same bits however a run is cut and whatever is sampled", "[snow]",
                   float, double) {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.cells = 67;
  spring.stride = 50;
  const auto expected = spring.run<TestType>(backend).values[0];
  spring.steps_a_call = GENERATE(1, 7);
  CHECK((spring.run<TestType>(backend).values[0] == expected));

  spring.stride = 1;
  spring.outputs = all_outputs();
  const auto every_step = spring.run<TestType>(backend).values[static_cast<int>(Output::SWE)];
  for (std::size_t k = 0; k < expected.size(); ++k)
    REQUIRE(every_step[k / 67 * 50 * 67 + k % 67] == expected[k]);
}

TEMPLATE_TEST_CASE("a cell's snow has the same bits in any lane, and alone", "[snow]", float,
                   double) {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.cells = 23;
  spring.deepest = 0.05;  // so that some cells melt out, with five correctors, beside others
  spring.steps_per_day = 8;
  spring.parameters.conserve_mass = GENERATE(true, false);
  spring.outputs = all_outputs();
  const auto together = spring.run<TestType>(backend).values;
  for (const auto& [first, cells] : {std::pair{3, 20}, {1, 1}, {10, 1}, {17, 2}}) {
    spring.first_cell = first;
    spring.cells = cells;
    const auto part = spring.run<TestType>(backend).values;
    int differences = 0;
    for (int output = 0; output < snow::output_count; ++output) {
      for (std::size_t k = 0; k < part[output].size(); ++k)
        differences +=
            part[output][k] == together[output][k / cells * 23 + first + k % cells] ? 0 : 1;
    }
    CHECK(differences == 0);
  }
}

TEST_CASE("the default physics closes the balance of water that UEB leaves open", "[snow]") {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.steps_per_day = GENERATE(1, 4, 24, 48);
  spring.deepest = GENERATE(0.002, 0.1);
  CAPTURE(spring.steps_per_day, spring.deepest);
  CHECK(spring.run<double>(backend).balance_error < 1e-9);
  spring.parameters.conserve_mass = false;
  CHECK(spring.run<double>(backend).balance_error > 1e-4);
}

TEMPLATE_TEST_CASE("a pack of 2 mm stays finite and never goes negative", "[snow]", float, double) {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.cells = 67;
  spring.deepest = 0.002;
  spring.steps_per_day = GENERATE(4, 24);
  spring.outputs = all_outputs();
  const auto values = spring.run<TestType>(backend).values;
  for (const auto& output : values)
    CHECK(std::all_of(output.begin(), output.end(), is_finite<double>));
  for (const Output output : {Output::SWE, Output::Wc, Output::SWIT}) {
    const auto& store = values[static_cast<int>(output)];
    CHECK(*std::min_element(store.begin(), store.end()) >= 0);
  }
}

TEST_CASE("snow names what is wrong", "[snow]") {
  FOR_EACH_BACKEND();
  Spring spring;
  spring.cells = 5;
  SECTION("a parameter") {
    spring.parameters.largest_richardson = 0.2;
    CHECK_THROWS_WITH(spring.run<double>(backend), says("rimax is 0.2, but must be below 0.2"));
  }
  SECTION("a site") {
    spring.deepest = -1;
    CHECK_THROWS_WITH(spring.run<double>(backend), says("cell 0: WSis is -0."));
  }
  SECTION("a missing input") {
    spring.parameters.radiation = snow::Radiation::net;
    CHECK_THROWS_WITH(spring.run<double>(backend), says("Qnet is needed"));
  }
  SECTION("an output listed twice") {
    spring.outputs = {Output::SWE, Output::SWE};
    CHECK_THROWS_WITH(spring.run<double>(backend), says("listed twice"));
  }
  SECTION("a state that is not finite") {
    spring.pressure = NAN;
    CHECK_THROWS_WITH(spring.run<double>(backend), says("cell 0 is not finite after step 0"));
  }
  SECTION("too few records") {
    with_backend(backend, [&](auto exec) {
      using Exec = decltype(exec);
      snow::Model<Exec, float> model(exec, {}, {}, 5, [](std::int64_t) { return snow::Site{}; });
      const auto forcing = spring.forcing<Exec, float>(0, 3);
      CHECK_THROWS_WITH(model.advance(exec, 4, forcing),
                        says("Prec has the extents (3, 1), but needs (4 or 1"));
    });
  }
}

}  // namespace skerry::testing::snow_tests
