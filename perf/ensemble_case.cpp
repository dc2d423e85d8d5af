// The basin with members, the documented noise, 20 stations that every cell sees, and a daily
// LETKF.

#include "basin.hpp"
#include "cases.hpp"
#include "core/timers.hpp"
#include "ensemble/snowpacks.hpp"
#include "view_memory.hpp"

#include <skerry/core/error.hpp>

#include <numeric>

namespace skerry::perf {
namespace {

constexpr int stations = 20;
constexpr double cell_km = 0.03;

struct Size {
  std::int64_t side;
  int members, days;
};

ensemble::Perturbation perturbation_of(int members) {
  ensemble::Perturbation perturbation{1, members, {1.5, 0.4, 0.2, 20}, 100, std::exp(-1.0 / 72)};
  for (const auto& [i, j, value] :
       {std::tuple(1, 2, -0.8), std::tuple(1, 3, 0.5), std::tuple(2, 3, -0.5)}) {
    perturbation.correlations[i][j] = perturbation.correlations[j][i] = value;
  }
  return perturbation;
}

class Experiment {
 public:
  Experiment(Backend backend, Size size)
      : size_(size),
        ensemble_(make_for<ensemble::SnowEnsemble>(backend, perturbation_of(size.members))) {
    std::vector<std::int64_t> all(size.side * size.side);
    std::iota(all.begin(), all.end(), 0);
    for (int k = 0; k < stations; ++k)
      observed_.push_back((2 * k + 1) * size.side / (2 * stations) * size.side +
                          k * 7 % stations * size.side / stations);
    grid_ = add(all);
    stations_ = add(observed_);
  }

  void run() {
    for (int first = 0; first < 24 * size_.days; first += ensemble::max_steps) {
      Stopwatch watch;
      ensemble_->draw(first, ensemble::max_steps, first == 0);
      for_both(noise, watch,
               [](ensemble::Snowpacks& packs, std::int64_t) { packs.sample_noise(); });
      for_both(snow, watch, [&](ensemble::Snowpacks& packs, std::int64_t) {
        for (int step = 0; step < ensemble::max_steps; ++step) {
          basin_weather(first + step, [&](snow::Input input, double value) {
            packs.set_input(input, step, 0, &value);
          });
        }
        packs.advance(ensemble::max_steps);
      });
      if ((first + ensemble::max_steps) % 24 != 0) continue;
      const ensemble::Analysis analysis = observe();
      for_both(analyses, watch, [&](ensemble::Snowpacks& packs, std::int64_t cells) {
        packs.analyse_swe({0, cells}, analysis);
      });
    }
  }

  /// A station is a copy of its cell, and each observation lies above the ensemble.
  void check() const {
    const std::vector<ensemble::Summary> grid = grid_->summarise();
    const std::vector<ensemble::Summary> copies = stations_->summarise();
    for (int k = 0; k < stations; ++k) {
      if (grid[observed_[k]].swe_mean != copies[k].swe_mean || !(copies[k].swe_sd > 0) ||
          !(copies[k].increment > 0)) {
        throw Error("ensemble: station " + std::to_string(k) +
                    " differs from its cell, or was not drawn toward its observations");
      }
    }
    if (grid_->health().has_fault() || !(grid_->health().balance_error() < 1e-9))
      throw Error("ensemble: the balance of water does not close");
  }

  double noise = 0, snow = 0, analyses = 0;  ///< [s]

 private:
  assim::Position position_of(std::int64_t cell) const {
    const std::int64_t row = cell / size_.side;
    return {cell_km * static_cast<double>(cell % size_.side), cell_km * static_cast<double>(row)};
  }

  std::unique_ptr<ensemble::Snowpacks> add(const std::vector<std::int64_t>& cells) const {
    ensemble::CellSet set{{},
                          basin_clock,
                          {},
                          [&](std::int64_t k) { return basin_site(cells[k], size_.side); },
                          basin_inputs()};
    set.parameters.conserve_mass = true;
    for (const std::int64_t cell : cells) set.positions.push_back(position_of(cell));
    return ensemble_->add(set);
  }

  template <class Work>
  void for_both(double& seconds, Stopwatch& watch, const Work& work) {
    work(*grid_, size_.side * size_.side);
    work(*stations_, stations);
    Kokkos::fence();
    seconds += watch.lap();
  }

  ensemble::Analysis observe() const {
    ensemble::Analysis analysis{ensemble::Analysis::Method::letkf, {}, {250}, {1, 0.7}};
    const std::vector<double> swe = stations_->swe();
    for (int k = 0; k < stations; ++k) {
      const std::vector<double> predicted(swe.begin() + k * size_.members,
                                          swe.begin() + (k + 1) * size_.members);
      const double value =
          1.05 * std::accumulate(predicted.begin(), predicted.end(), 0.0) / size_.members;
      analysis.observations.push_back({position_of(observed_[k]), value, 0.1 * value, predicted});
    }
    return analysis;
  }

  Size size_;
  std::vector<std::int64_t> observed_;
  std::unique_ptr<ensemble::SnowEnsemble> ensemble_;
  std::unique_ptr<ensemble::Snowpacks> grid_, stations_;
};

void measure(Backend backend, Size size, std::vector<Measurement>& results) {
  double noise = 0;
  double snow = 0;
  double analyses = 0;
  const std::int64_t bytes = peak_view_bytes(
      [&] {
        Experiment experiment(backend, size);
        experiment.run();
        experiment.check();
        std::tie(noise, snow, analyses) =
            std::tuple(experiment.noise, experiment.snow, experiment.analyses);
      },
      is_gpu_backend(backend));
  const std::string name = std::to_string(size.side) + "^2 x " + std::to_string(size.members);
  const auto items = static_cast<double>(size.side * size.side * size.members);
  const double steps = 24.0 * size.days;
  // Each step's noise and temperatures, and the rest of the state once a launch.
  results.push_back({name + " snow",
                     {snow},
                     items * steps * (16 + 32 + 240.0 / ensemble::max_steps),
                     {},
                     Memory{bytes, 0},
                     items * steps});
  results.push_back({name + " noise", {noise}, items * steps * 16, {}, {}, {}, noise / snow});
  results.push_back(
      {name + " LETKF", {analyses}, items * size.days * 16, {}, {}, {}, analyses / snow});
}

}  // namespace

std::vector<Measurement> ensemble_case(const Settings& settings) {
  std::vector<Measurement> results;
  measure(settings.backend, {20, 10, 3}, results);  // warms up
  if (settings.quick) return results;
  results.clear();
  measure(settings.backend, {settings.scaled_side(128), 50, 10}, results);
  if (!is_gpu_backend(settings.backend) || settings.scale > 1) return results;
  for (const Size size :
       {Size{256, 50, 10}, Size{512, 50, 10}, Size{128, 200, 10}, Size{128, 1000, 10}})
    measure(settings.backend, size, results);
  return results;
}

}  // namespace skerry::perf
