// What an ensemble does to a member's weather and pack.

#include "snow/weather.hpp"
#include "support/catch.hpp"
#include "support/table.hpp"

namespace skerry::testing::snow_tests {

using namespace snow::detail;

TEST_CASE("an analysed pack has a consistent energy", "[physics]") {
  const double soil = 1700 * 0.1 * 2.09;
  for (const Row& row : rows_of("assim/tables/energy.csv.gz")) {
    INFO(row.texts.at("case"));
    const Pack<double> before{row["energy_kj_m2"], row["swe_m"], 0.7, 0.002, 0.1, 0.2};
    const Pack<double> after = with_swe(before, row["analysed_swe_m"], 0.0, soil);
    CHECK(distance({after.swe, after.energy, after.canopy_swe},
                   {row["new_swe_m"], row["new_energy_kj_m2"], 0.002}) < 1e-9);
    const bool is_reset = (before.swe > 0) != (after.swe > 0);
    CHECK(after.surface_age + after.front + after.remembered_front ==
          (is_reset ? 0 : 0.7 + 0.1 + 0.2));
  }
  const Pack<double> on_ice = with_swe(Pack<double>{-9000, 0.2, 0, 0, 0, 0}, 0.6, 1.0, soil);
  CHECK(std::fabs(bulk_temperature(on_ice.energy, 1.6, soil) -
                  bulk_temperature(-9000.0, 1.2, soil)) < 1e-13);
}

TEST_CASE("perturbed weather stays possible, and each variable has its own noise", "[physics]") {
  Perturbations<double> perturbations;
  perturbations.choose({2, 0.5, 0.5, 100, 0.5, 0.5});
  perturbations.field_stride = 1;
  const auto with = [&](std::array<float, perturbed_count> normals) {
    Weather<double> w{0.001, -3, 2, 80000, 0.8, 0.5, 900, 0.5, 800, 0, 0, 0};
    perturbations.normals = span_at(normals.data(), normals.size());
    const int first = 0;
    perturbations.apply(w, &first, 0, &first);
    return std::vector{w.temperature, w.precipitation, w.shortwave, w.longwave, w.wind, w.humidity};
  };
  for (int k = 0; k < perturbed_count; ++k) {
    std::array<float, perturbed_count> normals = {};
    normals[k] = -6;
    for (int other = 0; other < perturbed_count; ++other)
      CHECK((with(normals)[other] < with({})[other]) == (other == k));
    CHECK((k == 0 || with(normals)[k] >= 0));
  }
  CHECK(with({0, 0, 0, 0, 0, 6})[5] == 1);
  CHECK(with({1, 0, 0, 1, 0, 0})[0] == -1);
  CHECK(with({1, 0, 0, 1, 0, 0})[3] == 800 + 360);

  double mean = 0;  // of the factor, by the midpoint rule
  for (int k = -80; k <= 80; ++k)
    mean +=
        with({0, static_cast<float>(k) / 8})[1] * std::exp(-k * k / 128.0) / std::sqrt(128 * M_PI);
  CHECK(std::fabs(mean - 0.001) < 1e-12);
}

}  // namespace skerry::testing::snow_tests
