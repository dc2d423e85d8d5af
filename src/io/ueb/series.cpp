#include "io/ueb/series.hpp"

#include "core/host_threads.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace skerry::io::ueb {
namespace {

/// The longest gap that is interpolated [h]. Longer ones would lose the day's cycle, or the passing
/// of a storm.
double longest_gap(double spacing) { return spacing < 24 ? 12 : 72; }

}  // namespace

Series::Series(const Deck& deck, int input, const Watershed& watershed, const Cells& cells)
    : deck_(deck),
      source_(deck.sources.at(input)),
      input_(input),
      width_(is_by_cell() ? static_cast<std::int64_t>(cells.size()) : 1),
      dt_(24.0 / deck.steps_per_day) {
  if (!source_.problem.empty()) throw InputError(source_.problem);
  SKERRY_REQUIRE(
      source_.kind != Source::Kind::none,
      source_.place << ": " << input_codes.at(input) << " has the flag -1, but this run needs it");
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
  const auto is_whole = [&](double hours) {
    return std::fabs(std::remainder(hours, dt_)) < instant;
  };
  const double begin = intervals()[std::min(interval_after(0), intervals().size() - 1)].begin;
  if (!is_whole(spacing) || !is_whole(begin) || spacing < dt_) return;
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
