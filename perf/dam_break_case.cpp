// CLAMR's circular dam break, without maps or files.

#include "cases.hpp"
#include "core/timers.hpp"
#include "view_memory.hpp"

#include <skerry/core/error.hpp>
#include <skerry/shallow_water/model.hpp>

namespace skerry::perf {
namespace {

namespace water = shallow_water;

water::Case dam_break(std::int64_t n, int levels) {
  const double half = static_cast<double>(n) / 2;
  const double radius = 6 * static_cast<double>(n) / 128;
  water::Case setup;
  setup.domain = {n, n, levels};
  setup.extent = {-half, half, -half, half};
  setup.gravity = 9.80;
  setup.level = 10;
  setup.keeps_maps = false;
  setup.patches = {{water::Shape::circle({0, 0}, radius), 80}};
  setup.criterion = water::Criterion::relative_depth;
  setup.tolerance = 0.1;
  return setup;
}

/// A shallow bowl in the surface, so that no cell is like its neighbours and none is passed over.
void stir(water::Case& setup) {
  const water::Box& box = setup.extent;
  setup.level = {{10.2, 10.1, 10.2, 10.1, 10, 10.1, 10.2, 10.1, 10.2},
                 {3, 3, box.west, box.south, box.east, box.north}};
}

Measurement measure(const Settings& settings, int side, int levels, int steps,
                    bool is_stirred = false) {
  const std::int64_t n = 2 * settings.scaled_side(side / 2);
  water::Case setup = dam_break(n, levels);
  if (is_stirred) stir(setup);
  Measurement measurement{std::to_string(n) + "^2, " + std::to_string(levels) + " levels" +
                              (is_stirred ? ", all moving" : ""),
                          {}};
  std::int64_t most_cells = 0;
  const auto run = [&] {
    const auto model = make_model(settings.backend, setup, {Communicator::of(settings.ranks)});
    const double volume = model->volume();
    const Stopwatch watch;
    while (model->totals().steps < steps) {
      model->advance(HUGE_VAL, static_cast<int>(steps - model->totals().steps));
      most_cells = std::max(most_cells, model->total_cells());
    }
    measurement.seconds.push_back(watch.seconds());
    const double change = model->volume() / volume - 1;
    const auto updates = static_cast<double>(model->totals().cell_updates);
    measurement.cell_steps = updates;
    measurement.least_bytes = 170 * updates;
    // Between the two waves, on either axis, the water has begun to move.
    const auto probes = model->cells_at(
        {{setup.patches[0].shape.box.east, 0.01}, {0.01, setup.patches[0].shape.box.east}});
    if (!(std::fabs(change) < 1e-13) ||
        (!(std::fabs(probes[0].qx / probes[1].qy - 1) < 1e-9 && probes[0].qx > 100))) {
      throw Error("dam-break: the volume or the symmetry is lost");
    }
  };
  const bool is_gpu = is_gpu_backend(settings.backend);
  const std::int64_t bytes = peak_view_bytes(run, is_gpu);
  measurement.memory = {bytes, 300 * most_cells};
  while (measurement.seconds.size() < settings.runs(is_gpu ? 3 : 1)) run();
  return measurement;
}

}  // namespace

std::vector<Measurement> dam_break_case(const Settings& settings) {
  if (settings.quick) return {measure(settings, 64, 2, 10), measure(settings, 64, 2, 10, true)};
  if (!is_gpu_backend(settings.backend))
    return {measure(settings, 1024, 3, 100), measure(settings, 1024, 3, 100, true)};
  return {measure(settings, 2048, 3, 500), measure(settings, 2048, 3, 500, true),
          measure(settings, 4096, 0, 100), measure(settings, 4096, 0, 100, true)};
}

}  // namespace skerry::perf
