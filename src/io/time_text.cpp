#include "io/time_text.hpp"

#include "core/text.hpp"
#include "io/text_file.hpp"
#include "io/units.hpp"

#include <skerry/core/require.hpp>

// GCC 12 misjudges the buffers of date's parser.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
#include <date/tz.h>
#pragma GCC diagnostic pop
#include <fmt/format.h>

#include <charconv>
#include <map>
#include <sstream>

namespace skerry::io {
namespace {

using Fields = date::fields<std::chrono::nanoseconds>;
using Hours = std::chrono::duration<double, std::ratio<3600>>;

/// Not by date::format(), which takes longer than all else in writing a table.
std::string with_seconds(Time time, char separator) {
  const Time rounded = time_at(time.day, std::round(time.hour * 3600) / 3600);
  const long seconds = std::lround(rounded.hour * 3600);
  const auto [year, month, day] = date_of(rounded.day);
  return fmt::format("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}", year, month, day, separator,
                     seconds / 3600, seconds / 60 % 60, seconds % 60);
}

/// Takes any of these characters off the front of `text`, and returns them.
std::string_view skip(std::string_view& text, std::string_view any_of) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(any_of));
  text.remove_prefix(taken.size());
  return taken;
}

/// Takes what fits `format` off the front of `text`.
std::optional<Fields> take(std::string_view& text, const char* format,
                           std::chrono::minutes* offset = nullptr) {
  thread_local std::istringstream stream;  // making one takes longer than the parsing
  stream.clear();
  stream.str(std::string(text));
  Fields fields;
  if (!date::from_stream(stream, format, fields, static_cast<std::string*>(nullptr), offset))
    return std::nullopt;
  text.remove_prefix(text.size() - std::max<std::streamsize>(stream.rdbuf()->in_avail(), 0));
  return fields;
}

/// The day's number. The parts of the date are parted by single blanks.
std::optional<int> take_date(std::string_view& text, DayOrder order, bool allows_short_year) {
  std::string_view rest;
  const auto as = [&](const char* format, int first_year) -> std::optional<int> {
    std::string_view after = text;
    const date::year_month_day found = take(after, format).value_or(Fields{}).ymd;
    if (!found.ok() || found.year() < date::year(first_year)) return std::nullopt;
    rest = after;
    return date::sys_days(found).time_since_epoch().count();
  };
  const std::size_t length = std::min(text.find_first_not_of(decimal_digits), text.size());
  std::optional<int> day;
  if (length == 0 || length == 8) {
    day = length == 0 ? as("%b%n%d%n%Y", 1000) : as("%Y%m%d", 1);
  } else if (length <= 2) {
    const auto day_first = order == DayOrder::month_first ? day : as("%d%n%m%n%Y", 1000);
    const auto month_first = order == DayOrder::day_first ? day : as("%m%n%d%n%Y", 1000);
    if (day_first && month_first && day_first != month_first) return std::nullopt;
    day = day_first ? day_first : month_first ? month_first : as("%d%n%b%n%Y", 1000);
  }
  if (!day && (length == 4 || allows_short_year)) day = as("%Y%n%m%n%d", 1);
  if (!day && length == 4) day = as("%Y%n%b%n%d", 1);
  text = rest;
  return day;
}

/// In hours; NaN if it is no time of day. Only UDUNITS gives hours or minutes a fraction, since
/// people write 6.30 for 06:30.
double take_time_of_day(std::string_view& text, bool allows_fraction) {
  constexpr const char* formats[] = {"%H", "%H:%M", "%H:%M:%S"};
  const std::string_view clock = text.substr(0, text.find_first_not_of("0123456789:"));
  const auto colons = std::min<std::size_t>(split(clock, ':').size() - 1, 2);
  const bool has_half = std::min(text.find("AM"), text.find("PM")) != std::string::npos;
  const auto fields = take(text, formats[colons]);
  if (!fields) return NAN;
  std::chrono::hours hours = fields->tod.hours();
  if (has_half) {  // not with %p, which some builds of date read as AM always
    skip(text, " \t");
    const std::string_view half = text.substr(0, 2);
    if ((half != "AM" && half != "PM") || hours.count() < 1 || hours.count() > 12) return NAN;
    hours = date::make24(hours, half == "PM");
    text.remove_prefix(2);
  }
  const auto [minutes, seconds] = std::pair(fields->tod.minutes(), fields->tod.seconds());
  const double fraction = parse_number(skip(text, ".0123456789")).value_or(0);
  if (minutes.count() > 59 || seconds.count() > 60 || fraction >= (colons == 2 ? HUGE_VAL : 1) ||
      (fraction > 0 && colons < 2 && !allows_fraction))
    return NAN;
  const Hours whole = Hours(hours) + Hours(minutes) + Hours(seconds + fields->tod.subseconds());
  return whole.count() + (colons < 2 ? fraction / std::pow(60, colons) : 0);
}

