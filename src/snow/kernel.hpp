#pragma once

// A thread takes one item through all the steps of a launch.

#include "core/tuning/snow.hpp"
#include "snow/step.hpp"
#include "snow/steps.hpp"

#include <skerry/core/atomics.hpp>
#include <skerry/core/math.hpp>

namespace skerry::snow::detail {

template <class Real>
struct InputsAt {
  const Steps<Real>& steps;
  int step, cell, member;

  KOKKOS_FORCEINLINE_FUNCTION bool has(Input input) const {
    return steps.inputs[static_cast<int>(input)].data != nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION RecordSpan span(Input input) const {
    const Field<Real>& field = steps.inputs[static_cast<int>(input)];
    if (field.steps_per_record == 1) return {1, 0};
    return {field.steps_per_record, (step + field.steps_done) % field.steps_per_record};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Input input) const {
    const Field<Real>& field = steps.inputs[static_cast<int>(input)];
    if (field.data == nullptr) return 0;
    int record = step + field.steps_done;
    if (field.steps_per_record != 1) record /= field.steps_per_record;
    return field.data[record * field.record_stride + std::int64_t{cell} * field.cell_stride +
                      std::int64_t{member} * field.member_stride];
  }
};

template <class Real>
class Item {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Item(const Steps<Real>& steps, std::int64_t thread)
      : cell_(steps.order[thread / steps.members]),
        member_(static_cast<int>(thread % steps.members)),
        days_(static_cast<int>(steps.first / steps.timeline.steps_per_day)),
        of_day_(static_cast<int>(steps.first % steps.timeline.steps_per_day)),
        until_sample_((steps.sample_stride - steps.first % steps.sample_stride) %
                      steps.sample_stride),
        pack_(steps.packs.template load<Pack<Real>>(index(steps))),
        totals_(steps.totals.template load<Totals>(index(steps))) {}

