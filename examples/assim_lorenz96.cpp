// Keeps an ensemble of Lorenz's (1996) chaotic ring of 40 values close to a true run, from noisy
// observations of every second value.

#include <skerry/assim/analyser.hpp>
#include <skerry/core/runtime.hpp>

#include <cmath>
#include <cstdio>
#include <random>

namespace assim = skerry::assim;
using Exec = Kokkos::DefaultExecutionSpace;
using Ensemble = assim::Ensemble<Exec>;

constexpr int size = 40;
constexpr int members = 20;

/// to = from + dt f(at), for dx_i/dt = (x_{i+1} - x_{i-2}) x_{i-1} - x_i + 8.
static void step(const Ensemble& from, const Ensemble& at, double dt, const Ensemble& to) {
  Kokkos::parallel_for(
      "lorenz96", Kokkos::RangePolicy<Exec>(0, size * from.extent(1)), KOKKOS_LAMBDA(int k) {
        const int i = k % size;
        const int j = k / size;
        const double carried =
            (at((i + 1) % size, j) - at((i + size - 2) % size, j)) * at((i + size - 1) % size, j);
        to(i, j) = from(i, j) + dt * (carried - at(i, j) + 8);
      });
}

static void advance(const Ensemble& state, const Ensemble& midpoint) {
  for (int k = 0; k < 5; ++k) {
    step(state, state, 0.005, midpoint);
    step(state, midpoint, 0.01, state);
  }
}

int main() try {
  const skerry::Runtime runtime;  // or start Kokkos yourself
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const Ensemble truth("truth", size, 1);
  const Ensemble state("state", size, members);
  const Ensemble midpoint("midpoint", size, members);
  const auto host_truth = Kokkos::create_mirror_view(truth);
  const auto host_state = Kokkos::create_mirror_view(state);
  const Kokkos::View<assim::Position*, Exec> positions("positions", size);
  const auto host_positions = Kokkos::create_mirror_view(positions);
  for (int i = 0; i < size; ++i) {  // on a circle, about 1 apart
    host_positions(i) = {size / (2 * M_PI) * std::cos(2 * M_PI * i / size),
                         size / (2 * M_PI) * std::sin(2 * M_PI * i / size)};
    host_truth(i, 0) = 2 + 3 * normal(random);
    for (int j = 0; j < members; ++j) host_state(i, j) = 2 + 3 * normal(random);
  }
  Kokkos::deep_copy(positions, host_positions);
  Kokkos::deep_copy(truth, host_truth);
  Kokkos::deep_copy(state, host_state);

  assim::Analyser<Exec> analyser;
  double squares = 0;
  for (int cycle = 0; cycle < 400; ++cycle) {
    advance(truth, midpoint);
    advance(state, midpoint);
    Kokkos::deep_copy(host_truth, truth);
    Kokkos::deep_copy(host_state, state);
    std::vector<assim::Observation> observations;
    for (int i = 0; i < size; i += 2) {
      const double* predicted = &host_state(i, 0);
      observations.push_back({host_positions(i),
                              host_truth(i, 0) + normal(random),
                              1,
                              {predicted, predicted + members}});
      double error = -host_truth(i + 1, 0);
      for (int j = 0; j < members; ++j) error += host_state(i + 1, j) / members;
      if (cycle >= 200) squares += error * error;
    }
    analyser.letkf(Exec(), state, positions, observations, {8}, {1.08, 0});
  }
  const double error = std::sqrt(squares / (100 * size));
  std::printf("the forecast's error where nothing is observed is %.2f; the climate's is 3.6\n",
              error);
  return error < 0.7 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
