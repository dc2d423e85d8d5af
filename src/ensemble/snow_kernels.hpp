#pragma once

// What an ensemble does to the snow model's state between its steps.

#include "assim/members.hpp"
#include "assim/taper.hpp"
#include "ensemble/snowpacks.hpp"
#include "snow/insertion.hpp"
#include "snow/steps.hpp"

namespace skerry::ensemble {

inline constexpr double millimetres = 1000;  ///< in a metre

/// What each member carries beside the snow model's own state [m].
enum Ledger {
  all_increments,
  recent_increments,
  summarised_outflow,
  taken_outflow,
  ledger_columns
};

inline constexpr std::array<const char*, ledger_columns> ledger_names = {
    "increments", "recent_increments", "summarised_outflow", "taken_outflow"};

struct Books {
  snow::detail::Steps<double> steps;
  Columns<double> ledger;

  KOKKOS_FORCEINLINE_FUNCTION double outflow_since(Ledger mark, std::int64_t item) const {
    const double total = steps.totals(item, snow::detail::outflow_total);
    const double since = positive_part(total - ledger(item, mark));
    ledger(item, mark) = total;
    return since;
  }
};

struct InsertSwe {
  Books books;
  std::int64_t first_item;
  const double* analysed;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    using namespace snow::detail;
    const Steps<double>& steps = books.steps;
    const std::int64_t item = first_item + k;
    const double increment = positive_part(analysed[k]) - steps.packs(item, swe_column);
    if (increment == 0) return;
    const double ice = steps.sites.load<Place<double>>(item / steps.members).glacier_ice;
    steps.packs.store(item, with_swe(steps.packs.load<Pack<double>>(item), analysed[k], ice,
                                     steps.coefficients.soil_heat_capacity));
    books.ledger(item, all_increments) += increment;
    books.ledger(item, recent_increments) += increment;
    steps.totals(item, initial_water_total) += increment;  // so that the model's balance closes
  }
};

struct ReadWarmth {
  snow::detail::Steps<double> steps;
  double* warmth;

  KOKKOS_FORCEINLINE_FUNCTION double of(std::int64_t cell) const {
    using namespace snow::detail;
    const double ice = steps.sites.load<Place<double>>(cell).glacier_ice;
    double sum = 0;
    for (std::int64_t item = cell * steps.members; item < (cell + 1) * steps.members; ++item) {
      const auto pack = steps.packs.load<Pack<double>>(item);
      sum += positive_part(
          bulk_temperature(pack.energy, pack.swe + ice, steps.coefficients.soil_heat_capacity));
    }
    return sum / steps.members;
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const { warmth[cell] = of(cell); }
};

/// Interpolates an Insertion. A lone source gives a cell its share of the snow. Several are weighed
/// by the odds of their shares, so that a cell at a source follows that one alone.
struct ShareSnow {
  ReadWarmth warmth;
  const assim::Position* positions;
  std::int64_t first_cell;
  const Insertion::Source* sources;
  const double* source_swe;
  std::int64_t count;
  double length, warmth_scale;
  assim::Localisation localisation;
  double* analysed;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    const int members = warmth.steps.members;
    const std::int64_t cell = first_cell + k;
    const assim::Position here = positions[cell];
    const double own_warmth = warmth.of(cell);
    double* swe = analysed + k * members;
    for (int j = 0; j < members; ++j) swe[j] = 0;
    double all_odds = 1;  // those of no snow
    for (std::int64_t source = 0; source < count; ++source) {
      const assim::Position there = sources[source].position;
      const double distance = math::sqrt(squared(here.x - there.x) + squared(here.y - there.y));
      const double excess = positive_part(own_warmth - sources[source].warmth);
      const double share = assim::detail::taper(here, there, localisation) *
                           math::exp(-distance / length - squared(excess / warmth_scale));
      if (share < 0.01) continue;  // a dusting would still change the albedo
      const double odds = share / max(1 - share, 1e-9);
      all_odds += odds;
      for (int j = 0; j < members; ++j) swe[j] += odds * source_swe[source * members + j];
    }
    const double* present = &warmth.steps.packs(cell * members, snow::detail::swe_column);
    for (int j = 0; j < members; ++j) {
      const double shared = swe[j] / all_odds;
      swe[j] = shared < 0.01 ? present[j] : max(present[j], shared / millimetres);
    }
  }
};

struct Summarise {
  Books books;
  Summary* summaries;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t cell) const {
    const int members = books.steps.members;
    const double* swe = &books.steps.packs(cell * members, snow::detail::swe_column);
    const double mean = assim::detail::mean_of(swe, members);
    double increment = 0;
    double outflow = 0;
    for (std::int64_t item = cell * members; item < (cell + 1) * members; ++item) {
      increment += books.ledger(item, recent_increments);
      books.ledger(item, recent_increments) = 0;
      outflow += books.outflow_since(summarised_outflow, item);
    }
    summaries[cell] = {static_cast<float>(millimetres * mean),
                       static_cast<float>(millimetres * math::sqrt(assim::detail::variance_of(
                                                            swe, members, mean))),
                       static_cast<float>(millimetres * increment / members),
                       static_cast<float>(millimetres * outflow / members)};
  }
};

/// SWE, or else the outflow since it was last taken [mm].
struct ReadWater {
  Books books;
  bool takes_outflow;
  double* water;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    water[item] = millimetres * (takes_outflow ? books.outflow_since(taken_outflow, item)
                                               : books.steps.packs(item, snow::detail::swe_column));
  }
};

/// Copies the first `width` values of each row, and converts them.
template <class From, class To>
struct CopyRows {
  const From* from;
  std::int64_t from_stride;
  To* to;
  std::int64_t to_stride, width;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t k) const {
    to[k / width * to_stride + k % width] =
        static_cast<To>(from[k / width * from_stride + k % width]);
  }
};

template <class Exec, class From, class To>
void copy_rows(const Exec& exec, std::int64_t rows, std::int64_t width, const From* from,
               std::int64_t from_stride, To* to, std::int64_t to_stride) {
  Kokkos::parallel_for("skerry::ensemble::copy_rows", range(exec, rows * width),
                       CopyRows<From, To>{from, from_stride, to, to_stride, width});
}

}  // namespace skerry::ensemble