  /// Not inlined on a CPU, so that every step runs the same machine code wherever a launch begins.
  SKERRY_SHARED_FUNCTION void advance(const Steps<Real>& steps, int step) {
    const Coefficients<Real>& c = steps.coefficients;
    const auto place = steps.sites.template load<Place<Real>>(cell_);
    const Recorder<Real> record = recorder(steps, step);
    Weather<Real> weather = weather_of(InputsAt<Real>{steps, step, cell_, member_},
                                       moment(steps, place), place, c, sky_, record);
    if (steps.perturbations.normals != nullptr) {
      steps.perturbations.apply(weather, cell_, step, member_);
    }
    const Past<Real> past = recall(steps);
    const Outcome<Real> outcome =
        place.canopy_cover > 0
            ? take_step<true>(pack_, weather, past, place, c, failures_, record)
            : take_step<false>(pack_, weather, past, place, c, failures_, record);
    if (++of_day_ == steps.timeline.steps_per_day) {
      of_day_ = 0;
      ++days_;
    }
    remember(steps, outcome);
    book(outcome, steps.timeline.dt(), totals_);
    const double error =
        balance_error(totals_, double{pack_.swe} + double{pack_.canopy_swe}, c.conserve_mass);
    largest_error_ = max(largest_error_, math::fabs(error));
    if (!is_finite(error + (pack_.energy + pack_.surface_age + outcome.surface_temperature))) {
      const Health::Word when = static_cast<Health::Word>(steps.first) + step;
      lower_to(&steps.health->first_fault,
               (when << Health::item_bits) + Health::Word(index(steps)));
    }
    if (record.is_on()) {
      record(Output::cump, Real(totals_.precipitation));
      record(Output::cumes, Real(totals_.sublimation));
      record(Output::cumMr, Real(totals_.outflow));
      record(Output::errMB, Real(error));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Steps<Real>& steps) const {
    steps.packs.store(index(steps), pack_);
    steps.totals.store(index(steps), totals_);
    Health& health = *steps.health;
    Health::Word error = 0;
    memcpy(&error, &largest_error_, sizeof error);
    raise_to(&health.largest_error, error);
    add_atomically(&health.failed_searches, failures_);
  }

 private:
  static constexpr int never = -(1 << 30);

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t index(const Steps<Real>& steps) const {
    return std::int64_t{cell_} * steps.members + member_;
  }

  KOKKOS_FORCEINLINE_FUNCTION Recorder<Real> recorder(const Steps<Real>& steps, int step) {
    Recorder<Real> record{steps.slots, nullptr, nullptr, steps.slot_stride};
    if (steps.rows != nullptr && steps.probe[index(steps)] >= 0) {
      const std::int64_t probe = steps.probe[index(steps)];
      record.row = steps.rows + (probe * steps.count + step) * output_count;
    }
    if (steps.samples != nullptr && until_sample_-- == 0) {
      record.sample = steps.samples + samples_++ * steps.items + index(steps);
      until_sample_ = steps.sample_stride - 1;
    }
    return record;
  }

  /// The sun's path is worked out once a day.
  KOKKOS_FORCEINLINE_FUNCTION Moment<Real> moment(const Steps<Real>& steps,
                                                  const Place<Real>& place) {
    const Time clock = steps.timeline.at(days_, of_day_);
    if (clock.day != clock_day_) {
      clock_day_ = clock.day;
      range_coefficient_ = steps.sites(cell_, month_column + date_of(clock.day).month - 1);
    }
    const Time solar = time_at(clock.day, clock.hour + place.hours_ahead);
    if (solar.day != solar_day_) {
      solar_day_ = solar.day;
      sun_ = solar_day(day_of_year(solar.day),
                       steps.sites.from(exposure_column).template load<Exposure<Real>>(cell_));
    }
    return {sun_, Real(solar.hour), range_coefficient_};
  }

  KOKKOS_FORCEINLINE_FUNCTION Past<Real> recall(const Steps<Real>& steps) const {
    const Real share = 1 / Real(days_ > 0 ? steps.timeline.steps_per_day : of_day_ + 1);
    return {steps.packs(index(steps), pack_columns + of_day_),
            Real(totals_.surface_temperatures) * share, Real(totals_.bulk_temperatures) * share};
  }

  /// The new temperatures replace those of a day ago, which are 0 on the first day.
  KOKKOS_FORCEINLINE_FUNCTION void remember(const Steps<Real>& steps, const Outcome<Real>& step) {
    const Columns<Real> history = steps.packs.from(pack_columns + of_day_);
    Real& surface = history(index(steps), 0);
    Real& bulk = history(index(steps), steps.timeline.steps_per_day);
    totals_.surface_temperatures += double{step.surface_temperature} - surface;
    totals_.bulk_temperatures += double{step.bulk_temperature} - bulk;
    surface = step.surface_temperature;
    bulk = step.bulk_temperature;
  }

  int cell_, member_;
  int days_, of_day_;  ///< whole days and further steps since the start of the run
  std::int64_t until_sample_;
  int samples_ = 0;
  Pack<Real> pack_;
  Totals totals_;

  int clock_day_ = never, solar_day_ = never;
  Real range_coefficient_ = 0;
  SolarDay<Real> sun_ = {};
  LastSky<Real> sky_;

  double largest_error_ = 0;
  int failures_ = 0;
};

/// A step's code is too long for a GPU's instruction cache. So a team fills a multiprocessor and
/// starts each step together, and one fetch of an instruction then serves all its warps.
template <class Exec, class Real>
struct Advance {
  Steps<Real> steps;
  int turns;  ///< items that each thread takes, one after another

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    const std::int64_t first =
        (std::int64_t{team.league_rank()} * team.team_size() + team.team_rank()) * turns;
    const int own_turns =
        is_gpu<Exec> ? 1 : static_cast<int>(min<std::int64_t>(turns, steps.items - first));
    SKERRY_KEEP_LOOP
    for (int turn = 0; turn < own_turns; ++turn) {
      const bool is_spare = first + turn >= steps.items;  // it only attends the barriers
      Item<Real> item(steps, is_spare ? 0 : first + turn);
      SKERRY_KEEP_LOOP
      for (int step = 0; step < steps.count; ++step) {
        if (!is_spare) item.advance(steps, step);
        team.team_barrier();
      }
      if (!is_spare) item.store(steps);
    }
  }
};

template <class Exec, class Real>
void launch(const Exec& exec, const Steps<Real>& steps) {
  using Shape = tuning::Snow<Exec, Real>;
  const int threads = Shape::threads(exec, steps.items);
  const int turns = Shape::turns(exec, steps.items);
  Kokkos::TeamPolicy<Exec, typename Shape::Schedule, Kokkos::LaunchBounds<Shape::most_threads, 1>>
      policy(exec, static_cast<int>(ceil_div(steps.items, threads * turns)), threads);
  policy.set_chunk_size(1);
  Kokkos::parallel_for("skerry::snow::advance", light_weight(policy),
                       Advance<Exec, Real>{steps, turns});
}

}  // namespace skerry::snow::detail
