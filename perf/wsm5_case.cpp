#include "cases.hpp"
#include "core/timers.hpp"
#include "view_memory.hpp"
#include "workflows/microphysics/weather.hpp"
#include "wsm5/tile.hpp"

#include <skerry/wsm5/wsm5.h>
#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/wsm5/scheme.hpp>

#include <cstring>

namespace skerry::perf {
namespace {

using wsm5::detail::Array;

constexpr int wsm5_steps = 10;
constexpr double dt = 72;
constexpr int used_arrays = Array::refl_10cm;

/// The size of WRF's CONUS 12 km benchmark, in WRF's memory: a halo, and one spare level.
struct Domain {
  static constexpr int halo = 5;
  int nx, nz, ny;
  std::size_t rounds;
  std::array<std::vector<float>, 10> weather = workflows::make_weather(nx, nz, ny);

  int levels(int array) const { return wsm5::detail::is_plane(array) ? 1 : nz; }
  int stored_levels(int array) const { return wsm5::detail::is_plane(array) ? 1 : nz + 1; }
  std::size_t size(int array) const {
    return std::size_t{1} * (nx + 2 * halo) * stored_levels(array) * (ny + 2 * halo);
  }

  /// Calls visit(index in memory, index in the weather).
  template <class Visit>
  void for_each_cell(int array, const Visit& visit) const {
    std::size_t cell = 0;
    for (std::size_t j = halo; j < std::size_t{1} * ny + halo; ++j) {
      for (int k = 0; k < levels(array); ++k) {
        for (int i = halo; i < nx + halo; ++i)
          visit((j * stored_levels(array) + k) * (nx + 2 * halo) + i, cell++);
      }
    }
  }

  template <class Real>
  using Arrays = std::array<std::vector<Real>, used_arrays>;

  template <class Real>
  void reset(Arrays<Real>& arrays) const {
    for (int array = 0; array < used_arrays; ++array) {
      arrays[array].assign(size(array), 0);
      if (array >= Array::rain) continue;
      for_each_cell(array, [&](std::size_t at, std::size_t cell) {
        arrays[array][at] = weather[array][cell];
      });
    }
  }

  /// The means must be those of WRF 4.7.1 in double, from which its single build is 1e-5 away.
  /// Other sizes sample the same weather at other places.
  template <class Real>
  void check(const Arrays<Real>& arrays) const {
    for (const auto& [array, expected] :
         std::initializer_list<std::pair<Array, double>>{{Array::th, 330.9739},
                                                         {Array::q, 1.862472e-3},
                                                         {Array::qc, 6.091395e-6},
                                                         {Array::qi, 4.315645e-6},
                                                         {Array::qr, 1.558708e-5},
                                                         {Array::qs, 6.481845e-5},
                                                         {Array::rain, 0.7188266},
                                                         {Array::snow, 0.06426816}}) {
      const std::vector<Real>& values = arrays[array];
      double sum = 0;
      for_each_cell(array, [&](std::size_t at, std::size_t /*cell*/) { sum += values[at]; });
      const double mean = sum / nx / ny / levels(array);
      if (std::fabs(mean / expected - 1) <= (nx == 425 ? 1e-4 : 0.05)) continue;
      throw Error(std::string("the mean of ") + wsm5::detail::name_of(array) + " is " +
                  std::to_string(mean / expected) + " times WRF's");
    }
  }

