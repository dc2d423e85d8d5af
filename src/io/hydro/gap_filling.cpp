// filled_weather(): the gaps in stations' records, from their accumulation and their neighbours.

#include "io/hydro/station_report.hpp"
#include "io/time_text.hpp"

#include <skerry/core/require.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace skerry::io::hydro {
namespace {

using Variable = double StationDay::*;

constexpr int least_overlap = 20;  ///< [days] that relate two stations
constexpr int longest_interpolated = 7, longest_from_normals = 31;  ///< gaps in temperature [days]

std::string day_text(int day) { return format_time({day, 0}).substr(0, 10); }

/// What a station measured before some day, with the increments that its accumulation tells, and
/// with NaN for what is missing or impossible.
class Record {
 public:
  Record(const PlacedReport& station, int until)
      : path(station.report->path),
        x(station.x),
        y(station.y),
        first(station.report->first_day),
        last(min(station.report->last_day, until - 1)),
        days_(station.report->days) {
    days_.resize(max(last + 2 - first, 1));  // the level at the start of `until` is known
    totals = complete_increments(days_, first);
    for (StationDay& day : days_) {
      if (!day.has_temperatures()) day.lowest = day.highest = NAN;
    }
  }

  double at(int day, Variable variable) const {
    return day < first || day > last ? NAN : days_[day - first].*variable;
  }

  /// The mean of the days within `reach` of any of `middles`; NaN if fewer than `least` have a
  /// value.
  double mean(const std::vector<int>& middles, int reach, Variable variable, int least) const {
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

  /// The mean at that time of year in the station's other years; NaN if those are too few.
  double normal(int day, Variable variable) const {
    std::vector<int> middles;
    for (int years = (first - day) / 365; years <= (last - day) / 365; ++years) {
      if (years != 0) middles.push_back(day + static_cast<int>(std::lround(365.25 * years)));
    }
    return mean(middles, 7, variable, 20);
  }

  std::string path;
  double x, y;
  int first, last;
  std::vector<KnownTotal> totals;

 private:
  std::vector<StationDay> days_;
};

/// How a station's values follow from a neighbour's, by their days in common at that time of year:
/// by the ratio of precipitation (Paulhus & Kohler 1952), or the difference of temperature.
class Relation {
 public:
  Relation(const Record& own, const Record& other, Variable variable)
      : is_ratio_(variable == &StationDay::precipitation) {
    for (int day = own.first; day <= own.last; ++day) {
      const double mine = own.at(day, variable);
      const double theirs = other.at(day, variable);
      if (std::isnan(mine + theirs)) continue;
      const int month = date_of(day).month;
      for (const int k : {(month + 10) % 12, month - 1, month % 12, all_year})
        sums_[k] = {sums_[k].own + mine, sums_[k].other + theirs, sums_[k].days + 1};
    }
  }

  /// NaN if the two have too little in common.
  double operator()(int day, double theirs) const {
    const auto suffices = [&](const Sums& sums, double least_mm) {
      return sums.days >= least_overlap && (!is_ratio_ || sums.other >= least_mm);
    };
    const Sums& season = sums_[date_of(day).month - 1];
    const Sums& sums = suffices(season, 200) ? season : sums_[all_year];
    if (!suffices(sums, 10)) return NAN;
    return is_ratio_ ? theirs * sums.own / sums.other
                     : theirs + (sums.own - sums.other) / sums.days;
  }

 private:
  struct Sums {
    double own = 0, other = 0;
    int days = 0;
  };

  static constexpr int all_year = 12;
  bool is_ratio_;
  std::array<Sums, all_year + 1> sums_;
};

/// The days filled, by their source.
struct Tally {
  int accumulation = 0, neighbours = 0, own_days = 0;
};

/// Fills one variable of one station.
class Filler {
 public:
  Filler(const std::vector<Record>& records, const Record& own, Variable variable)
      : records_(records), own_(own), variable_(variable) {
    if (!is_precipitation()) return;
    for (const KnownTotal& total : own.totals) {
      for (const int day : total.days) totals_[day] = &total;
    }
  }

  double value(int day, Tally& tally) {
    if (!std::isnan(own_.at(day, variable_))) return own_.at(day, variable_);
    if (const auto total = totals_.find(day); total != totals_.end()) {
      ++tally.accumulation;
      return part_of(*total->second, day);
    }
    if (const double estimate = from_neighbours(day); !std::isnan(estimate)) {
      ++tally.neighbours;
      return estimate;
    }
    ++tally.own_days;
    const auto [from, to] = unfilled_around(day);
    const double estimate = !is_precipitation()     ? temperature_in_gap(day, from, to)
                            : to - from < short_gap ? own_.mean({day}, 15, variable_, 1)
                                                    : NAN;
    SKERRY_REQUIRE(
        !std::isnan(estimate),
        own_.path << ": it has no " << (is_precipitation() ? "precipitation" : "temperatures")
                  << " from " << day_text(from) << " to " << day_text(to)
                  << ", and no station within " << reach_km
                  << " km can fill the gap; add one to the table, or run another period");
    return estimate;
  }

 private:
  bool is_precipitation() const { return variable_ == &StationDay::precipitation; }

