#include "basin.hpp"
#include "cases.hpp"
#include "core/timers.hpp"
#include "view_memory.hpp"

#include <skerry/core/error.hpp>

#include <numeric>

namespace skerry::perf {
namespace {

namespace detail = snow::detail;

constexpr int snow_steps = 240;

struct Result {
  double seconds = 0;
  double setup_seconds = 0;
  std::vector<float> swe;  ///< after the first step of the last day
};

/// Of every `spacing`th cell, with a daily map of SWE, two sums over four zones and one point.
Result run_basin(Backend backend, Precision precision, std::int64_t side, std::int64_t spacing = 1,
                 const snow::Parameters& parameters = {}) {
  const std::int64_t cells = ceil_div(side * side, spacing);
  detail::Run run{parameters,
                  basin_clock,
                  cells,
                  [&](std::int64_t cell) { return basin_site(cell * spacing, side); },
                  basin_inputs(),
                  {24, {snow::Output::SWE}, {snow::Output::SWE, snow::Output::SWIT}, 4, {}, {0}}};
  for (std::int64_t cell = 0; cell < side * side; cell += spacing) {
    run.outputs.zone.push_back(
        static_cast<std::int32_t>(2 * (2 * (cell / side) / side) + 2 * (cell % side) / side));
  }
  Stopwatch watch;
  const auto runner = detail::make_runner(backend, precision, run);
  const int batch = std::min(runner->best_batch(cells, 1), snow_steps);
  runner->reserve_batches(batch);
  Result result;
  result.setup_seconds = watch.lap();
  for (int turn = 0; turn * batch < snow_steps; ++turn) {
    const int count = std::min(batch, snow_steps - turn * batch);
    stage_basin_weather(*runner, turn, turn * batch, count);
    runner->start(turn, count);
    if (runner->finish().has_fault()) throw Error("basin: a state is not finite");
    if (turn != (snow_steps - 24) / batch) continue;
    result.seconds += watch.lap();
    const std::vector<float> maps = runner->field(turn, 0);
    result.swe.assign(maps.end() - cells, maps.end());
    watch.lap();
  }
  result.seconds += watch.lap();
  return result;
}

Measurement measure(const Settings& settings, Precision precision) {
  const bool is_single = precision == Precision::float32;
  snow::Parameters original;
  original.conserve_mass = false;
  // This warms up too.
  const std::vector<float> small = run_basin(settings.backend, precision, 24, 1, original).swe;
  const double mean =
      std::accumulate(small.begin(), small.end(), 0.0) / static_cast<double>(small.size());
  if (!(std::fabs(mean - 0.52948) < (is_single ? 1e-4 : 1e-5))) {
    throw Error("basin: the mean SWE of 24 x 24 cells is " + std::to_string(mean) +
                " m, not UEB's 0.52948");
  }

  const std::int64_t side = settings.scaled_side(settings.quick ? 32 : 512);
  const bool is_gpu = is_gpu_backend(settings.backend);
  Measurement measurement{is_single ? "single" : "double", {}};
  Result result;
  const std::int64_t bytes =
      peak_view_bytes([&] { result = run_basin(settings.backend, precision, side); }, is_gpu);
  measurement.first_seconds = result.setup_seconds + result.seconds;
  measurement.seconds = {result.seconds};
  while (measurement.seconds.size() < settings.runs(is_gpu ? 7 : 3)) {
    measurement.seconds.push_back(run_basin(settings.backend, precision, side).seconds);
  }
  measurement.memory = {bytes, 1000 * side * side};
  measurement.cell_steps = static_cast<double>(side * side * snow_steps);
  // Each cell's constants and state once, and the daily maps.
  measurement.least_bytes =
      static_cast<double>(side * side) *
      (detail::bytes_per_cell(24, precision) - detail::batch_bytes_per_cell + 10 * sizeof(float));

  const std::int64_t spacing = 256 * settings.scale + 1;
  const std::vector<float> expected =
      run_basin(built_backends().back(), Precision::float64, side, spacing).swe;
  double error = 0;
  for (std::size_t k = 0; k < expected.size(); ++k)
    error += std::fabs(result.swe[k * spacing] - expected[k]);
  error /= static_cast<double>(expected.size());
  if (!(error < (is_single ? 1e-4 : 1e-6))) {
    throw Error("basin: SWE differs from the CPU's in double by " + std::to_string(error) +
                " m on average");
  }
  return measurement;
}

}  // namespace

std::vector<Measurement> basin_case(const Settings& settings) {
  return {measure(settings, Precision::float32), measure(settings, Precision::float64)};
}

}  // namespace skerry::perf
