#pragma once

// The scheme's four kernels. A work item is a segment of a row: one column on a GPU, many on a CPU.

#include "core/tuning/wsm5.hpp"
#include "wsm5/diagnostics.hpp"
#include "wsm5/layer.hpp"
#include "wsm5/sedimentation.hpp"
#include "wsm5/tile.hpp"

#include <skerry/core/lanes.hpp>

namespace skerry::wsm5::detail {

/// A Tile as kernels hold it. Each array runs from its first cell to its last; an absent one is
/// empty.
template <class Real>
struct TileViews {  // NOLINT(bugprone-reserved-identifier): in the implicit copy of `data`
  Span<Real> data[array_count];
  std::int64_t nx, nz, ny;
  Strides field, plane;

  explicit TileViews(const Tile<Real>& tile)
      : nx(tile.nx), nz(tile.nz), ny(tile.ny), field(tile.field), plane(tile.plane) {
    for (int array = 0; array < array_count; ++array) data[array] = span_of(tile, array);
  }

  static Span<Real> span_of(const Tile<Real>& tile, int array) {
    return span_at(tile.data[array], tile.data[array] ? tile.last_offset(array) + 1 : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int array) const { return data[array].data() != nullptr; }
};

/// What the kernels of one minor step share. The tile has fewer than 2^31 cells.
template <class Real, class Shape>
struct Step {
  TileViews<Real> tile;
  Coefficients<Real> c = {};
  Real dt = 0;
  Span<Real> scratch = {};
  bool is_first = true;  ///< of the call's minor steps
  bool is_last = true;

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
    return {
        first,
        Shape::segment == 1 ? first + 1 : min(first + Shape::segment, static_cast<int>(tile.nx)),
        item / segments()};
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(int i, std::int64_t k, std::int64_t j) const {
    return i * tile.field.i + k * tile.field.k + j * tile.field.j;
  }

  // The scratch holds four planes (each species' fallout, and the call's frozen total), two
  // fields (the ThermalProperties), and two columns for each work item of Sedimentation.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t columns() const { return tile.nx * tile.ny; }
  KOKKOS_FORCEINLINE_FUNCTION Real& plane(int which, std::int64_t column) const {
    return scratch[which * columns() + column];
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t fall_offset() const {
    return (4 + 2 * tile.nz) * columns();
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t row_items() const { return segments() * tile.ny; }
  std::int64_t scratch_size() const {
    return fall_offset() + falling_species * row_items() * (2 * tile.nz + 1);
  }
};

template <class Real, class Shape>
struct Sedimentation : Step<Real, Shape> {
  enum Hydrometeor { snowflakes, raindrops, crystals };  // the slowest to compute goes first

  std::int64_t items() const { return this->falling_species * this->row_items(); }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const TileViews<Real>& tile = this->tile;
    const Coefficients<Real>& c = this->c;
    const auto [first, last, line] = this->segment(static_cast<std::uint32_t>(item));
    const auto species = static_cast<int>(line / static_cast<std::uint32_t>(tile.ny));
    const std::int64_t j = line - species * tile.ny;
    const int levels = static_cast<int>(tile.nz);
    const std::int64_t step =
        Shape::interleaved_scratch ? this->falling_species * this->row_items() : 1;
    const std::int64_t own =
        this->fall_offset() + item * (Shape::interleaved_scratch ? 1 : 2 * levels + 1);
    const Span<Real> amount =
        species == snowflakes ? span(tile.data[qs])
                              : (species == raindrops ? span(tile.data[qr]) : span(tile.data[qi]));
    const std::int64_t up = tile.field.k;
    const std::int64_t length = (levels - 1) * up + 1;

    for (int i = first; i < last; ++i) {
      const std::int64_t ground = this->at(i, 0, j);
      const FallingColumn<Real> column{
          levels,
          this->dt,
          {span(amount, ground, length), up},
          {span(tile.data[den], ground, length), up},
          {span(tile.data[delz], ground, length), up},
          {span(this->scratch, own + levels * step, levels * step + 1), step},
          {span(this->scratch, own, (levels - 1) * step + 1), step}};
      const auto speed = [&](int k, Real ratio) {
        const Real density = column.density[k];
        if (species == crystals) return Crystals<Real>::of(c, ratio, density).fall_speed();
        if (species == raindrops)
          return fall_speed(c.rain, rain_rslope(c, ratio, density), density_correction(c, density));
        const Real t = tile.data[th][ground + k * up] * tile.data[pii][ground + k * up];
        return fall_speed(c.snow, snow_rslope(c, ratio, density, t),
                          density_correction(c, density));
      };
      this->plane(species, j * tile.nx + i) = column.fall(speed, species != crystals);
    }
  }
};

/// The processes within a layer, and the precipitation at the ground.
template <class Real, class Shape>
struct Processes : Step<Real, Shape> {
  static constexpr int lanes = Shape::template lanes<Real>;

