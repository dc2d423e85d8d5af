#pragma once

// The kernel in which a team lets its columns' ice and precipitation fall, and adds up what lands.

#include "microphysics/minor_step.hpp"
#include "microphysics/properties.hpp"
#include "microphysics/sedimentation.hpp"

namespace skerry::microphysics {

template <class Real, bool HasGraupel>
struct Fall : MinorStep<Real> {
  using MinorStep<Real>::c;
  using MinorStep<Real>::carried;
  using MinorStep<Real>::carried_strides;
  using MinorStep<Real>::is_first;
  using MinorStep<Real>::is_last;
  using MinorStep<Real>::levels;
  using MinorStep<Real>::tile;

  static constexpr bool needs_workspace = true;
  static constexpr int falling_species = HasGraupel ? 4 : 3;  ///< from qi on

  template <class Team, int Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team,
                                              const Columns<Lanes>& columns) const {
    using Values = PerLane<Real, Lanes>;
    Levels held[falling_species];
    find_levels(team, columns, held);
    const Levels ice = held[0];
    const Levels drops = held[qr - qi];
    const Levels flakes = held[qs - qi];
    const Levels pellets = HasGraupel ? held[falling_species - 1] : Levels{};
    const Levels frozen = flakes.with(pellets);
    Values landed[4] = {};
    if (const Levels all = ice.with(drops).with(frozen); !all.is_empty()) {
      const Sedimentation<Real, Team> sedimentation(team, tile, columns, all.top);
      // One loop for all species, so that they share its code.
      SKERRY_KEEP_LOOP
      for (int array = qi; array < qi + falling_species; ++array) {
        const Levels own = array == qi ? ice : array == qr ? drops : array == qs ? flakes : pellets;
        // Snow and graupel share their arrival cells, which may lift one into the other's levels.
        const Levels moved = array >= qs ? frozen : own;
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
        const Values mass = sedimentation.remap(amount, moved);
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
    if constexpr (HasGraupel) {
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
    if constexpr (HasGraupel) {
      add(tile.data[graupel], false, of_graupel);
      add(tile.data[graupelncv], is_first, of_graupel);
    }
    const Values of_call = add(tile.data[rainncv], is_first, all);
    if (!is_first) frozen = sum(frozen, columns.load(carried, carried_strides(), 2 * levels()));
    if (!is_last) columns.store(carried, carried_strides(), 2 * levels(), frozen);
    columns.store(tile.data[sr], tile.plane, 0,
                  per_lane<Lanes>([&](int l) { return frozen[l] / (of_call[l] + Real(1e-12)); }));
  }
};

}  // namespace skerry::microphysics
