#include "io/time_text.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"

#include <fmt/format.h>

#include <map>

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
};

}  // namespace

std::string format_time(Time time, char separator) {
  const std::string text = with_seconds(time, separator);
  return text.substr(text.size() - 3) == ":00" ? text.substr(0, text.size() - 3) : text;
}

std::optional<Time> parse_time(std::string_view text) {
  Scanner scan{trimmed(text)};
  Date date{scan.number(4, 4), 0, 0};
  if (scan.skip("-/.")) date.month = scan.number(1, 2);
  if (scan.skip("-/.")) date.day = scan.number(1, 2);
  if (!is_valid(date)) return std::nullopt;
  double hour = 0;
  if (scan.skip("Tt _") && scan.rest.find_first_of("0123456789") == 0) {
    hour = scan.number(1, 2);
    for (const double unit : {60, 3600}) {
      const int part = scan.skip(":") ? scan.number(1, 2) : 0;
      if (hour < 0 || part < 0 || part > 59) return std::nullopt;
      hour += part / unit;
    }
    if (scan.skip(".")) scan.skip("0");
  }
  scan.skip(" ");
  if (scan.skip("+-")) scan.skip("0123456789:");
  const std::string zone = upper_case(scan.rest);
  if (hour > 24 || !(zone.empty() || zone == "Z" || zone == "UTC" || zone == "GMT"))
    return std::nullopt;
  return time_at(day_number(date), hour);
}

std::string hours_since(Time origin, double utc_offset) {
  const long minutes = std::lround(std::fabs(utc_offset) * 60);
  return fmt::format("hours since {} {}{:02}:{:02}", with_seconds(origin, ' '),
                     utc_offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

std::optional<TimeUnits> parse_time_units(std::string_view text) {
  static const std::map<char, double> hours = {
      {'D', 24}, {'H', 1}, {'M', 1.0 / 60}, {'S', 1.0 / 3600}};
  const std::string upper = upper_case(trimmed(text));
  const std::size_t since = upper.find(" SINCE ");
  if (since == std::string::npos || hours.count(upper[0]) == 0) return std::nullopt;
  const auto origin = parse_time(std::string_view(upper).substr(since + 7));
  if (!origin || (upper[0] == 'M' && upper.rfind("MIN", 0) != 0)) return std::nullopt;
  return TimeUnits{*origin, hours.at(upper[0])};
}

}  // namespace skerry::io