  std::int64_t items() const { return this->row_items() * this->tile.nz; }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const auto [first, last, line] = this->segment(static_cast<std::uint32_t>(item));
    const std::uint32_t j = line / static_cast<std::uint32_t>(this->tile.nz);
    const std::int64_t k = line - j * this->tile.nz;
    const FloatingPointTrapGuard guard;
    const Coefficients<Real> c = this->c;  // a copy, which no store can change
    for (int i = first; k == 0 && i < last; ++i) add_precipitation(i, j);
    for (int i = first; i < last; i += lanes) {
      advance(c, this->at(i, k, j), 4 * this->columns() + line * this->tile.nx + i,
              lanes == 1 ? 1 : min(+lanes, last - i));
    }
  }

  /// Advances `count` neighbours in a row. Spare lanes repeat the last of them.
  KOKKOS_FORCEINLINE_FUNCTION void advance(const Coefficients<Real>& c, std::int64_t start,
                                           std::int64_t saved, int count) const {
    const auto& data = this->tile.data;
    const std::int64_t stride = this->tile.field.i;
    Layers<Real, lanes> before;
    Real exner[lanes];
    const auto load = [&](int l, std::int64_t at) {
      exner[l] = data[pii][at];
      before.density[l] = data[den][at];
      before.pressure[l] = data[p][at];
      before.set(l, data[th][at] * exner[l],
                 {data[q][at], data[qc][at], data[qi][at], data[qr][at], data[qs][at]});
    };
    if (lanes == 1 || (count == lanes && stride == 1)) {
      SKERRY_VECTORISE
      for (int l = 0; l < lanes; ++l) load(l, start + l);
    } else {
      for (int l = 0; l < lanes; ++l) load(l, start + min(l, count - 1) * stride);
    }
    set_thermal_properties(c, saved, count, before);
    if (lanes > 1 && before.are_all_inactive(c)) return;

    const Prognostics<Real, lanes> after = before.advanced(c, this->dt);
    for (int l = 0; l < count; ++l) {
      const std::int64_t at = start + l * stride;
      if (after.t[l] != before.t[l]) data[th][at] = after.t[l] / exner[l];
      if (after.vapour[l] != before.vapour[l]) data[q][at] = after.vapour[l];
      if (after.cloud[l] != before.cloud[l]) data[qc][at] = after.cloud[l];
      if (after.ice[l] != before.ice[l]) data[qi][at] = after.ice[l];
      if (after.rain[l] != before.rain[l]) data[qr][at] = after.rain[l];
      if (after.snow[l] != before.snow[l]) data[qs][at] = after.snow[l];
    }
  }

