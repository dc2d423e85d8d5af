#pragma once

// What `basin forecast` and `basin hindcast` share: the traces of an issue, and the record to set
// them against.

#include "assim/scores.hpp"
#include "workflows/basin/case.hpp"

namespace skerry::workflows::basins {

/// The weather that a forecast continues with.
struct Scenario {
  int year;  ///< or a file's number, from 1
  int first_row;
};

struct Traces {
  double at(int day, int gauge, std::size_t trace) const {
    return flow[(static_cast<std::size_t>(day) * gauges + gauge) * years.size() + trace];
  }

  // By trace.
  std::vector<double> on(int day, int gauge) const;  ///< [m^3/s]
  std::vector<double> volumes(int gauge) const;      ///< [m^3]

  int days = 0, gauges = 0;
  std::vector<int> years;    ///< by trace, whose member is its number modulo theirs
  std::vector<double> flow;  ///< [day][gauge][trace]
};

/// Forecasts for issues in rising order. Each is what it would be alone.
class Predictor {
 public:
  /// The case must outlive it, and have all its weather by now.
  Predictor(const Session& session, const Case& basin);

  /// Those of the other years whose weather is whole, and does not touch the forecast's own days.
  std::vector<Scenario> other_years(Period forecast) const;

  /// The weather must be whole up to the issue.
  Traces predict(Period forecast, const std::vector<Scenario>& scenarios);

 private:
  const Session& session_;
  const Case& basin_;
  basin::Filter filter_;
  std::unique_ptr<basin::Model> model_;
  basin::Forecaster forecaster_;
  basin::Ensemble single_, members_;
  int single_from_ = -1, members_from_ = -1;  ///< the rows at which they started
};

/// The same days of the calendar in each other year of `within`, unless they touch these.
std::vector<Period> same_days_of_other_years(Period days, Period within);

/// The observed volumes of those days, where the record is whole [m^3].
std::vector<double> volumes_of_record(const Discharge& gauge, Period days);

inline constexpr int max_forecast_days = 3660;

}  // namespace skerry::workflows::basins
