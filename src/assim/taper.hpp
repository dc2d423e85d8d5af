#pragma once

#include <skerry/assim/observation.hpp>
#include <skerry/core/arithmetic.hpp>

namespace skerry::assim::detail {

/// Gaspari & Cohn (1999), equation 4.10, for a weight that reaches zero at `radius`.
SKERRY_ANYWHERE double gaspari_cohn(double distance, double radius) {
  const double r = 2 * distance / radius;
  if (r <= 1) return 1 + r * r * (-5.0 / 3 + r * (5.0 / 8 + r * (0.5 - r / 4)));
  // In factors, so that rounding cannot make it negative.
  return r < 2 ? squared(squared(2 - r)) * (r * (r + 2) - 0.5) / (12 * r) : 0;
}

SKERRY_ANYWHERE double taper(const Position& a, const Position& b, const Localisation& within) {
  return gaspari_cohn(std::sqrt(squared(a.x - b.x) + squared(a.y - b.y)), within.radius) *
         gaspari_cohn(std::fabs(a.elevation - b.elevation), within.vertical);
}

inline bool is_global(const Localisation& within) {
  return std::isinf(within.radius) && std::isinf(within.vertical);
}

}  // namespace skerry::assim::detail