  /// The first minor step leaves the ThermalProperties in the scratch, from `saved` on, for the
  /// others.
  KOKKOS_FORCEINLINE_FUNCTION void set_thermal_properties(const Coefficients<Real>& c,
                                                          std::int64_t saved, int count,
                                                          Layers<Real, lanes>& layers) const {
    const std::int64_t cells = this->columns() * this->tile.nz;
    SKERRY_VECTORISE
    for (int l = 0; l < lanes; ++l) layers.derive_thermal_properties(l, c);
    if (this->is_first && this->is_last) return;
    for (int l = 0; l < count; ++l) {
      if (this->is_first) {
        this->scratch[saved + l] = layers.heat_capacity[l];
        this->scratch[saved + cells + l] = layers.latent_heat[l];
      } else {
        layers.heat_capacity[l] = this->scratch[saved + l];
        layers.latent_heat[l] = this->scratch[saved + cells + l];
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_precipitation(int i, std::int64_t j) const {
    using Hydrometeor = typename Sedimentation<Real, Shape>::Hydrometeor;
    const auto& data = this->tile.data;
    const std::int64_t column = j * this->tile.nx + i;
    const std::int64_t at = i * this->tile.plane.i + j * this->tile.plane.j;
    const Real to_mm = 1000 / this->c.denr;
    const Real frozen = (this->plane(Hydrometeor::snowflakes, column) +
                         this->plane(Hydrometeor::crystals, column)) *
                        to_mm;
    const Real all = frozen + this->plane(Hydrometeor::raindrops, column) * to_mm;
    Real& frozen_so_far = this->plane(3, column);
    const Real call_frozen = frozen + (this->is_first ? 0 : frozen_so_far);
    const Real call_all = all + (this->is_first ? 0 : data[rainncv][at]);
    frozen_so_far = call_frozen;
    data[rain][at] += all;
    data[rainncv][at] = call_all;
    data[sr][at] = call_frozen / (call_all + Real(1e-12));
    if (this->tile.has(snow)) data[snow][at] += frozen;
    if (this->tile.has(snowncv)) data[snowncv][at] = call_frozen;
  }
};

template <class Real, class Shape>
struct EffectiveRadii : Step<Real, Shape> {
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
      if (this->tile.has(re_cloud)) data[re_cloud][at] = cloud;
      if (this->tile.has(re_ice)) data[re_ice][at] = ice;
      if (this->tile.has(re_snow)) data[re_snow][at] = flakes;
    }
  }
};

template <class Real, class Shape>
struct Reflectivity : Step<Real, Shape> {
  Radar radar;

  std::int64_t items() const { return this->row_items(); }

  SKERRY_SHARED_FUNCTION void operator()(std::int64_t item) const {
    const auto [first, last, j] = this->segment(static_cast<std::uint32_t>(item));
    for (int i = first; i < last; ++i) scan_column(i, j);
  }

