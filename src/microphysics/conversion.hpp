#pragma once

// The kernel that takes a cell through a scheme's processes.

#include "microphysics/layer.hpp"
#include "microphysics/minor_step.hpp"

namespace skerry::microphysics {

/// `Scheme` is Wsm5<Real> or Wsm6<Real>.
template <class Real, class Scheme>
struct Conversion : MinorStep<Real> {
  using MinorStep<Real>::c;
  using MinorStep<Real>::carried;
  using MinorStep<Real>::carried_strides;
  using MinorStep<Real>::is_first;
  using MinorStep<Real>::is_last;
  using MinorStep<Real>::levels;
  using MinorStep<Real>::tile;

  static constexpr bool has_graupel = Scheme::has_graupel;

  template <int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Columns<Lanes>& columns, int k) const {
    using Values = PerLane<Real, Lanes>;
    using Record = typename Scheme::Record;
    constexpr int state_arrays = has_graupel ? qg + 1 : qg;
    Values old[state_arrays];
    SKERRY_UNROLL
    for (int array = 0; array < state_arrays; ++array)
      old[array] = columns.load(tile.data[array], tile.field, k);
    SKERRY_UNROLL
    for (int array = th; array <= p; ++array) {
      if (array < qi || array == pii || array == p)
        columns.prefetch(tile.data[array], tile.field, k, tile.field.k);
    }
    const Values exner = load_exner(tile, columns, k);
    const Values pressure = columns.load(tile.data[p], tile.field, k);
    const Values t = per_lane<Lanes>([&](int l) { return old[th][l] * exner[l]; });
    if (is_first && !is_last) {
      columns.store(carried, carried_strides(), k, t);
      columns.store(carried, carried_strides(), levels() + k, old[q]);
    }
    const bool is_cloudy = in_any_lane<Real, Lanes>([&](int l) {
      Real condensate = 0;
      SKERRY_UNROLL
      for (int array = qc; array < state_arrays; ++array) condensate += math::fabs(old[array][l]);
      return condensate != 0;
    });
    if (!is_cloudy && !in_any_lane<float, Lanes>(
                          [&](int l) { return may_be_saturated(c, t[l], pressure[l], old[q][l]); }))
      return store_chemistry(columns, k, Values{}, Values{});

    const Values density = columns.load(tile.data[den], tile.field, k);
    const Values first_t = is_first ? t : columns.load(carried, carried_strides(), k);
    const Values first_vapour =
        is_first ? old[q] : columns.load(carried, carried_strides(), levels() + k);
    SideBySide<Record, Lanes> layers;
    layers.with_lane([&](Record& x, int l) {
      x.t = t[l];
      x.vapour = old[q][l];
      x.cloud = positive_part(old[qc][l]);
      x.ice = positive_part(old[qi][l]);
      x.rain = positive_part(old[qr][l]);
      x.snow = positive_part(old[qs][l]);
      if constexpr (has_graupel) x.graupel = positive_part(old[qg][l]);
      x.density = density[l];
      x.pressure = pressure[l];
      x.set_thermal_properties(c, first_t[l], first_vapour[l]);
    });
    Scheme::advance(c, layers);

    Values now[state_arrays];
    Values production = {};
    Values evaporation = {};
    layers.with_lane([&](const Record& x, int l) {
      now[th][l] = x.t != t[l] ? x.t / exner[l] : old[th][l];
      now[q][l] = x.vapour;
      now[qc][l] = x.cloud;
      now[qi][l] = x.ice;
      now[qr][l] = x.rain;
      now[qs][l] = x.snow;
      if constexpr (has_graupel) {
        now[qg][l] = x.graupel;
        production[l] = x.production;
        evaporation[l] = x.evaporation;
      }
    });
    SKERRY_UNROLL
    for (int array = 0; array < state_arrays; ++array)
      columns.update(tile.data[array], tile.field, k, now[array]);
    store_chemistry(columns, k, production, evaporation);
  }

  template <int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void store_chemistry(const Columns<Lanes>& columns, int k,
                                                   const PerLane<Real, Lanes>& production,
                                                   const PerLane<Real, Lanes>& evaporation) const {
    const auto store_rate = [&](const Span<Real>& array, const PerLane<Real, Lanes>& amount) {
      if (!has_graupel || !is_last || !array.data()) return;
      // A clear layer gets +0, whether or not its neighbours took it through the processes.
      columns.store(array, tile.field, k,
                    per_lane<Lanes>([&](int l) { return amount[l] != 0 ? amount[l] / c.dt : 0; }));
    };
    store_rate(tile.data[rainprod], production);
    store_rate(tile.data[evapprod], evaporation);
  }
};

}  // namespace skerry::microphysics
