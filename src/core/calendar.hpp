#pragma once

// The proleptic Gregorian calendar, by Hinnant's algorithms. Days count from 1970-01-01.

#include <skerry/core/arithmetic.hpp>

namespace skerry {

struct Date {
  int year;
  int month;  ///< 1 to 12
  int day;    ///< 1 to 31
};

/// For years from 1 on. A day past the end of its month runs on into the next.
SKERRY_ANYWHERE constexpr int day_number(Date date) {
  const int year = date.year - (date.month <= 2 ? 1 : 0);  // that starts in March
  const int month = date.month + (date.month <= 2 ? 9 : -3);
  return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day -
         719469;
}

SKERRY_ANYWHERE constexpr Date date_of(int day) {
  const int since_origin = day + 719468;
  const int era = since_origin / 146097;
  const int of_era = since_origin - era * 146097;
  const int year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
  const int of_year = of_era - (365 * year + year / 4 - year / 100);
  const int month = (5 * of_year + 2) / 153;
  return {year + era * 400 + (month >= 10 ? 1 : 0), month + (month >= 10 ? -9 : 3),
          of_year - (153 * month + 2) / 5 + 1};
}

/// 1 on 1 January.
SKERRY_ANYWHERE constexpr int day_of_year(int day) {
  return day - day_number({date_of(day).year, 1, 1}) + 1;
}

constexpr bool is_valid(Date date) {
  return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
         date.day >= 1 && date.day <= 31 && date_of(day_number(date)).day == date.day;
}

struct Time {
  int day;
  double hour;  ///< from 0 up to 24
};

/// `hour` hours after the start of `day`. A rounding error short of midnight counts as midnight.
SKERRY_ANYWHERE Time time_at(int day, double hour) {
  const double days = ::floor(hour * (1.0 / 24) + 1e-9);
  return {day + static_cast<int>(days), positive_part(hour - 24 * days)};
}

constexpr double hours_between(Time from, Time to) {
  return 24.0 * (to.day - from.day) + (to.hour - from.hour);
}

}  // namespace skerry
