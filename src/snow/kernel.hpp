#pragma once

// A thread takes a group of items through all the steps of a launch: one on a GPU, and the lanes of
// a Simd on a CPU.

#include "core/tuning/snow.hpp"
#include "snow/basin.hpp"
#include "snow/step.hpp"

#include <skerry/core/atomics.hpp>
#include <skerry/core/math.hpp>

namespace skerry::snow::detail {

/// The items in a group's lanes. All are forest, or all open. Spare lanes repeat the last item.
template <class Real>
struct Group {
  static constexpr int lanes = lane_count<Real>;
  using Steps = StepParameters<Scalar<Real>>;

  int cell[lanes], member[lanes];
  int filled;
  bool is_forest;

  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t count(const Steps& steps) {
    return ceil_div(steps.forest_items, lanes) + ceil_div(steps.items - steps.forest_items, lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION Group(const Steps& steps, std::int64_t number) {
    const std::int64_t forest_groups = ceil_div(steps.forest_items, lanes);
    is_forest = number < forest_groups;
    const std::int64_t first =
        is_forest ? number * lanes : steps.forest_items + (number - forest_groups) * lanes;
    const std::int64_t end = is_forest ? steps.forest_items : steps.items;
    filled = static_cast<int>(min<std::int64_t>(+lanes, end - first));
    for (int lane = 0; lane < lanes; ++lane) {
      const std::int64_t place = first + min(lane, size() - 1);
      cell[lane] = steps.order[place / steps.members];
      member[lane] = static_cast<int>(place % steps.members);
    }
  }

  /// Without the spare lanes. On a GPU it is a constant, so that arrays of lanes stay in registers.
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return lanes == 1 ? 1 : filled; }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t item(const Steps& steps, int lane) const {
    return std::int64_t{cell[lane]} * steps.members + member[lane];
  }
};

/// A step's inputs. All are asked for at once, so that their waits for memory overlap.
template <class Real>
struct InputsAt {
  const StepParameters<Scalar<Real>>& steps;
  int step;
  Real values[input_count];

