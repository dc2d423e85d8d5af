#include "assim/on_backend.hpp"

#include "assim/noise.hpp"

#include <skerry/assim/analyser.hpp>
#include <skerry/core/dispatch.hpp>

namespace skerry::testing {
namespace {

/// Calls change(exec, analyser, state, positions), and returns the state.
template <class Change>
std::vector<double> changed(Backend backend, const FilterProblem& problem, const Change& change) {
  return with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    const auto state = upload(exec, "test::state", problem.state);
    const auto positions = upload(exec, "test::positions", problem.positions);
    assim::Analyser<Exec> analyser;
    change(exec, analyser,
           assim::Ensemble<Exec>(state.data(), state.size() / problem.members, problem.members),
           positions);
    return download(exec, state);
  });
}

struct Draw {
  std::uint64_t seed;
  Counter counter;
  Span<double> to;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t kind) const {
    const RandomPair pair =
        kind == 0 ? uniform_pair(seed, counter) : assim::detail::normal_pair(seed, counter);
    to[2 * kind] = pair.first;
    to[2 * kind + 1] = pair.second;
  }
};

}  // namespace

std::vector<double> letkf(Backend backend, const FilterProblem& p) {
  return changed(
      backend, p, [&](const auto& exec, auto& analyser, const auto& state, const auto& positions) {
        analyser.letkf(exec, state, positions, p.observations, p.localisation, p.spreading);
      });
}

std::vector<double> letkf_by_block(Backend backend, const FilterProblem& p,
                                   const std::vector<std::vector<assim::Observation>>& blocks) {
  return changed(
      backend, p, [&](const auto& exec, auto& analyser, const auto& state, const auto& positions) {
        analyser.letkf_by_block(exec, state, positions, blocks, p.localisation, p.spreading);
      });
}

std::vector<double> enkf(Backend backend, const FilterProblem& p,
                         const std::vector<double>& normals) {
  return changed(backend, p, [&](const auto& exec, auto& analyser, const auto& state, const auto&) {
    analyser.enkf(exec, state, p.observations, normals, p.spreading);
  });
}

Resampled weigh_and_resample(Backend backend, const FilterProblem& p, double offset) {
  Resampled result;
  result.weights =
      changed(backend, p,
              [&](const auto& exec, auto& analyser, const auto& weights, const auto& positions) {
                analyser.weigh(exec, weights, positions, p.observations, p.localisation);
                const assim::Parents<std::decay_t<decltype(exec)>> parents(
                    "test::parents", weights.extent(0), weights.extent(1));
                analyser.resample(exec, weights, offset, parents);
                result.parents = download(exec, flat(parents));
              });
  return result;
}

template <class Real>
std::vector<double> noise(Backend backend, const assim::detail::NoiseModel& law,
                          const std::vector<assim::Position>& places, int steps, int batch) {
  return with_backend(backend, [&](const auto& exec) {
    using Exec = std::decay_t<decltype(exec)>;
    assim::detail::Waves<Exec, Real> waves(exec, law, batch);
    const auto positions = upload(exec, "test::positions", places);
    assim::detail::NoiseField<Exec, Real> field(exec, waves, positions);
    const int width = law.fields() * law.members;
    std::vector<double> all;
    std::vector<Real> values;
    for (int step = 0; step < steps; ++step) {
      if (step % batch == 0) {
        waves.draw(exec, step, min(batch, steps - step), step == 0);
        field.evaluate(exec, waves);
        values = download(exec, field.values());
      }
      for (std::size_t place = 0; place < places.size(); ++place) {
        const Real* own = &values[place * field.stride() + step % batch * width];
        all.insert(all.end(), own, own + width);
      }
    }
    return all;
  });
}

template std::vector<double> noise<float>(Backend, const assim::detail::NoiseModel&,
                                          const std::vector<assim::Position>&, int, int);
template std::vector<double> noise<double>(Backend, const assim::detail::NoiseModel&,
                                           const std::vector<assim::Position>&, int, int);

std::vector<double> random_numbers(Backend backend, std::uint64_t seed, Counter counter) {
  return with_backend(backend, [&](const auto& exec) {
    const auto numbers = zeros<double>(exec, "test::numbers", 4);
    Kokkos::parallel_for("test::draw", range(exec, 2), Draw{seed, counter, numbers});
    return download(exec, numbers);
  });
}

}  // namespace skerry::testing
