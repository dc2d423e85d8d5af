#include "microphysics_domain.hpp"
#include "view_memory.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/launch.hpp>
#include <skerry/wsm6/scheme.hpp>

namespace skerry::perf {
namespace {

template <class Real, class Exec>
Measurement on_device(const Exec& exec, const Conus& domain, bool has_graupel) {
  Conus::Arrays<Real> host;
  domain.reset(host);
  using Whole = Kokkos::View<Real***, Kokkos::LayoutLeft, typename Exec::memory_space>;
  std::array<Whole, conus_arrays> whole;
  for (int array = 0; array < conus_arrays; ++array) {
    whole[array] = Whole("perf::array", domain.nx + 2 * Conus::halo, domain.stored_levels(array),
                         domain.ny + 2 * Conus::halo);
  }
  const auto copy = [&](bool to_device) {
    for (int array = 0; array < conus_arrays; ++array) {
      const Kokkos::View<Real***, Kokkos::LayoutLeft, Kokkos::HostSpace> mirror(
          host[array].data(), whole[array].layout());
      to_device ? Kokkos::deep_copy(whole[array], mirror) : Kokkos::deep_copy(mirror, whole[array]);
    }
  };
  const auto i = std::make_pair(+Conus::halo, Conus::halo + domain.nx);
  const auto j = std::make_pair(+Conus::halo, Conus::halo + domain.ny);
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

  const wsm6::State<Exec, Real> six{state.th, state.q,  state.qc,        state.qi,
                                    state.qr, state.qs, field(Array::qg)};
  const wsm6::Precipitation<Exec, Real> landed{
      ground.rain,           ground.rainncv,          ground.sr, ground.snow, ground.snowncv,
      plane(Array::graupel), plane(Array::graupelncv)};

  wsm5::Scheme<Exec, Real> without_graupel;
  wsm6::Scheme<Exec, Real> with_graupel;
  const std::string name = std::string(has_graupel ? "WSM6, " : "") +
                           (sizeof(Real) == 4 ? "single" : "double") + ", in place";
  Measurement result;
  const std::int64_t bytes = peak_view_bytes([&] {
    result = domain.time<Real>(
        name, [&] { copy(true); },
        [&](bool is_last) {
          has_graupel ? with_graupel.step(exec, six, air, landed, conus_dt)
                      : without_graupel.step(exec, state, air, ground, conus_dt);
          if (is_last) exec.fence();
        },
        has_graupel ? 11 : 10);
  });
  result.memory = Memory{bytes, static_cast<std::int64_t>(result.least_bytes)};
  copy(false);
  domain.check(host, has_graupel);
  return result;
}

}  // namespace

std::vector<Measurement> conus_case(const Settings& settings) {
  const Conus domain{settings.scaled_side(settings.quick ? 85 : 425), 35,
                     settings.scaled_side(settings.quick ? 60 : 300), settings.runs(3)};
  std::vector<Measurement> results = with_backend(settings.backend, [&](const auto& exec) {
    return std::vector<Measurement>{
        on_device<float>(exec, domain, false), on_device<double>(exec, domain, false),
        on_device<float>(exec, domain, true), on_device<double>(exec, domain, true)};
  });
  if (!is_gpu_backend(settings.backend) || settings.scale > 1) return results;
  for (const Measurement& call : conus_from_host(settings.backend, domain)) results.push_back(call);
  return results;
}

}  // namespace skerry::perf
