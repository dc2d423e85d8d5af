#pragma once

// A thread takes one item through all the steps of a launch.

#include "core/tuning/snow.hpp"
#include "snow/basin.hpp"
#include "snow/step.hpp"

#include <skerry/core/atomics.hpp>
#include <skerry/core/math.hpp>

namespace skerry::snow::detail {

template <class Real>
struct InputsAt {
  const StepParameters<Real>& steps;
  int step, cell, member;

  KOKKOS_FORCEINLINE_FUNCTION bool has(Input input) const {
    return steps.inputs[static_cast<int>(input)].values.data() != nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION RecordSteps record_steps(Input input) const {
    const InputField<Real>& field = steps.inputs[static_cast<int>(input)];
    if (field.steps_per_record == 1) return {1, 0};
    return {field.steps_per_record, (step + field.steps_done) % field.steps_per_record};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Input input) const {
    const InputField<Real>& field = steps.inputs[static_cast<int>(input)];
    if (field.values.data() == nullptr) return 0;
    int record = step + field.steps_done;
    if (field.steps_per_record != 1) record /= field.steps_per_record;
    return field.values[record * field.record_stride + std::int64_t{cell} * field.cell_stride +
                        std::int64_t{member} * field.member_stride];
  }
};

/// The state of one member of one cell, held in registers through a launch.
template <class Real>
class Item {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Item(const StepParameters<Real>& steps, std::int64_t thread)
      : cell_(steps.order[thread / steps.members]),
        member_(static_cast<int>(thread % steps.members)),
        days_(static_cast<int>(steps.first / steps.timeline.steps_per_day)),
        step_of_day_(static_cast<int>(steps.first % steps.timeline.steps_per_day)),
        until_sample_((steps.sample_stride - steps.first % steps.sample_stride) %
                      steps.sample_stride),
        pack_(steps.packs.template load<Pack<Real>>(index(steps))),
        totals_(steps.totals.template load<Totals>(index(steps))) {}

