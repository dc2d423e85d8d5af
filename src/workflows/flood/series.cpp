#include "workflows/flood/series.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/hydro/readings.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace skerry::workflows {

struct TimeTables::Table {
  std::string path;
  std::vector<Time> dates = {};  ///< if it has any
  std::vector<double> times = {};
  std::vector<double> values = {};  ///< in the table's own unit, with NaN for a blank
  std::vector<std::int64_t> lines = {};
  double factor = 1;  ///< to the measure's unit
  bool is_depth = false;
  bool holds_means = false;  ///< over the steps that start at its times
  double half_step = 0;      ///< of a table of means [s]

  std::string place(std::size_t row) const {
    return path + ", " +
           (lines[row] > 0 ? fmt::format("line {}", lines[row]) : io::format_time(dates[row]));
  }
};

namespace {

using io::CsvTable;

struct MeasureRules {
  const char* noun;
  io::Quantity quantity;
  const char* columns;  ///< for a message
  io::Range range;
  double least_mark, most_mark;  ///< the sizes that may mark a gap
};

const MeasureRules& rules_of(Measure measure) {
  constexpr double highest = shallow_water::Case::highest;
  // clang-format off
  static const std::array<MeasureRules, 4> rules = {{
      {"level", {{"eta", "level", "water_level"}, {"m"}, false},
       "time_s, eta_m (a stage needs the height of the gauge's zero added)", {-highest, highest}, 0, HUGE_VAL},
      {"level", {{"eta", "level", "water_level", "depth"}, {"m"}, false},
       "time_s, and eta_m or depth_m", {-highest, highest}, 0, HUGE_VAL},
      {"discharge", {{"discharge", "flow", "streamflow", "inflow", "q", "mean", "simulated"}, {"m3/s"}, false},
       "time_s, discharge_m3_s (skerry runoff writes a discharge if it has --area)",
       {0, 1e9}, 9999, 1e5},
      {"rain", {{"rain", "rainfall", "rate", "precipitation", "intensity"}, {"mm/h"}, false},
       "time_s, rain_mm_h (a rate; divide each amount by its interval)", {0, 1e4}, 999, HUGE_VAL}}};
  // clang-format on
  return rules[static_cast<int>(measure)];
}

/// What loggers and archives write for a missing value: all nines, as in -99.9 or 9999, the ends of
/// a 16-bit integer, or something huge.
bool looks_like_a_gap(double value) {
  const double size = std::fabs(value);
  for (const double nines : {99.0, 999.0, 9999.0, 99999.0}) {
    for (const double decimals : {0.0, 0.9, 0.99, 0.999, 0.9999}) {
      if (std::fabs(size - nines - decimals) < 1e-9) return true;
    }
  }
  return size == 32767 || size == 32768 || size > 1e5;
}

/// Such a value counts after all if the others come near it, as on a lake at 999 m, or if it is 99
/// of a small unit. `factor` is the size of that unit.
std::vector<bool> find_gaps(const std::vector<double>& values, double factor,
                            const MeasureRules& rules) {
  const auto is_mark = [&](double value) {
    const double size = std::fabs(value);
    const bool is_long_mark =
        size > 1e9 || std::floor(size) == 999999 || std::floor(size) == 9999999;
    return looks_like_a_gap(value) && (value < rules.range.low || is_long_mark ||
                                       (size >= rules.least_mark && size <= rules.most_mark));
  };
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    if (!is_mark(value)) std::tie(low, high) = std::pair(fmin(low, value), fmax(high, value));
  }
  const double reach = max(high - low, 20.0);
  std::vector<bool> gaps;
  for (const double value : values) {
    const bool is_small = std::fabs(value) < 100 && (factor < 1 || low > high);
    const bool is_far = !is_small && (value < low - reach || value > high + reach);
    gaps.push_back(std::isnan(value) ||
                   (is_mark(value) && (is_far || (value < 0 && rules.range.low == 0))));
  }
  return gaps;
}

const io::Quantity elapsed_time{{"time"}, {"s"}, false};

