#include "grid/problem.hpp"
#include "support/catch.hpp"

#include <skerry/core/error.hpp>

#include <array>

namespace skerry::testing::grid_tests {
namespace {

using grid::Kernel;
using grid::KernelShape;
using grid::Weighting;

Kernel kernel_of(KernelShape shape, double support) {
  if (shape == KernelShape::gauss1d) return {shape, {support / 4}, support};
  if (shape == KernelShape::gauss2d) return {shape, {support / 3, support / 7, 0.7}, support};
  return {shape, {support / 3, 2.52, 1.55}, support};
}

constexpr std::array<KernelShape, 4> shapes = {KernelShape::gauss1d, KernelShape::gauss2d,
                                               KernelShape::tapered_sinc, KernelShape::gaussbessel};

template <class Real>
Problem<Real> field(std::int64_t channels, Weighting weighting, int samples = 700) {
  return {kernel_of(KernelShape::gauss1d, 0.2), scatter(0, 40, 0.7, 37, 1),
          scatter(0, 40, 0.4, samples, 2), channels, weighting};
}

}  // namespace

TEST_CASE("the kernels have cygrid's values", "[grid]") {
  FOR_EACH_BACKEND();
  const auto weight = [&](KernelShape shape, std::vector<double> parameters, double lon,
                          double lat) {
    return Problem<double>({shape, std::move(parameters), 0.5}, {{10}, {20}}, {{lon}, {lat}})
        .run(backend)
        .weight[0];
  };
  const auto near = [](double value) { return Catch::Matchers::WithinAbs(value, 2e-12); };
  CHECK_THAT(weight(KernelShape::gauss1d, {0.1}, 10.1, 20.05), near(0.567581600201));
  CHECK_THAT(weight(KernelShape::gauss2d, {0.2, 0.1, 0.5}, 10.1, 20.05), near(0.763586408446));
  CHECK_THAT(weight(KernelShape::gauss2d, {0.2, 0.1, 0.5}, 9.9, 20.05), near(0.567608932323));
  CHECK_THAT(weight(KernelShape::tapered_sinc, {0.2, 2.52, 1.55}, 10.1, 20.05),
             near(0.526167260899));
  CHECK_THAT(weight(KernelShape::gaussbessel, {0.1, 2.52, 1.55}, 10.1, 20.05),
             near(0.238175871805));
  CHECK_THAT(weight(KernelShape::gaussbessel, {0.1, 2.52, 1.55}, 10, 20), near(0.5));
}

TEMPLATE_TEST_CASE("every pair counts, anywhere and at any scale", "[grid]", float, double) {
  FOR_EACH_BACKEND();
  const KernelShape shape = GENERATE(from_range(shapes));
  const double support = GENERATE(3e-4, 0.3, 17.0, 70.0, 180.0);
  const double lat = GENERATE(0.0, 71.0, -90.0);
  const int channels = GENERATE(1, 9);
  CAPTURE(to_string(shape), support, lat, channels);
  const double radius = std::min(3 * support, 180.0);
  Problem<TestType> problem(kernel_of(shape, support), scatter(-720, lat, radius, 41, 3),
                            scatter(360, lat, radius, 300, 4), channels);
  problem.targets.lat[0] = lat;
  CHECK(problem.error(problem.run(backend)) <= 1);
}

TEMPLATE_TEST_CASE("a lone sample is right in the kernel's faint wings", "[grid]", float, double) {
  FOR_EACH_BACKEND();
  const KernelShape shape = GENERATE(from_range(shapes));
  const double widths = GENERATE(0.5, 2.0, 3.0, 4.0, 6.0);
  CAPTURE(to_string(shape), widths);
  const Kernel kernel(shape, kernel_of(shape, 0.3).parameters(),
                      0.1 * widths / (shape == KernelShape::gauss2d ? 2 : 1));
  const Problem<TestType> problem(kernel, scatter(310, -20, 0.11 * widths, 900, 5), {{310}, {-20}});
  CHECK(problem.error(problem.run(backend)) <= 1);
}

TEMPLATE_TEST_CASE("any channel count and weighting, with and without blanks", "[grid]", float,
                   double) {
  FOR_EACH_BACKEND();
  const int channels = GENERATE(1, 2, 8, 9, 33, 130, 1030, 4100);
  const auto weighting = GENERATE(Weighting::none, Weighting::by_sample, Weighting::by_channel);
  const bool blanks = GENERATE(false, true);
  CAPTURE(channels, weighting, blanks);
  auto problem = field<TestType>(channels, weighting, channels > 200 ? 60 : 2500);
  // Only in the second call, so that the weights part by channel on the way.
  for (std::size_t i = problem.values.size() * 3 / 4; blanks && i < problem.values.size();
       i += 11) {
    problem.values[i] = i % 2 == 0 ? NAN : -INFINITY;
  }
  if (blanks && !problem.weights.empty()) problem.weights.back() = NAN;
  CHECK(problem.error(problem.run(backend, 2)) <= 1);
}

TEST_CASE("float sums keep their digits under a million samples a target", "[grid]") {
  FOR_EACH_BACKEND();
  const int channels = GENERATE(1, 9);
  const int calls = GENERATE(1, 300);
  Problem<float> problem(kernel_of(KernelShape::gauss1d, 1), scatter(5, 5, 0.1, 2, 6),
                         scatter(5, 5, 0.1, 1'100'000, 7), channels);
  std::fill(problem.values.begin(), problem.values.end(), 100.1F);
  CHECK(problem.error(problem.run(backend, calls)) <= 1);
}

TEMPLATE_TEST_CASE("runs repeat bit for bit, and backends agree target by target", "[grid]", float,
                   double) {
  FOR_EACH_BACKEND();
  auto problem = field<TestType>(GENERATE(1, 40), Weighting::none, 50000);
  const auto result = problem.run(backend);
  CHECK(result.has_same_bits(problem.run(backend)));
  const auto reference = problem.run(built_backends().back());  // always a CPU's
  if (!is_gpu_backend(backend)) CHECK(result.has_same_bits(reference));
  const double tolerance = sizeof(TestType) == 4 ? 2e-5 : 1e-11;  // each is within half of this
  for (std::size_t i = 0; i < reference.mean.size(); ++i) {
    REQUIRE(std::isnan(result.mean[i]) == std::isnan(reference.mean[i]));
    // A sample on the rim, where K is 3.4e-4, may count on one side alone.
    REQUIRE_THAT(
        result.weight[i],
        Catch::Matchers::WithinAbs(reference.weight[i], 1e-3 + tolerance * reference.weight[i]));
    if (reference.weight[i] < 1) continue;
    REQUIRE_THAT(result.mean[i], Catch::Matchers::WithinAbs(reference.mean[i], tolerance));
  }
}

TEST_CASE("the kernel may change between calls, and clear starts afresh", "[grid]") {
  FOR_EACH_BACKEND();
  auto problem = field<double>(GENERATE(1, 12), Weighting::by_sample);
  const auto narrow = problem.run(backend);
  grid::HostGridder<double> gridder(backend, problem.targets, problem.kernel, problem.channels);
  gridder.add(problem.samples(0, problem.count()));
  problem.kernel = kernel_of(KernelShape::gauss2d, 0.6);
  gridder.set_kernel(problem.kernel);
  gridder.add(problem.samples(0, problem.count()));
  const auto wide = problem.run(backend);
  const auto both = problem.read(gridder);
  for (std::size_t i = 0; i < both.weight.size(); ++i) {
    REQUIRE_THAT(both.weight[i],
                 Catch::Matchers::WithinAbs(narrow.weight[i] + wide.weight[i], 1e-11));
  }
  gridder.clear();
  gridder.add(problem.samples(0, problem.count()));
  CHECK(problem.read(gridder).has_same_bits(wide));
}

TEST_CASE("missing positions are counted, and a bad latitude changes nothing", "[grid]") {
  FOR_EACH_BACKEND();
  auto problem = field<float>(1, Weighting::none);
  problem.places.lon[3] = NAN;
  problem.places.lat[5] = INFINITY;
  problem.targets.lon[2] = NAN;
  grid::HostGridder<float> gridder(backend, problem.targets, problem.kernel);
  CHECK(gridder.add(problem.samples(0, 0)) == 0);
  CHECK(gridder.add(problem.samples(0, problem.count())) == 2);
  const auto before = problem.read(gridder);
  CHECK(problem.error(before) <= 1);
  problem.places.lat[650] = 90.5;
  CHECK_THROWS_WITH(gridder.add(problem.samples(0, problem.count())), says("sample 650"));
  CHECK(problem.read(gridder).has_same_bits(before));
}

TEST_CASE("targets that are all off the sky give NaN", "[grid]") {
  FOR_EACH_BACKEND();
  auto problem = field<float>(GENERATE(1, 20), Weighting::none);
  problem.targets = {};
  CHECK(problem.run(backend).mean.empty());
  problem.targets = {{NAN}, {NAN}, 1};
  const auto result = problem.run(backend);
  CHECK(std::isnan(result.mean.back()));
  CHECK(result.weight.back() == 0);
}

TEST_CASE("wrong kernels and targets are refused by name", "[grid]") {
  FOR_EACH_BACKEND();
  CHECK_THROWS_WITH(Kernel(KernelShape::gauss2d, {1}, 1), says("takes 3 parameter"));
  CHECK_THROWS_WITH(Kernel(KernelShape::gauss1d, {0}, 1), says("positive"));
  CHECK_THROWS_WITH(Kernel(KernelShape::gauss1d, {1}, 181), says("at most 180"));
  CHECK_THROWS_AS(grid::parse_kernel_shape("box"), InputError);
  const Kernel kernel(KernelShape::gauss1d, {1}, 3);
  CHECK_THROWS_WITH(grid::HostGridder<float>(backend, {{0}, {91}}, kernel), says("target 0"));
  CHECK_THROWS_WITH(grid::HostGridder<float>(backend, {{0, 1}, {0}}, kernel), says("2 longitudes"));
}

}  // namespace skerry::testing::grid_tests
