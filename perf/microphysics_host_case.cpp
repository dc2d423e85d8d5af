#include "microphysics_domain.hpp"
#include "view_memory.hpp"

#include <skerry/wsm5/wsm5.h>

#include <cstring>

namespace skerry::perf {
namespace {

void require_success(int status) {
  if (status != 0) throw Error(skerry_wsm5_error());
}

/// Through the C interface, which is all that the Fortran module calls.
Measurement whole_call(Backend backend, const Conus& domain, bool pinned) {
  Conus::Arrays<float> host;
  domain.reset(host);
  std::array<void*, Array::array_count> pointers{};
  for (int array = 0, next = 0; array < conus_arrays; ++array) {
    if (!microphysics::is_wsm6_only(array)) pointers[next++] = host[array].data();
  }
  skerry_wsm5_arrays arrays{};
  std::memcpy(&arrays, pointers.data(), sizeof arrays);
  constexpr int low = 1 - Conus::halo;
  const skerry_wsm5_bounds bounds{low, domain.nx + Conus::halo,
                                  low, domain.ny + Conus::halo,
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
          require_success(skerry_wsm5_step(sizeof(float), &arrays, &bounds, conus_dt, nullptr));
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

std::vector<Measurement> conus_from_host(Backend backend, const Conus& domain) {
  return {whole_call(backend, domain, false), whole_call(backend, domain, true)};
}

}  // namespace skerry::perf