  KOKKOS_FORCEINLINE_FUNCTION InputsAt(const StepParameters<Scalar<Real>>& all,
                                       const Group<Real>& group, int now)
      : steps(all), step(now) {
    SKERRY_UNROLL
    for (int k = 0; k < input_count; ++k) values[k] = read(steps.inputs[k], group);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Input input) const {
    return values[static_cast<int>(input)];
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has(Input input) const {
    return steps.inputs[static_cast<int>(input)].values.data() != nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION RecordSteps record_steps(Input input) const {
    const auto& field = steps.inputs[static_cast<int>(input)];
    if (field.steps_per_record == 1) return {1, 0};
    return {field.steps_per_record, (step + field.steps_done) % field.steps_per_record};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real read(const InputField<Scalar<Real>>& field,
                                        const Group<Real>& group) const {
    if (field.values.data() == nullptr) return 0;
    // No index is negative, and a GPU's unsigned products are shorter.
    const auto times = [](std::uint32_t index, std::uint64_t stride) { return index * stride; };
    std::uint32_t record = step + field.steps_done;
    if (field.steps_per_record != 1) record /= field.steps_per_record;
    const std::uint64_t first = times(record, field.record_stride);
    const std::uint32_t by_cell = field.cell_stride, by_member = field.member_stride;
    if (Group<Real>::lanes != 1 && by_cell == 0 && by_member == 0) return field.values[first];
    return from_lanes<Real>([&](int lane) {
      return field
          .values[first + times(group.cell[lane], by_cell) + times(group.member[lane], by_member)];
    });
  }
};

/// The state of a group, which a thread holds through a launch.
template <class Real>
class GroupState {
  using Number = Scalar<Real>;
  using Steps = StepParameters<Number>;
  static constexpr int lanes = lane_count<Real>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION GroupState(const Steps& steps, std::int64_t number)
      : group_(steps, number),
        days_(static_cast<int>(steps.first / steps.timeline.steps_per_day)),
        step_of_day_(static_cast<int>(steps.first % steps.timeline.steps_per_day)),
        until_sample_((steps.sample_stride - steps.first % steps.sample_stride) %
                      steps.sample_stride) {
    for (int lane = 0; lane < lanes; ++lane) {
      const std::int64_t item = group_.item(steps, lane);
      set_lane<Real>(site_, lane, steps.sites.template load<SiteTerms<Number>>(group_.cell[lane]));
      set_lane<Real>(pack_, lane, steps.packs.template load<Pack<Number>>(item));
      totals_[lane] = steps.totals.template load<Totals>(item);
      probe_[lane] = steps.rows.data() != nullptr ? steps.probe[item] : -1;
      solar_day_[lane] = never;
    }
  }

  /// Not inlined on a CPU, so that every step runs the same machine code wherever a launch begins.
  SKERRY_SHARED_FUNCTION void advance(const Steps& steps, int step) {
    const Coefficients<Number>& c = steps.coefficients;
    const Recorder<Real> record = recorder(steps, step);
    const InputsAt<Real> inputs(steps, group_, step);
    const PastTemperatures<Real> past = past_temperatures(steps);
    Weather<Real> weather = weather_of(inputs, solar_time(steps), site_, c, sky_, record);
    if (steps.perturbations.normals.data() != nullptr)
      steps.perturbations.apply(weather, group_.cell, step, group_.member);
    const Precipitation<Real> falling =
        partition<Real>(weather.precipitation, weather.temperature, site_.drift_factor,
                        c.all_rain_above, c.mixed_range);
    const StepResult<Real> result =
        group_.is_forest ? take_step<true>(pack_, weather, falling, past, site_, c, record)
                         : take_step<false>(pack_, weather, falling, past, site_, c, record);
    step_of_day_ = next_step_of_day(steps);
    if (step_of_day_ == 0) ++days_;
    double errors[lanes];
    for (int lane = 0; lane < group_.size(); ++lane)
      errors[lane] = account(steps, step, lane, get_lane<Real, StepResult<Number>>(result, lane));
    for (int lane = group_.size(); lane < lanes; ++lane) {
      totals_[lane] = totals_[lane - 1];
      errors[lane] = errors[lane - 1];
    }
    if (record.is_on()) {
      record(Output::cump, total(&Totals::precipitation));
      record(Output::cumes, total(&Totals::sublimation));
      record(Output::cumMr, total(&Totals::outflow));
      record(Output::errMB, from_lanes<Real>([&](int lane) { return Number(errors[lane]); }));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Steps& steps) const {
    for (int lane = 0; lane < group_.size(); ++lane) {
      steps.packs.store(group_.item(steps, lane), get_lane<Real, Pack<Number>>(pack_, lane));
      steps.totals.store(group_.item(steps, lane), totals_[lane]);
    }
    raise_to(&steps.health(0).largest_error, Ieee<double>::bits_of(largest_error_));
  }

 private:
  static constexpr int never = -(1 << 30);

  KOKKOS_FORCEINLINE_FUNCTION Real total(double Totals::*which) const {
    return from_lanes<Real>([&](int lane) { return Number(totals_[lane].*which); });
  }

  KOKKOS_FORCEINLINE_FUNCTION Recorder<Real> recorder(const Steps& steps, int step) {
    Recorder<Real> record{&steps.slots, false, {}, {}, steps.slot_stride};
    for (int lane = 0; lane < group_.size(); ++lane) {
      if (probe_[lane] < 0) continue;
      const std::int64_t row = std::int64_t{probe_[lane]} * steps.count + step;
      record.row[lane] = span(steps.rows, row * output_count, output_count);
      record.is_used = true;
    }
    if (steps.samples.data() != nullptr && until_sample_-- == 0) {
      for (int lane = 0; lane < group_.size(); ++lane) {
        const std::int64_t first = samples_ * steps.items + group_.item(steps, lane);
        record.sample[lane] = span(steps.samples, first, steps.samples.size() - first);
      }
      record.is_used = true;
      ++samples_;
      until_sample_ = steps.sample_stride - 1;
    }
    return record;
  }

  /// The sun's path is worked out once a day.
  KOKKOS_FORCEINLINE_FUNCTION SolarTime<Real> solar_time(const Steps& steps) {
    const Time clock = time_at(steps.timeline.start.day + days_,
                               steps.timeline.start.hour + step_of_day_ * steps.dt);
    if (clock.day != clock_day_) {
      clock_day_ = clock.day;
      const int column = month_column + date_of(clock.day).month - 1;
      range_coefficient_ =
          from_lanes<Real>([&](int lane) { return steps.sites(group_.cell[lane], column); });
    }
    const Real hour = from_lanes<Real>([&](int lane) {
      const Time solar = time_at(clock.day, clock.hour + lane_of(site_.hours_ahead, lane));
      if (solar.day != solar_day_[lane]) {
        solar_day_[lane] = solar.day;
        const auto exposure =
            steps.sites.template load<Exposure<Number>>(group_.cell[lane], exposure_column);
        set_lane<Real>(sun_, lane, solar_day(day_of_year(solar.day), exposure));
      }
      return Number(solar.hour);
    });
    return {sun_, hour, range_coefficient_};
  }

  KOKKOS_FORCEINLINE_FUNCTION int next_step_of_day(const Steps& steps) const {
    return step_of_day_ + 1 == steps.timeline.steps_per_day ? 0 : step_of_day_ + 1;
  }

  /// Also drops from the sums the temperatures of a day ago, which are 0 on the first day.
  KOKKOS_FORCEINLINE_FUNCTION PastTemperatures<Real> past_temperatures(const Steps& steps) {
    const int day = steps.timeline.steps_per_day;
    const Number share = quick::reciprocal(Number(days_ > 0 ? day : step_of_day_ + 1));
    const PastTemperatures<Real> past{
        from_lanes<Real>([&](int lane) {
          return steps.packs(group_.item(steps, lane), pack_columns + step_of_day_);
        }),
        total(&Totals::surface_temperatures) * share, total(&Totals::bulk_temperatures) * share};
    const int oldest = pack_columns + next_step_of_day(steps);
    for (int lane = 0; lane < group_.size(); ++lane) {
      totals_[lane].surface_temperatures -= steps.packs(group_.item(steps, lane), oldest);
      totals_[lane].bulk_temperatures -= steps.packs(group_.item(steps, lane), oldest + day);
    }
    return past;
  }

  /// Adds a lane's step to its history and its totals, and returns the error in its balance [m].
  KOKKOS_FORCEINLINE_FUNCTION double account(const Steps& steps, int step, int lane,
                                             const StepResult<Number>& result) {
    const std::int64_t item = group_.item(steps, lane);
    Totals& totals = totals_[lane];
    const int column = pack_columns + step_of_day_;
    steps.packs(item, column) = result.surface_temperature;
    steps.packs(item, column + steps.timeline.steps_per_day) = result.bulk_temperature;
    totals.surface_temperatures += result.surface_temperature;
    totals.bulk_temperatures += result.bulk_temperature;

    add_to_totals(result, steps.dt, totals);
    const auto pack = get_lane<Real, Pack<Number>>(pack_, lane);
    const double error = balance_error(totals, double{pack.swe} + double{pack.canopy_swe},
                                       steps.coefficients.conserve_mass);
    largest_error_ = max(largest_error_, math::fabs(error));
    if (result.failures > 0)
      add_atomically(&steps.health(0).failed_searches, static_cast<Health::Word>(result.failures));
    if (!is_finite(error + (pack.energy + pack.surface_age + result.surface_temperature))) {
      const Health::Word when = static_cast<Health::Word>(steps.first) + step;
      lower_to(&steps.health(0).first_fault, (when << Health::item_bits) + Health::Word(item));
    }
    return error;
  }

  Group<Real> group_;
  int days_, step_of_day_;  ///< whole days and further steps since the start of the run
  std::int64_t until_sample_;
  int samples_ = 0;
  int probe_[lanes];
  SiteTerms<Real> site_;
  Pack<Real> pack_;
  Totals totals_[lanes];

  int clock_day_ = never, solar_day_[lanes];
  Real range_coefficient_ = 0;
  SolarDay<Real> sun_ = {};
  SkyCache<Real> sky_;

  double largest_error_ = 0;
};

/// A step's code is too long for a GPU's instruction cache. So a team fills a multiprocessor and
/// starts each step together, and one fetch of an instruction then serves all its warps.
template <class Exec, class Real>
struct Advance {
  using Lanes = SimdOn<Exec, Real>;

  StepParameters<Real> steps;
  int groups_per_thread;  ///< taken one after another

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Exec>& team) const {
    const FloatingPointTrapGuard guard;
    const std::int64_t groups = Group<Lanes>::count(steps);
    const std::int64_t first =
        (std::int64_t{team.league_rank()} * team.team_size() + team.team_rank()) *
        groups_per_thread;
    const int own_groups =
        is_gpu<Exec> ? 1 : static_cast<int>(min<std::int64_t>(groups_per_thread, groups - first));
    SKERRY_KEEP_LOOP
    for (int k = 0; k < own_groups; ++k) {
      const bool is_spare = first + k >= groups;  // it only attends the barriers
      GroupState<Lanes> state(steps, is_spare ? 0 : first + k);
      SKERRY_KEEP_LOOP
      for (int step = 0; step < steps.count; ++step) {
        if (!is_spare) state.advance(steps, step);
        team.team_barrier();
      }
      if (!is_spare) state.store(steps);
    }
  }
};

template <class Exec, class Real>
void launch(const Exec& exec, const StepParameters<Real>& steps) {
  using Shape = tuning::Snow<Exec, Real>;
  const std::int64_t groups = Group<SimdOn<Exec, Real>>::count(steps);
  const int threads = Shape::threads(exec, groups);
  const int groups_per_thread = Shape::groups_per_thread(exec, groups);
  Kokkos::TeamPolicy<Exec, typename Shape::Schedule, LaunchBounds<Shape::max_threads, 1>> policy(
      exec, static_cast<int>(ceil_div(groups, threads * groups_per_thread)), threads);
  policy.set_chunk_size(1);
  Kokkos::parallel_for("skerry::snow::advance", light_weight(policy),
                       Advance<Exec, Real>{steps, groups_per_thread});
}

}  // namespace skerry::snow::detail
