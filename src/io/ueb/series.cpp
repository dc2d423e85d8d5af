#include "io/ueb/series.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::io::ueb {
namespace {

using Interval = Schedule::Interval;

bool is_multiple(double hours, double of) { return std::fabs(std::remainder(hours, of)) < instant; }

/// The median distance between times that rise, leaving out repeats.
double usual_spacing(const std::vector<Interval>& intervals, double otherwise) {
  std::vector<double> distances;
  for (std::size_t k = 1; k < intervals.size(); ++k) {
    const double distance = intervals[k].begin - intervals[k - 1].begin;
    if (distance > instant) distances.push_back(distance);
  }
  if (distances.empty()) return otherwise;
  const auto middle = distances.begin() + static_cast<std::ptrdiff_t>((distances.size() - 1) / 2);
  std::nth_element(distances.begin(), middle, distances.end());
  return *middle;
}

void sort_by_begin(std::vector<Interval>& intervals) {
  std::stable_sort(intervals.begin(), intervals.end(), [](const Interval& a, const Interval& b) {
    return a.begin < b.begin - instant;
  });
}

/// The first step, from the deck's start, that starts on the deck's first date. Not above 0.
std::int64_t first_step_of_date(const Deck& deck) {
  return -static_cast<std::int64_t>((deck.start.hour + 1.0 / 3600) * deck.steps_per_day / 24);
}

class Scheduler {
 public:
  Scheduler(const std::vector<RecordTime>& times, const Deck& deck)
      : times_(times),
        deck_(deck),
        start_(24.0 * deck.start.day + deck.start.hour),
        dt_(24.0 / deck.steps_per_day) {
    std::vector<Interval> all;
    for (std::size_t k = 0; k < times.size(); ++k)
      all.push_back({times[k].stamp + clock_shift(k), NAN, static_cast<std::int64_t>(k)});
    sort_by_begin(all);
    const double otherwise = times[0].end > times[0].begin ? times[0].end - times[0].begin
                             : deck.has_daily_records      ? 24
                                                           : dt_;
    result_.spacing = usual_spacing(all, otherwise);
    has_dates_ = result_.spacing > 23.5;
    for (Interval& interval : all)
      interval = has_dates_ ? on_its_date(interval.record) : at_its_time(interval.record);
    sort_by_begin(all);
    result_.spacing = usual_spacing(all, otherwise);
    drop_repeats(all);
    set_ends();
    add_leap_days();
  }

  Schedule take() { return std::move(result_); }

 private:
  /// From the file's zone to hours since the deck's start.
  double clock_shift(std::size_t record) const {
    const UtcOffset zone = has_dates_ ? std::nullopt : times_[record].zone;
    return deck_.utc_offset - zone.value_or(deck_.utc_offset) - start_;
  }

  /// Stamps with few decimals, or in floats, miss their times a little.
  double rounded(double hours) const {
    const double grid = dt_ / max(std::round(dt_ / result_.spacing), 1.0);
    const double nearest = grid * std::round(hours / grid);
    return std::fabs(hours - nearest) < 0.06 * grid ? nearest : std::round(hours * 3600) / 3600;
  }

  Interval at_its_time(std::int64_t record) const {
    const RecordTime& time = times_[record];
    const double shift = clock_shift(record);
    if (time.end > time.begin)
      return {rounded(time.begin + shift), rounded(time.end + shift), record};
    // Hourly means are often stamped at half past.
    const double spacing = result_.spacing;
    const bool is_centred = is_multiple(time.stamp - spacing / 2, spacing) &&
                            !is_multiple(time.stamp - deck_.start.hour, min(spacing, dt_));
    return {rounded(time.stamp + shift - (is_centred ? spacing / 2 : 0)), NAN, record};
  }