  /// Snow counts as melting everywhere below the first warm, rainy layer that has snow above it.
  KOKKOS_FORCEINLINE_FUNCTION void scan_column(int i, std::int64_t j) const {
    const auto& data = this->tile.data;
    double snow_above = 0;
    double unmelted = 0;
    for (std::int64_t k = this->tile.nz - 1; k >= 0; --k) {
      const std::int64_t at = this->at(i, k, j);
      const bool has_rain = data[qr][at] > Real(min_precipitation);
      const bool has_snow = data[qs][at] > Real(min_precipitation);
      if (!has_rain && !has_snow) {
        data[refl_10cm][at] = -35;
        snow_above = 0;
        continue;
      }
      const Real t = data[th][at] * data[pii][at];
      const double density = Radar::air_density(t, data[p][at], data[q][at]);
      if (unmelted == 0 && has_rain && t > Real(273.15)) unmelted = snow_above;
      const double mass = snow_above = has_snow ? density * data[qs][at] : 0;
      double total =
          has_rain ? radar.rain_reflectivity(density * data[qr][at]) : +Radar::min_reflectivity;
      if (!has_snow) {
        total += Radar::min_reflectivity;
      } else if (unmelted > 0) {
        total += radar.wet_snow_reflectivity(radar.snow_of(mass, t),
                                             clamp(1 - mass / unmelted, 0.005, 0.99));
      } else {
        total += radar.dry_snow_reflectivity(radar.snow_of(mass, t));
      }
      data[refl_10cm][at] = static_cast<Real>(Radar::in_dbz(total));
    }
  }
};

/// Stands for an execution space where Kokkos cannot be entered: inside the host's own threads.
struct CallingThread {};

template <class Exec>
using ShapeFor = tuning::Wsm5<is_gpu<std::conditional_t<std::is_same_v<Exec, CallingThread>,
                                                        Kokkos::DefaultHostExecutionSpace, Exec>>>;

template <int BlocksPerSm, class Exec, class Kernel>
void launch(const char* label, const Exec& exec, const Kernel& kernel) {
  using Shape = ShapeFor<Exec>;
  if constexpr (std::is_same_v<Exec, CallingThread>) {
    for (std::int64_t item = 0; item < kernel.items(); ++item) kernel(item);
  } else {
    using Policy =
        Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, typename Shape::Schedule,
                            LaunchBounds<Shape::threads, BlocksPerSm>>;
    Kokkos::parallel_for(label, light_weight(Policy(exec, 0, kernel.items())), kernel);
  }
}

/// The most rows that have no more than `cells` cells, but at least one.
template <class Real>
std::int64_t rows_within(const Tile<Real>& tile, std::int64_t cells) {
  return skerry::clamp<std::int64_t>(cells / (tile.nx * tile.nz), 1, tile.ny);
}

/// Elements of scratch that advance() needs: always fewer than the tile's state has.
template <class Exec, class Real>
std::int64_t scratch_size(const Tile<Real>& tile) {
  if (tile.nx == 0 || tile.ny == 0) return 0;
  const Tile<Real> part = tile.rows(0, rows_within(tile, ShapeFor<Exec>::cells_at_a_time));
  return Step<Real, ShapeFor<Exec>>{TileViews<Real>(part)}.scratch_size();
}

/// Launches the kernels of a call in order, for a valid tile and options. Does not fence.
template <class Exec, class Real>
void advance(const Exec& exec, const Tile<Real>& tile, const StepOptions& options,
             const Span<Real>& scratch) {
  using Shape = ShapeFor<Exec>;
  if (tile.nx == 0 || tile.ny == 0) return;
  constexpr Real longest_minor_step = 120;
  const auto dt = static_cast<Real>(options.dt);
  const auto minor_steps = max(std::lround(dt / longest_minor_step), 1L);
  Step<Real, Shape> step{TileViews<Real>(tile),
                         Coefficients<Real>::of(options.constants, options.at_init),
                         dt / static_cast<Real>(minor_steps), scratch};
  constexpr int fall_blocks = Shape::template fall_blocks_per_sm<Real>;
  constexpr int convert_blocks = Shape::template convert_blocks_per_sm<Real>;

  const std::int64_t rows = rows_within(tile, Shape::cells_at_a_time);
  for (std::int64_t first = 0; first < tile.ny; first += rows) {
    step.tile = TileViews<Real>(tile.rows(first, min(rows, tile.ny - first)));
    for (std::int64_t i = 0; i < options.steps * minor_steps; ++i) {
      step.is_first = i % minor_steps == 0;
      step.is_last = (i + 1) % minor_steps == 0;
      launch<fall_blocks>("skerry::wsm5::sedimentation", exec, Sedimentation<Real, Shape>{step});
      launch<convert_blocks>("skerry::wsm5::processes", exec, Processes<Real, Shape>{step});
    }
    if (tile.data[re_cloud] || tile.data[re_ice] || tile.data[re_snow]) {
      launch<1>("skerry::wsm5::radii", exec, EffectiveRadii<Real, Shape>{step});
    }
    if (tile.data[refl_10cm]) {
      const Radar radar{options.at_init.denr, options.at_init.dens, MeltingBins::get()};
      launch<1>("skerry::wsm5::reflectivity", exec, Reflectivity<Real, Shape>{step, radar});
    }
  }
}

}  // namespace skerry::wsm5::detail
