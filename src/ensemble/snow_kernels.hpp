#pragma once

// What an ensemble does to the snow model's state between its steps.

#include "assim/tables.hpp"
#include "ensemble/snowpacks.hpp"
#include "snow/steps.hpp"

namespace skerry::ensemble {

inline constexpr double millimetres = 1000;  ///< in a metre

/// The state of all members, as kernels see it. An item is cell * members + member.
struct MemberState {
  snow::detail::StepParameters<double> model;
  Span<const double> swe;  ///< by item [m]
  Columns<double> budget;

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

struct InsertSwe {
  MemberState state;
  std::int64_t first_item;
  Span<const double> analysed;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    const auto& model = state.model;
    const std::int64_t item = first_item + k;
    const double increment = positive_part(analysed[k]) - state.swe[item];
    if (increment == 0) return;
    model.packs.store(
        item, with_swe(state.pack(item), analysed[k], state.glacier_ice(item / model.members),
                       model.coefficients.soil_heat_capacity));
    state.budget(item, all_increments) += increment;
    state.budget(item, recent_increments) += increment;
    model.totals(item, snow::detail::initial_water_total) += increment;  // so the balance closes
  }
};

/// Interpolates an Insertion. A lone source gives a cell its share of the snow. Several are weighed
/// by the odds of their shares, so that a cell at a source follows that one alone.
struct InterpolateSnow {
  MemberState state;
  Span<const assim::Position> positions;
  std::int64_t first_cell;
  Span<const Insertion::Source> sources;
  Span<const double> source_swe;
  double length, temperature_scale;
  assim::Localisation localisation;
  Span<double> analysed;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    const int members = state.model.members;
    const std::int64_t cell = first_cell + k;
    const assim::Position here = positions[cell];
    const double temperature = state.ground_temperature(cell);
    const auto swe = span(analysed, k * members, members);
    for (int j = 0; j < members; ++j) swe[j] = 0;
    double all_odds = 1;  // those of no snow
    for (std::int64_t source = 0; source < static_cast<std::int64_t>(sources.size()); ++source) {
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
  }
};

struct Summarise {
  MemberState state;
  Span<Summary> summaries;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const int members = state.model.members;
    const auto swe = span(state.swe, cell * members, members);
    const double mean = assim::detail::mean_of(swe, members);
    double increment = 0;
    double outflow = 0;
    for (std::int64_t item = cell * members; item < (cell + 1) * members; ++item) {
      increment += state.budget(item, recent_increments);
      state.budget(item, recent_increments) = 0;
      outflow += state.outflow_since(summarised_outflow, item);
    }
    const double deviation = math::sqrt(assim::detail::variance_of(swe, members, mean));
    summaries[cell] = {float(millimetres * mean), float(millimetres * deviation),
                       float(millimetres * increment / members),
                       float(millimetres * outflow / members)};
  }
};

/// Water is by item [mm], and the outflow is that since it was last taken. Temperature is by cell.
enum class Quantity { swe, outflow, ground_temperature };

struct ReadQuantity {
  MemberState state;
  Quantity quantity;
  Span<double> values;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    values[k] = quantity == Quantity::swe ? millimetres * state.swe[k]
                : quantity == Quantity::outflow
                    ? millimetres * state.outflow_since(taken_outflow, k)
                    : state.ground_temperature(k);
  }
};

/// Copies the noise of `width` columns from `first` on to or from rows without gaps.
template <class T>
struct CopyNoise {
  Span<float> noise;
  std::int64_t stride, first, width;
  Span<T> packed;
  bool packs;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    float& value = noise[k / width * stride + first + k % width];
    if (packs) {
      packed[k] = value;
    } else {
      value = static_cast<float>(packed[k]);
    }
  }
};

}  // namespace skerry::ensemble
