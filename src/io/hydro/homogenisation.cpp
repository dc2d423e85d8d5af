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

/// By day of the station's record, what its earlier days have shown of a drift [K].
std::vector<double> drift_of(const StationReport& report, const Anomalies& own,
                             const std::vector<const Anomalies*>& network) {
  std::vector<double> drifts(report.days.size());
  std::vector<double> all;
  for (std::size_t k = 1; k < drifts.size(); ++k) {
    const int yesterday = report.first_day + static_cast<int>(k) - 1;
    all.clear();
    for (const Anomalies* other : network) {
      if (const double anomaly = (*other)[yesterday]; !std::isnan(anomaly)) all.push_back(anomaly);
    }
    drifts[k] = drifts[k - 1];
    if (std::isnan(own[yesterday]) || all.size() < least_stations) continue;
    std::sort(all.begin(), all.end());
    const double median = (all[(all.size() - 1) / 2] + all[all.size() / 2]) / 2;
    drifts[k] += (own[yesterday] - median - drifts[k]) / memory_days;
  }
  return drifts;
}

}  // namespace

std::vector<StationReport> homogenised(const std::vector<ReferencedReport>& stations) {
  std::vector<Anomalies> lowest, highest;
  for (const ReferencedReport& station : stations) {
    lowest.emplace_back(station, &StationDay::lowest);
    highest.emplace_back(station, &StationDay::highest);
  }
  std::vector<StationReport> reports;
  for (std::size_t k = 0; k < stations.size(); ++k) {
    StationReport& report = reports.emplace_back(*stations[k].report);
    const auto drifts = [&](const std::vector<Anomalies>& anomalies) {
      std::vector<const Anomalies*> network;
      for (std::size_t other = 0; other < stations.size(); ++other) {
        if (std::hypot(stations[other].x - stations[k].x, stations[other].y - stations[k].y) <=
            reach_km)
          network.push_back(&anomalies[other]);
      }
      return drift_of(report, anomalies[k], network);
    };
    const std::vector<double> of_lowest = drifts(lowest);
    const std::vector<double> of_highest = drifts(highest);
    for (std::size_t at = 0; at < report.days.size(); ++at) {
      StationDay& day = report.days[at];
      if (!day.has_temperatures()) continue;
      const double least_range = min(day.highest - day.lowest, 1.0);
      day.highest -= of_highest[at];
      day.lowest = min(day.lowest - of_lowest[at], day.highest - least_range);
    }
  }
  return reports;
}

}  // namespace skerry::io::hydro
