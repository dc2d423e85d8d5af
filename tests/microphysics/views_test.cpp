#include "microphysics/advance.hpp"
#include "support/catch.hpp"
#include "workflows/microphysics/weather.hpp"

#include <skerry/wsm5/wsm5.h>
#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/wsm5/scheme.hpp>
#include <skerry/wsm6/scheme.hpp>

#include <algorithm>
#include <cstring>

namespace skerry::testing::microphysics_tests {
namespace {

using microphysics::Array;
using microphysics::is_plane;
using Values = std::vector<std::vector<float>>;

constexpr int nx = 67;
constexpr int ny = 9;
constexpr float untouched = -777;

/// All the arrays of a call in the memory of Exec, with a halo.
template <class Exec, class Layout = Kokkos::LayoutLeft>
struct Domain {
  using Whole = Kokkos::View<float***, Layout, typename Exec::memory_space>;

  int halo;
  int nz;
  std::array<Whole, Array::array_count> arrays;

  explicit Domain(int halo, int nz = 23, bool has_traces = false) : halo(halo), nz(nz) {
    auto weather = workflows::make_weather(nx, nz, ny);
    for (std::size_t cell = 0; cell < weather[Array::qs].size(); cell += 3)
      weather[Array::qg][cell] = weather[Array::qs][cell];
    // Traces above fast hail get interfaces that rise, which lifts graupel above its top.
    for (int cell = 0; has_traces && cell < nx * nz * ny; ++cell) {
      const int above_hail = cell / nx % nz - nz / 3 - cell % nx / 8 + 1;
      weather[Array::qg][cell] = above_hail == 0 ? 5e-3F : above_hail == 1 ? 1e-12F : 0;
      weather[Array::qs][cell] = above_hail == 2 ? 1e-12F : 0;
    }
    for (int a = 0; a < Array::array_count; ++a) {
      arrays[a] = Whole("test::array", nx + 2 * halo, is_plane(a) ? 1 : nz + halo, ny + 2 * halo);
      const auto host = Kokkos::create_mirror_view(arrays[a]);
      Kokkos::deep_copy(host, untouched);
      int cell = 0;
      visit(a, host, [&](float& value) { value = a < Array::rain ? weather[a][cell++] : 1; });
      Kokkos::deep_copy(arrays[a], host);
    }
  }

  template <class View, class Visit>
  void visit(int a, const View& host, const Visit& visit) const {
    for (int j = 0; j < ny; ++j) {
      for (int k = 0; k < (is_plane(a) ? 1 : nz); ++k) {
        for (int i = 0; i < nx; ++i) visit(host(i + halo, k, j + halo));
      }
    }
  }

  wsm5::Field<Exec, float> field(int a) const {
    return Kokkos::subview(arrays[a], std::make_pair(halo, halo + nx), std::make_pair(0, nz),
                           std::make_pair(halo, halo + ny));
  }

  wsm5::Plane<Exec, float> plane(int a) const {
    return Kokkos::subview(arrays[a], std::make_pair(halo, halo + nx), 0,
                           std::make_pair(halo, halo + ny));
  }

  wsm5::State<Exec, float> state() const {
    return {field(0), field(1), field(2), field(3), field(4), field(5)};
  }
  wsm5::Air<Exec, float> air() const {
    return {field(Array::pii), field(Array::den), field(Array::p), field(Array::delz)};
  }
  wsm5::Precipitation<Exec, float> ground() const {
    return {plane(Array::rain), plane(Array::rainncv), plane(Array::sr), plane(Array::snow),
            plane(Array::snowncv)};
  }

  Values after_steps(const Exec& exec) const {
    wsm5::Scheme<Exec, float> scheme;
    scheme.step(exec, state(), air(), ground(), 60);
    scheme.step(exec, state(), air(), ground(), 300,
                {field(Array::refl_10cm), field(Array::re_cloud), field(Array::re_ice),
                 field(Array::re_snow)});
    exec.fence();
    return values();
  }

  Values after_wsm6_steps(const Exec& exec) const {
    wsm6::Scheme<Exec, float> scheme({}, wsm6::DenseIce::hail);
    const wsm6::State<Exec, float> six{field(0), field(1), field(2), field(3),
                                       field(4), field(5), field(6)};
    const wsm6::Precipitation<Exec, float> landed{
        plane(Array::rain),    plane(Array::rainncv), plane(Array::sr),        plane(Array::snow),
        plane(Array::snowncv), plane(Array::graupel), plane(Array::graupelncv)};
    scheme.step(exec, six, air(), landed, 60);
    scheme.step(exec, six, air(), landed, 300,
                {field(Array::refl_10cm), field(Array::re_cloud), field(Array::re_ice),
                 field(Array::re_snow), field(Array::rainprod), field(Array::evapprod)});
    exec.fence();
    return values();
  }

