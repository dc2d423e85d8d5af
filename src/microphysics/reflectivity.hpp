#pragma once

// Rayleigh reflectivity factors at 10 cm [m^6/m^3], in double since the seventh powers underflow.

#include "microphysics/processes.hpp"
#include "microphysics/team.hpp"

namespace skerry::microphysics {

using Complex = Kokkos::complex<double>;

/// What a species that is absent counts for.
inline constexpr double min_reflectivity = 1e-22;

/// WRF's reflectivity code works out an air density of its own.
KOKKOS_INLINE_FUNCTION double radar_air_density(double t, double pressure, double vapour) {
  return 0.622 * pressure / (287 * t * (max(vapour, 1e-10) + 0.622));
}

/// And its own intercept for snow.
KOKKOS_INLINE_FUNCTION double radar_snow_intercept(const Scatterers& flakes, double t) {
  return min(1e11, flakes.intercept * inline_exp(0.12 * max(273.15 - t, 0.001)));
}

/// An exponential size distribution.
struct Echo {
  double intercept, rslope;

  KOKKOS_INLINE_FUNCTION static Echo of(double mass, double density, double intercept) {
    return {intercept, math::sqrt(math::sqrt(mass / (M_PI * density * intercept)))};
  }

  KOKKOS_INLINE_FUNCTION double sixth_moment() const {
    const double square = rslope * rslope;
    return 720 * intercept * square * square * square * rslope;
  }
};

KOKKOS_INLINE_FUNCTION double dry_reflectivity(const Scatterers& kind, const Echo& sizes) {
  return 0.176 / 0.93 * squared(kind.density / 900) * sizes.sixth_moment();
}

/// Maxwell Garnett's permittivity of a `matrix` that holds a `share` of spheroids.
KOKKOS_INLINE_FUNCTION Complex maxwell_garnett(Complex matrix, Complex inclusion, double share) {
  const Complex ratio = inclusion / matrix;
  const Complex log_ratio(math::log(Kokkos::abs(ratio)), ::atan2(ratio.imag(), ratio.real()));
  const Complex contrast = inclusion - matrix;
  const Complex beta = 2.0 * matrix / contrast * (inclusion / contrast * log_ratio - 1.0);
  return ((1 - share) * matrix + share * beta * inclusion) / ((1 - share) + share * beta);
}

/// The bright band: snow or graupel of which the share `melted` is water, most of it on the
/// outside.
KOKKOS_INLINE_FUNCTION double wet_reflectivity(const Scatterers& kind, const Echo& sizes,
                                               double melted) {
  const Complex water(79.7719901874039, -25.089653400222755);  // at 0 C; Ray (1972)
  const Complex ice(3.1884, -4.8156773328384306e-4);           // Maetzler (1998)
  constexpr double water_factor = 0.93416865411020955;
  const double outside = 0.9 + 0.1 * melted;
  const bool is_porous = melted <= (900 - kind.density) / (900 * outside - 0.1 * kind.density);
  const double ice_volume = (1 - melted) / 900;  // each for a kilogram
  const double solid_volume = ice_volume + melted / 1000;
  const double volume = is_porous ? (1 - outside * melted) / kind.density : solid_volume;
  const Complex particle = maxwell_garnett(maxwell_garnett(water, ice, ice_volume / solid_volume),
                                           1.0, 1 - solid_volume / volume);
  const double factor = Kokkos::abs((particle - 1.0) / (particle + 2.0)) * kind.density * volume;
  const double slope = 1 / sizes.rslope;
  PerLane<double, 4> parts = {};
  SKERRY_KEEP_LOOP
  for (int j = 0; j < Scatterers::bins; j += 4) {
    for_each_lane<4>(
        [&](int l) { parts[l] += kind.weight[j + l] * inline_exp(-kind.diameter[j + l] * slope); });
  }
  return factor * factor / water_factor * sizes.intercept *
         (parts[0] + parts[1] + parts[2] + parts[3]);
}

template <class Real>
struct Reflectivity {
  static constexpr bool needs_workspace = false;

