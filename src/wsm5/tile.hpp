#pragma once

// A block of columns, as every interface describes it. This header does not include Kokkos.

#include <skerry/wsm5/constants.hpp>

#include <cstdint>

namespace skerry::wsm5::detail {

/// The arrays of a call, in the order of skerry_wsm5_arrays.
// clang-format off
enum Array : int {
  th, q, qc, qi, qr, qs,
  pii, den, p, delz,
  rain, rainncv, sr, snow, snowncv,
  refl_10cm, re_cloud, re_ice, re_snow,
  array_count
};
// clang-format on

constexpr bool is_plane(int array) { return array >= rain && array <= snowncv; }
constexpr bool is_optional(int array) { return array >= snow; }
constexpr bool is_read(int array) { return array <= rain || array == snow; }
constexpr bool is_written(int array) { return array < pii || array > delz; }

const char* name_of(int array);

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

/// The time steps to take on a tile.
struct Request {
  double dt;
  std::int64_t steps = 1;  ///< calls of the scheme; the diagnostics follow the last
  Constants constants = {};
  Constants at_init = {};  ///< WRF's wsm5init: the size distributions and derived constants
};

// These checks throw InputError.
void require_valid(const Constants& constants);
void require_valid(const Request& request);

template <class Real>
void require_valid(const Tile<Real>& tile);

}  // namespace skerry::wsm5::detail
