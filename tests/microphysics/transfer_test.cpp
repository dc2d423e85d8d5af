// The way of a host's arrays through the GPU, against the kernels on whole copies of those arrays.

#include "microphysics/gpu_runner.hpp"
#include "support/catch.hpp"

#include <skerry/wsm6/wsm6.h>
#include <skerry/core/dispatch.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

namespace skerry::testing::transfer_tests {
namespace {

namespace mp = microphysics;

/// All arrays of a call in one block, with a halo and a spare level. Showers stand in dry air, so
/// that some segments are empty, some unchanged, and some get their first cloud.
template <class Real>
struct Showers {
  static constexpr std::int64_t nz = 12, ny = 11, halo = 2;
  std::int64_t nx;
  bool has_graupel;
  std::int64_t row = nx + 2 * halo;
  std::int64_t size = row * (nz + 1) * (ny + 2 * halo);

  mp::Tile<Real> tile(Real* block) const {
    mp::Tile<Real> made{{}, nx, nz, ny, {1, row, row * (nz + 1)}, {1, 0, row}};
    for (int array = 0; array < mp::array_count; ++array) {
      if (has_graupel || !mp::is_wsm6_only(array))
        made.data[array] = block + array * size + halo * (1 + made.strides(array).j);
    }
    return made;
  }

  std::vector<Real> values() const {
    std::vector<Real> block(mp::array_count * size, -777);
    const mp::Tile<Real> made = tile(block.data());
    for (std::int64_t cell = 0; cell < nx * nz * ny; ++cell) {
      const std::int64_t i = cell % nx, k = cell / nx % nz, j = cell / nx / nz;
      const auto set = [&](int array, double value) {
        const mp::Strides& step = made.strides(array);
        if (made.data[array]) made.data[array][i + k * step.k + j * step.j] = Real(value);
      };
      const double kelvin = 290 - 4.0 * k;
      const double pascal = 1e5 * std::exp(-0.08 * k);
      const double saturated =
          380 / pascal * std::exp(17.67 * (kelvin - 273.15) / (kelvin - 29.65));
      const std::int64_t kind = (i + 7 * j) % 50;
      set(mp::pii, std::pow(pascal / 1e5, 2.0 / 7));
      set(mp::th, kelvin / std::pow(pascal / 1e5, 2.0 / 7));
      set(mp::p, pascal);
      set(mp::den, pascal / 287 / kelvin);
      set(mp::delz, 600);
      set(mp::q, saturated * (kind == 7 ? 1.05 : 0.3));
      for (int array = mp::qc; array <= mp::qg; ++array) {
        const double trace = kind == 21   ? -0.0
                             : kind == 28 ? std::numeric_limits<Real>::denorm_min()
                                          : 0;
        set(array, kind == 14 && k == 2 * array - 3 ? 1e-3 : trace);
      }
      for (const int array : {mp::rain, mp::snow, mp::graupel}) set(array, 1.0 + i + j);
    }
    return block;
  }
};

template <class Real, class Exec>
void require_same_bits(const Exec& exec, const Showers<Real>& showers, bool owns_host_threads) {
  const mp::StepOptions options{200};
  const std::vector<Real> start = showers.values();
  const auto block = upload(exec, "test::block", start);
  const mp::Tile<Real> whole = showers.tile(block.data());
  const Vector<Real, Exec> scratch("test::scratch", mp::scratch_size<Exec>(whole));
  mp::advance(exec, whole, options, span(scratch));
  const std::vector<Real> expected = download(exec, block);
  REQUIRE(expected != start);

  mp::GpuRunner<Exec, Real> runner(2 * showers.nz * showers.nx);
  for (int call = 0; call < 2; ++call) {  // the second finds the first's values in the buffers
    std::vector<Real> got = start;
    runner.run(showers.tile(got.data()), options, owns_host_threads);
    REQUIRE(std::memcmp(got.data(), expected.data(), got.size() * sizeof(Real)) == 0);
  }
}

TEST_CASE("slabs and segments change no bit, in the tile or around it", "[wsm6]") {
  FOR_EACH_BACKEND();
  const int nx = GENERATE(1, 5, 32, 77);
  const bool has_graupel = GENERATE(false, true);
  INFO("nx " << nx << ", graupel " << has_graupel);
  with_backend(backend, [&](const auto& exec) {
    require_same_bits(exec, Showers<float>{nx, has_graupel}, false);
    require_same_bits(exec, Showers<double>{nx, has_graupel}, true);
  });
}

TEST_CASE("the C interface of WSM6 names what is wrong with a call", "[wsm6]") {
  const Showers<float> showers{3, true};
  std::vector<float> block = showers.values();
  const auto arrays_without = [&](int missing) {
    mp::Tile<float> tile = showers.tile(block.data());
    tile.data[missing] = nullptr;
    skerry_wsm6_arrays arrays{};
    std::memcpy(&arrays, tile.data, sizeof arrays);
    return arrays;
  };
  const auto refuses = [](int status, const char* words) {
    return status == 2 && std::strstr(skerry_wsm6_error(), words);
  };
  const skerry_wsm6_bounds bounds{1, 7, 1, 11, 1, 13, 1, 3, 1, 11, 1, 12};
  REQUIRE(refuses(skerry_wsm6_init("serial", -1, nullptr, 2), "hail_opt"));
  REQUIRE(skerry_wsm6_init(to_string(built_backends().back()), -1, nullptr, 1) == 0);
  REQUIRE(std::strstr(skerry_wsm6_description(), "WSM6 with hail on the CPU"));
  skerry_wsm6_arrays arrays = arrays_without(mp::qg);
  arrays.graupel = arrays.graupelncv = arrays.rainprod = arrays.evapprod = nullptr;
  REQUIRE(refuses(skerry_wsm6_step(4, &arrays, &bounds, 60, nullptr, nullptr), "qg is missing"));
  arrays = arrays_without(mp::delz);
  REQUIRE(refuses(skerry_wsm6_step(4, &arrays, &bounds, 60, nullptr, nullptr), "delz is missing"));
  skerry_wsm6_radii radii{};
  skerry_wsm6_default_radii(&radii);
  radii.re_qi_bg = 4.99;
  REQUIRE(refuses(skerry_wsm6_diagnose(4, &arrays, &bounds, nullptr, &radii), "re_qi_bg"));
  REQUIRE(block == showers.values());
}

}  // namespace
}  // namespace skerry::testing::transfer_tests