  /// Columns `first` to `last` of every row, without the last.
  microphysics::Tile<float> strip(int first, int last) const {
    const auto stride = [](const auto& view, int axis) {
      return static_cast<std::int64_t>(view.stride(axis));
    };
    const auto cube = field(Array::th);
    const auto flat = plane(Array::rain);
    microphysics::Tile<float> tile{{},
                                   last - first,
                                   nz,
                                   ny,
                                   {stride(cube, 0), stride(cube, 1), stride(cube, 2)},
                                   {stride(flat, 0), 0, stride(flat, 1)}};
    for (int a = 0; a < Array::array_count; ++a)
      tile.data[a] = (is_plane(a) ? plane(a).data() : field(a).data()) + first * tile.strides(a).i;
    return tile;
  }

  /// Requires the halos to be as they were.
  Values values() const {
    Values result(Array::array_count);
    for (int a = 0; a < Array::array_count; ++a) {
      const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), arrays[a]);
      visit(a, host, [&](float value) { result[a].push_back(value); });
      const std::size_t spared = std::count(host.data(), host.data() + host.size(), untouched);
      REQUIRE(spared + result[a].size() == host.size());
    }
    return result;
  }

  /// Through the C interface, which on a GPU gets device pointers here.
  Values after_c_steps() const {
    std::array<void*, Array::array_count> pointers{};
    for (int a = 0, next = 0; a < Array::array_count; ++a) {
      if (!microphysics::is_wsm6_only(a)) pointers[next++] = arrays[a].data();
    }
    skerry_wsm5_arrays all{};
    std::memcpy(&all, pointers.data(), sizeof all);
    const skerry_wsm5_bounds bounds{1 - halo, nx + halo, 1 - halo, ny + halo, 1, nz + halo,
                                    1,        nx,        1,        ny,        1, nz};
    for (const double dt : {60, 300}) REQUIRE(skerry_wsm5_step(4, &all, &bounds, dt, nullptr) == 0);
    return values();
  }
};

template <class Exec>
void check_layouts(const Exec& exec, Backend backend) {
  const Values compact = Domain<Exec>(0).after_steps(exec);
  CHECK(*std::max_element(compact[Array::rain].begin(), compact[Array::rain].end()) > 2);
  const SideInstance<Exec> side;
  CHECK((Domain<Exec>(3).after_steps(side.get()) == compact));
  CHECK((Domain<Exec, Kokkos::LayoutRight>(1).after_steps(exec) == compact));

  REQUIRE(skerry_wsm5_init(to_string(backend), -1, nullptr) == 0);
  CHECK((Domain<Exec>(2).after_c_steps() == compact));
  const Domain<Kokkos::DefaultHostExecutionSpace> partly_pinned(2);
  for (const int a : {Array::th, Array::den, Array::rain}) {
    REQUIRE(skerry_wsm5_pin(partly_pinned.arrays[a].data(), 4 * partly_pinned.arrays[a].size()) ==
            0);
  }
  CHECK((partly_pinned.after_c_steps() == compact));
  for (const int a : {Array::th, Array::den, Array::rain})
    REQUIRE(skerry_wsm5_unpin(partly_pinned.arrays[a].data()) == 0);
}

template <class Exec>
void advance_tile(const Exec& exec, const microphysics::Tile<float>& tile, double dt,
                  int steps = 1) {
  microphysics::StepOptions options{dt, steps};
  options.dense_ice = wsm6::DenseIce::hail;
  require_valid(tile, options);
  const Vector<float, Exec> scratch("test::scratch", microphysics::scratch_size<Exec>(tile));
  microphysics::advance(exec, tile, options, span(scratch));
  exec.fence();
}

/// The taller columns have their workspace in a GPU's main memory.
template <class Exec>
void check_tiles(const Exec& exec, int nz, bool has_traces) {
  const Values whole = Domain<Exec>(0, nz, has_traces).after_wsm6_steps(exec);
  CHECK(*std::max_element(whole[Array::graupel].begin(), whole[Array::graupel].end()) > 1.1);
  CHECK((Domain<Exec, Kokkos::LayoutRight>(1, nz, has_traces).after_wsm6_steps(exec) == whole));
  const Domain<Exec> tiled(2, nz, has_traces);
  for (const auto& [first, last] : {std::pair{0, 1}, {1, 12}, {12, 45}, {45, nx}}) {
    for (const double dt : {60, 300}) advance_tile(exec, tiled.strip(first, last), dt);
  }
  const Values got = tiled.values();
  for (int a = 0; a < Array::array_count; ++a) {
    const auto [own, wanted] = std::mismatch(got[a].begin(), got[a].end(), whole[a].begin());
    if (own == got[a].end()) continue;
    FAIL_CHECK(microphysics::name_of(a) << " of cell " << own - got[a].begin() << " differs by "
                                        << *own - *wanted << " from " << *wanted);
  }
}

