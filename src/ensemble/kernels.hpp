#pragma once

// What an ensemble does to its members' state between the models' steps. No kernel fences.

#include "assim/noise.hpp"
#include "assim/tables.hpp"
#include "ensemble/catchment.hpp"
#include "ensemble/density.hpp"
#include "snow/basin.hpp"

namespace skerry::ensemble {

/// download(), but for a few values on the host without Kokkos, whose checks cost more than they.
template <class Exec, class View>
std::vector<double> copy_out(const Exec& exec, const View& view) {
  if (is_gpu<Exec> || view.size() > 1 << 14) return download(exec, view);
  return {view.data(), view.data() + view.size()};
}

template <class Exec>
Table table_of(const Exec& exec, std::string name, std::string units,
               const Vector<double, Exec>& view, int members) {
  return {std::move(name), std::move(units), static_cast<std::int64_t>(view.size()) / members,
          [=] { return copy_out(exec, view); },
          [=](const double* values) { overwrite(exec, view, values); }};
}

/// Replaces each member by its parent. A group of rows shares `parents`, which are [group][member].
template <class Exec>
void gather_members(const Exec& exec, const Vector<double, Exec>& values,
                    const Span<const int>& parents, std::int64_t rows_per_group, int members,
                    Vector<double, Exec>& scratch) {
  reserve(scratch, "skerry::ensemble::scratch", values.size());
  const Vector<double, Exec> from = head(scratch, values.size());
  Kokkos::deep_copy(exec, from, values);
  const bool is_one_group = static_cast<int>(parents.size()) == members;
  par_for(
      "skerry::ensemble::gather_members", exec, values.size(), KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t row = item / members;
        const std::int64_t group = is_one_group ? 0 : row / rows_per_group;
        values[item] = from[row * members + parents[(group - row) * members + item]];
      });
}

/// Noise is in single precision: it is random, and summing its waves is most of the added cost.
template <class Exec>
using Waves = assim::detail::Waves<Exec, float>;
template <class Exec>
using NoiseField = assim::detail::NoiseField<Exec, float>;

enum class Copy { from_noise, to_noise };

/// Copies between `width` columns of the noise, from `first` on, and rows without gaps.
template <class Exec, class View>
void copy_noise(const Exec& exec, Copy direction, const NoiseField<Exec>& noise, std::int64_t first,
                std::int64_t width, const View& packed) {
  const Span<float> values = noise.values();
  const std::int64_t stride = noise.stride();
  par_for(
      "skerry::ensemble::copy_noise", exec, packed.size(), KOKKOS_LAMBDA(std::int64_t k) {
        float& value = values[k / width * stride + first + k % width];
        if (direction == Copy::from_noise) {
          packed[k] = value;
        } else {
          value = static_cast<float>(packed[k]);
        }
      });
}

inline constexpr double millimetres = 1000;  ///< in a metre

/// The state of all members, as kernels see it. An item is cell * members + member.
struct MemberState {
  snow::detail::StepParameters<double> model;
  Span<const double> swe;  ///< by item [m]
  Columns<double> budget;
  double usual_density;    ///< of snow whose past is unknown [kg/m^3]
  double unsettled_hours;  ///< since the depth was last settled

  // Copies in the host's memory, which it can read after a fence alone.
  Span<double> shown_swe;  ///< [mm]; may be empty
  Span<snow::detail::Health> shown_health;

  KOKKOS_FORCEINLINE_FUNCTION void show_swe(std::int64_t item) const {
    if (shown_swe.size() > 0) shown_swe[item] = millimetres * swe[item];
  }

  /// [m]
  KOKKOS_FORCEINLINE_FUNCTION double depth(std::int64_t item) const {
    if (!(swe[item] > 0)) return 0;
    if (unsettled_hours == 0 && swe[item] == budget(item, settled_swe))
      return budget(item, settled_depth);
    const int day = model.timeline.steps_per_day;
    // A snow surface is mostly colder than the air, so its warmest of the last day stands for that.
    double warmest = -HUGE_VAL;
    for (int slot = 0; slot < day && swe[item] > budget(item, settled_swe); ++slot)
      warmest = max(warmest, model.packs(item, snow::detail::pack_columns + slot));
    const double bulk = model.totals.load<snow::detail::Totals>(item).bulk_temperatures / day;
    return depth_of(swe[item], budget(item, settled_swe), budget(item, settled_depth), warmest,
                    {unsettled_hours, min(bulk, 0.0), pack(item).energy > 0});
  }

