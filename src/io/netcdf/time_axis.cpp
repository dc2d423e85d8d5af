#include "io/netcdf/time_axis.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <skerry/core/require.hpp>

#include <date/julian.h>

#include <algorithm>

namespace skerry::io::netcdf {
namespace {

/// CDO's absolute time, whose values are dates such as 20091001.25.
bool is_absolute(const Variable& variable) { return variable.units == "day as %Y%m%d.%f"; }

/// The dimension's own variable, or else the first along it that counts time.
std::optional<Variable> find_times(const Reader& file, const std::string& dimension) {
  std::vector<std::string> names = file.names();
  names.insert(names.begin(), dimension);
  for (const std::string& name : names) {
    auto variable = file.find(name);
    if (variable && variable->dimensions.size() == 1 && variable->dimensions[0].name == dimension &&
        (upper_case(variable->units).find("SINCE") != std::string::npos ||
         is_absolute(*variable))) {
      return variable;
    }
  }
  return std::nullopt;
}

/// The number of the Julian calendar's day that has the same date as this Gregorian one.
int as_julian(int day) {
  const Date written = date_of(day);
  const date::sys_days meant = julian::year(written.year) / written.month / written.day;
  return meant.time_since_epoch().count();
}

/// Hours since 1970 of the time that is `hours` after `origin`, where every year has 365 days.
double after_without_leap_days(Time origin, double hours) {
  constexpr int common_year = 1970;  // its days count from 0
  const Date start = date_of(origin.day);
  const Time time = time_at(day_number({common_year, start.month, start.day}), origin.hour + hours);
  const int years = static_cast<int>(std::floor(time.day / 365.0));
  const Date date = date_of(time.day - 365 * years);
  return 24.0 * day_number({start.year + years, date.month, date.day}) + time.hour;
}

/// Hours since 1970 of an absolute time; NaN if it is no date.
double absolute_hours(double value) {
  const int digits = value > 0 && value < 1e8 ? static_cast<int>(value) : 0;
  const Date date{digits / 10000, digits / 100 % 100, digits % 100};
  return is_valid(date) ? 24 * (day_number(date) + value - digits) : NAN;
}

}  // namespace

std::optional<TimeAxis> read_time_axis(const Reader& file, const std::string& dimension) {
  const std::optional<Variable> variable = find_times(file, dimension);
  if (!variable) return std::nullopt;
  const std::string place = file.path() + ": " + variable->name;
  const std::optional<TimeUnits> units =
      is_absolute(*variable) ? TimeUnits{{0, 0}, 24, {}} : parse_time_units(variable->units);
  SKERRY_REQUIRE(units, place << " has the units " << excerpt(variable->units)
                              << ", but needs some such as 'hours since 2009-10-01 00:00'");
  Time origin = units->origin;
  const std::string written = file.text(*variable, "calendar");
  const std::string calendar = upper_case(written);
  const bool is_mixed = calendar.empty() || calendar == "STANDARD" || calendar == "GREGORIAN";
  const bool lacks_leap_days =
      calendar == "NOLEAP" || calendar == "NO_LEAP" || calendar == "365_DAY";
  const bool has_gregorian_dates = calendar == "PROLEPTIC_GREGORIAN" || calendar == "UTC" ||
                                   (calendar == "JULIAN" && origin.day >= day_number({1900, 3, 1}));
  SKERRY_REQUIRE(is_mixed || lacks_leap_days || has_gregorian_dates,
                 place << " has the calendar " << excerpt(written)
                       << ", whose dates are not the run's; convert it to standard or noleap");
  if (is_mixed && origin.day < day_number({1582, 10, 15})) origin.day = as_julian(origin.day);

  const auto decode = [&](const Variable& of) {
    std::vector<double> times = file.read(of);
    for (std::size_t k = 0; k < times.size(); ++k) {
      const double hours =
          is_absolute(*variable) ? absolute_hours(times[k]) : times[k] * units->hours;
      SKERRY_REQUIRE(std::fabs(hours) < 1e8, file.path() << ": " << of.name << " " << k << " is "
                                                         << times[k] << ", which is no time");
      times[k] = lacks_leap_days && !is_absolute(*variable)
                     ? after_without_leap_days(origin, hours)
                     : 24.0 * origin.day + origin.hour + hours;
    }
    return times;
  };
  TimeAxis axis{decode(*variable), {}, units->zone};
  if (const auto bounds = file.find(file.text(*variable, "bounds"))) axis.bounds = decode(*bounds);
  if (axis.bounds.size() != 2 * axis.times.size()) axis.bounds.clear();
  if (!axis.zone && upper_case(file.text("Conventions")).find("CF") != std::string::npos)
    axis.zone = 0;
  return axis;
}

}  // namespace skerry::io::netcdf
