// A reservoir that breaks into a rough, winding valley, with maps and without files. About a tenth
// of the cells get wet, and the front moves throughout.

#include "cases.hpp"
#include "core/timers.hpp"
#include "view_memory.hpp"

#include <skerry/core/error.hpp>
#include <skerry/shallow_water/model.hpp>

#include <algorithm>

namespace skerry::perf {
namespace {

constexpr double valley_length = 16000;  // [m], and half as wide

double thalweg(double x) { return 4000 + 1800 * std::sin(x / 1300) + 400 * std::sin(x / 410); }

/// `columns` is that of the finest cells, which are the bed's pixels.
shallow_water::Case valley(std::int64_t columns, int levels) {
  const double width = valley_length / static_cast<double>(columns);
  std::vector<double> bed;
  for (std::int64_t k = 0; k < columns * columns / 2; ++k) {
    const std::int64_t row = k / columns;
    const double x = (static_cast<double>(k % columns) + 0.5) * width;
    const double y = (static_cast<double>(row) + 0.5) * width;
    const double bumps = std::sin(x / 37) * std::sin(y / 29) + 2 * std::sin(x / 170 + y / 110);
    bed.push_back(80 - x / 200 + min(squared((y - thalweg(x)) / 130), 150.0) + bumps);
  }
  shallow_water::Case setup;
  setup.domain = {columns >> levels, columns / 2 >> levels, levels};
  setup.extent = {0, valley_length, 0, valley_length / 2};
  setup.bed = {std::move(bed), {columns, columns / 2, width / 2, width / 2, width, width}};
  setup.manning = 0.033;
  setup.patches = {{{{0, 4000, 0, valley_length / 2}}, 105}};
  setup.tolerance = 0.25;
  return setup;
}

Measurement measure_flood(const Settings& settings, int columns, int levels, double seconds) {
  const std::int64_t finest = std::int64_t{32} * settings.scaled_side(columns / 32);
  const shallow_water::Case setup = valley(finest, levels);
  Measurement measurement{std::to_string(finest) + " wide, " + std::to_string(levels) + " levels",
                          {}};
  const auto run = [&] {
    const auto model = make_model(settings.backend, setup, {Communicator::of(settings.ranks)});
    const Stopwatch watch;
    model->advance_to(seconds);
    measurement.seconds.push_back(watch.seconds());
    const shallow_water::Totals& totals = model->totals();
    measurement.cell_steps = static_cast<double>(totals.cell_updates);
    // A wet cell's water is read and written in each of its steps.
    measurement.least_bytes = 56 * *measurement.cell_steps / (levels > 0 ? 2 : 10);
    // The front runs at over 5 m/s, and cannot pass that of a dam break without friction.
    const double passed = 4000 + 5 * seconds;
    const double unreached = min(4000 + 2 * std::sqrt(9.81 * 110) * seconds, valley_length);
    const auto probes = model->gauges({{passed, thalweg(passed)}, {unreached, thalweg(unreached)}});
    if (!(std::fabs(model->volume() / totals.first_volume - 1) < 1e-12 && probes[0].h > 0.1 &&
          probes[1].h == 0))
      throw Error("flood: the volume is lost, or the front is not where it should be");
  };
  const bool is_gpu = is_gpu_backend(settings.backend);
  measurement.memory = {peak_view_bytes(run, is_gpu)};
  while (measurement.seconds.size() < settings.runs(is_gpu ? 3 : 1)) run();
  return measurement;
}

}  // namespace

std::vector<Measurement> flood_case(const Settings& settings) {
  if (settings.quick)
    return {measure_flood(settings, 128, 0, 60), measure_flood(settings, 128, 2, 60)};
  const int columns = is_gpu_backend(settings.backend) ? 2048 : 1024;
  return {measure_flood(settings, columns, 0, 600), measure_flood(settings, columns, 4, 600)};
}

}  // namespace skerry::perf
