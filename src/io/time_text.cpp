#include "io/time_text.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/units.hpp"

#include <fmt/format.h>

namespace skerry::io {
namespace {

std::string with_seconds(Time time, char separator) {
  const Time rounded = time_at(time.day, std::round(time.hour * 3600) / 3600);
  const long seconds = std::lround(rounded.hour * 3600);
  const Date date = date_of(rounded.day);
  return fmt::format("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}", date.year, date.month, date.day,
                     separator, seconds / 3600, seconds / 60 % 60, seconds % 60);
}

/// Takes pieces off the front of a text.
struct Scanner {
  std::string_view rest;

  bool skip(std::string_view any_of) {
    const std::size_t length = std::min(rest.find_first_not_of(any_of), rest.size());
    rest.remove_prefix(length);
    return length > 0;
  }

  /// -1 unless there are from `fewest` to `most` digits.
  int number(std::size_t fewest, std::size_t most) {
    const std::string_view start = rest;
    skip("0123456789");
    const std::size_t digits = start.size() - rest.size();
    return digits < fewest || digits > most ? -1 : std::stoi(std::string(start.substr(0, digits)));
  }

  bool is_at_digit() const { return rest.find_first_of("0123456789") == 0; }

  bool take(std::string_view word) {
    const bool is_next = rest.substr(0, word.size()) == word;
    rest.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  /// In English capitals, whole or of three letters. 0 if none is next.
  int month_name() {
    int month = 0;
    for (const std::string_view name :
         {"JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY", "AUGUST", "SEPTEMBER",
          "OCTOBER", "NOVEMBER", "DECEMBER"}) {
      ++month;
      if (take(name) || (month == 9 && take("SEPT")) || take(name.substr(0, 3))) return month;
    }
    return 0;
  }
};

/// Not valid if there is none.
Date scan_date(Scanner& scan, DayOrder order) {
  const auto next = [&](std::size_t fewest, std::size_t most) {
    return scan.skip("-/., ") ? scan.number(fewest, most) : -1;
  };
  if (const int month = scan.month_name()) {
    const int day = next(1, 2);
    return {next(4, 4), month, day};
  }
  const std::size_t length = scan.rest.size();
  const int first = scan.number(1, 8);
  const std::size_t digits = length - scan.rest.size();
  if (digits == 8) return {first / 10000, first / 100 % 100, first % 100};
  if (digits == 3 || digits > 4 || !scan.skip("-/. ")) return {-1, 0, 0};
  const int named = scan.month_name();
  const int second = named != 0 ? named : scan.number(1, 2);
  if (digits == 4) return {first, second, next(1, 2)};
  const int year = next(4, 4);
  if (named != 0 || order == DayOrder::day_first) return {year, second, first};
  if (order == DayOrder::month_first || second > 12) return {year, first, second};
  return {first > 12 || first == second ? year : -1, second, first};
}

/// Such as "-07:00", "+0530", "-7" or "Z". NaN for one that no place has.
UtcOffset scan_zone(Scanner& scan, bool needs_sign = true) {
  UtcOffset zone;
  if (const bool is_west = scan.take("-");
      is_west || scan.take("+") || (!needs_sign && scan.is_at_digit())) {
    const std::size_t length = scan.rest.size();
    const int digits = scan.number(1, 4);
    const bool has_minutes = length - scan.rest.size() > 2;
    const int hours = has_minutes ? digits / 100 : digits;
    const int minutes = has_minutes ? digits % 100 : scan.take(":") ? scan.number(2, 2) : 0;
    if (digits < 0 || hours > 14 || minutes < 0 || minutes > 59) return NAN;
    zone = (is_west ? -1 : 1) * (hours + minutes / 60.0);
  }
  scan.skip(" ");
  return scan.take("Z") || scan.take("UTC") || scan.take("GMT") ? zone.value_or(0) : zone;
}

/// UDUNITS also allows a short year, a fraction of the last number, and a zone without a sign.
std::optional<Stamp> parse_udunits_stamp(std::string_view text) {
  Scanner scan{text};
  const int year = scan.number(1, 4);
  const int month = scan.take("-") ? scan.number(1, 2) : 0;
  const Date date{year, month, scan.take("-") ? scan.number(1, 2) : 0};
  double hour = 0;
  if (scan.skip("T _") && scan.is_at_digit()) {
    double unit = 1;
    hour = scan.number(1, 2);
    for (int part = 0; part < 2 && scan.take(":"); ++part) hour += (unit /= 60) * scan.number(1, 2);
    if (scan.take(".")) {
      for (; scan.is_at_digit(); scan.rest.remove_prefix(1))
        hour += (unit /= 10) * (scan.rest[0] - '0');
    }
  }
  scan.skip(" ");
  const UtcOffset zone = scan_zone(scan, false);
  if (!is_valid(date) || hour < 0 || hour > 24 || !scan.rest.empty() ||
      std::isnan(zone.value_or(0))) {
    return std::nullopt;
  }
  return Stamp{time_at(day_number(date), hour), zone};
}

}  // namespace

std::string format_time(Time time, char separator) {
  const std::string text = with_seconds(time, separator);
  return text.substr(text.size() - 3) == ":00" ? text.substr(0, text.size() - 3) : text;
}

std::optional<Stamp> parse_stamp(std::string_view text, DayOrder order) {
  const std::string capitals = upper_case(trimmed(text));
  Scanner scan{capitals};
  const Date date = scan_date(scan, order);
  if (date.year < 0 || !is_valid(date)) return std::nullopt;
  double hour = 0;
  if (scan.skip("T _,") && scan.is_at_digit()) {
    hour = scan.number(1, 2);
    for (const double unit : {60, 3600}) {
      const int part = scan.skip(":") ? scan.number(1, 2) : 0;
      if (hour < 0 || part < 0 || part > 59) return std::nullopt;
      hour += part / unit;
    }
    if (scan.skip(".")) scan.skip("0");
    scan.skip(" ");
    if (const bool is_late = scan.take("PM"); is_late || scan.take("AM")) {
      if (hour < 1 || hour >= 13) return std::nullopt;
      hour = std::fmod(hour, 12) + (is_late ? 12 : 0);
    }
  }
  scan.skip(" ");
  const UtcOffset zone = scan_zone(scan);
  if (hour > 24 || !scan.rest.empty() || std::isnan(zone.value_or(0))) return std::nullopt;
  return Stamp{time_at(day_number(date), hour), zone};
}

std::optional<Time> parse_time(std::string_view text, DayOrder order) {
  const auto stamp = parse_stamp(text, order);
  return stamp ? std::optional(stamp->time) : std::nullopt;
}

Time on_clock(const Stamp& stamp, double utc_offset) {
  return time_at(stamp.time.day, stamp.time.hour + utc_offset - stamp.zone.value_or(utc_offset));
}

std::string hours_since(Time origin, double utc_offset) {
  const long minutes = std::lround(std::fabs(utc_offset) * 60);
  return fmt::format("hours since {} {}{:02}:{:02}", with_seconds(origin, ' '),
                     utc_offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

std::optional<TimeUnits> parse_time_units(std::string_view text) {
  const std::string upper = upper_case(trimmed(text));
  const std::size_t since = upper.find(" SINCE ");
  if (since == std::string::npos) return std::nullopt;
  const auto unit = find_conversion(upper.substr(0, since), "h");
  const std::string_view written = trimmed(std::string_view(upper).substr(since + 7));
  std::optional<Stamp> origin = parse_stamp(written);
  if (!origin) origin = parse_udunits_stamp(written);
  if (!unit || !origin) return std::nullopt;
  return TimeUnits{origin->time, unit->factor, origin->zone};
}

}  // namespace skerry::io