  /// Records that are stamped with the hour at which the deck starts begin their days then. Noon
  /// only marks the middle of a date.
  Interval on_its_date(std::int64_t record) const {
    const RecordTime& time = times_[record];
    const bool is_at_end = time.end > time.begin && time.stamp > time.end - instant;
    const double stamp = is_at_end ? (time.begin + time.end) / 2 : time.stamp;
    const bool starts_with_deck = is_multiple(stamp - start_, 24) && !is_multiple(stamp - 12, 24);
    const double day = std::floor(stamp / 24 + 0.01) - deck_.start.day;
    const auto first_step = static_cast<double>(starts_with_deck ? 0 : first_step_of_date(deck_));
    return {24 * day + first_step * dt_, NAN, record};
  }

  void drop_repeats(const std::vector<Interval>& all) {
    std::vector<Interval>& kept = result_.intervals;
    for (const Interval& interval : all) {
      if (!kept.empty() && interval.begin < kept.back().begin + instant) {
        result_.repeats.emplace_back(interval.record, kept.back());
      } else {
        kept.push_back(interval);
      }
    }
  }

  /// A longer distance to the next record is a gap, unless the series goes on at that spacing.
  void set_ends() {
    constexpr std::size_t steady_run = 8;
    std::vector<Interval>& all = result_.intervals;
    const auto distance = [&](std::size_t k) {
      return k + 1 < all.size() ? all[k + 1].begin - all[k].begin : HUGE_VAL;
    };
    double spacing = result_.spacing;
    for (std::size_t k = 0; k < all.size(); ++k) {
      std::size_t run = 1;
      while (run < steady_run && std::fabs(distance(k + run) - distance(k)) < instant) ++run;
      if (run == steady_run) spacing = distance(k);
      const double own = std::isnan(all[k].end) ? spacing : all[k].end - all[k].begin;
      all[k].end = distance(k) < 1.4 * own ? all[k + 1].begin : all[k].begin + own;
    }
  }

  /// Daymet leaves out 31 December of leap years, and climate models 29 February.
  bool is_before_leap_day(const Interval& interval) const {
    const double shift = clock_shift(interval.record);
    const Time next = time_at(0, interval.end - shift + instant);
    const Date date = date_of(next.day);
    const bool is_leap_day =
        (date.month == 2 && date.day == 29) || (has_dates_ && day_of_year(next.day) == 366);
    return is_leap_day && next.hour < interval.end - interval.begin;
  }

  void add_leap_days() {
    const std::vector<Interval> given = std::move(result_.intervals);
    std::vector<Interval>& all = result_.intervals = {};
    for (std::size_t k = 0; k < given.size(); ++k) {
      all.push_back(given[k]);
      const double end = given[k].end;
      const bool lacks_day =
          k + 1 < given.size() ? std::fabs(given[k + 1].begin - end - 24) < instant : has_dates_;
      if (!lacks_day || !is_before_leap_day(given[k])) continue;
      std::size_t first = k + 1;
      while (first > 0 && given[first - 1].begin > end - 24 - instant) --first;
      for (std::size_t copied = first; copied <= k; ++copied)
        all.push_back({given[copied].begin + 24, given[copied].end + 24, given[copied].record});
    }
  }

  const std::vector<RecordTime>& times_;
  const Deck& deck_;
  double start_;  ///< [h since 1970]
  double dt_;     ///< [h]
  bool has_dates_ = false;
  Schedule result_;
};

}  // namespace

Schedule schedule_of(const std::vector<RecordTime>& times, const Deck& deck) {
  return Scheduler(times, deck).take();
}

Series::Series(const Deck& deck, int input, const Watershed& watershed, const Cells& cells)
    : deck_(deck),
      source_(deck.sources.at(input)),
      input_(input),
      width_(is_by_cell() ? static_cast<std::int64_t>(cells.size()) : 1),
      dt_(24.0 / deck.steps_per_day) {
  if (!source_.problem.empty()) throw InputError(source_.problem);
  SKERRY_REQUIRE(
      source_.kind != Source::Kind::none,
      source_.place << ": " << input_codes.at(input)
                    << (source_.place == deck.files.at(3) ? " is not listed" : " has the flag -1")
                    << ", but this run needs it");
  SKERRY_REQUIRE(source_.kind != Source::Kind::host,
                 source_.place << ": " << input_codes.at(input)
                               << " has the flag 3, so a host such as NextGen gives it; run this "
                                  "deck through the BMI, or give it a file or a constant");
  if (source_.is_series()) records_ = open_records(deck, input, watershed, cells);
  choose_steps();
}

