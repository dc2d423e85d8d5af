#include "io/hydro/station_report.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/csv_table.hpp"
#include "io/time_text.hpp"

#include <map>

namespace skerry::io::hydro {
namespace {

/// Of a heading such as "Mt Rose (652) Snow Depth (in) Start of Day Values".
class Element {
 public:
  Element(const CsvTable& table, const std::string& name, const char* wanted) : table_(table) {
    for (std::size_t k = 0; k < table.headings().size(); ++k) {
      const std::string& heading = table.headings()[k];
      const std::string upper = upper_case(heading);
      const std::size_t at = upper.find(upper_case(name) + " (");
      const auto mentions = [&](const char* word) {
        return upper.find(word, at > 16 ? at - 16 : 0) != std::string::npos;
      };
      if (at == std::string::npos || mentions("CHANGE IN") || mentions("MEDIAN") ||
          mentions("AVERAGE") || mentions("NORMAL") || mentions("FLAG"))
        continue;
      SKERRY_REQUIRE(!column_, table.place() << ": two columns hold " << name
                                             << "; a report must be of one station");
      column_ = k;
      const std::size_t unit = at + name.size() + 2;
      convert_ = conversion(heading.substr(unit, heading.find(')', unit) - unit), wanted,
                            table.place() + ": " + name);
    }
  }

  explicit operator bool() const { return column_.has_value(); }

  double value() const {
    const double value = column_ ? table_.number_or_nan(*column_) : NAN;
    return value <= -99 ? NAN : convert_(value);  // older reports mark gaps with -99.9
  }

 private:
  const CsvTable& table_;
  std::optional<std::size_t> column_;
  Conversion convert_;
};

}  // namespace

StationReport read_station_report(const std::string& path) {
  CsvTable table(
      path, [](const CsvTable& t) { return t.find_column("Date") && t.headings().size() > 2; },
      "Date, Snow Water Equivalent (in) and so on");
  const Element swe(table, "Snow Water Equivalent", "mm");
  const Element depth(table, "Snow Depth", "mm");
  const Element increment(table, "Precipitation Increment", "mm");
  const Element accumulation(table, "Precipitation Accumulation", "mm");
  const Element highest(table, "Air Temperature Maximum", "degC");
  const Element lowest(table, "Air Temperature Minimum", "degC");
  SKERRY_REQUIRE(highest && lowest,
                 table.place() << ": the columns Air Temperature Maximum and Air Temperature "
                                  "Minimum are needed, with a unit in brackets");
  SKERRY_REQUIRE(increment || accumulation,
                 table.place() << ": the column Precipitation Increment or Precipitation "
                                  "Accumulation is needed, with a unit in brackets");

  std::map<int, StationDay> days;
  const std::size_t date = table.column("Date");
  while (table.next_row()) {
    const Time time = table.time(date);
    const StationDay day{
        swe.value(),     depth.value(),  increment ? increment.value() : accumulation.value(),
        highest.value(), lowest.value(), table.line()};
    const auto [earlier, is_new] = days.emplace(time.day, day);
    SKERRY_REQUIRE(is_new, table.place() << ": the day " << format_time(time).substr(0, 10)
                                         << " has a row already, in line " << earlier->second.line
                                         << "; a report must be daily");
  }
  SKERRY_REQUIRE(!days.empty(), table.place() << ": there are no rows below the header");

  StationReport report{path, days.begin()->first, {}, bool(swe), bool(depth)};
  report.days.resize(days.rbegin()->first - report.first_day + 1);
  for (const auto& [number, day] : days) report.days[number - report.first_day] = day;
  // The accumulation is that of the day's start, and begins anew each October.
  for (std::size_t k = 0; !increment && k < report.days.size(); ++k) {
    const double rise = (k + 1 < report.days.size() ? report.days[k + 1].precipitation : NAN) -
                        report.days[k].precipitation;
    report.days[k].precipitation = rise < 0 ? 0 : rise;
  }
  return report;
}

}  // namespace skerry::io::hydro
