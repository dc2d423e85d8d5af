#include "support/catch.hpp"
#include "workflows/microphysics/weather.hpp"
#include "wsm5/tile.hpp"

#include <skerry/wsm5/wsm5.h>
#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/wsm5/scheme.hpp>

#include <cstring>

namespace skerry::testing::wsm5_tests {
namespace {

using wsm5::detail::Array;
using wsm5::detail::is_plane;
using Values = std::vector<std::vector<float>>;

constexpr int nx = 67;
constexpr int nz = 23;
constexpr int ny = 9;
constexpr float untouched = -777;

/// All the arrays of a call in the memory of Exec, with a halo.
template <class Exec, class Layout = Kokkos::LayoutLeft>
struct Domain {
  using Whole = Kokkos::View<float***, Layout, typename Exec::memory_space>;

  int halo;
  std::array<Whole, Array::array_count> arrays;

  explicit Domain(int halo) : halo(halo) {
    static const auto weather = workflows::make_weather(nx, nz, ny);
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
  wsm5::Air<Exec, float> air() const { return {field(6), field(7), field(8), field(9)}; }
  wsm5::Precipitation<Exec, float> ground() const {
    return {plane(10), plane(11), plane(12), plane(13), plane(14)};
  }

  Values after_steps(const Exec& exec) const {
    wsm5::Scheme<Exec, float> scheme;
    scheme.step(exec, state(), air(), ground(), 60);
    scheme.step(exec, state(), air(), ground(), 300, {field(15), field(16), field(17), field(18)});
    exec.fence();
    return values();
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
    for (int a = 0; a < Array::array_count; ++a) pointers[a] = arrays[a].data();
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

}  // namespace skerry::testing::wsm5_tests