/// The model spreads a value of radiation over its steps by the sun's height, so those steps should
/// be the record's own. A constant Qsi is a daily mean.
void Series::choose_steps() {
  origin_ = first_step_of_date(deck_);
  if (deck_.has_daily_records || (!records_ && input_ == shortwave_input))
    steps_per_value_ = deck_.steps_per_day;
  if (!records_) return;
  const double spacing = std::min(records_->schedule.spacing, 24.0);
  const bool is_radiation = input_ == shortwave_input || input_ == net_radiation_input;
  if (deck_.has_daily_records ? spacing < 24 - instant : !is_radiation) return;
  const double begin = intervals()[std::min(interval_after(0), intervals().size() - 1)].begin;
  if (!is_multiple(spacing, dt_) || !is_multiple(begin, dt_) || spacing < dt_) return;
  steps_per_value_ = static_cast<int>(std::lround(spacing / dt_));
  origin_ = std::llround(begin / dt_);
}

int Series::steps_done(std::int64_t step) const {
  return static_cast<int>(((step - origin_) % steps_per_value_ + steps_per_value_) %
                          steps_per_value_);
}

std::pair<double, double> Series::hours_of(std::int64_t step) const {
  const double begin = static_cast<double>(step - steps_done(step)) * dt_;
  const double end = begin + steps_per_value_ * dt_;
  const double deck_end = hours_between(deck_.start, deck_.end);
  if (steps_per_value_ > 1) return {std::max(begin, 0.0), std::min(end, deck_end)};
  if (!records_ || begin > deck_end - 1.0 / 3600) return {begin, end};
  // The last step may pass the deck's end, where the records need not go.
  return {begin, std::min(end, std::max(deck_end, intervals().back().end))};
}

std::size_t Series::interval_after(double hours) const {
  const auto is_past = [&](const Interval& interval) { return interval.end < hours + instant; };
  return std::partition_point(intervals().begin(), intervals().end(), is_past) -
         intervals().begin();
}

std::string Series::time_text(double hours) const {
  return format_time(time_at(deck_.start.day, deck_.start.hour + hours));
}

bool Series::has(std::int64_t step) const {
  if (!records_) return true;
  auto [covered, end] = hours_of(step);
  for (std::size_t k = interval_after(covered); covered < end - instant; ++k) {
    if (k == intervals().size() || intervals()[k].begin > covered + instant) return false;
    covered = intervals()[k].end;
  }
  return true;
}

void Series::prefer(std::int64_t first, std::int64_t last) {
  if (!records_) return;
  const std::size_t early = interval_after(hours_of(first).first);
  const std::size_t late = interval_after(hours_of(last - 1).second - 2 * instant);
  if (late == intervals().size()) return;
  const auto [low, high] = std::minmax(intervals()[early].record, intervals()[late].record);
  records_->prefer(low, high + 1);
}

void Series::add(std::int64_t record, double weight, bool is_first) {
  const double* values = (*records_)[record];
  for_each_block(width_, 1 << 14, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t k = first; k < last; ++k) {
      if (input_ == lowest_input || input_ == highest_input) {
        const bool is_beyond = input_ == lowest_input ? values[k] < mean_[k] : values[k] > mean_[k];
        if (is_first || is_beyond) mean_[k] = values[k];
      } else {
        const bool is_missing = input_ == shortwave_input && values[k] < 0;
        mean_[k] = (is_first ? 0 : mean_[k]) + (is_missing ? NAN : weight * values[k]);
      }
    }
  });
}