/// Of a name in capitals such as "-07:00", "+0530", "GMT-7", "Z" or "PDT".
UtcOffset fixed_offset(std::string_view name) {
  // North America's as the USGS writes them, and Europe's. The tz database has none of them.
  static const std::map<std::string_view, double> abbreviations = {
      {"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"EST", -5}, {"EDT", -4},  {"CST", -6},  {"CDT", -5},
      {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}, {"AKST", -9}, {"AKDT", -8}, {"HST", -10},
      {"WET", 0},  {"WEST", 1}, {"BST", 1},  {"CET", 1},  {"CEST", 2},  {"EET", 2},   {"EEST", 3}};
  if (const auto found = abbreviations.find(name); found != abbreviations.end())
    return found->second;
  if (name.rfind("UTC", 0) == 0 || name.rfind("GMT", 0) == 0) name = trimmed(name.substr(3));
  std::chrono::minutes offset{};
  const bool has_colon = name.find_first_not_of(decimal_digits, 1) < 4 || name.size() < 4;
  if (name.find_first_of("+-") != 0 || !take(name, has_colon ? "%Ez" : "%z", &offset) ||
      abs(offset) >= Hours(15) || !(name.empty() || fixed_offset(trimmed(name)) == 0.0))
    return std::nullopt;
  return Hours(offset).count();
}

/// The day of a text that is just YYYY-MM-DD, as most are. The general parser takes 50 times as
/// long.
std::optional<int> plain_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto part = [&](std::size_t first, std::size_t count) {
    int value = 0;
    const char* end = text.data() + first + count;
    return std::from_chars(end - count, end, value).ptr == end ? value : 0;
  };
  const Date date{part(0, 4), part(5, 2), part(8, 2)};
  return is_valid(date) ? std::optional(day_number(date)) : std::nullopt;
}

/// UDUNITS also allows a short year, a fraction of the last number, and a zone without a sign.
std::optional<Stamp> parse(std::string_view written, DayOrder order, bool is_udunits) {
  std::string text = upper_case(trimmed(written).substr(0, 100));
  if (const std::size_t at = text.find("SEPT"); at != std::string::npos && text[at + 4] != 'E')
    text.erase(at + 3, 1);
  const bool is_compact = text.find_first_not_of(decimal_digits) >= 8 && std::isdigit(text[0]) != 0;
  for (std::size_t at = 0, mark = 0; mark < 2 && !is_compact; ++mark, ++at) {
    if ((at = text.find_first_of("-/., ", at)) == std::string::npos) return std::nullopt;
    text.replace(at, text.find_first_not_of("-/., ", at) - at, " ");
  }
  std::string_view rest = text;
  const std::optional<int> day = take_date(rest, order, is_udunits);
  const bool has_time = !skip(rest, "T _,").empty() && rest.find_first_of(decimal_digits) == 0;
  const double hour = has_time ? take_time_of_day(rest, is_udunits) : 0;
  const bool lacks_sign =
      is_udunits && has_time && trimmed(rest).find_first_of(decimal_digits) == 0;
  const std::string zone = (lacks_sign ? "+" : "") + std::string(trimmed(rest));
  const UtcOffset offset = fixed_offset(zone);
  if (!day || !(hour <= 24) || (!zone.empty() && !offset)) return std::nullopt;
  return Stamp{time_at(*day, hour), offset};
}

}  // namespace

std::string format_time(Time time, char separator) {
  const std::string text = with_seconds(time, separator);
  return text.substr(text.size() - 3) == ":00" ? text.substr(0, text.size() - 3) : text;
}

std::optional<Stamp> parse_stamp(std::string_view text, DayOrder order) {
  if (const auto day = plain_date(text)) return Stamp{{*day, 0}, std::nullopt};
  return parse(text, order, false);
}

bool is_date(std::string_view text) {
  return parse_stamp(text, DayOrder::day_first) || parse_stamp(text, DayOrder::month_first);
}

Time on_clock(const Stamp& stamp, double utc_offset) {
  return time_at(stamp.time.day, stamp.time.hour + utc_offset - stamp.zone.value_or(utc_offset));
}

TimeZone::TimeZone(std::string_view label) : fixed_(fixed_offset(upper_case(trimmed(label)))) {
  try {
    if (label.find('/') != std::string::npos)
      region_ = date::locate_zone(std::string(trimmed(label)));
  } catch (const std::runtime_error&) {
    region_ = nullptr;
  }
}

TimeZone TimeZone::named(std::string_view label, const std::string& place) {
  const TimeZone zone(label);
  const std::string name = upper_case(trimmed(label));
  if (zone || name.empty()) return zone;
  const bool is_abbreviation = name.size() <= 4 && name.back() == 'T' && name != "LST";
  const bool is_region =
      name.find('/') != std::string::npos && name.find("YY") == std::string::npos;
  SKERRY_REQUIRE(!is_abbreviation && !is_region,
                 place << ": the zone " << excerpt(label) << " is unknown; write its offset or its "
                       << "name in the tz database, such as UTC+10 or Australia/Sydney");
  return zone;
}

UtcOffset TimeZone::offset_at(Time local) {
  if (!region_) return fixed_;
  const std::chrono::seconds since_1970(86400LL * local.day + std::llround(3600 * local.hour));
  const date::local_info info = region_->get_info(date::local_seconds(since_1970));
  const double hours = hours_between({}, local);
  const bool is_second = info.result == date::local_info::ambiguous &&
                         hours - Hours(info.first.offset).count() <= last_utc_;
  const double offset = Hours(is_second ? info.second.offset : info.first.offset).count();
  last_utc_ = hours - offset;
  return offset;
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
  const auto origin = parse(upper.substr(since + 7), DayOrder::unknown, true);
  if (!unit || !origin) return std::nullopt;
  return TimeUnits{origin->time, unit->factor, origin->zone};
}

}  // namespace skerry::io
