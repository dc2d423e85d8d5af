#include "assim/on_backend.hpp"
#include "assim/scores.hpp"
#include "assim/tables.hpp"
#include "support/backends.hpp"
#include "support/table.hpp"

#include <skerry/core/error.hpp>
#include <skerry/core/random.hpp>

#include <Eigen/Eigenvalues>

namespace skerry::testing::assim_tests {
namespace {

/// Members that share a few patterns, as those of a model do.
FilterProblem random_problem(int rows, int observations, int members, double sigma = 3) {
  const RandomSequence random(rows + 1000 * observations + members);
  std::int64_t drawn = 1 << 20;
  const auto place = [&] {
    return assim::Position{100 * random.uniform(++drawn), 100 * random.uniform(++drawn),
                           900 * random.uniform(++drawn)};
  };
  const auto values_at = [&](const assim::Position& at) {
    std::vector<double> values(members);
    for (int j = 0; j < members; ++j)
      values[j] = 200 + 20 * random.normal(j) + at.x / 5 * random.normal(members + j) +
                  random.normal(++drawn);
    return values;
  };
  FilterProblem problem{members, {}, {}, {}, {70, 1500}, {1.1, 0.4}};
  for (int row = 0; row < rows; ++row) {
    for (const double value : values_at(problem.positions.emplace_back(place())))
      problem.state.push_back(value);
  }
  for (int k = 0; k < observations; ++k) {
    const assim::Position at = place();
    problem.observations.push_back({at, 215 + random.normal(++drawn), sigma, values_at(at)});
  }
  return problem;
}

/// Hunt et al.'s (2007) equations as they stand, in the members' space.
std::vector<double> direct_letkf(const FilterProblem& p) {
  const int n = p.members;
  std::vector<double> result = p.state;
  for (std::size_t row = 0; row < p.positions.size(); ++row) {
    Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(n, n) * (n - 1) / p.spreading.inflation;
    Eigen::VectorXd pull = Eigen::VectorXd::Zero(n);
    double weights = 0;
    for (const assim::Observation& o : p.observations) {
      const double weight =
          assim::detail::taper(p.positions[row], o.position, p.localisation) / squared(o.sigma);
      const Eigen::Map<const Eigen::VectorXd> predicted(o.predicted.data(), n);
      const Eigen::VectorXd y = predicted.array() - predicted.mean();
      precision += weight * y * y.transpose();
      pull += weight * (o.value - predicted.mean()) * y;
      weights += weight;
    }
    if (weights == 0) continue;
    Eigen::Map<Eigen::VectorXd> x(&result[row * n], n);
    const Eigen::VectorXd prior = x.array() - x.mean();
    const Eigen::MatrixXd root =
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(precision).operatorInverseSqrt();
    const Eigen::VectorXd after = std::sqrt(n - 1) * (root * prior);
    x = x.mean() + (root * prior).dot(root * pull) +
        after.array() * (1 + p.spreading.relaxation * (prior.norm() / after.norm() - 1));
  }
  return result;
}

double correlation(const std::vector<double>& values, std::size_t a, std::size_t b, int members) {
  double sum = 0;
  for (int j = 0; j < members; ++j) sum += values[a * members + j] * values[b * members + j];
  return sum / members;
}

}  // namespace

TEST_CASE("the LETKF equals its equations at any size", "[assim]") {
  FOR_EACH_BACKEND();
  for (const auto& [rows, observations, members] : std::vector<std::array<int, 3>>{
           {0, 3, 5}, {1, 1, 2}, {5, 0, 4}, {129, 20, 50}, {33, 60, 7}, {9, 12, 12}, {3, 9, 130}}) {
    CAPTURE(rows, observations, members);
    FilterProblem problem = random_problem(rows, observations, members);
    CHECK(distance(letkf(backend, problem), direct_letkf(problem)) < 1e-9);
    problem.localisation = {};
    CHECK(distance(letkf(backend, problem), direct_letkf(problem)) < 1e-9);
  }
}

TEST_CASE("the LETKF equals its equations at any weight and spacing of observations", "[assim]") {
  FOR_EACH_BACKEND();
  // The errors call for 8 to 64 nodes. Many observations lie in a strip that few rows see whole.
  const double sigma = GENERATE(300.0, 30.0, 1.0, 0.03);
  for (const auto& [observations, members, radius] :
       std::vector<std::array<int, 3>>{{6, 9, 70}, {30, 9, 70}, {250, 16, 14}, {80, 70, 200}}) {
    CAPTURE(sigma, observations, members);
    FilterProblem problem = random_problem(11, observations, members, sigma);
    problem.localisation.radius = radius;
    // The equations' own rounding grows with the matrix.
    CHECK(distance(letkf(backend, problem), direct_letkf(problem)) <
          max(1e-9, 1e-9 / squared(sigma)));
  }
}

TEST_CASE("blocks of rows get the bits of separate filters", "[assim]") {
  FOR_EACH_BACKEND();
  FilterProblem problem = random_problem(15, 12, 10);
  if (GENERATE(false, true)) problem.localisation = {};
  const std::vector<assim::Observation> all = problem.observations;
  const std::vector<std::vector<assim::Observation>> blocks = {
      {all.begin(), all.begin() + 4}, {}, all};
  std::vector<double> expected;
  for (const auto& block : blocks) {
    problem.observations = block;
    const std::vector<double> alone = letkf(backend, problem);
    expected.insert(expected.end(), &alone[expected.size()], alone.data() + expected.size() + 50);
  }
  CHECK(letkf_by_block(backend, problem, blocks) == expected);
  CHECK(expected != problem.state);
  CHECK_THROWS_AS(letkf_by_block(backend, problem, {all, all}), InputError);
}

TEST_CASE("each filter agrees with Serial in every row and member", "[assim]") {
  FOR_EACH_BACKEND();
  const Backend serial = reference_backend();
  // Fused multiply-adds change a few roundings, in systems whose condition is at most 1e4.
  constexpr double tolerance = 1e-10;
  for (const auto& [rows, observations, members] :
       std::vector<std::array<int, 3>>{{0, 3, 5}, {1, 1, 2}, {131, 9, 33}, {67, 41, 7}}) {
    CAPTURE(rows, observations, members);
    FilterProblem problem = random_problem(rows, observations, members);
    check_each(letkf(backend, problem), letkf(serial, problem), tolerance);

    FilterProblem particles = problem;
    particles.state.assign(problem.state.size(), 1.0 / members);
    for (assim::Observation& observation : particles.observations) observation.sigma = 40;
    const Resampled got = weigh_and_resample(backend, particles, 0.37);
    const Resampled expected = weigh_and_resample(serial, particles, 0.37);
    check_each(got.weights, expected.weights, tolerance);
    CHECK(got.parents == expected.parents);

    problem.localisation = {};
    check_each(letkf(backend, problem), letkf(serial, problem), tolerance);
    std::vector<double> normals(observations * members);
    for (int k = 0; k < observations * members; ++k) normals[k] = RandomSequence(5).normal(k);
    check_each(enkf(backend, problem, normals), enkf(serial, problem, normals), tolerance);
  }
}

TEST_CASE("the noise agrees with Serial at every place, step and member", "[assim]") {
  FOR_EACH_BACKEND();
  const assim::detail::NoiseModel model{3, 11, 64, 30, 0.9, {0, 3}, {1, 0, 0.6, 0.8}};
  const auto places = random_problem(GENERATE(0, 1, 131), 0, 2).positions;
  // A wave's phase reaches 1e3, and a sum of 128 floats may round as often.
  check_each(noise<double>(backend, model, places, 5, 3),
             noise<double>(reference_backend(), model, places, 5, 3), 1e-11);
  check_each(noise<float>(backend, model, places, 5, 3),
             noise<float>(reference_backend(), model, places, 5, 3), 1e-5);
}

TEST_CASE("nearly exact observations keep the LETKF accurate", "[assim]") {
  FOR_EACH_BACKEND();
  const FilterProblem problem = random_problem(20, GENERATE(6, 40), 16, 1e-3);
  CHECK(distance(letkf(backend, problem), direct_letkf(problem)) <
        1e-3);  // a condition of 1e10 in both
}

TEST_CASE("many stations without snow change nothing", "[assim]") {
  FOR_EACH_BACKEND();
  FilterProblem problem = random_problem(4, GENERATE(9, 300), 20, 1e-3);
  problem.spreading.inflation = 1;
  for (assim::Observation& observation : problem.observations) observation.predicted.assign(20, 0);
  CHECK(letkf(backend, problem) == problem.state);
  CHECK(enkf(backend, problem, std::vector<double>(problem.observations.size() * 20, 1)) ==
        problem.state);
  problem.localisation = {};
  CHECK(letkf(backend, problem) == problem.state);
}

TEST_CASE("a row is weighed by the observations that reach it", "[assim]") {
  FOR_EACH_BACKEND();
  const FilterProblem problem{2,
                              {0.5, 0.5, 0.5, 0.5, 0.25, 0.75},
                              {{0, 0}, {10, 0}, {20, 0}},
                              {{{0, 0}, 1, 1, {1, 3}}},
                              {20},
                              {}};
  const Resampled got = weigh_and_resample(backend, problem, 0.9);
  const double near = 1 / (1 + std::exp(-2.0));
  const double far = 1 / (1 + std::exp(-2 * 5.0 / 24));
  CHECK(distance(got.weights, {near, 1 - near, far, 1 - far, 0.25, 0.75}) < 1e-15);
  CHECK(got.parents == std::vector{0, 1, 0, 1, 1, 1});
}

TEST_CASE("wrong arguments of an analysis are named", "[assim]") {
  FOR_EACH_BACKEND();
  const auto with = [&](const auto& change) {
    FilterProblem problem = random_problem(3, 2, 4);
    change(problem);
    return letkf(backend, problem);
  };
  CHECK_THROWS_WITH(with([](FilterProblem& p) { p.observations[1].sigma = 0; }),
                    says("observation 1: sigma is 0"));
  CHECK_THROWS_WITH(with([](FilterProblem& p) { p.observations[0].predicted.pop_back(); }),
                    says("3 predictions for 4 members"));
  CHECK_THROWS_WITH(with([](FilterProblem& p) { p.observations[0].predicted[2] = NAN; }),
                    says("not finite"));
  CHECK_THROWS_WITH(with([](FilterProblem& p) { p.positions.pop_back(); }),
                    says("2 positions for 3 rows"));
  CHECK_THROWS_WITH(with([](FilterProblem& p) { p.spreading.inflation = 0.9; }),
                    says("inflation is 0.9"));
  CHECK_THROWS_WITH(with([](FilterProblem& p) { p.localisation.radius = -1; }),
                    says("must be positive"));
}

TEST_CASE("the noise has the correlations asked for, in space, in time and between fields",
          "[assim]") {
  FOR_EACH_BACKEND();
  constexpr int members = 3000;
  constexpr double tolerance = 0.08;  // three standard errors, and the waves' own
  const std::vector<double> mixing =
      assim::detail::cholesky_factor({1, -0.8, 0, -0.8, 1, 0, 0, 0, 1}, 3);
  const std::vector<double> z = noise<float>(backend, {7, members, 256, 30, 0.6, {1, 2, 5}, mixing},
                                             {{3, 4}, {21, 28}}, 2, 2);
  for (std::size_t line = 0; line < 12; ++line)
    CHECK(std::fabs(correlation(z, line, line, members) - 1) < tolerance);
  CHECK(std::fabs(correlation(z, 0, 1, members) + 0.8) < tolerance);
  CHECK(std::fabs(correlation(z, 0, 2, members)) < tolerance);
  CHECK(std::fabs(correlation(z, 2, 5, members) - std::exp(-1.0)) < tolerance);
  CHECK(std::fabs(correlation(z, 1, 7, members) - 0.6) < tolerance);
}

TEST_CASE("the noise at a place does not depend on other places or on batches", "[assim]") {
  FOR_EACH_BACKEND();
  const assim::detail::NoiseModel law{3, 11, 32, 30, 0.9, {0, 3}, {}};
  const std::vector<assim::Position> places = random_problem(131, 0, 2).positions;
  const std::vector<double> all = noise<float>(backend, law, places, 7, 7);
  CHECK(noise<float>(backend, law, places, 7, 3) == all);
  const std::vector<double> alone = noise<float>(backend, law, {places.back()}, 7, 1);
  CHECK(std::equal(alone.end() - 22, alone.end(), all.end() - 22));
}

TEST_CASE("weights count as copies in a distribution", "[assim]") {
  const assim::detail::Distribution weighted({4, 1, 9}, {0.5, 0.25, 0.25});
  const assim::detail::Distribution copied({4, 4, 1, 9});
  CHECK(distance({weighted.mean(), weighted.crps(3), weighted.quantile(0.5)},
                 {copied.mean(), copied.crps(3), 4}) < 1e-14);
  CHECK(distance(
            {copied.quantile(0), copied.quantile(0.05), copied.quantile(0.95), copied.quantile(1)},
            {1, 1.45, 8.25, 9}) < 1e-14);
  CHECK(std::vector{copied.rank(4, 0), copied.rank(4, 0.5), copied.rank(4, 0.99)} ==
        std::vector{1, 2, 3});
}

}  // namespace skerry::testing::assim_tests
