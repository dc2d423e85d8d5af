#include "io/hydro/number_lines.hpp"

#include "core/text.hpp"
#include "io/hydro/time_columns.hpp"

#include <skerry/core/require.hpp>

#include <algorithm>
#include <sstream>

namespace skerry::io::hydro {
namespace {

std::vector<double> numbers_of(std::string_view line) {
  std::istringstream words{std::string(line)};
  std::vector<double> numbers;
  for (std::string word; words >> word;) {
    const auto number = parse_number(word);
    if (!number) break;  // a remark
    numbers.push_back(*number);
  }
  return numbers;
}

/// What the heading of a series says.
struct Heading {
  Heading(std::string text, const std::string& unit, const std::string& place) {
    for (std::size_t open = 0; (open = text.find_first_of("([")) != std::string::npos;) {
      const std::size_t close = std::min(text.find_first_of(")]", open), text.size());
      const std::string label = text.substr(open + 1, close - open - 1);
      text.erase(open, close + 1 - open);
      if (find_conversion(label, "h")) continue;  // the hour's own
      if (is_unit(label) || label.find('/') != std::string::npos) {
        units.push_back(conversion(label, unit, place + ": the heading"));
      } else if (!zone) {
        zone = zone_named(label, place);
      }
    }
    std::replace(text.begin(), text.end(), ',', ' ');
    std::istringstream stream(upper_case(text));
    for (std::string word; stream >> word;) words.push_back(word);
  }

  bool names_minutes() const {
    const std::string fifth = words.size() > 4 ? words[4] : "";
    return fifth.rfind("MINUTE", 0) == 0 || fifth == "MIN" || fifth == "MI" || fifth == "MN";
  }

  std::vector<std::string> words;
  std::vector<Conversion> units;
  UtcOffset zone;
};

}  // namespace

int leading_numbers(const std::string& path) {
  LineReader lines(path);
  while (lines.next() && trimmed(lines.line()).empty()) continue;
  return static_cast<int>(numbers_of(lines.line()).size());
}

std::optional<std::vector<double>> NumberLines::next_numbers() {
  while (lines_.next()) {
    if (!trimmed(lines_.line()).empty()) return numbers_of(lines_.line());
  }
  return std::nullopt;
}

void NumberLines::require_count(std::size_t found, std::size_t wanted,
                                const std::string& what) const {
  SKERRY_REQUIRE(found == wanted, place() << ": " << excerpt(lines_.line()) << " has " << found
                                          << " numbers, but needs " << wanted << ": " << what);
}

std::vector<double> NumberLines::next(std::size_t count, const std::string& what) {
  const auto numbers = next_numbers();
  if (numbers) require_count(numbers->size(), count, what);
  return numbers.value_or(std::vector<double>{});
}

Time NumberLines::time(double year, double month, double day, double hour) const {
  const auto whole = [](double x) {
    return std::fabs(x) < 1e4 && x == std::floor(x) ? static_cast<int>(x) : 0;
  };
  const Date date{whole(year), whole(month), whole(day)};
  SKERRY_REQUIRE(is_valid(date) && hour >= 0 && hour <= 24,
                 place() << ": " << year << " " << month << " " << day << " " << hour
                         << " is not a year, month, day and hour");
  return time_at(day_number(date), hour);
}

std::vector<Reading> NumberLines::series(std::size_t count, const std::string& unit, double missing,
                                         UtcOffset clock, const std::string& what) {
  next(0, "it is the heading");
  const Heading heading(std::string(lines_.line()), unit, place());
  SKERRY_REQUIRE(heading.units.size() <= 1 || heading.units.size() == count,
                 place() << ": the heading has " << heading.units.size() << " units for " << count
                         << " column(s) of values");
  std::optional<std::vector<double>> row = next_numbers();
  // One column too many holds the minutes, unless the heading calls it something else.
  const bool has_minutes = heading.names_minutes() ||
                           (row && row->size() == count + 5 && heading.words.size() != count + 5);
  const std::size_t first = has_minutes ? 5 : 4;
  const std::string columns =
      std::string("year, month, day, hour") + (has_minutes ? ", minute and " : " and ") + what;
  std::vector<Reading> readings;
  for (; row; row = next_numbers()) {
    const std::vector<double>& numbers = *row;
    require_count(numbers.size(), first + count, columns);
    const double minute = has_minutes ? numbers[4] : 0;
    SKERRY_REQUIRE(minute >= 0 && minute < 60 && minute == std::floor(minute),
                   place() << ": " << minute << " is not a minute; the columns are " << columns);
    const Time at = time(numbers[0], numbers[1], numbers[2], numbers[3] + minute / 60);
    for (std::size_t k = 0; k < count; ++k) {
      const Conversion convert =
          heading.units.empty() ? Conversion{} : heading.units[k % heading.units.size()];
      const double value = numbers[first + k];
      readings.push_back({at, value == missing ? NAN : convert(value), line()});
    }
  }
  const bool holds_dates = std::all_of(readings.begin(), readings.end(),
                                       [](const Reading& one) { return one.time.hour == 0; });
  if (holds_dates || !heading.zone || !clock) return readings;
  for (Reading& one : readings) one.time = on_clock({one.time, heading.zone}, *clock);
  return readings;
}

}  // namespace skerry::io::hydro
