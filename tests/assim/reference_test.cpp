// Against tables from a separate NumPy program, which have 15 digits.

#include "assim/on_backend.hpp"
#include "assim/scores.hpp"
#include "assim/statistics.hpp"
#include "assim/tables.hpp"
#include "support/catch.hpp"
#include "support/table.hpp"

#include <fmt/format.h>

namespace skerry::testing::assim_tests {
namespace {

std::vector<Row> table(const std::string& name) { return rows_of("assim/" + name + ".csv.gz"); }

std::vector<double> members_in(const std::vector<Row>& rows) {
  std::vector<double> all;
  for (const Row& row : rows) {
    for (const double value : row.members()) all.push_back(value);
  }
  return all;
}

assim::Position position_of(const Row& row) {
  return row.texts.count("x_km") != 0
             ? assim::Position{row["x_km"], row["y_km"], row["elevation_m"]}
             : assim::Position{};
}

FilterProblem observed(const std::string& name, double alpha = 1) {
  FilterProblem problem;
  for (const Row& row : table(name + "/obs"))
    problem.observations.push_back(
        {position_of(row), row["value"], row["sigma"] * std::sqrt(alpha), row.members()});
  problem.members = static_cast<int>(problem.observations[0].predicted.size());
  return problem;
}

void check_kalman(Backend backend, const Row& settings) {
  const std::string& name = settings.texts.at("case");
  FilterProblem problem = observed(name, settings["alpha"]);
  problem.state = members_in(table(name + "/prior"));
  for (const Row& row : table(name + "/prior")) problem.positions.push_back(position_of(row));
  problem.localisation = {std::fmin(settings["radius_km"], HUGE_VAL),
                          std::fmin(settings["vertical_m"], HUGE_VAL)};
  problem.spreading = {settings["inflation"], settings["rtps"]};
  const std::vector<double> expected = members_in(table(name + "/posterior"));
  const double tolerance =
      name == "etkf_twin_stations" ? 1e-7 : 1e-9;  // that one is ill-conditioned
  if (settings.texts.at("method") == "enkf") {
    CHECK(distance(enkf(backend, problem, members_in(table(name + "/noise"))), expected) <
          tolerance);
    return;
  }
  CHECK(distance(letkf(backend, problem), expected) < tolerance);
  problem.localisation.radius =
      std::fmin(problem.localisation.radius, 1e12);  // the ETKF by the local kernel
  CHECK(distance(letkf(backend, problem), expected) < tolerance);
}

void check_particles(Backend backend, const std::string& name) {
  FilterProblem problem = observed(name);
  for (const Row& row : table(name + "/prior")) problem.state.push_back(row["weight"]);
  const Resampled got = weigh_and_resample(backend, problem, table(name + "/prior")[0]["offset"]);
  const std::vector<Row> expected = table(name + "/posterior");
  for (int j = 0; j < problem.members; ++j) {
    CHECK(std::fabs(got.weights[j] - expected[j]["weight"]) < 1e-12);
    CHECK(got.parents[j] == expected[j]["parent"]);
  }
  CHECK(std::fabs(assim::detail::effective_size(got.weights.data(), problem.members) -
                  expected[0]["ess"]) < 1e-10);
}

}  // namespace

TEST_CASE("the analyses equal the reference cases", "[assim]") {
  FOR_EACH_BACKEND();
  const std::vector<Row> cases = rows_of("assim/cases.tsv");
  REQUIRE(cases.size() == 18);
  for (const Row& settings : cases) {
    INFO(settings.texts.at("case"));
    settings.texts.at("method") == "particle" ? check_particles(backend, settings.texts.at("case"))
                                              : check_kalman(backend, settings);
  }
}

TEST_CASE("the random numbers are Philox's", "[assim]") {
  FOR_EACH_BACKEND();
  for (const Row& row : table("tables/random")) {
    const auto word = [&](const char* name) { return static_cast<std::uint32_t>(row[name]); };
    const std::uint64_t seed = std::stoull(row.texts.at("seed"));
    const Counter counter{word("index"), word("member"), word("step"), word("stream")};
    const Counter words = philox(seed, counter);
    CHECK(fmt::format("{:08x} {:08x} {:08x} {:08x}", words.index, words.member, words.step,
                      words.stream) == row.texts.at("words"));
    const std::vector<double> got = random_numbers(backend, seed, counter);
    CHECK((got[0] == row["u1"] && got[1] == row["u2"]));
    CHECK(distance({got[2], got[3]}, {row["z1"], row["z2"]}) < 1e-13);
  }
}

TEST_CASE("the noise equals the reference field", "[assim]") {
  FOR_EACH_BACKEND();
  const std::vector<Row> rows = table("tables/field");
  assim::detail::NoiseModel law{42, 1, 256, 30, std::exp(-1.0 / 24), {0}, {}};
  std::vector<assim::Position> places;
  int steps = 0;
  for (const Row& row : rows) {
    places.push_back({row["x_km"], row["y_km"]});
    law.members = max(law.members, 1 + static_cast<int>(row["member"]));
    steps = max(steps, 1 + static_cast<int>(row["step"]));
  }
  const std::vector<double> exact = noise<double>(backend, law, places, steps, 5);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto at = (static_cast<std::size_t>(rows[k]["step"]) * rows.size() + k) * law.members +
                    static_cast<std::size_t>(rows[k]["member"]);
    CHECK(std::fabs(exact[at] - rows[k]["z"]) < 1e-10);  // phases reach thousands of radians
  }
  CHECK(distance(noise<float>(backend, law, places, steps, 5), exact) < 1e-5);  // 512 roundings
}

TEST_CASE("the taper and the scores equal their tables", "[assim]") {
  for (const Row& row : table("tables/gaspari_cohn")) {
    CHECK(std::fabs(assim::detail::gaspari_cohn(row["distance_km"], row["radius_km"]) -
                    row["weight"]) < 1e-14);
  }
  assim::detail::Score score;
  for (const Row& row : table("tables/scores_rows")) {
    const assim::detail::Distribution members(row.members());
    CHECK(std::fabs(members.crps(row["observed"]) - row["crps"]) < 1e-11);
    CHECK(members.rank(row["observed"], 0.5) == row["rank"]);
    score.add(members, row["observed"]);
  }
  std::vector<double> expected;
  for (const Row& row : table("tables/scores_total")) expected.push_back(row["value"]);
  CHECK(
      distance({score.bias(), score.rmse(), score.spread(), score.crps(), score.nse(), score.kge()},
               expected) < 1e-11);
}

}  // namespace skerry::testing::assim_tests