  /// Each sample is the mean of ten steps from the start. The first ten warm up.
  template <class Real, class Reset, class Step>
  Measurement time(const std::string& name, const Reset& reset, const Step& step) const {
    // The least traffic is to read the ten fields: most cells do not change.
    Measurement result{name, {}, 10.0 * nx * ny * nz * sizeof(Real)};
    for (std::size_t round = 0; round <= rounds; ++round) {
      reset();
      const Stopwatch watch;
      for (int i = 0; i < wsm5_steps; ++i) step(i + 1 == wsm5_steps);
      if (round > 0) result.seconds.push_back(watch.seconds() / wsm5_steps);
    }
    return result;
  }
};

template <class Real, class Exec>
Measurement on_device(const Exec& exec, const Domain& domain) {
  Domain::Arrays<Real> host;
  domain.reset(host);
  using Whole = Kokkos::View<Real***, Kokkos::LayoutLeft, typename Exec::memory_space>;
  std::array<Whole, used_arrays> whole;
  for (int array = 0; array < used_arrays; ++array) {
    whole[array] = Whole("perf::array", domain.nx + 2 * Domain::halo, domain.stored_levels(array),
                         domain.ny + 2 * Domain::halo);
  }
  const auto copy = [&](bool to_device) {
    for (int array = 0; array < used_arrays; ++array) {
      const Kokkos::View<Real***, Kokkos::LayoutLeft, Kokkos::HostSpace> mirror(
          host[array].data(), whole[array].layout());
      to_device ? Kokkos::deep_copy(whole[array], mirror) : Kokkos::deep_copy(mirror, whole[array]);
    }
  };
  const auto i = std::make_pair(+Domain::halo, Domain::halo + domain.nx);
  const auto j = std::make_pair(+Domain::halo, Domain::halo + domain.ny);
  const auto field = [&](Array array) {
    return Kokkos::subview(whole[array], i, std::make_pair(0, domain.nz), j);
  };
  const auto plane = [&](Array array) { return Kokkos::subview(whole[array], i, 0, j); };
  const wsm5::State<Exec, Real> state{field(Array::th), field(Array::q),  field(Array::qc),
                                      field(Array::qi), field(Array::qr), field(Array::qs)};
  const wsm5::Air<Exec, Real> air{field(Array::pii), field(Array::den), field(Array::p),
                                  field(Array::delz)};
  const wsm5::Precipitation<Exec, Real> ground{plane(Array::rain), plane(Array::rainncv),
                                               plane(Array::sr), plane(Array::snow),
                                               plane(Array::snowncv)};

  wsm5::Scheme<Exec, Real> scheme;
  Measurement result;
  const std::int64_t bytes = peak_view_bytes([&] {
    result = domain.time<Real>(
        sizeof(Real) == 4 ? "single, in place" : "double, in place", [&] { copy(true); },
        [&](bool is_last) {
          scheme.step(exec, state, air, ground, dt);
          if (is_last) exec.fence();
        });
  });
  result.memory = Memory{bytes, static_cast<std::int64_t>(result.least_bytes)};
  copy(false);
  domain.check(host);
  return result;
}

void require_success(int status) {
  if (status != 0) throw Error(skerry_wsm5_error());
}

/// Through the C interface, which is all that the Fortran module calls.
Measurement whole_call(Backend backend, const Domain& domain, bool pinned) {
  Domain::Arrays<float> host;
  domain.reset(host);
  std::array<void*, Array::array_count> pointers{};
  for (int array = 0; array < used_arrays; ++array) pointers[array] = host[array].data();
  skerry_wsm5_arrays arrays{};
  std::memcpy(&arrays, pointers.data(), sizeof arrays);
  constexpr int low = 1 - Domain::halo;
  const skerry_wsm5_bounds bounds{low, domain.nx + Domain::halo,
                                  low, domain.ny + Domain::halo,
                                  1,   domain.nz + 1,
                                  1,   domain.nx,
                                  1,   domain.ny,
                                  1,   domain.nz};
  // A change of backend frees the buffers of earlier calls, so that these count their own.
  require_success(skerry_wsm5_init(to_string(built_backends().back()), -1, nullptr));
  require_success(skerry_wsm5_init(to_string(backend), -1, nullptr));
  for (auto& array : host) {
    if (pinned) require_success(skerry_wsm5_pin(array.data(), array.size() * sizeof(float)));
  }
  Measurement result;
  const std::int64_t bytes = peak_view_bytes([&] {
    result = domain.time<float>(
        pinned ? "whole call, pinned" : "whole call", [&] { domain.reset(host); },
        [&](bool /*is_last*/) {
          require_success(skerry_wsm5_step(sizeof(float), &arrays, &bounds, dt, nullptr));
        });
  });
  result.memory = Memory{bytes, static_cast<std::int64_t>(result.least_bytes)};
  for (auto& array : host) {
    if (pinned) require_success(skerry_wsm5_unpin(array.data()));
  }
  domain.check(host);
  return result;
}

}  // namespace

std::vector<Measurement> conus_case(const Settings& settings) {
  const Domain domain{settings.scaled_side(settings.quick ? 85 : 425), 35,
                      settings.scaled_side(settings.quick ? 60 : 300), settings.runs(3)};
  std::vector<Measurement> results = with_backend(settings.backend, [&](const auto& exec) {
    return std::vector<Measurement>{on_device<float>(exec, domain),
                                    on_device<double>(exec, domain)};
  });
  if (!is_gpu_backend(settings.backend) || settings.scale > 1) return results;
  for (const bool pinned : {false, true})
    results.push_back(whole_call(settings.backend, domain, pinned));
  return results;
}

}  // namespace skerry::perf
