#include "grid/cells.hpp"
#include "grid/streaming_gridder.hpp"

#include <skerry/core/dispatch.hpp>
#include <skerry/core/parallel.hpp>
#include <skerry/core/sort.hpp>
#include <skerry/core/transfer.hpp>

#include <cmath>

namespace skerry::grid::detail {
namespace {

/// Pixels are bounded by two families of lines; count how many of each lie west of the point.
KOKKOS_INLINE_FUNCTION std::int64_t ring_index(double lon, double lat, std::int64_t nside) {
  const double z = sincos_degrees(lat).sin;
  const double turns = wrap_longitude(lon) / 90;  // quarter turns
  const auto n = static_cast<double>(nside);
  if (math::fabs(z) <= 2.0 / 3) {
    const auto rising = static_cast<std::int64_t>(n * (0.5 + turns) - n * z * 0.75);
    const auto falling = static_cast<std::int64_t>(n * (0.5 + turns) + n * z * 0.75);
    const std::int64_t ring = nside + rising - falling;  // from 0 at z = 2/3
    const std::int64_t place = (rising + falling - nside + (ring & 1) + 1) / 2 % (4 * nside);
    return 2 * nside * (nside - 1) + ring * 4 * nside + place;
  }
  const double within = turns - math::floor(turns);
  const double from_pole = n * math::sqrt(3 * (1 - math::fabs(z)));
  const std::int64_t ring = static_cast<std::int64_t>(within * from_pole) +
                            static_cast<std::int64_t>((1 - within) * from_pole) + 1;
  const auto place = static_cast<std::int64_t>(turns * static_cast<double>(ring)) % (4 * ring);
  return place + (z > 0 ? 2 * ring * (ring - 1) : 12 * nside * nside - 2 * ring * (ring + 1));
}

template <class Exec>
std::vector<std::uint32_t> order_on(const Exec& exec, const std::vector<double>& host_lon,
                                    const std::vector<double>& host_lat, std::int64_t nside) {
  const auto lon = upload(exec, "skerry::grid::lon", host_lon);
  const auto lat = upload(exec, "skerry::grid::lat", host_lat);
  const auto nowhere = static_cast<std::uint64_t>(12 * nside * nside);
  KeySorter<Exec, std::uint64_t> sorter;
  const auto keys = sorter.new_keys(lon.size());
  par_for(
      "skerry::grid::healpix_keys", exec, lon.size(), KOKKOS_LAMBDA(std::int64_t i) {
        keys(i) =
            is_finite(lon(i)) && is_finite(lat(i)) ? ring_index(lon(i), lat(i), nside) : nowhere;
      });
  sorter.sort(exec, nowhere);
  return download(exec, sorter.indices());
}

}  // namespace

std::vector<std::uint32_t> healpix_order(Backend backend, const std::vector<double>& lon,
                                         const std::vector<double>& lat, double sigma) {
  const double wanted = std::round(std::sqrt(M_PI / 3) / (sigma / 2 * degree));
  std::int64_t nside = 1;
  while (static_cast<double>(nside) <= wanted && nside < (1 << 29)) nside *= 2;
  return with_backend(backend, [&](const auto& exec) { return order_on(exec, lon, lat, nside); });
}

}  // namespace skerry::grid::detail
