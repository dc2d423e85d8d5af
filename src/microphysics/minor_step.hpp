#pragma once

// The kernel of a minor step: a team lets its columns' species fall, and then takes each of their
// layers through the scheme's processes.

#include "microphysics/layer.hpp"
#include "microphysics/sedimentation.hpp"

namespace skerry::microphysics {

/// `Scheme` is Wsm5<Real> or Wsm6<Real>.
template <class Real, class Scheme>
struct MinorStep {
  static constexpr bool needs_workspace = true;
  static constexpr bool has_graupel = Scheme::has_graupel;
  static constexpr int falling_species = has_graupel ? 4 : 3;  ///< from qi on

  TileViews<Real> tile;
  Coefficients<Real> c;
  /// For a call's later minor steps: its first temperature and vapour, and the frozen part of its
  /// precipitation so far. A column has them one above another.
  Span<Real> carried;
  bool is_first = true;  ///< of the call's minor steps
  bool is_last = true;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    team.for_each_columns([&](const auto& columns) { fall(team, columns); });
    for_each_level(team, {0, levels() - 1}, [&](int k) {
      team.for_each_columns([&](const auto& columns) { convert(columns, k); });
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION int levels() const { return static_cast<int>(tile.nz); }
  KOKKOS_FORCEINLINE_FUNCTION Strides carried_strides() const {
    return {1, tile.nx, tile.nx * (2 * tile.nz + 1)};
  }

  template <class Team, int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void fall(const Team& team, const Columns<Lanes>& columns) const {
    using Values = PerLane<Real, Lanes>;
    Levels held[falling_species];
    find_levels(team, columns, held);
    const Levels ice = held[0];
    const Levels drops = held[qr - qi];
    const Levels flakes = held[qs - qi];
    const Levels pellets = has_graupel ? held[falling_species - 1] : Levels{};
    const Levels frozen = flakes.with(pellets);
    Values landed[4] = {};
    if (const Levels all = ice.with(drops).with(frozen); !all.is_empty()) {
      const Sedimentation<Real, Team> sedimentation(team, tile, columns, all.top);
      // One loop for all species, so that they share its code.
      SKERRY_KEEP_LOOP
      for (int array = qi; array < qi + falling_species; ++array) {
        const Levels own = array == qi ? ice : array == qr ? drops : array == qs ? flakes : pellets;
        const Levels moved = array == qs ? frozen : own;
        const Span<Real> amount = span(array == qi   ? tile.data[qi]
                                       : array == qr ? tile.data[qr]
                                       : array == qs ? tile.data[qs]
                                                     : tile.data[qg]);
        if (array != qg && !moved.is_empty()) {  // graupel has moved with the snow
          sedimentation.move(moved, c.dt, array != qi, [&](int k, const Values& stretch) {
            return speeds(array, amount, columns, k, stretch);
          });
        }
        if (own.is_empty()) continue;
        const Values mass = sedimentation.remap(amount, own);
        SKERRY_UNROLL
        for (int n = 0; n < falling_species; ++n) {
          if (array == qi + n) landed[n] = mass;
        }
      }
    }
    if (team.first_level == 0) add_precipitation(columns, landed);
  }

  /// The levels at which any of the team's columns holds each falling species.
  template <class Team, int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void find_levels(const Team& team, const Columns<Lanes>& columns,
                                               Levels (&held)[falling_species]) const {
    for (int k = team.first_level; k < levels(); k += Team::level_step) {
      SKERRY_UNROLL
      for (int n = 0; n < falling_species; ++n) {
        const auto amount = columns.load(tile.data[qi + n], tile.field, k);
        columns.prefetch(tile.data[qi + n], tile.field, k,
                         tuning::MicrophysicsOnHost<Real>::prefetched);
        if (in_any_lane<Real, Lanes>([&](int l) { return amount[l] > 0; }))
          held[n] = held[n].with({k, k});
      }
    }
    team.join(held);
  }

  /// The fall speeds of `stretch` times a species' `amount`. For snow, that includes the graupel.
  template <int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION PerLane<Real, Lanes> speeds(
      int array, const Span<Real>& amount, const Columns<Lanes>& columns, int k,
      const PerLane<Real, Lanes>& stretch) const {
    using Values = PerLane<Real, Lanes>;
    const auto stretched = [&](const Span<Real>& species) {
      const Values ratio = columns.load(species, tile.field, k);
      return per_lane<Lanes>([&](int l) { return positive_part(ratio[l]) * stretch[l]; });
    };
    const Values density = columns.load(tile.data[den], tile.field, k);
    const auto where_held = [&](const Values& ratio, const auto& speed) {
      if (!in_any_lane<Real, Lanes>([&](int l) { return ratio[l] > 0; })) return Values{};
      return per_lane<Lanes>([&](int l) {
        const Real if_held = speed(l);
        return ratio[l] > 0 ? if_held : 0;
      });
    };
    const auto speed_of = [&](const Species<Real>& species, InverseSlope<Real> size, int l) {
      return fall_speed(species, size) * density_correction(c, density[l]);
    };
    const Values own = stretched(amount);
    if (array == qi) {
      return where_held(
          own, [&](int l) { return Crystals<Real>::of(c, own[l], density[l]).fall_speed(); });
    }
    if (array == qr) {
      return where_held(own, [&](int l) {
        return speed_of(c.rain, InverseSlope<Real>::of(c.rain, own[l], density[l]), l);
      });
    }
    const Values t = load_temperature(tile, columns, k);
    const Values of_snow = where_held(own, [&](int l) {
      return speed_of(c.snow, InverseSlope<Real>::of_snow(c, own[l], density[l], t[l]), l);
    });
    if constexpr (has_graupel) {
      const Values dense = stretched(tile.data[qg]);
      const Values of_graupel = where_held(dense, [&](int l) {
        return speed_of(c.graupel, InverseSlope<Real>::of(c.graupel, dense[l], density[l]), l);
      });
      return per_lane<Lanes>(
          [&](int l) { return mean_by_mass(own[l], of_snow[l], dense[l], of_graupel[l]); });
    } else {
      return of_snow;
    }
  }

  /// `landed` is the mass of each species from qi on [kg/m^2].
  template <int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void add_precipitation(
      const Columns<Lanes>& columns, const PerLane<Real, Lanes> (&landed)[4]) const {
    using Values = PerLane<Real, Lanes>;
    const auto sum = [](const Values& a, const Values& b) {
      return per_lane<Lanes>([&](int l) { return a[l] + b[l]; });
    };
    const auto in_mm = [to_mm = 1000 / c.denr](const Values& mass) {
      return per_lane<Lanes>([&](int l) { return mass[l] * to_mm; });
    };
    // Returns the new values. A call's own planes start at 0.
    const auto add = [&](const Span<Real>& plane, bool is_new, const Values& depth) {
      if (!plane.data()) return depth;
      const Values total = sum(is_new ? Values{} : columns.load(plane, tile.plane, 0), depth);
      columns.store(plane, tile.plane, 0, total);
      return total;
    };
    const Values of_snow = in_mm(sum(landed[0], landed[qs - qi]));
    const Values of_graupel = in_mm(landed[qg - qi]);
    Values frozen = sum(of_snow, of_graupel);
    const Values all = sum(frozen, in_mm(landed[qr - qi]));
    add(tile.data[rain], false, all);
    add(tile.data[snow], false, of_snow);
    add(tile.data[snowncv], is_first, of_snow);
    if constexpr (has_graupel) {
      add(tile.data[graupel], false, of_graupel);
      add(tile.data[graupelncv], is_first, of_graupel);
    }
    const Values of_call = add(tile.data[rainncv], is_first, all);
    if (!is_first) frozen = sum(frozen, columns.load(carried, carried_strides(), 2 * levels()));
    if (!is_last) columns.store(carried, carried_strides(), 2 * levels(), frozen);
    columns.store(tile.data[sr], tile.plane, 0,
                  per_lane<Lanes>([&](int l) { return frozen[l] / (of_call[l] + Real(1e-12)); }));
  }

  /// The processes within layer k.
  template <int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void convert(const Columns<Lanes>& columns, int k) const {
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
      columns.update(tile.data[array], tile.field, k, old[array], now[array]);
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