const double* Series::operator[](std::int64_t step) {
  if (!records_) return &source_.value;
  const auto [begin, end] = hours_of(step);
  std::size_t k = interval_after(begin);
  const std::vector<Interval>& all = intervals();
  if (all.at(k).begin < begin + instant && all[k].end > end - instant)
    return (*records_)[all[k].record];
  mean_.resize(width_);
  for (double from = begin; from < end - instant;) {
    const bool is_gap = all.at(k).begin > from + instant;
    const double to = std::min(end, is_gap ? all[k].begin : all[k].end);
    const double weight = (to - from) / (end - begin);
    if (!is_gap) {
      add(all[k++].record, weight, from == begin);
    } else if (input_ == shortwave_input) {
      std::fill(mean_.begin(), mean_.end(), NAN);  // the model estimates it
    } else {
      const Interval& before = all.at(k - 1);
      const double fraction = (from + to - before.begin - before.end) /
                              (all[k].begin + all[k].end - before.begin - before.end);
      add(before.record, weight * (1 - fraction), from == begin);
      add(all[k].record, weight * fraction, false);
    }
    from = to;
  }
  return mean_.data();
}

void Series::require_bridge(const Interval& before, const Interval& after) {
  const std::string gap = fmt::format(
      "{}: {} has no record from {} to {}{}", records_->place(after.record, {}),
      input_codes.at(input_), time_text(before.end), time_text(after.begin), records_->clock_note);
  SKERRY_REQUIRE(input_ != precipitation_input, gap << "; give one, with 0 if it was dry");
  const double longest = longest_gap(records_->schedule.spacing);
  SKERRY_REQUIRE(input_ == shortwave_input || after.begin - before.end < longest + instant,
                 gap << ", and only gaps of up to " << longest << " h are interpolated");
  if (!std::exchange(has_gap_, true)) {
    records_->warnings.push_back(gap + "; this and any later gap is " +
                                 (input_ == shortwave_input ? "estimated" : "interpolated"));
  }
}

void Series::require_equal_repeats(double begin, double end) {
  for (const auto& [record, kept] : records_->schedule.repeats) {
    if (kept.begin < begin - instant || kept.begin > end - instant) continue;
    const double* values = (*records_)[kept.record];
    mean_.assign(values, values + width_);
    values = (*records_)[record];
    for (std::int64_t k = 0; k < width_; ++k) {
      SKERRY_REQUIRE(!(std::fabs(values[k] - mean_[k]) > 1e-3 * std::fabs(mean_[k]) + 1e-9),
                     place(record, k) << ": " << input_codes.at(input_) << " at "
                                      << time_text(kept.begin) << " is " << values[k] << ", but "
                                      << mean_[k] << " in " << place(kept.record, k));
    }
  }
}

void Series::require(std::int64_t first, std::int64_t last,
                     const std::function<void(const Record&)>& check) {
  const double begin = hours_of(first).first;
  const double end = hours_of(last - 1).second;
  if (!records_) return check({0, begin, end, &source_.value});
  const std::vector<Interval>& all = intervals();
  const bool starts_late = all.front().begin > begin + instant;
  SKERRY_REQUIRE(!starts_late && all.back().end > end - instant,
                 records_->place((starts_late ? all.front() : all.back()).record, {})
                     << ": the records of " << input_codes.at(input_) << " run from "
                     << time_text(all.front().begin) << " to " << time_text(all.back().end)
                     << ", but are needed from " << time_text(begin) << " to " << time_text(end)
                     << records_->clock_note);
  std::size_t early = interval_after(begin);
  if (all[early].begin > begin + instant) --early;  // the run starts in a gap
  const std::size_t late = interval_after(end - 2 * instant);
  for (std::size_t k = early; k <= late; ++k) {
    if (k > early && all[k].begin > all[k - 1].end + instant) require_bridge(all[k - 1], all[k]);
    records_->require_value(all[k].record);
    check({all[k].record, all[k].begin, all[k].end, (*records_)[all[k].record]});
  }
  require_equal_repeats(all[early].begin, end);
}

std::string Series::place(std::int64_t record, std::int64_t cell) const {
  return records_ ? records_->place(record, cell) : source_.place;
}

}  // namespace skerry::io::ueb