/// The column of times since the start, unless the table has dates instead.
std::optional<io::Column> elapsed_column(const CsvTable& table) {
  const auto plain = table.find_column("time");
  if (plain && !io::find_conversion(table.unit(*plain), "s")) {
    CsvTable first = table;
    const std::string_view text = first.next_row() ? first.field(*plain) : "0";
    if (io::Numeral(text).length < text.size() || io::is_date(text) ||
        table.find_any({"date", "year"}))
      return std::nullopt;
  }
  return elapsed_time.find(table);
}

std::optional<std::size_t> chosen_index(const CsvTable& table, const std::string& name) {
  const auto& headings = table.headings();
  const auto found = std::find(headings.begin(), headings.end(), name);
  return found != headings.end() ? found - headings.begin() : table.find_column(name);
}

/// Its unit is in brackets, or is the longest end of its name that is one, as in q95_m3s.
io::Column chosen_column(const CsvTable& table, std::size_t index, const std::string& wanted) {
  const std::string& name = table.name(index);
  std::string unit = table.unit(index);
  for (auto at = name.find('_'); unit.empty() && at != std::string::npos;
       at = name.find('_', at + 1)) {
    std::string end = name.substr(at + 1);
    std::replace(end.begin(), end.end(), '_', '/');
    if (io::is_unit(end) && !io::parse_number(end)) unit = end;
  }
  const std::string place = table.place() + ": " + table.headings()[index];
  return {index, wanted, unit.empty() ? io::Conversion{} : io::conversion(unit, wanted, place)};
}

/// Takes the rows of one gauge or section, in a table that has a column of their names.
class RowChoice {
 public:
  RowChoice(const CsvTable& table, const io::Setting& setting)
      : table_(table),
        column_(table.find_any({"gauge", "section", "station", "site", "site_no", "gauge_id"})),
        wanted_(setting ? setting.text() : "") {
    SKERRY_REQUIRE(column_ || wanted_.empty(),
                   table.place() << ": no column is named gauge, section, station or site");
  }

  bool takes_row() {
    if (!column_) return true;
    const std::string name(table_.field(*column_));
    if (std::find(names_.begin(), names_.end(), name) == names_.end() && names_.size() < 10)
      names_.push_back(name);
    SKERRY_REQUIRE(!wanted_.empty() || names_.size() == 1,
                   table_.place() << ": " << io::excerpt(name) << " follows "
                                  << io::excerpt(names_[0])
                                  << "; choose one with {file = ..., gauge = ...}");
    return wanted_.empty() || name == wanted_;
  }

  /// Why no row was taken.
  std::string complaint() const {
    if (names_.empty()) return "it has no rows";
    return fmt::format("it has no rows of {}, but of {}", io::excerpt(wanted_),
                       io::printable(fmt::format("{}", fmt::join(names_, ", "))));
  }

 private:
  const CsvTable& table_;
  std::optional<std::size_t> column_;
  std::string wanted_;
  std::vector<std::string> names_;
};

double seconds_between(Time from, Time to) {
  return std::round(3.6e6 * hours_between(from, to)) / 1e3;
}

/// By the code of discharge, which the USGS's RDB, JSON and CSV all have.
bool is_from_usgs(const std::string& path) {
  const std::string text = io::read_text(io::InputFile(path));
  return text.find("_00060") != std::string::npos || text.find("\"00060\"") != std::string::npos ||
         text.find(",00060,") != std::string::npos;
}

}  // namespace

TimeTables::TimeTables(const io::Setting& time, std::vector<std::string>& inputs)
    : inputs_(inputs) {
  if (time["start"]) {
    const io::Stamp stamp = time["start"].stamp();
    std::tie(start_, clock_) = std::pair(stamp.time, stamp.zone);
  }
  const io::Setting end = time["end"];
  if (end && !end.is_number() && !start_)
    end.fail("must be a number of seconds, or a date if time.start is given");
  if (!start_ || !end || end.is_number()) {
    end_ = end.number(io::Range::above(0));
    return;
  }
  const io::Stamp last = end.stamp();
  if (!clock_) clock_ = last.zone;
  end_ = seconds_between(*start_, io::on_clock(last, clock_.value_or(0)));
  if (end_ <= 0) end.fail("must be after time.start");
}

