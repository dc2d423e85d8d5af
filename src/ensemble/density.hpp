#pragma once

// The depth of one layer of snow, after Anderson (1976), in the form and with the constants that
// Koren gave it for Snow-17. UEB's own density is a constant, and stays so for its heat and melt.

#include <skerry/core/math.hpp>

namespace skerry::ensemble {

/// [kg/m^3], of snow that falls at this temperature [C].
KOKKOS_INLINE_FUNCTION double fresh_density(double temperature) {
  const double warmth = clamp(temperature + 15, 0.0, 15.0);
  return 50 + 1.7 * warmth * math::sqrt(warmth);
}

struct Settling {
  double hours;
  double temperature;  ///< of the snow [C]
  bool is_wet;
};

/// The density of a layer of `swe` [m] after it has settled, under its own weight and as its
/// crystals break down (Anderson's equations 3.29 to 3.31) [kg/m^3].
KOKKOS_INLINE_FUNCTION double settled_density(double density, double swe, const Settling& during) {
  constexpr double densest = 600;  // of seasonal snow
  constexpr int substeps = 4;      // of 6 h at most, in which the density grows by a tenth or so
  // Half of the layer's water, in cm, bears on its middle.
  const double compaction = 0.01 * (100 * swe / 2) * math::exp(0.08 * during.temperature);
  const double metamorphism = (during.is_wet ? 0.02 : 0.01) * math::exp(0.04 * during.temperature);
  for (int k = 0; k < substeps && density < densest; ++k) {
    const double rate = compaction * math::exp(-0.021 * density) +
                        metamorphism * math::exp(-0.046 * positive_part(density - 200));
    density = min(density * (1 + rate * during.hours / substeps), densest);
  }
  return density;
}

/// The depth of `swe`, of which there was `earlier_swe` with `earlier_depth` before [m]. A gain is
/// fresh snow, which has had half the time to settle. A loss leaves the density as it is.
KOKKOS_INLINE_FUNCTION double depth_of(double swe, double earlier_swe, double earlier_depth,
                                       double air_temperature, const Settling& since) {
  constexpr double water = 1000;  // [kg/m^3]
  const double old = min(swe, earlier_swe);
  const double fresh = swe - old;
  double depth = 0;
  if (old > 0 && earlier_depth > 0)
    depth += water * old / settled_density(water * earlier_swe / earlier_depth, old + fresh, since);
  if (fresh > 0) {
    const Settling half{since.hours / 2, min(air_temperature, 0.0), since.is_wet};
    depth += water * fresh / settled_density(fresh_density(air_temperature), fresh, half);
  }
  return depth;
}

}  // namespace skerry::ensemble
