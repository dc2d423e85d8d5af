#pragma once

// The scheme's four kernels. A work item is a segment of a row: one column on a GPU, many on a CPU.

#include "core/tuning/wsm5.hpp"
#include "wsm5/diagnostics.hpp"
#include "wsm5/fall.hpp"
#include "wsm5/layer.hpp"
#include "wsm5/tile.hpp"

namespace skerry::wsm5::detail {

/// What the kernels of one minor step share. The tile has fewer than 2^31 cells.
template <class Real, class Shape>
struct Step {
  Tile<Real> tile;
  Coefficients<Real> c;
  Real dt;
  bool is_first;  ///< of the call's minor steps
  bool is_last;
  Real* scratch;

  static constexpr int falling_species = 3;

  struct Segment {
    int first, last;
    std::uint32_t line;  ///< counts rows, or levels and rows
  };

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t segments() const {
    return static_cast<std::uint32_t>(ceil_div(tile.nx, Shape::segment));
  }

  KOKKOS_FORCEINLINE_FUNCTION Segment segment(std::uint32_t item) const {
    const int first = static_cast<int>(item % segments()) * Shape::segment;
    return {first,
            Shape::segment == 1 ? first + 1
                                : smaller(first + Shape::segment, static_cast<int>(tile.nx)),
            item / segments()};
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(int i, std::int64_t k, std::int64_t j) const {
    return i * tile.field.i + k * tile.field.k + j * tile.field.j;
  }

  // The scratch holds four planes (what each species lands, and the call's frozen total), two
  // fields (the Heats), and two columns for each work item of Fall.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t columns() const { return tile.nx * tile.ny; }
  KOKKOS_FORCEINLINE_FUNCTION Real* plane(int which) const { return scratch + which * columns(); }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t fall_offset() const {
    return (4 + 2 * tile.nz) * columns();
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t row_items() const { return segments() * tile.ny; }
  std::int64_t scratch_size() const {
    return fall_offset() + falling_species * row_items() * (2 * tile.nz + 1);
  }
};

template <class Real, class Shape>
struct Fall : Step<Real, Shape> {
  enum Falling { snowflakes, raindrops, crystals };  // the slowest to compute goes first

  std::int64_t items() const { return this->falling_species * this->row_items(); }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const Tile<Real>& tile = this->tile;
    const Coefficients<Real>& c = this->c;
    const auto [first, last, line] = this->segment(static_cast<std::uint32_t>(item));
    const auto species = static_cast<int>(line / static_cast<std::uint32_t>(tile.ny));
    const std::int64_t j = line - species * tile.ny;
    const int levels = static_cast<int>(tile.nz);
    const std::int64_t step =
        Shape::interleaved_scratch ? this->falling_species * this->row_items() : 1;
    Real* own = this->scratch + this->fall_offset() +
                item * (Shape::interleaved_scratch ? 1 : 2 * levels + 1);
    Real* amount = species == snowflakes ? tile.data[qs]
                                         : (species == raindrops ? tile.data[qr] : tile.data[qi]);
    const std::int64_t up = tile.field.k;

    for (int i = first; i < last; ++i) {
      const std::int64_t ground = this->at(i, 0, j);
      const FallingColumn<Real> column{levels,
                                       this->dt,
                                       {amount + ground, up},
                                       {tile.data[den] + ground, up},
                                       {tile.data[delz] + ground, up},
                                       {own + levels * step, step},
                                       {own, step}};
      const auto speed = [&](int k, Real ratio) {
        const Real density = column.density[k];
        if (species == crystals) return Crystals<Real>::of(c, ratio, density).fall_speed();
        if (species == raindrops)
          return fall_speed(c.rain, rain_scale(c, ratio, density), thinness(c, density));
        const Real t = tile.data[th][ground + k * up] * tile.data[pii][ground + k * up];
        return fall_speed(c.snow, snow_scale(c, ratio, density, t), thinness(c, density));
      };
      this->plane(species)[j * tile.nx + i] = column.fall(speed, species != crystals);
    }
  }
};

/// Everything that happens within a layer, and the totals at the ground.
template <class Real, class Shape>
struct Convert : Step<Real, Shape> {
  std::int64_t items() const { return this->row_items() * this->tile.nz; }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const auto [first, last, line] = this->segment(static_cast<std::uint32_t>(item));
    const std::uint32_t j = line / static_cast<std::uint32_t>(this->tile.nz);
    const std::int64_t k = line - j * this->tile.nz;
    for (int i = first; i < last; ++i) {
      if (k == 0) add_precipitation(i, j);
      advance(this->at(i, k, j), this->plane(4) + line * this->tile.nx + i);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(std::int64_t at, Real* held) const {
    const auto& data = this->tile.data;
    const Real exner = data[pii][at];
    const Real t = data[th][at] * exner;
    const Water<Real> old{data[q][at], data[qc][at], data[qi][at], data[qr][at], data[qs][at]};
    Layer<Real> layer{this->c,
                      this->dt,
                      data[den][at],
                      data[p][at],
                      Heats<Real>::of(this->c, t, old.vapour),
                      t,
                      {old.vapour, positive(old.cloud), positive(old.ice), positive(old.rain),
                       positive(old.snow)}};
    const std::int64_t cells = this->columns() * this->tile.nz;
    if (!this->is_first) {
      layer.heats = {held[0], held[cells]};
    } else if (!this->is_last) {
      held[0] = layer.heats.capacity;
      held[cells] = layer.heats.evaporation;
    }
    if (layer.advance()) {
      if (layer.t != t) data[th][at] = layer.t / exner;
      data[q][at] = layer.water.vapour;
    }
    if (layer.water.cloud != old.cloud) data[qc][at] = layer.water.cloud;
    if (layer.water.ice != old.ice) data[qi][at] = layer.water.ice;
    if (layer.water.rain != old.rain) data[qr][at] = layer.water.rain;
    if (layer.water.snow != old.snow) data[qs][at] = layer.water.snow;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_precipitation(int i, std::int64_t j) const {
    using Falling = typename Fall<Real, Shape>::Falling;
    const auto& data = this->tile.data;
    const std::int64_t column = j * this->tile.nx + i;
    const std::int64_t at = i * this->tile.plane.i + j * this->tile.plane.j;
    const Real to_mm = 1000 / this->c.denr;
    const Real frozen =
        (this->plane(Falling::snowflakes)[column] + this->plane(Falling::crystals)[column]) * to_mm;
    const Real all = frozen + this->plane(Falling::raindrops)[column] * to_mm;
    Real& frozen_so_far = this->plane(3)[column];
    const Real call_frozen = frozen + (this->is_first ? 0 : frozen_so_far);
    const Real call_all = all + (this->is_first ? 0 : data[rainncv][at]);
    frozen_so_far = call_frozen;
    data[rain][at] += all;
    data[rainncv][at] = call_all;
    data[sr][at] = call_frozen / (call_all + Real(1e-12));
    if (data[snow]) data[snow][at] += frozen;
    if (data[snowncv]) data[snowncv][at] = call_frozen;
  }
};

template <class Real, class Shape>
struct Radii : Step<Real, Shape> {
  std::int64_t items() const { return this->row_items() * this->tile.nz; }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const auto& data = this->tile.data;
    const auto [first, last, line] = this->segment(static_cast<std::uint32_t>(item));
    const std::uint32_t j = line / static_cast<std::uint32_t>(this->tile.nz);
    for (int i = first; i < last; ++i) {
      const std::int64_t at = this->at(i, line - j * this->tile.nz, j);
      const Real density = data[den][at];
      const Real cloud = cloud_radius(this->c, data[qc][at], density);
      const Real ice = ice_radius(this->c, data[qi][at], density);
      const Real flakes = snow_radius(this->c, data[qs][at], density, data[th][at] * data[pii][at]);
      if (data[re_cloud]) data[re_cloud][at] = cloud;
      if (data[re_ice]) data[re_ice][at] = ice;
      if (data[re_snow]) data[re_snow][at] = flakes;
    }
  }
};

template <class Real, class Shape>
struct Reflect : Step<Real, Shape> {
  Radar radar;

