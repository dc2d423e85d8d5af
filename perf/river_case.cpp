// Soil and routing for an ensemble, in a valley whose sides drain into its middle column.

#include "cases.hpp"
#include "core/timers.hpp"
#include "view_memory.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/transfer.hpp>
#include <skerry/runoff/models.hpp>

namespace skerry::perf {
namespace {

constexpr int steps = 8;
constexpr double step_hours = 6;
constexpr int soils = 7;  ///< kinds, which take turns from cell to cell

runoff::Network valley(std::int64_t rows, std::int64_t columns) {
  runoff::Network network;
  network.rows = rows;
  network.columns = columns;
  network.grid.resize(rows * columns);
  for (std::int64_t cell = 0; cell < rows * columns; ++cell) {
    const std::int64_t across = cell % columns - columns / 2;
    network.grid[cell].d8 = across == 0 ? 4 : across < 0 ? 1 : 16;
  }
  return network;
}

template <class Exec>
double total(const Exec& exec, const Vector<double, Exec>& values) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "skerry::perf::total", range(exec, values.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& part) { part += values(i); }, sum);
  return sum;
}

/// Under a storm that differs from member to member.
template <class Exec>
class Land {
 public:
  Land(const Exec& exec, std::int64_t cells, int members)
      : soil_(exec, parameters_of(cells), {{45, 5, 90, 10, 60, 110}}, cells, members, step_hours) {
    std::vector<double> storm(steps * members);
    for (std::size_t k = 0; k < storm.size(); ++k) storm[k] = static_cast<double>(k * 7 % 23);
    water_ = upload(exec, "skerry::perf::water", storm);
    demand_ = upload(exec, "skerry::perf::demand", std::vector<double>(steps, 0.8));
    fluxes.fast = runoff::Field<Exec>("skerry::perf::fast", steps, cells, members);
    fluxes.slow = runoff::Field<Exec>("skerry::perf::slow", steps, cells, members);
  }

  void advance(const Exec& exec) {
    using Input = runoff::Field<Exec, const double>;
    soil_.advance(exec, Input(water_.data(), steps, 1, water_.size() / steps),
                  Input(demand_.data(), steps, 1, 1), fluxes);
  }

  /// Summed over steps, cells and members [mm].
  double runoff_mm(const Exec& exec) const {
    return total<Exec>(exec, flat(fluxes.fast)) + total<Exec>(exec, flat(fluxes.slow));
  }

  runoff::Fluxes<Exec> fluxes;

 private:
  static std::vector<runoff::SoilParameters> parameters_of(std::int64_t cells) {
    std::vector<runoff::SoilParameters> parameters(
        cells, {50, 40, 140, 30, 120, 0.3, 0.07, 0.006, 0.01, 0.1, 60, 2, 0.3, 0.3, 0.03, 0.1});
    for (std::int64_t cell = 0; cell < cells; ++cell)
      parameters[cell].uzfwm = static_cast<double>(10 + 5 * (cell % soils));
    return parameters;
  }

  runoff::Soil<Exec> soil_;
  Vector<double, Exec> water_, demand_;
};

template <class Exec>
std::vector<Measurement> time_river(const Exec& exec, const Settings& settings) {
  const std::int64_t columns = soils * (settings.quick ? 2 : is_gpu<Exec> ? 36 : 9);
  const std::int64_t rows = columns * settings.scale;
  const std::int64_t cells = rows * columns;
  const int members = settings.quick ? 3 : 50;
  const auto items = static_cast<double>(cells * members);
  const runoff::Network network = valley(rows, columns);
  const Kokkos::DefaultHostExecutionSpace host;
  Land<Kokkos::DefaultHostExecutionSpace> one_of_each(host, soils, members);

  // Each step's runoff is written once and read once, and so is the state.
  Measurement soil{"soil", {}, items * (16 * steps + 16 * runoff::store_count)};
  Measurement routing{"routing", {}, items * (16 * steps + 16 * (1 + network.reaches))};
  soil.cell_steps = routing.cell_steps = items * steps;
  const auto run = [&] {
    Land<Exec> land(exec, cells, members);
    runoff::Routing<Exec> river(exec, network, {cells - columns + columns / 2}, members,
                                step_hours);
    const runoff::Field<Exec> discharge("skerry::perf::discharge", steps, 1, members);
    double held = 0;
    for (int call = 0; call < 3; ++call) {
      Stopwatch watch;
      land.advance(exec);
      exec.fence();
      soil.seconds.push_back(watch.lap());
      river.advance(exec, land.fluxes.fast, land.fluxes.slow, discharge);
      exec.fence();
      routing.seconds.push_back(watch.lap());

      one_of_each.advance(host);
      const double expected = one_of_each.runoff_mm(host) * static_cast<double>(cells) / soils;
      if (!(std::fabs(land.runoff_mm(exec) / expected - 1) < 1e-9))
        throw Error("river: the runoff differs from that of one cell of each soil on the CPU");
      held += 1000 * expected - 3600 * step_hours * total<Exec>(exec, flat(discharge));
      if (!(std::fabs(total<Exec>(exec, flat(river.state())) / held - 1) < 1e-9))
        throw Error("river: the channels lose water");
    }
  };
  routing.memory = {peak_view_bytes(run), 0};
  return {soil, routing};
}

}  // namespace

std::vector<Measurement> river_case(const Settings& settings) {
  return with_backend(settings.backend,
                      [&](const auto& exec) { return time_river(exec, settings); });
}

}  // namespace skerry::perf