  /// Before an analysis changes the SWE to `analysed`: that keeps the density.
  KOKKOS_FORCEINLINE_FUNCTION void rescale_depth(std::int64_t item, double analysed) const {
    double& earlier = budget(item, settled_swe);
    double& earlier_depth = budget(item, settled_depth);
    if (swe[item] > 0) {
      const double factor = analysed / max(swe[item], earlier);
      earlier = earlier >= swe[item] ? analysed : factor * earlier;
      earlier_depth *= factor;
    } else {
      earlier = analysed;
      earlier_depth = millimetres * analysed / usual_density;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION double glacier_ice(std::int64_t cell) const {
    return model.sites.load<snow::detail::SiteTerms<double>>(cell).glacier_ice;
  }

  KOKKOS_FORCEINLINE_FUNCTION snow::detail::Pack<double> pack(std::int64_t item) const {
    return model.packs.load<snow::detail::Pack<double>>(item);
  }

  /// The outflow since the last call with this `mark` [m].
  KOKKOS_FORCEINLINE_FUNCTION double outflow_since(Budget mark, std::int64_t item) const {
    const double total = model.totals(item, snow::detail::outflow_total);
    const double since = positive_part(total - budget(item, mark));
    budget(item, mark) = total;
    return since;
  }

  /// The members' mean of how far the ground is above freezing [K].
  KOKKOS_FORCEINLINE_FUNCTION double ground_temperature(std::int64_t cell) const {
    const double ice = glacier_ice(cell);
    double sum = 0;
    for (std::int64_t item = cell * model.members; item < (cell + 1) * model.members; ++item) {
      sum += positive_part(snow::detail::bulk_temperature(pack(item).energy, swe[item] + ice,
                                                          model.coefficients.soil_heat_capacity));
    }
    return sum / model.members;
  }
};

template <class Exec>
void set_swe(const Exec& exec, const MemberState& state, std::int64_t first_cell,
             const Span<const double>& analysed) {
  par_for(
      "skerry::ensemble::insert_swe", exec, analysed.size(), KOKKOS_LAMBDA(std::int64_t k) {
        const auto& model = state.model;
        const std::int64_t item = first_cell * model.members + k;
        const double increment = positive_part(analysed[k]) - state.swe[item];
        if (increment == 0) return;
        state.rescale_depth(item, positive_part(analysed[k]));
        model.packs.store(
            item, with_swe(state.pack(item), analysed[k], state.glacier_ice(item / model.members),
                           model.coefficients.soil_heat_capacity));
        state.budget(item, all_increments) += increment;
        state.budget(item, recent_increments) += increment;
        // Counted as initial water, so that the balance closes.
        model.totals(item, snow::detail::initial_water_total) += increment;
        state.show_swe(item);
      });
}

/// From the least SWE that each item is to have [mm] to the SWE that it then has [m].
template <class Exec>
void raise_to_present(const Exec& exec, const MemberState& state, const Span<double>& values) {
  par_for(
      "skerry::ensemble::raise_to_present", exec, values.size(), KOKKOS_LAMBDA(std::int64_t item) {
        values[item] = max(state.swe[item], values[item] / millimetres);
      });
}

/// Notes each item's SWE and depth, and shows the state to the host. At the run's start, the snow
/// has the usual density.
template <class Exec>
void settle(const Exec& exec, const MemberState& state, bool is_start) {
  par_for(
      "skerry::ensemble::settle", exec, state.swe.size(), KOKKOS_LAMBDA(std::int64_t item) {
        state.budget(item, settled_depth) =
            is_start ? millimetres * state.swe[item] / state.usual_density : state.depth(item);
        state.budget(item, settled_swe) = state.swe[item];
        state.show_swe(item);
        if (item == 0) state.shown_health[0] = state.model.health[0];
      });
}

/// Interpolates an Insertion. A lone source gives a cell its share of the snow. Several are weighed
/// by the odds of their shares, so that a cell at a source follows that one alone. `sources` and
/// `source_swe` start with the insertion's own, in the memory of `exec`.
template <class Exec>
void interpolate_snow(const Exec& exec, const MemberState& state,
                      const Span<const assim::Position>& positions, CellRange cells,
                      const Insertion& insertion, const Span<const Insertion::Source>& sources,
                      const Span<const double>& source_swe, const Span<double>& analysed) {
  const std::int64_t count = insertion.sources.size();
  const double length = insertion.length_km, temperature_scale = insertion.temperature_scale;
  const assim::Localisation localisation = insertion.localisation;
  par_for(
      "skerry::ensemble::interpolate_snow", exec, cells.count, KOKKOS_LAMBDA(std::int64_t k) {
        const int members = state.model.members;
        const std::int64_t cell = cells.first + k;
        const assim::Position here = positions[cell];
        const double temperature = state.ground_temperature(cell);
        const auto swe = span(analysed, k * members, members);
        for (int j = 0; j < members; ++j) swe[j] = 0;
        double all_odds = 1;  // those of no snow
        for (std::int64_t source = 0; source < count; ++source) {
          const assim::Position there = sources[source].position;
          const double distance = math::sqrt(squared(here.x - there.x) + squared(here.y - there.y));
          const double excess = positive_part(temperature - sources[source].ground_temperature);
          const double share = assim::detail::taper(here, there, localisation) *
                               math::exp(-distance / length - squared(excess / temperature_scale));
          if (share < 0.01) continue;  // a dusting would still change the albedo
          const double odds = share / max(1 - share, 1e-9);
          all_odds += odds;
          for (int j = 0; j < members; ++j) swe[j] += odds * source_swe[source * members + j];
        }
        const auto present = span(state.swe, cell * members, members);
        for (int j = 0; j < members; ++j) {
          const double shared = swe[j] / all_odds;
          swe[j] = shared < 0.01 ? present[j] : max(present[j], shared / millimetres);
        }
      });
}

template <class Exec>
void fill_summaries(const Exec& exec, const MemberState& state, const Span<Summary>& summaries) {
  par_for(
      "skerry::ensemble::summarise", exec, summaries.size(), KOKKOS_LAMBDA(std::int64_t cell) {
        const int members = state.model.members;
        const auto swe = span(state.swe, cell * members, members);
        const double mean = assim::detail::mean_of(swe, members);
        double increment = 0;
        double outflow = 0;
        double depth = 0;
        for (std::int64_t item = cell * members; item < (cell + 1) * members; ++item) {
          increment += state.budget(item, recent_increments);
          state.budget(item, recent_increments) = 0;
          depth += state.depth(item);
          outflow += state.outflow_since(summarised_outflow, item);
        }
        const double deviation = math::sqrt(assim::detail::variance_of(swe, members, mean));
        summaries[cell] = {float(millimetres * mean), float(millimetres * deviation),
                           float(millimetres * increment / members),
                           float(millimetres * outflow / members), float(depth / members)};
      });
}

/// Water [mm] and depth [m] are by item, and the outflow is that since it was last taken.
/// Temperature is by cell.
enum class Quantity { swe, depth, outflow, ground_temperature };

template <class Exec>
void read_quantity(const Exec& exec, const MemberState& state, Quantity quantity,
                   const Span<double>& values) {
  par_for(
      "skerry::ensemble::read_quantity", exec, values.size(), KOKKOS_LAMBDA(std::int64_t k) {
        values[k] = quantity == Quantity::swe     ? millimetres * state.swe[k]
                    : quantity == Quantity::depth ? state.depth(k)
                    : quantity == Quantity::outflow
                        ? millimetres * state.outflow_since(taken_outflow, k)
                        : state.ground_temperature(k);
      });
}

/// Multiplies a soil's stores by lognormal factors, from noise that is [cell][store][particle].
template <class Exec>
void perturb_stores(const Exec& exec, const NoiseField<Exec>& noise, double scale,
                    const runoff::Stores& capacity, int particles, const Span<double>& state) {
  const std::int64_t items = state.size() / runoff::store_count, cell_stride = noise.stride();
  const Columns<double> stores(state, items);
  const Span<const float> normals = noise.values();
  par_for(
      "skerry::ensemble::perturb_stores", exec, items, KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t first = item / particles * cell_stride + item % particles;
        const auto perturbed = [&](int store, double most) {
          return min(most, stores(item, store) *
                               lognormal_factor(scale, double{normals[first + store * particles]}));
        };
        runoff::Stores next{perturbed(0, capacity.uztwc), perturbed(1, capacity.uzfwc),
                            perturbed(2, capacity.lztwc), perturbed(3, capacity.lzfsc),
                            perturbed(4, capacity.lzfpc), perturbed(5, capacity.adimc)};
        next.adimc = clamp(next.adimc, next.uztwc, next.uztwc + capacity.lztwc);
        stores.store(item, next);
      });
}

}  // namespace skerry::ensemble
