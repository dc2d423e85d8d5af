// homogenised(): a station's temperatures, without their drift against its neighbours'.

#include "core/calendar.hpp"
#include "io/hydro/station_report.hpp"

#include <algorithm>
#include <array>

namespace skerry::io::hydro {
namespace {

constexpr double memory_days = 90;         ///< long beside the weather, and short beside a winter
constexpr int least_days_of_month = 80;    ///< about three years, for a normal
constexpr std::size_t least_stations = 3;  ///< whose median one drifting sensor cannot move

/// One extreme of a station's days, less its monthly means over the reference period.
class Anomalies {
 public:
  Anomalies(const ReferencedReport& station, double StationDay::*extreme)
      : report_(*station.report), extreme_(extreme) {
    std::array<int, 12> counts = {};
    for (int day = max(station.first_day, report_.first_day);
         day <= min(station.last_day, report_.last_day); ++day) {
      if (std::isnan(value(day))) continue;
      normals_[date_of(day).month - 1] += value(day);
      ++counts[date_of(day).month - 1];
    }
    for (int month = 0; month < 12; ++month)
      normals_[month] = counts[month] < least_days_of_month ? NAN : normals_[month] / counts[month];
  }

  bool has(int day) const { return !std::isnan(value(day)); }

  /// NaN if the day or its normal is missing.
  double operator[](int day) const { return value(day) - normals_[date_of(day).month - 1]; }

 private:
  double value(int day) const {
    if (day < report_.first_day || day > report_.last_day) return NAN;
    const StationDay& own = report_.days[day - report_.first_day];
    return own.has_temperatures() ? own.*extreme_ : NAN;
  }

  const StationReport& report_;
  double StationDay::*extreme_;
  std::array<double, 12> normals_ = {};
};

double median_of(std::vector<double>& values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Takes the drifts out of one extreme of the `reports`, which are the stations'.
void remove_drift(const std::vector<ReferencedReport>& stations, double StationDay::*extreme,
                  std::vector<StationReport>& reports) {
  const std::size_t count = stations.size();
  std::vector<Anomalies> anomalies;
  std::vector<std::vector<std::size_t>> networks(count);  // each with the station itself
  int first = INT32_MAX;
  int last = INT32_MIN;
  for (std::size_t k = 0; k < count; ++k) {
    anomalies.emplace_back(stations[k], extreme);
    first = min(first, reports[k].first_day);
    last = max(last, reports[k].last_day);
    for (std::size_t other = 0; other < count; ++other) {
      if (std::hypot(stations[other].x - stations[k].x, stations[other].y - stations[k].y) <=
          reach_km)
        networks[k].push_back(other);
    }
  }
  std::vector<double> known;
  const auto less_median = [&](const std::vector<double>& values, std::size_t k) {
    known.clear();
    for (const std::size_t other : networks[k]) {
      if (!std::isnan(values[other])) known.push_back(values[other]);
    }
    return known.size() < least_stations ? NAN : values[k] - median_of(known);
  };
  // A day's median takes out the weather, but follows a drift in part, since the stations scatter
  // by more than that. The median of their running means does not.
  std::vector<double> today(count);
  std::vector<double> running(count, NAN);
  for (int day = first; day <= last; ++day) {
    for (std::size_t k = 0; k < count; ++k) {
      today[k] = anomalies[k][day];
      const double drift = less_median(running, k);
      if (anomalies[k].has(day) && !std::isnan(drift))
        reports[k].days[day - reports[k].first_day].*extreme -= drift;
    }
    for (std::size_t k = 0; k < count; ++k) {
      const double departure = less_median(today, k);
      if (std::isnan(departure)) continue;
      if (std::isnan(running[k])) running[k] = 0;
      running[k] += (departure - running[k]) / memory_days;
    }
  }
}

}  // namespace

std::vector<StationReport> homogenised(const std::vector<ReferencedReport>& stations) {
  std::vector<StationReport> reports;
  reports.reserve(stations.size());
  for (const ReferencedReport& station : stations) reports.push_back(*station.report);
  remove_drift(stations, &StationDay::lowest, reports);
  remove_drift(stations, &StationDay::highest, reports);
  for (std::size_t k = 0; k < reports.size(); ++k) {
    for (std::size_t at = 0; at < reports[k].days.size(); ++at) {
      const StationDay& given = stations[k].report->days[at];
      StationDay& day = reports[k].days[at];
      if (!given.has_temperatures()) continue;
      const double least_range = min(given.highest - given.lowest, 1.0) / 2;  // or it is a gap
      day.lowest = min(day.lowest, day.highest - least_range);
    }
  }
  return reports;
}

}  // namespace skerry::io::hydro