  TileViews<Real> tile;
  RadarCoefficients radar;

  /// The lowest layer of unmelted snow and graupel, with their masses [kg/m^3].
  struct MeltingLevel {
    int k = -1;  ///< 0 if the column has none, and -1 until it is needed
    double snow = 0, graupel = 0;
  };

  template <class Team, int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team,
                                              const Columns<Lanes>& columns) const {
    for (int l = columns.first; l < columns.count; ++l) {
      const Columns<1> column{columns.i + l, columns.j, 1};
      MeltingLevel melting;
      for_each_level(team, {0, static_cast<int>(tile.nz) - 1}, [&](int k) {
        tile.data[refl_10cm][column.at(tile.field, k)] =
            static_cast<Real>(in_dbz(column, k, melting));
      });
    }
  }

  /// The mixing ratio, or 0 if there is next to none.
  KOKKOS_FORCEINLINE_FUNCTION double amount(int array, const Columns<1>& column, int k) const {
    const Real ratio = tile.has(array) ? tile.data[array][column.at(tile.field, k)] : 0;
    return is_precipitation(ratio) ? ratio : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION double air_density(const Columns<1>& column, int k) const {
    const std::int64_t at = column.at(tile.field, k);
    return radar_air_density(load_temperature(tile, column, k)[0], tile.data[p][at],
                             tile.data[q][at]);
  }

  /// It lies on the highest warm, rainy layer that has snow or graupel above it.
  KOKKOS_FORCEINLINE_FUNCTION MeltingLevel melting_level(const Columns<1>& column) const {
    for (int k = static_cast<int>(tile.nz) - 1; k > 0; --k) {
      if (amount(qr, column, k - 1) == 0) continue;
      const double flakes = amount(qs, column, k);
      const double pellets = amount(qg, column, k);
      if (flakes + pellets == 0 || !(load_temperature(tile, column, k - 1)[0] > Real(273.15)))
        continue;
      const double density = air_density(column, k);
      return {k, density * flakes, density * pellets};
    }
    return {0};
  }

  KOKKOS_FORCEINLINE_FUNCTION double in_dbz(const Columns<1>& column, int k,
                                            MeltingLevel& melting) const {
    constexpr double least = -35;
    const double drops = amount(qr, column, k);
    const double flakes = amount(qs, column, k);
    const double pellets = amount(qg, column, k);
    if (drops + flakes + pellets == 0) return least;
    if (melting.k < 0 && flakes + pellets > 0) melting = melting_level(column);
    const double density = air_density(column, k);
    // All that is below the melting level counts as wet, whatever its temperature.
    const auto of_frozen = [&](const Scatterers& kind, double mass, double intercept,
                               double unmelted) {
      const Echo sizes = Echo::of(mass, kind.density, intercept);
      if (k >= melting.k || unmelted == 0) return dry_reflectivity(kind, sizes);
      return wet_reflectivity(kind, sizes, clamp(1 - mass / unmelted, 0.005, 0.99));
    };
    double total =
        drops > 0
            ? Echo::of(density * drops, radar.water_density, radar.rain_intercept).sixth_moment()
            : +min_reflectivity;
    if (flakes > 0) {
      const double intercept =
          radar_snow_intercept(radar.snow, load_temperature(tile, column, k)[0]);
      total += of_frozen(radar.snow, density * flakes, intercept, melting.snow);
    } else {
      total += min_reflectivity;
    }
    if (pellets > 0) {
      total +=
          of_frozen(radar.graupel, density * pellets, radar.graupel.intercept, melting.graupel);
    } else if (tile.has(qg)) {
      total += min_reflectivity;
    }
    return max(+least, 10 * math::log10(1e18 * total));
  }
};

}  // namespace skerry::microphysics