  /// The neighbours' estimates, by inverse distance weighting. NaN if none has a value.
  double from_neighbours(int day) {
    double sum = 0;
    double weights = 0;
    for (const Record& other : records_) {
      const double km = std::hypot(other.x - own_.x, other.y - own_.y);
      if (km > reach_km || std::isnan(other.at(day, variable_))) continue;
      const Relation& relation =
          relations_.try_emplace(&other, own_, other, variable_).first->second;
      const double estimate = relation(day, other.at(day, variable_));
      if (std::isnan(estimate)) continue;
      sum += estimate / (1 + km * km);
      weights += 1 / (1 + km * km);
    }
    return weights > 0 ? sum / weights : NAN;
  }

  /// A day's part of a total: as it fell at the neighbours, or else an even one.
  double part_of(const KnownTotal& total, int day) {
    double sum = 0;
    for (const int other : total.days) sum += from_neighbours(other);
    return total.amount *
           (sum > 0 ? from_neighbours(day) / sum : 1 / static_cast<double>(total.days.size()));
  }

  /// The part of the station's gap that nothing else fills.
  std::pair<int, int> unfilled_around(int day) {
    const auto is_unfilled = [&](int other) {
      return other >= own_.first && other <= own_.last && std::isnan(own_.at(other, variable_)) &&
             totals_.count(other) == 0 && std::isnan(from_neighbours(other));
    };
    std::pair ends(day, day);
    while (is_unfilled(ends.first - 1)) --ends.first;
    while (is_unfilled(ends.second + 1)) ++ends.second;
    return ends;
  }

  /// Linear between the days on either side. Over more than a few days, their departures from the
  /// normal fade instead.
  double temperature_in_gap(int day, int from, int to) {
    constexpr double persistence = 0.7;  // of a departure, from one day to the next
    const int length = to - from + 1;
    const auto edge = [&](int at) {
      return std::isnan(own_.at(at, variable_)) ? from_neighbours(at) : own_.at(at, variable_);
    };
    const double before = edge(from - 1);
    const double after = edge(to + 1);
    if (length > short_gap && length <= longest_from_normals) {
      double estimate = own_.normal(day, variable_);
      for (const auto& [at, value] : {std::pair(from - 1, before), std::pair(to + 1, after)}) {
        const double departure = value - own_.normal(at, variable_);
        if (!std::isnan(departure))
          estimate += departure * std::pow(persistence, std::abs(day - at));
      }
      if (!std::isnan(estimate)) return estimate;
    }
    if (length > longest_interpolated) return NAN;
    if (std::isnan(before + after)) return std::isnan(before) ? after : before;
    return before + (after - before) * (day - from + 1) / (length + 1);
  }

  const std::vector<Record>& records_;
  const Record& own_;
  Variable variable_;
  std::map<const Record*, Relation> relations_;
  std::map<int, const KnownTotal*> totals_;
};

struct Filled {
  std::vector<StationDay> days;
  Tally precipitation, temperature;
};

/// Appends the days from `first` to `last`, from what was measured before the day `until`.
void append(const std::vector<PlacedReport>& stations, int first, int last, int until,
            std::vector<Filled>& filled) {
  if (first > last) return;
  std::vector<Record> records;
  records.reserve(stations.size());
  for (const PlacedReport& station : stations) records.emplace_back(station, until);
  for (std::size_t k = 0; k < records.size(); ++k) {
    Filler precipitation(records, records[k], &StationDay::precipitation);
    Filler lowest(records, records[k], &StationDay::lowest);
    Filler highest(records, records[k], &StationDay::highest);
    Tally counted_already;
    for (int number = first; number <= last; ++number) {
      StationDay& day = filled[k].days.emplace_back();
      day.precipitation = precipitation.value(number, filled[k].precipitation);
      day.lowest = lowest.value(number, filled[k].temperature);
      day.highest = highest.value(number, counted_already);
      // Estimates of the two may cross, and a day without a range would have no sun.
      if (day.highest <= day.lowest) day.highest = day.lowest + 1;
    }
  }
}

std::string describe(const char* what, const Tally& tally) {
  std::string text;
  for (const auto& [count, source] :
       {std::pair(tally.accumulation, "the accumulation"),
        std::pair(tally.neighbours, "neighbours"), std::pair(tally.own_days, "its other days")}) {
    if (count > 0) text += fmt::format("; {} on {} day(s) from {}", what, count, source);
  }
  return text;
}

}  // namespace

std::vector<std::vector<StationDay>> filled_weather(const std::vector<PlacedReport>& stations,
                                                    int first, int last, int unknown_from,
                                                    std::vector<std::string>& warnings) {
  for (const PlacedReport& station : stations) {
    const StationReport& report = *station.report;
    SKERRY_REQUIRE(first >= report.first_day && last <= report.last_day,
                   report.path << ": it runs from " << day_text(report.first_day) << " to "
                               << day_text(report.last_day) << ", but is needed from "
                               << day_text(first) << " to " << day_text(last));
  }
  std::vector<Filled> filled(stations.size());
  append(stations, first, min(last, unknown_from - 1), unknown_from, filled);
  append(stations, max(first, unknown_from), last, std::numeric_limits<int>::max(), filled);
  std::vector<std::vector<StationDay>> weather;
  for (std::size_t k = 0; k < stations.size(); ++k) {
    const std::string gaps = describe("temperatures", filled[k].temperature) +
                             describe("precipitation", filled[k].precipitation);
    if (!gaps.empty())
      warnings.push_back(fmt::format("{}: from {} to {}, gaps are filled:{}",
                                     stations[k].report->path, day_text(first), day_text(last),
                                     gaps.substr(1)));
    weather.push_back(std::move(filled[k].days));
  }
  return weather;
}

}  // namespace skerry::io::hydro