/// As MPAS calls it: temperature for th, a row at a time, and the diagnostics apart.
template <class Exec>
void check_slabs(const Exec& exec) {
  const Domain<Exec> with_exner(0), without(0);
  for (const Domain<Exec>* domain : {&with_exner, &without}) {
    const auto host = [&](int a) {
      return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), domain->arrays[a]);
    };
    const auto t = host(Array::th);
    const auto exner = host(Array::pii);
    for (std::size_t cell = 0; cell < t.size(); ++cell) t.data()[cell] *= exner.data()[cell];
    Kokkos::deep_copy(domain->arrays[Array::th], t);
    Kokkos::deep_copy(domain->arrays[Array::pii], 1.0F);
  }
  advance_tile(exec, with_exner.strip(0, nx), 72);
  for (int j = 0; j < ny; ++j) {
    auto step = without.strip(0, nx).rows(j, 1);
    step.data[Array::pii] = nullptr;
    auto diagnose = step;
    std::fill(step.data + Array::refl_10cm, step.data + Array::rainprod, nullptr);
    std::fill(diagnose.data + Array::delz, diagnose.data + Array::refl_10cm, nullptr);
    advance_tile(exec, step, 72);
    advance_tile(exec, diagnose, 72, 0);
  }
  CHECK((without.values() == with_exner.values()));
}

template <class Exec>
void check_refusals(const Exec& exec) {
  const Domain<Exec> domain(1);
  const Values before = domain.values();
  wsm5::Scheme<Exec, float> scheme;
  CHECK_THROWS_WITH(scheme.step(exec, domain.state(), domain.air(), domain.ground(), 0),
                    says("time step"));
  const Domain<Exec> other(0);
  CHECK_THROWS_WITH(scheme.step(exec, domain.state(), other.air(), domain.ground(), 60),
                    says("pii has the stride 67 along k"));
  auto ground = domain.ground();
  ground.sr = {};
  CHECK_THROWS_WITH(scheme.step(exec, domain.state(), domain.air(), ground, 60),
                    says("sr has 0 elements along i"));
  const wsm6::State<Exec, float> five{domain.field(0),
                                      domain.field(1),
                                      domain.field(2),
                                      domain.field(3),
                                      domain.field(4),
                                      domain.field(5),
                                      {}};
  CHECK_THROWS_WITH(
      (wsm6::Scheme<Exec, float>().step(
          exec, five, domain.air(), {ground.rain, ground.rainncv, domain.plane(Array::sr)}, 60)),
      says("qg has 0 elements"));
  CHECK((domain.values() == before));
  wsm5::Constants constants;
  constants.dens = 0;
  CHECK_THROWS_WITH((wsm5::Scheme<Exec, float>(constants)), says("dens"));
}

}  // namespace

TEST_CASE("halos, layouts, kinds of memory and interfaces change no bit", "[wsm5]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) { check_layouts(exec, backend); });
}

TEST_CASE("tiles, layouts and a column's neighbours change no bit of WSM6", "[wsm6]") {
  FOR_EACH_BACKEND();
  const int nz = GENERATE(23, 77, 90);
  const bool has_traces = GENERATE(false, true);
  CAPTURE(nz, has_traces);
  with_backend(backend, [&](const auto& exec) { check_tiles(exec, nz, has_traces); });
}

TEST_CASE("slabs of temperature give what potential temperature does", "[wsm6]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) { check_slabs(exec); });
}

TEST_CASE("Views that do not match are refused, with nothing changed", "[wsm5]") {
  FOR_EACH_BACKEND();
  with_backend(backend, [&](const auto& exec) { check_refusals(exec); });
}

TEST_CASE("the C interface returns its errors", "[wsm5]") {
  FOR_EACH_BACKEND();
  CHECK(skerry_wsm5_init("abacus", -1, nullptr) == 2);
  CHECK_THAT(skerry_wsm5_error(), says("unknown backend 'abacus'"));
  REQUIRE(skerry_wsm5_init(to_string(backend), -1, nullptr) == 0);
  const skerry_wsm5_arrays none{};
  const auto message = [&](const skerry_wsm5_bounds& bounds) {
    return skerry_wsm5_step(8, &none, &bounds, 60, nullptr) == 2 ? skerry_wsm5_error() : "accepted";
  };
  CHECK_THAT(message({1, 4, 1, 4, 1, 9, 1, 4, 1, 5, 1, 8}),
             says("j bounds, 1:5, are outside the memory's, 1:4"));
  CHECK_THAT(message({1, 4, 1, 4, 1, 9, 1, 4, 1, 4, 1, 1}), says("got 1"));
  CHECK_THAT(message({1, 4, 1, 4, 1, 9, 1, 4, 1, 4, 1, 8}), says("th is missing"));
  CHECK_THAT(message({1, 4, 1, 4, 1, 9, 3, 2, 1, 4, 1, 8}), says("accepted"));  // an empty tile
}

}  // namespace skerry::testing::microphysics_tests