  /// Not inlined on a CPU, so that every step runs the same machine code wherever a launch begins.
  SKERRY_SHARED_FUNCTION void advance(const StepParameters<Real>& steps, int step) {
    const Coefficients<Real>& c = steps.coefficients;
    const auto site = steps.sites.template load<SiteTerms<Real>>(cell_);
    const Recorder<Real> record = recorder(steps, step);
    Weather<Real> weather = weather_of(InputsAt<Real>{steps, step, cell_, member_},
                                       solar_time(steps, site), site, c, sky_, record);
    if (steps.perturbations.normals.data() != nullptr) {
      steps.perturbations.apply(weather, cell_, step, member_);
    }
    const PastTemperatures<Real> past = past_temperatures(steps);
    const StepResult<Real> result =
        site.canopy_cover > 0 ? take_step<true>(pack_, weather, past, site, c, failures_, record)
                              : take_step<false>(pack_, weather, past, site, c, failures_, record);
    if (++step_of_day_ == steps.timeline.steps_per_day) {
      step_of_day_ = 0;
      ++days_;
    }
    store_temperatures(steps, result);
    add_to_totals(result, steps.timeline.dt(), totals_);
    const double error =
        balance_error(totals_, double{pack_.swe} + double{pack_.canopy_swe}, c.conserve_mass);
    largest_error_ = max(largest_error_, math::fabs(error));
    if (!is_finite(error + (pack_.energy + pack_.surface_age + result.surface_temperature))) {
      const Health::Word when = static_cast<Health::Word>(steps.first) + step;
      lower_to(&steps.health(0).first_fault,
               (when << Health::item_bits) + Health::Word(index(steps)));
    }
    if (record.is_on()) {
      record(Output::cump, Real(totals_.precipitation));
      record(Output::cumes, Real(totals_.sublimation));
      record(Output::cumMr, Real(totals_.outflow));
      record(Output::errMB, Real(error));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const StepParameters<Real>& steps) const {
    steps.packs.store(index(steps), pack_);
    steps.totals.store(index(steps), totals_);
    Health& health = steps.health(0);
    Health::Word error = 0;
    copy_bytes(&error, &largest_error_, sizeof error);
    raise_to(&health.largest_error, error);
    add_atomically(&health.failed_searches, failures_);
  }

 private:
  static constexpr int never = -(1 << 30);

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t index(const StepParameters<Real>& steps) const {
    return std::int64_t{cell_} * steps.members + member_;
  }

  KOKKOS_FORCEINLINE_FUNCTION Recorder<Real> recorder(const StepParameters<Real>& steps, int step) {
    Recorder<Real> record{steps.slots, {}, {}, steps.slot_stride};
    if (steps.rows.data() != nullptr && steps.probe[index(steps)] >= 0) {
      const std::int64_t probe = steps.probe[index(steps)];
      record.row = span(steps.rows, (probe * steps.count + step) * output_count, output_count);
    }
    if (steps.samples.data() != nullptr && until_sample_-- == 0) {
      const std::int64_t first = samples_++ * steps.items + index(steps);
      record.sample = span(steps.samples, first, steps.samples.size() - first);
      until_sample_ = steps.sample_stride - 1;
    }
    return record;
  }

  /// The sun's path is worked out once a day.
  KOKKOS_FORCEINLINE_FUNCTION SolarTime<Real> solar_time(const StepParameters<Real>& steps,
                                                         const SiteTerms<Real>& site) {
    const Time clock = steps.timeline.at(days_, step_of_day_);
    if (clock.day != clock_day_) {
      clock_day_ = clock.day;
      range_coefficient_ = steps.sites(cell_, month_column + date_of(clock.day).month - 1);
    }
    const Time solar = time_at(clock.day, clock.hour + site.hours_ahead);
    if (solar.day != solar_day_) {
      solar_day_ = solar.day;
      sun_ = solar_day(day_of_year(solar.day),
                       steps.sites.template load<Exposure<Real>>(cell_, exposure_column));
    }
    return {sun_, Real(solar.hour), range_coefficient_};
  }

  KOKKOS_FORCEINLINE_FUNCTION PastTemperatures<Real> past_temperatures(
      const StepParameters<Real>& steps) const {
    const Real share = 1 / Real(days_ > 0 ? steps.timeline.steps_per_day : step_of_day_ + 1);
    return {steps.packs(index(steps), pack_columns + step_of_day_),
            Real(totals_.surface_temperatures) * share, Real(totals_.bulk_temperatures) * share};
  }

  /// The new temperatures replace those of a day ago, which are 0 on the first day.
  KOKKOS_FORCEINLINE_FUNCTION void store_temperatures(const StepParameters<Real>& steps,
                                                      const StepResult<Real>& step) {
    const int column = pack_columns + step_of_day_;
    Real& surface = steps.packs(index(steps), column);
    Real& bulk = steps.packs(index(steps), column + steps.timeline.steps_per_day);
    totals_.surface_temperatures += double{step.surface_temperature} - surface;
    totals_.bulk_temperatures += double{step.bulk_temperature} - bulk;
    surface = step.surface_temperature;
    bulk = step.bulk_temperature;
  }

  int cell_, member_;
  int days_, step_of_day_;  ///< whole days and further steps since the start of the run
  std::int64_t until_sample_;
  int samples_ = 0;
  Pack<Real> pack_;
  Totals totals_;

  int clock_day_ = never, solar_day_ = never;
  Real range_coefficient_ = 0;
  SolarDay<Real> sun_ = {};
  SkyCache<Real> sky_;

  double largest_error_ = 0;
  int failures_ = 0;
};

/// A step's code is too long for a GPU's instruction cache. So a team fills a multiprocessor and
/// starts each step together, and one fetch of an instruction then serves all its warps.
template <class Exec, class Real>
struct Advance {
  StepParameters<Real> steps;
  int items_per_thread;  ///< taken one after another

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    const std::int64_t first =
        (std::int64_t{team.league_rank()} * team.team_size() + team.team_rank()) * items_per_thread;
    const int own_items =
        is_gpu<Exec> ? 1
                     : static_cast<int>(min<std::int64_t>(items_per_thread, steps.items - first));
    SKERRY_KEEP_LOOP
    for (int k = 0; k < own_items; ++k) {
      const bool is_spare = first + k >= steps.items;  // it only attends the barriers
      Item<Real> item(steps, is_spare ? 0 : first + k);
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
void launch(const Exec& exec, const StepParameters<Real>& steps) {
  using Shape = tuning::Snow<Exec, Real>;
  const int threads = Shape::threads(exec, steps.items);
  const int items_per_thread = Shape::items_per_thread(exec, steps.items);
  Kokkos::TeamPolicy<Exec, typename Shape::Schedule, LaunchBounds<Shape::max_threads, 1>> policy(
      exec, static_cast<int>(ceil_div(steps.items, threads * items_per_thread)), threads);
  policy.set_chunk_size(1);
  Kokkos::parallel_for("skerry::snow::advance", light_weight(policy),
                       Advance<Exec, Real>{steps, items_per_thread});
}

}  // namespace skerry::snow::detail
