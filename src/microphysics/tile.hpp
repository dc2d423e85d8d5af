#pragma once

// A call of either scheme as code without Kokkos sees it: a block of columns, and its time steps.

#include <skerry/core/require.hpp>
#include <skerry/wsm6/constants.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

namespace skerry::microphysics {

using wsm5::Constants;
using wsm6::DenseIce;

/// The arrays of a call. The scheme is WSM6 if there is a qg, and otherwise WSM5. Without a pii, th
/// holds the temperature itself.
// clang-format off
enum Array : int {
  th, q, qc, qi, qr, qs, qg,
  pii, den, p, delz,
  rain, rainncv, sr, snow, snowncv, graupel, graupelncv,
  refl_10cm, re_cloud, re_ice, re_snow, rainprod, evapprod,
  array_count
};
// clang-format on

constexpr bool is_state(int array) { return array <= qg; }
constexpr bool is_plane(int array) { return array >= rain && array <= graupelncv; }
constexpr bool is_optional(int array) { return array == qg || array == pii || array >= snow; }
constexpr bool is_read(int array) { return array <= rain || array == snow || array == graupel; }
constexpr bool is_written(int array) { return array < pii || array > delz; }
constexpr bool is_wsm6_only(int array) {
  return array == qg || array == graupel || array == graupelncv || array >= rainprod;
}

inline const char* name_of(int array) {
  constexpr std::array<const char*, array_count> names = {
      "th",        "q",        "qc",     "qi",      "qr",       "qs",
      "qg",        "pii",      "den",    "p",       "delz",     "rain",
      "rainncv",   "sr",       "snow",   "snowncv", "graupel",  "graupelncv",
      "refl_10cm", "re_cloud", "re_ice", "re_snow", "rainprod", "evapprod"};
  return names.at(array);
}

/// Limits that keep a row's cells within 32-bit indices.
inline constexpr std::int64_t max_levels = 65535;
inline constexpr std::int64_t max_row_cells = std::int64_t{1} << 29;

struct Strides {
  std::int64_t i, k, j;
};

template <class Real>
struct Tile {
  Real* data[array_count];  ///< each array's first element in the tile; null if it is absent
  std::int64_t nx, nz, ny;
  Strides field;
  Strides plane;  ///< k is 0

  constexpr const Strides& strides(int array) const { return is_plane(array) ? plane : field; }
  constexpr std::int64_t levels(int array) const { return is_plane(array) ? 1 : nz; }

  /// From an array's first cell to its last, in a tile that is not empty.
  std::int64_t last_offset(int array) const {
    const Strides& step = strides(array);
    return (nx - 1) * step.i + (nz - 1) * step.k + (ny - 1) * step.j;
  }

  Tile rows(std::int64_t first, std::int64_t count) const {
    Tile part = *this;
    part.ny = count;
    for (int array = 0; array < array_count; ++array) {
      if (data[array]) part.data[array] += first * strides(array).j;
    }
    return part;
  }

  /// Elements that packed() takes.
  std::int64_t packed_size() const {
    std::int64_t size = 0;
    for (int array = 0; array < array_count; ++array) size += data[array] ? padded(array) : 0;
    return size;
  }

  /// The same shape and set of arrays, without halos, one after another in `buffer`.
  Tile packed(Real* buffer) const {
    Tile tile{{}, nx, nz, ny, {1, nx, nx * nz}, {1, 0, nx}};
    for (int array = 0; array < array_count; ++array) {
      if (!data[array]) continue;
      tile.data[array] = buffer;
      buffer += padded(array);
    }
    return tile;
  }

  std::int64_t padded(int array) const { return (nx * levels(array) * ny + 31) / 32 * 32; }
};

inline constexpr std::pair<std::string_view, double Constants::*> named_constants[] = {
    {"cpd", &Constants::cpd},   {"cpv", &Constants::cpv},   {"cliq", &Constants::cliq},
    {"cice", &Constants::cice}, {"rv", &Constants::rv},     {"ep2", &Constants::ep2},
    {"t0c", &Constants::t0c},   {"psat", &Constants::psat}, {"xlv0", &Constants::xlv0},
    {"xls", &Constants::xls},   {"xlf0", &Constants::xlf0}, {"den0", &Constants::den0},
    {"denr", &Constants::denr}, {"dens", &Constants::dens}, {"qmin", &Constants::qmin}};

/// Of an effective radius [m].
struct RadiusRange {
  double background;  ///< where there is none of the species
  double most;
};

/// WRF's re_qc_bg, re_qc_max and so on.
struct RadiusLimits {
  RadiusRange cloud = {2.49e-6, 50e-6};
  RadiusRange ice = {4.99e-6, 125e-6};
  RadiusRange snow = {9.99e-6, 999e-6};
};

/// The time steps to take on a tile.
struct StepOptions {
  double dt;
  std::int64_t steps = 1;  ///< calls of the scheme; the diagnostics follow the last. May be 0
  Constants constants = {};
  Constants at_init = {};  ///< WRF's wsm5init: the size distributions and derived constants
  DenseIce dense_ice = DenseIce::graupel;
  RadiusLimits radii = {};
};

// These checks throw InputError.
inline void require_valid(const Constants& constants) {
  for (const auto& [name, member] : named_constants) {
    const double value = constants.*member;
    SKERRY_REQUIRE(value > 0 && std::isfinite(value),
                   "the constant " << name << " must be positive and finite, got " << value);
  }
}

inline void require_valid(const StepOptions& options) {
  SKERRY_REQUIRE(options.dt >= 1e-6 && options.dt <= 1e6,
                 "the time step must be from 1e-6 to 1e6 seconds, got " << options.dt);
  SKERRY_REQUIRE(options.steps >= 0, "the number of steps is negative: " << options.steps);
  SKERRY_REQUIRE(options.dense_ice == DenseIce::graupel || options.dense_ice == DenseIce::hail,
                 "hail_opt must be 0 or 1, got " << static_cast<int>(options.dense_ice));
  require_valid(options.constants);
  require_valid(options.at_init);
}

/// Whether a call reads or writes an array in any case. With no step, only its diagnostics do.
template <class Real>
bool is_required(const Tile<Real>& tile, const StepOptions& options, int array) {
  if (options.steps > 0) return !is_optional(array);
  const bool has_radar = tile.data[refl_10cm];
  const bool has_radii = tile.data[re_cloud] || tile.data[re_ice] || tile.data[re_snow];
  if (array == q || array == qr || array == p) return has_radar;
  if (array == qc || array == qi || array == den) return has_radii;
  return array == th || array == qs;
}

template <class Real>
void require_valid(const Tile<Real>& tile, const StepOptions& options) {
  require_valid(options);
  const int least = options.steps > 0 ? 2 : 1;
  SKERRY_REQUIRE(tile.nz >= least && tile.nz <= max_levels, "a column must have from "
                                                                << least << " to " << max_levels
                                                                << " levels, got " << tile.nz);
  SKERRY_REQUIRE(tile.nx <= max_row_cells / tile.nz,
                 "a row of " << tile.nx << " columns and " << tile.nz << " levels has more than "
                             << max_row_cells << " cells; split it into rows");
  for (int array = 0; array < array_count && tile.nx > 0 && tile.ny > 0; ++array) {
    SKERRY_REQUIRE(tile.data[array] || !is_required(tile, options, array),
                   "the array " << name_of(array) << " is missing");
    SKERRY_REQUIRE(!tile.data[array] || !is_wsm6_only(array) || tile.data[qg],
                   "the array qg is missing");
  }
}

}  // namespace skerry::microphysics
