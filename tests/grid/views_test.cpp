#include "grid/problem.hpp"
#include "support/catch.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/grid/gridder.hpp>

namespace skerry::testing::grid_tests {
namespace {

template <class Exec>
void check_view_interface(const Exec& exec, const Problem<float>& problem) {
  using Spectra = grid::Spectra<Exec, float>;
  const auto values = upload(exec, "test::values", problem.values);
  const auto weights = upload(exec, "test::weights", problem.weights);
  grid::Samples<Exec, float> samples{
      upload(exec, "test::lon", problem.places.lon), upload(exec, "test::lat", problem.places.lat),
      Spectra(values.data(), problem.count(), problem.channels),
      Spectra(weights.data(), problem.count(), problem.weights_per_row)};
  grid::Gridder<Exec, float> gridder(exec, problem.targets, problem.kernel, problem.channels);
  CHECK(gridder.add(exec, samples) == 0);

  const auto read = [&](grid::Quantity quantity, std::int64_t first, std::int64_t count) {
    const grid::Planes<Exec, float> planes("test::planes", count, problem.targets.lon.size());
    gridder.read(exec, quantity, planes, first);
    exec.fence();
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), planes);
    return std::vector<float>(host.data(), host.data() + host.size());
  };
  const Result<float> result{read(grid::Quantity::mean, 0, problem.channels),
                             read(grid::Quantity::weight, 0, problem.channels)};
  CHECK(problem.error(result) <= 1);
  const auto last_sums = read(grid::Quantity::sum, problem.channels - 1, 1);
  CHECK(last_sums.back() / result.weight.back() == result.mean.back());

  CHECK_THROWS_WITH(read(grid::Quantity::mean, 1, problem.channels), says("from channel 1"));
  samples.lat = head(samples.lat, 5);
  CHECK_THROWS_WITH(gridder.add(exec, samples), says("5 latitudes"));
}

}  // namespace

TEST_CASE("Views in, Views out, on an instance of the caller's", "[grid]") {
  FOR_EACH_BACKEND();
  const int channels = GENERATE(1, 70);
  const auto weighting =
      GENERATE(grid::Weighting::none, grid::Weighting::by_sample, grid::Weighting::by_channel);
  const Problem<float> problem({grid::KernelShape::gauss1d, {0.1}, 0.3},
                               scatter(80, -5, 0.5, 130, 1), scatter(80, -5, 0.6, 900, 2), channels,
                               weighting);
  with_backend(backend, [&](const auto& exec) {
    const SideInstance<std::decay_t<decltype(exec)>> side;
    check_view_interface(side.get(), problem);
  });
}

}  // namespace skerry::testing::grid_tests