std::optional<io::Stamp> TimeTables::start() const {
  return start_ ? std::optional(io::Stamp{*start_, clock_}) : std::nullopt;
}

double TimeTables::since_start(Time first, const std::string& place) {
  if (!start_) std::tie(start_, start_source_) = std::pair(first, place);
  const double seconds = seconds_between(*start_, first);
  SKERRY_REQUIRE(start_source_.empty() || seconds == 0,
                 place << " starts at " << io::format_time(first) << ", but " << start_source_
                       << " at " << io::format_time(*start_) << "; give the run's as time.start");
  return seconds;
}

double TimeTables::seconds_at(double utc_seconds, const std::string& place) {
  if (!clock_) clock_ = 0;
  const double day = std::floor(utc_seconds / 86400);
  return since_start(time_at(static_cast<int>(day), (utc_seconds - 86400 * day) / 3600 + *clock_),
                     place);
}

void TimeTables::read_rows(const io::Setting& setting, Measure measure, Table& found) {
  const MeasureRules& rules = rules_of(measure);
  const std::string name = setting["column"] ? setting["column"].text() : "";
  CsvTable table(
      found.path,
      [&](const CsvTable& t) {
        return (elapsed_time.is_in(t) || io::TimeColumns::are_in(t)) &&
               (name.empty() ? rules.quantity.is_in(t) : chosen_index(t, name).has_value());
      },
      name.empty() ? rules.columns : "time_s, " + io::printable(name));
  const io::Column column =
      name.empty() ? rules.quantity.find(table).value()
                   : chosen_column(table, *chosen_index(table, name), rules.quantity.units[0]);
  const std::optional<io::Column> elapsed = elapsed_column(table);
  std::optional<io::TimeColumns> dates;
  if (!elapsed) dates.emplace(table);
  found.factor = column.convert.factor;
  found.is_depth = table.name(column.index).rfind("DEPTH", 0) == 0;
  found.holds_means = dates && measure == Measure::discharge &&
                      table.find_any({"runoff_mm", "mean_m3s", "simulated_m3s"});
  RowChoice choice(table, setting["gauge"]);
  while (table.next_row()) {
    if (!choice.takes_row()) continue;
    if (dates) found.dates.push_back(dates->on(clock_));
    if (elapsed) found.times.push_back(elapsed->convert.factor * table.number(elapsed->index));
    const auto own_unit = io::row_conversion(table, column.unit);
    found.values.push_back(table.number_or_nan(column.index) *
                           (own_unit ? own_unit->factor / found.factor : 1));
    found.lines.push_back(table.line());
  }
  SKERRY_REQUIRE(!found.values.empty(), found.path << ": " << choice.complaint());
  if (!elapsed || table.name(elapsed->index) != "TIME" || !table.unit(elapsed->index).empty())
    return;
  // A spreadsheet's date is a count of days since 1900, and Unix's one of seconds since 1970.
  const double first = found.times[0];
  SKERRY_REQUIRE(first < 1e4 || first < 10 * (found.times.back() - first),
                 found.place(0) << ": the time " << first
                                << " looks like a date as a number; write dates as text, "
                                << "or name the column time_s if it has seconds from the start");
}

void TimeTables::read_usgs(const io::Setting& setting, Table& table) {
  const std::string name = table.path + (setting["gauge"] ? ":" + setting["gauge"].text() : "");
  const std::vector<io::hydro::Reading> readings = io::hydro::read_discharge(name, clock_, 0);
  SKERRY_REQUIRE(!readings.empty(), table.path << ": it has no discharges");
  if (!clock_)  // is now the file's own
    clock_ = hours_between(io::hydro::read_discharge(name, 0.0, 0)[0].time, readings[0].time);
  for (const io::hydro::Reading& reading : readings) {
    table.dates.push_back(reading.time);
    table.values.push_back(reading.value);
    table.lines.push_back(reading.line);
  }
  // Dates without a time of day are those of daily means.
  if (std::all_of(table.dates.begin(), table.dates.end(), [](Time date) { return date.hour == 0; }))
    table.half_step = 43200;
}

