#include "io/hydro/measured_weather.hpp"

#include "io/hydro/accumulation.hpp"

#include <skerry/core/arithmetic.hpp>

namespace skerry::io::hydro {

MeasuredWeather::MeasuredWeather(const PlacedReport& station, int until)
    : path(station.report->path),
      x(station.x),
      y(station.y),
      first(station.report->first_day),
      last(min(station.report->last_day, until - 1)),
      days_(station.report->days) {
  days_.resize(max(last + 2 - first, 1));  // the level at the start of `until` is known
  const std::vector<Rise> rises = rises_of(days_, first);
  drop_clipped_increments(days_);
  days_.pop_back();
  cancel_negative_increments(days_);
  for (StationDay& day : days_) {
    if (!day.has_temperatures()) day.lowest = day.highest = NAN;
    if (!day.has_precipitation()) day.precipitation = NAN;
  }
  for (const Rise& rise : rises) {
    KnownTotal total{{}, rise.amount};
    for (std::size_t k = rise.first; k < rise.last; ++k) {
      if (std::isnan(days_[k].precipitation)) {
        total.days.push_back(first + static_cast<int>(k));
      } else {
        total.amount = positive_part(total.amount - days_[k].precipitation);
      }
    }
    if (total.days.size() > 1 && total.amount > 0) {
      totals.push_back(total);
    } else {
      for (const int day : total.days) days_[day - first].precipitation = total.amount;
    }
  }
}

std::pair<int, int> MeasuredWeather::gap_around(int day, Variable variable) const {
  std::pair ends(day, day);
  while (ends.first > first && std::isnan(at(ends.first - 1, variable))) --ends.first;
  while (ends.second < last && std::isnan(at(ends.second + 1, variable))) ++ends.second;
  return ends;
}

double MeasuredWeather::mean(const std::vector<int>& middles, int reach, Variable variable,
                             int least) const {
  double sum = 0;
  int count = 0;
  for (const int middle : middles) {
    for (int day = middle - reach; day <= middle + reach; ++day) {
      if (std::isnan(at(day, variable))) continue;
      sum += at(day, variable);
      ++count;
    }
  }
  return count < least ? NAN : sum / count;
}

double MeasuredWeather::normal(int day, Variable variable) const {
  std::vector<int> middles;
  for (int years = (first - day) / 365; years <= (last - day) / 365; ++years) {
    if (years != 0) middles.push_back(day + static_cast<int>(std::lround(365.25 * years)));
  }
  return mean(middles, 7, variable, 20);
}

}  // namespace skerry::io::hydro
