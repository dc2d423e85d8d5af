#pragma once

#include <skerry/core/backend.hpp>

#include <cstdint>
#include <vector>

namespace skerry::grid::detail {

/// HCGrid's HEALPix resolution for a Gaussian kernel of width `sigma` (degrees).
std::int64_t hcgrid_nside(double sigma);

/// The rows in order of their HEALPix RING index (Gorski et al. 2005), sorted on `backend`. Ties
/// keep their order, and rows without a finite position come last. For fewer than 2^32 rows.
std::vector<std::uint32_t> healpix_order(Backend backend, const std::vector<double>& lon,
                                         const std::vector<double>& lat, std::int64_t nside);

}  // namespace skerry::grid::detail
