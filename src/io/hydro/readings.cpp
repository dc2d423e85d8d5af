#include "io/hydro/readings.hpp"

#include "core/require.hpp"
#include "io/csv_table.hpp"
#include "io/text_file.hpp"

#include <sstream>

namespace skerry::io::hydro {
namespace {

constexpr double cubic_foot = 0.028316846592;  // [m^3]

/// How many numbers the first line starts with. That tells the layouts apart.
int leading_numbers(const std::string& path) {
  LineReader lines(path);
  while (lines.next() && lines.line().find_first_not_of(" \t") == std::string::npos) continue;
  std::istringstream words{std::string(lines.line())};
  int count = 0;
  for (std::string word; words >> word && parse_number(word);) ++count;
  return count;
}

/// The numbers of the next line that has any; none at the end.
class NumberLines {
 public:
  explicit NumberLines(const std::string& path) : lines_(path) {}

  std::string place() const { return lines_.path() + ", line " + std::to_string(lines_.number()); }
  std::int64_t line() const { return lines_.number(); }

  /// Throws InputError unless there are `count`, or none because the file has ended.
  std::vector<double> next(std::size_t count, const std::string& what) {
    std::vector<double> numbers;
    for (bool is_blank = true; is_blank;) {
      if (!lines_.next()) return {};
      std::istringstream words{std::string(lines_.line())};
      for (std::string word; words >> word;) {
        is_blank = false;
        const auto number = parse_number(word);
        if (!number) break;  // a remark
        numbers.push_back(*number);
      }
    }
    SKERRY_REQUIRE(numbers.size() == count, place() << ": " << excerpt(lines_.line()) << " has "
                                                    << numbers.size() << " numbers, but needs "
                                                    << count << ": " << what);
    return numbers;
  }

  void skip_heading() { next(0, "it is the heading"); }

  Time time(double year, double month, double day, double hour) const {
    const auto whole = [](double x) {
      return std::fabs(x) < 1e4 && x == std::floor(x) ? static_cast<int>(x) : 0;
    };
    const Date date{whole(year), whole(month), whole(day)};
    SKERRY_REQUIRE(is_valid(date) && hour >= 0 && hour <= 24,
                   place() << ": " << year << " " << month << " " << day << " " << hour
                           << " is not a year, month, day and hour");
    return time_at(day_number(date), hour);
  }

 private:
  LineReader lines_;
};

SnowReadings read_original_snow(const std::string& path) {
  NumberLines file(path);
  const std::vector<double> first = file.next(2, "the no-data value and the count of stations");
  SKERRY_REQUIRE(first[1] >= 1 && first[1] < 1e6 && first[1] == std::floor(first[1]),
                 file.place() << ": there cannot be " << first[1] << " stations");
  const auto stations = static_cast<std::size_t>(first[1]);
  const std::vector<double> points = file.next(2 * stations, "y and x of each station");
  SKERRY_REQUIRE(!points.empty(), file.place() << ": the file ends before the stations' y and x");
  SnowReadings result;
  for (std::size_t k = 0; k < stations; ++k)
    result.points.push_back({points[2 * k], points[2 * k + 1]});
  file.skip_heading();
  for (std::vector<double> row;
       !(row = file.next(4 + stations, "year, month, day, hour and each station's SWE")).empty();) {
    for (std::size_t k = 0; k < stations; ++k) {
      result.readings.push_back({file.time(row[0], row[1], row[2], row[3]),
                                 row[4 + k] == first[0] ? NAN : 1000 * row[4 + k], file.line(),
                                 std::to_string(k + 1)});
    }
  }
  return result;
}

std::vector<Reading> read_original_discharge(const std::string& path) {
  NumberLines file(path);
  const double missing = file.next(1, "the no-data value")[0];
  file.skip_heading();
  std::vector<Reading> readings;
  for (std::vector<double> row;
       !(row = file.next(5, "year, month, day, hour and discharge")).empty();) {
    readings.push_back(
        {file.time(row[0], row[1], row[2], row[3]), row[4] == missing ? NAN : row[4], file.line()});
  }
  return readings;
}

std::vector<Reading> read_camels_discharge(const std::string& path) {
  NumberLines file(path);
  std::vector<Reading> readings;
  for (std::vector<double> row;
       !(row = file.next(5, "gauge, year, month, day and cubic feet a second")).empty();) {
    readings.push_back({file.time(row[1], row[2], row[3], 0),
                        row[4] == -999 ? NAN : cubic_foot * row[4], file.line()});
  }
  return readings;
}

}  // namespace

SnowReadings read_snow_readings(const std::string& path, const std::string& unit, UtcOffset clock) {
  if (leading_numbers(path) == 2) return read_original_snow(path);
  CsvTable table(path, {"time", "station", "value"});
  const std::size_t time = table.column("time");
  const std::size_t station = table.column("station");
  const std::size_t value = table.column("value");
  const auto sigma = table.find_column("sigma");
  const auto factor_of = [&](std::size_t column, double usual) {
    if (table.unit(column).empty()) return usual;
    return table.conversion_to(unit.empty() ? "1" : unit, column).factor;
  };
  const double factor = factor_of(value, 1);
  const double sigma_factor = sigma ? factor_of(*sigma, factor) : 1;
  SnowReadings result;
  while (table.next_row()) {
    result.readings.push_back({table.time_on(clock, time), factor * table.number_or_nan(value),
                               table.line(), table.text(station),
                               sigma ? sigma_factor * table.number_or_nan(*sigma) : NAN});
  }
  return result;
}

std::vector<Reading> read_discharge(const std::string& path, UtcOffset clock) {
  const int numbers = leading_numbers(path);
  if (numbers == 1) return read_original_discharge(path);
  if (numbers == 5) return read_camels_discharge(path);
  const auto column_of = [](const CsvTable& table) {
    const auto column = table.find_column("discharge_m3s");
    return column ? column : table.find_column("discharge");
  };
  CsvTable table(
      path, [&](const CsvTable& t) { return t.find_column("time") && column_of(t); },
      "time, discharge_m3s");
  const std::size_t time = table.column("time");
  const std::size_t value = *column_of(table);
  const Conversion convert = table.conversion_to("m3/s", value);
  std::vector<Reading> readings;
  while (table.next_row())
    readings.push_back(
        {table.time_on(clock, time), convert(table.number_or_nan(value)), table.line()});
  return readings;
}

}  // namespace skerry::io::hydro
