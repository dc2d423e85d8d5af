#include "io/ueb/series.hpp"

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

std::int64_t first_step_of_date(const Deck& deck) {
  return -static_cast<std::int64_t>((deck.start.hour + 1.0 / 3600) * deck.steps_per_day / 24);
}

}  // namespace skerry::io::ueb
