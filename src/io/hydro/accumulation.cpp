// A storage gauge's level wanders with the temperature, and falls when the gauge is emptied or a
// new water year starts. Its precipitation is the rise of the level's monotone fit.

#include "core/calendar.hpp"
#include "io/hydro/station_report.hpp"

#include <algorithm>

namespace skerry::io::hydro {
namespace {

constexpr double inch = 26;  // [mm], rounded up

struct Level {
  std::size_t day;
  double value;
};

/// The rising sequence nearest in least squares, by pooling adjacent violators.
std::vector<double> monotone_fit(const std::vector<double>& values) {
  struct Pool {
    double mean, count;
  };
  std::vector<Pool> pools;
  for (const double value : values) {
    Pool pool{value, 1};
    for (; !pools.empty() && pools.back().mean > pool.mean; pools.pop_back()) {
      pool.count += pools.back().count;
      pool.mean += (pools.back().mean - pool.mean) * pools.back().count / pool.count;
    }
    pools.push_back(pool);
  }
  std::vector<double> fit;
  for (const Pool& pool : pools)
    fit.insert(fit.end(), static_cast<std::size_t>(pool.count), pool.mean);
  return fit;
}

/// The largest fall that is still jitter [mm]: an inch, or more in a gauge that often falls far.
double jitter_of(const std::vector<StationDay>& days) {
  constexpr std::size_t often = 20;
  std::vector<double> falls;
  for (std::size_t day = 1; day < days.size(); ++day) {
    const double fall = days[day - 1].accumulation - days[day].accumulation;
    if (fall > 0) falls.push_back(fall);
  }
  if (falls.size() < often || often * falls.size() < days.size()) return inch;
  std::sort(falls.begin(), falls.end());
  return max(inch, 6 * falls[falls.size() / 2]);  // four standard deviations, if it is normal
}

/// The place among the days of the last 1 October up to this level's.
std::ptrdiff_t october_before(const Level& level, int first_day) {
  const Date date = date_of(first_day + static_cast<int>(level.day));
  return day_number({date.year - (date.month < 10 ? 1 : 0), 10, 1}) - first_day;
}

/// A level of the day's end shows the reset of 1 October a day later. Over a long gap the new year
/// may have caught up with the old.
bool starts_water_year(const Level& before, const Level& after, int first_day) {
  const std::ptrdiff_t wait =
      october_before(after, first_day) - static_cast<std::ptrdiff_t>(before.day);
  return (wait >= 0 && after.value < before.value / 2) || (wait > 0 && after.day > before.day + 30);
}

/// Without spikes and dropouts: jumps that are undone by another within a few readings.
std::vector<Level> levels_of(const std::vector<StationDay>& days, int first_day,
                             double most_jitter) {
  constexpr std::size_t longest = 10;
  std::vector<Level> all;
  for (std::size_t day = 0; day < days.size(); ++day) {
    if (!std::isnan(days[day].accumulation)) all.push_back({day, days[day].accumulation});
  }
  const auto step = [&](std::size_t k) { return all[k].value - all[k - 1].value; };
  std::vector<bool> is_false(all.size());
  for (std::size_t fall = 1; fall < all.size(); ++fall) {
    if (step(fall) > -most_jitter || starts_water_year(all[fall - 1], all[fall], first_day))
      continue;
    for (std::size_t apart = 1; apart <= longest; ++apart) {
      const auto undoes = [&](std::size_t k) { return step(k) > -0.75 * step(fall); };
      const bool is_dropout = fall + apart < all.size() && undoes(fall + apart);
      if (!is_dropout && !(apart < fall && undoes(fall - apart))) continue;
      std::fill_n(is_false.begin() + static_cast<std::ptrdiff_t>(is_dropout ? fall : fall - apart),
                  apart, true);
      break;
    }
  }
  std::vector<Level> kept;
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (!is_false[k]) kept.push_back(all[k]);
  }
  return kept;
}

/// What fell from the start of the day `first` up to that of `last` [mm].
struct Rise {
  std::size_t first, last;  ///< places among the days
  double amount;
};

/// Between each two successive levels, except across a reset that hides what fell.
std::vector<Rise> rises_of(const std::vector<StationDay>& days, int first_day) {
  const double most_jitter = jitter_of(days);
  const std::vector<Level> levels = levels_of(days, first_day, most_jitter);
  const auto is_new_year = [&](std::size_t k) {
    return k > 0 && starts_water_year(levels[k - 1], levels[k], first_day);
  };
  std::vector<Rise> rises;
  for (std::size_t first = 0, last = 0; first < levels.size(); first = last) {
    std::vector<double> values = {levels[last++].value};
    while (last < levels.size() && !is_new_year(last) &&
           levels[last].value > values.back() - most_jitter)
      values.push_back(levels[last++].value);
    const std::vector<double> fit = monotone_fit(values);
    if (is_new_year(first)) {
      // All of the new year's first level fell since its start.
      const std::size_t day = levels[first].day;
      const std::size_t from =
          day == levels[first - 1].day + 1 ? day - 1 : october_before(levels[first], first_day);
      if (from < day) rises.push_back({from, day, positive_part(fit[0])});
    }
    for (std::size_t k = 1; k < fit.size(); ++k)
      rises.push_back({levels[first + k - 1].day, levels[first + k].day, fit[k] - fit[k - 1]});
  }
  return rises;
}

/// The NRCS's increments are the level's daily rises with its falls set to 0, which counts that
/// wandering as precipitation. Removes increments of that kind, so that the fit takes their place.
void drop_clipped_increments(std::vector<StationDay>& days) {
  constexpr double rounding = 0.11;  // [mm]
  std::vector<std::size_t> copies;
  std::size_t others = 0;
  std::size_t hidden_falls = 0;
  for (std::size_t day = 0; day + 1 < days.size(); ++day) {
    const double rise = days[day + 1].accumulation - days[day].accumulation;
    if (!(rise > -inch) || !days[day].has_precipitation()) continue;
    if (std::fabs(days[day].precipitation - positive_part(rise)) > rounding) {
      ++others;
    } else {
      copies.push_back(day);
      hidden_falls += rise < -rounding ? 1 : 0;
    }
  }
  // A sound increment beside a jittering level differs from its rise about as often as that falls.
  if (hidden_falls <= 5 * others) return;
  for (const std::size_t day : copies) days[day].precipitation = NAN;
}

/// Slightly negative increments are that wandering too, and cancel the positive ones beside them.
void cancel_negative_increments(std::vector<StationDay>& days) {
  constexpr double least = -8;  // [mm]; below lie resets, and fill values such as -9.9
  std::vector<double*> increments;
  std::vector<double> totals = {0};
  for (StationDay& day : days) {
    if (!day.has_precipitation() && !(day.precipitation < 0 && day.precipitation > least)) continue;
    increments.push_back(&day.precipitation);
    totals.push_back(totals.back() + day.precipitation);
  }
  const std::vector<double> fit = monotone_fit(totals);
  for (std::size_t k = 0; k < increments.size(); ++k) {
    if (*increments[k] < 0 || fit[k] != totals[k] || fit[k + 1] != totals[k + 1])
      *increments[k] = fit[k + 1] - fit[k];
  }
}

}  // namespace

std::vector<KnownTotal> complete_increments(std::vector<StationDay>& days, int first_day) {
  const std::vector<Rise> rises = rises_of(days, first_day);
  drop_clipped_increments(days);
  days.pop_back();
  cancel_negative_increments(days);
  for (StationDay& day : days) {
    if (!day.has_precipitation()) day.precipitation = NAN;
  }
  std::vector<KnownTotal> totals;
  for (const Rise& rise : rises) {
    KnownTotal total{{}, rise.amount};
    for (std::size_t k = rise.first; k < rise.last; ++k) {
      if (std::isnan(days[k].precipitation)) {
        total.days.push_back(first_day + static_cast<int>(k));
      } else {
        total.amount = positive_part(total.amount - days[k].precipitation);
      }
    }
    if (total.days.size() > 1 && total.amount > 0) {
      totals.push_back(total);
    } else {
      for (const int day : total.days) days[day - first_day].precipitation = total.amount;
    }
  }
  return totals;
}

}  // namespace skerry::io::hydro