  std::int64_t items() const { return this->row_items(); }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const auto [first, last, j] = this->segment(static_cast<std::uint32_t>(item));
    for (int i = first; i < last; ++i) look_down(i, j);
  }

  /// Snow counts as melting everywhere below the first warm, rainy layer that has snow above it.
  KOKKOS_FORCEINLINE_FUNCTION void look_down(int i, std::int64_t j) const {
    const auto& data = this->tile.data;
    double snow_above = 0;
    double unmelted = 0;
    for (std::int64_t k = this->tile.nz - 1; k >= 0; --k) {
      const std::int64_t at = this->at(i, k, j);
      const bool has_rain = data[qr][at] > Real(least_precipitation);
      const bool has_snow = data[qs][at] > Real(least_precipitation);
      if (!has_rain && !has_snow) {
        data[refl_10cm][at] = -35;
        snow_above = 0;
        continue;
      }
      const Real t = data[th][at] * data[pii][at];
      const double density = Radar::air_density(t, data[p][at], data[q][at]);
      if (unmelted == 0 && has_rain && t > Real(273.15)) unmelted = snow_above;
      const double mass = snow_above = has_snow ? density * data[qs][at] : 0;
      double echo = has_rain ? radar.rain_echo(density * data[qr][at]) : +Radar::silence;
      if (!has_snow) {
        echo += Radar::silence;
      } else if (unmelted > 0) {
        echo +=
            radar.wet_snow_echo(radar.snow_of(mass, t), clamped(1 - mass / unmelted, 0.005, 0.99));
      } else {
        echo += radar.dry_snow_echo(radar.snow_of(mass, t));
      }
      data[refl_10cm][at] = static_cast<Real>(Radar::in_dbz(echo));
    }
  }
};

}  // namespace skerry::wsm5::detail
