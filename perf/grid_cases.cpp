#include "cases.hpp"
#include "core/timers.hpp"
#include "grid/streaming_gridder.hpp"
#include "grid_problem.hpp"
#include "view_memory.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/grid/gridder.hpp>

#include <optional>

namespace skerry::perf {
namespace {

using grid::Quantity;

std::int64_t voxels(const GridProblem& problem) {
  return static_cast<std::int64_t>(problem.targets.lon.size()) * problem.channels;
}

/// `build` makes the gridder. `run` takes it from empty sums to the finished map and weights.
template <class Build, class Run>
Measurement time_runs(const std::string& name, const GridProblem& problem, std::size_t repeats,
                      const Build& build, const Run& run) {
  const auto count = static_cast<std::int64_t>(problem.lon.size());
  Measurement result{name, {}, 0};
  result.least_bytes = static_cast<double>(
      16 * count + 4 * (problem.values.size() + problem.weights.size()) + 8 * voxels(problem));
  const std::int64_t bytes = peak_view_bytes([&] {
    const Stopwatch watch;
    build();
    run();
    result.first_seconds = watch.seconds();
  });
  result.memory = Memory{bytes, 48 * count + 512'000'000};
  while (result.seconds.size() < repeats) {
    const Stopwatch watch;
    run();
    result.seconds.push_back(watch.seconds());
  }
  return result;
}

template <class Exec>
Measurement on_device(const Exec& exec, const GridProblem& problem) {
  const std::size_t count = problem.lon.size();
  const auto lon = upload(exec, "perf::lon", problem.lon);
  const auto lat = upload(exec, "perf::lat", problem.lat);
  const auto values = upload(exec, "perf::values", problem.values);
  const auto weights = upload(exec, "perf::weights", problem.weights);
  using Spectra = grid::Spectra<Exec, float>;
  const grid::Samples<Exec, float> samples{lon, lat,
                                           Spectra(values.data(), count, problem.channels),
                                           Spectra(weights.data(), weights.size(), 1)};
  const std::size_t pixels = problem.targets.lon.size();
  const grid::Planes<Exec, float> mean("perf::mean", problem.channels, pixels);
  const grid::Planes<Exec, float> weight("perf::weight", problem.channels, pixels);
  std::optional<grid::Gridder<Exec, float>> gridder;
  Measurement result = time_runs(
      "on the device", problem, 11,
      [&] { gridder.emplace(exec, problem.targets, problem.kernel, problem.channels); },
      [&] {
        gridder->clear(exec);
        gridder->add(exec, samples);
        gridder->read(exec, Quantity::mean, mean);
        gridder->read(exec, Quantity::weight, weight);
        exec.fence();
      });
  problem.check(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), mean).data(),
                Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), weight).data());
  return result;
}

/// The same for spectra with Doppler shifts, as the command grids them.
template <class Exec>
Measurement with_alignment(const Exec& exec, Backend backend, const GridProblem& problem) {
  const auto count = static_cast<std::int64_t>(problem.lon.size());
  const auto lon = upload(exec, "perf::lon", problem.lon);
  const auto lat = upload(exec, "perf::lat", problem.lat);
  const auto values = upload(exec, "perf::values", problem.values);
  const auto weights = upload(exec, "perf::weights", problem.weights);
  const auto edges = upload(exec, "perf::edges", problem.edges);
  const Vector<float, Exec> mean("perf::mean", voxels(problem));
  const Vector<float, Exec> weight("perf::weight", voxels(problem));
  using Gridder = grid::detail::StreamingGridder<float>;
  std::unique_ptr<Gridder> gridder;
  Measurement result = time_runs(
      "with alignment", problem, 11,
      [&] {
        gridder = make_for<Gridder>(backend, problem.targets, problem.kernel, problem.channels);
        gridder->set_preparation({0, problem.channels, 0, {}, true});
      },
      [&] {
        gridder->clear();
        gridder->add_resident({lon.data(), lat.data(), values.data(), weights.data(), edges.data()},
                              count, grid::Weighting::by_sample);
        gridder->read_resident(Quantity::mean, 0, problem.channels, mean.data());
        gridder->read_resident(Quantity::weight, 0, problem.channels, weight.data());
      });
  result.memory.value().budget_bytes += 4 * voxels(problem);  // the weights differ by channel
  problem.check(download(exec, mean).data(), download(exec, weight).data());
  return result;
}

Measurement host_to_host(const Settings& settings, const GridProblem& problem) {
  std::vector<float> mean(voxels(problem));
  std::vector<float> weight(voxels(problem));
  std::optional<grid::HostGridder<float>> gridder;
  Measurement result = time_runs(
      "host to host", problem, settings.runs(5),
      [&] { gridder.emplace(settings.backend, problem.targets, problem.kernel, problem.channels); },
      [&] {
        gridder->clear();
        gridder->add(problem.samples());
        gridder->read(Quantity::mean, mean.data());
        gridder->read(Quantity::weight, weight.data());
      });
  problem.check(mean.data(), weight.data());
  return result;
}

std::vector<Measurement> both_ways(const Settings& settings, const GridProblem& problem) {
  std::vector<Measurement> results;
  if (is_gpu_backend(settings.backend))
    results.push_back(on_device(Kokkos::DefaultExecutionSpace(), problem));
  results.push_back(host_to_host(settings, problem));
  return results;
}

}  // namespace

std::vector<Measurement> map_case(const Settings& settings) {
  const std::int64_t count = settings.quick ? 100'000 : 10'000'000;
  return both_ways(settings, make_map_problem(count * settings.scale));
}

std::vector<Measurement> cube_case(const Settings& settings) {
  const std::int64_t count = settings.quick ? 10'000 : 1'000'000;
  GridProblem problem = make_cube_problem(count * settings.scale);
  std::vector<Measurement> results = both_ways(settings, problem);
  if (!is_gpu_backend(settings.backend)) return results;
  add_doppler_shifts(problem);
  Measurement aligned = with_alignment(Kokkos::DefaultExecutionSpace(), settings.backend, problem);
  aligned.added_share = median(aligned.seconds) / median(results[0].seconds) - 1;
  results.push_back(std::move(aligned));
  return results;
}

}  // namespace skerry::perf