void TimeTables::settle_times(Table& table, bool is_forcing) {
  std::vector<double>& times = table.times;
  if (!table.dates.empty()) {
    SKERRY_REQUIRE(is_forcing || start_,
                   table.path << ": it has dates, so the case needs a time.start");
    if (is_forcing) since_start(table.dates[0], table.path);
    for (const Time& date : table.dates) times.push_back(seconds_between(*start_, date));
  }
  for (std::size_t k = 1; k < times.size(); ++k) {
    SKERRY_REQUIRE(times[k] > times[k - 1] || (!is_forcing && times[k] == times[k - 1]),
                   table.place(k) << ": the time "
                                  << (table.dates.empty() ? fmt::format("{:g}", times[k])
                                                          : io::format_time(table.dates[k]))
                                  << " is not after that of the row before");
  }
  // At the steps' middles, the straight lines between the means carry their whole volume.
  if (table.holds_means && times.size() > 1) table.half_step = (times[1] - times[0]) / 2;
  SKERRY_REQUIRE(table.dates.empty() || !is_forcing ||
                     (times[0] <= end_ && times.back() + 2 * table.half_step >= 0),
                 table.path << ": its times, from " << times[0] << " to " << times.back()
                            << " s after the start, lie outside the run");
}

shallow_water::Series TimeTables::usable_rows(const Table& table, Measure measure, double scale,
                                              bool is_forcing) const {
  const MeasureRules& rules = rules_of(measure);
  const std::vector<double>& times = table.times;
  const std::vector<bool> gaps = find_gaps(table.values, table.factor, rules);
  shallow_water::Series series;
  for (std::size_t k = 0; k < times.size(); ++k) {
    const double value = table.values[k] * table.factor * scale;
    if (!gaps[k] && (!is_forcing || (value >= rules.range.low && value <= rules.range.high))) {
      series.times.push_back(times[k] + table.half_step);
      series.values.push_back(value);
      continue;
    }
    // An archive's record may have gaps in other years.
    const bool is_outside = !table.dates.empty() && ((k > 0 && times[k - 1] >= end_) ||
                                                     (k + 1 < times.size() && times[k + 1] <= 0));
    if (!is_forcing || is_outside) continue;
    SKERRY_REQUIRE(!std::isnan(value), table.place(k) << ": the " << rules.noun
                                                      << " is missing; fill that row or delete it");
    SKERRY_REQUIRE(!gaps[k], table.place(k) << ": " << table.values[k]
                                            << " marks a gap in the record, and is no "
                                            << rules.noun << "; fill that row or delete it");
    throw InputError(fmt::format("{}: the {} is {:g} {}, but must be from {:g} to {:g}",
                                 table.place(k), rules.noun, value, rules.quantity.units[0],
                                 rules.range.low, rules.range.high));
  }
  SKERRY_REQUIRE(!series.times.empty(),
                 table.path << ": it has no " << rules.noun << " in any row");
  SKERRY_REQUIRE(measure != Measure::level || series.times.size() > 1,
                 table.place(0) << ": a series needs at least two rows");
  return series;
}

Measurements TimeTables::read(const io::Setting& setting, Measure measure, bool is_forcing) {
  Table table{setting.is_section()
                  ? setting.with_keys({"file", "column", "gauge", "scale"})["file"].path()
                  : setting.path()};
  inputs_.push_back(table.path);
  const double scale = setting["scale"].number_or(1);
  return named_at(setting.place(), [&] {
    const bool is_usgs =
        measure == Measure::discharge && !setting["column"] && is_from_usgs(table.path);
    is_usgs ? read_usgs(setting, table) : read_rows(setting, measure, table);
    settle_times(table, is_forcing);
    return Measurements{usable_rows(table, measure, scale, is_forcing), table.is_depth};
  });
}

shallow_water::Series TimeTables::forcing(const io::Setting& setting, Measure measure) {
  if (setting.is_text() || setting.is_section()) return read(setting, measure, true).series;
  return {{0}, {setting.number(rules_of(measure).range)}};
}

}  // namespace skerry::workflows
