#include "workflows/runoff/inputs.hpp"

#include "core/text.hpp"
#include "io/csv_columns.hpp"
#include "io/file_part.hpp"
#include "io/text_file.hpp"
#include "io/time_text.hpp"
#include "runoff/checks.hpp"

#include <skerry/core/communicator.hpp>
#include <skerry/core/require.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace skerry::workflows {
namespace {

namespace detail = runoff::detail;

/// The unit of a parameter or a store, by its name in capitals.
const char* unit_of(const std::string& name) {
  if (name == "UNIT_SCALE") return "day";
  if (name == "HRU_AREA") return "km2";
  if (name.back() == 'K') return "day-1";
  return name[1] == 'Z' || name == "ADIMC" ? "mm" : "1";
}

struct SoilRow {
  double value;
  std::int64_t line;
};

/// The column of the zone that `file` picks in one of NOAA's files, whose header names the zones.
std::size_t zone_column(const io::CsvTable& table, const io::FilePart& file) {
  std::vector<std::string> zones(table.headings().begin() + 1, table.headings().end());
  while (!zones.empty() && zones.back().empty()) zones.pop_back();
  if (file.part.empty() && zones.size() == 1) return 1;
  const auto column = file.part.empty() ? std::nullopt : table.find_column(file.part);
  SKERRY_REQUIRE(column.value_or(0) > 0,
                 table.place() << ": "
                               << (file.part.empty() ? "it has several zones"
                                                     : "it has no zone " + io::excerpt(file.part))
                               << "; pick one of "
                               << io::printable(fmt::to_string(fmt::join(zones, ", ")))
                               << " as FILE:ZONE");
  return *column;
}

/// By name in capitals.
std::map<std::string, SoilRow> read_soil_rows(const io::FilePart& file) {
  std::set<std::string> known = {"HRU_AREA"};
  for (const auto& entry : detail::soil_parameters) known.insert(upper_case(entry.name));
  for (const auto& entry : detail::soil_stores) known.insert(upper_case(entry.name));
  for (const auto& entry : detail::gamma_parameters) known.insert(upper_case(entry.name));
  const auto has_zones = [](const io::CsvTable& t) {
    return t.headings().size() > 1 && t.name(0) == "HRU_ID";
  };
  io::CsvTable table(
      file.path,
      [&](const io::CsvTable& t) {
        return has_zones(t) || (t.find_column("name") && t.find_column("value"));
      },
      "name, value");
  SKERRY_REQUIRE(has_zones(table) || file.part.empty(),
                 file.path << ": it has no zones to pick " << io::excerpt(file.part) << " from");
  const std::size_t names = has_zones(table) ? 0 : table.column("name");
  const std::size_t values = has_zones(table) ? zone_column(table, file) : table.column("value");
  SKERRY_REQUIRE(table.unit(values).empty(),
                 table.place() << ": value has one unit for all parameters; give each its own "
                                  "in a column unit");
  std::map<std::string, SoilRow> rows;
  while (table.next_row()) {
    const std::string name = table.text(names);
    SKERRY_REQUIRE(known.count(upper_case(name)) != 0, table.place()
                                                           << ": name is " << io::excerpt(name)
                                                           << ", which is an unknown parameter");
    const double value = named_at(name, [&] {
      const auto convert = io::row_conversion(table, unit_of(upper_case(name)));
      return convert.value_or(io::Conversion{})(table.number(values));
    });
    const auto [earlier, is_new] = rows.emplace(upper_case(name), SoilRow{value, table.line()});
    SKERRY_REQUIRE(is_new, table.place() << ": the name " << name << " is repeated from line "
                                         << earlier->second.line);
  }
  return rows;
}

using io::hydro::Reading;

/// What a record's readings are means over.
enum class Sampling { instants, days, months };

/// `readings` are in order.
Sampling sampling_of(const std::vector<Reading>& readings) {
  const auto all = [&](const auto& holds) {
    return std::all_of(readings.begin(), readings.end(), holds);
  };
  if (readings.size() >= 3 &&
      all([](const Reading& one) { return one.time.hour == 0 && date_of(one.time.day).day == 1; }))
    return Sampling::months;
  if (all([](const Reading& one) { return one.time.hour == 0; })) return Sampling::days;
  // One a day, at an hour that only summer time moves.
  const auto is_usual = [&](const Reading& one) {
    const double shift = std::fabs(std::remainder(one.time.hour - readings[0].time.hour, 24));
    return shift < 1e-6 || std::fabs(shift - 1) < 1e-6;
  };
  const auto are_close = [](const Reading& a, const Reading& b) {
    return hours_between(a.time, b.time) < 22;
  };
  const bool is_daily =
      readings.size() > 1 && all(is_usual) &&
      std::adjacent_find(readings.begin(), readings.end(), are_close) == readings.end();
  return is_daily ? Sampling::days : Sampling::instants;
}

/// A day starts at its stamp, such as 09:00 or a midnight in another zone. A stamp at noon, in the
/// afternoon or at 23:59 stands for its date.
std::pair<Time, Time> span_of(Time stamp, Sampling sampling) {
  if (sampling == Sampling::instants) return {stamp, stamp};
  if (sampling == Sampling::months) {
    const int later = stamp.day + 31;
    return {stamp, {later + 1 - date_of(later).day, 0}};
  }
  const double hour = (stamp.hour >= 12 && stamp.hour < 21) || stamp.hour > 23.5 ? 0 : stamp.hour;
  return {{stamp.day, hour}, {stamp.day + 1, hour}};
}

/// `readings` are in order. A logger may read more often in a flood, so an instant counts for the
/// time until the next; the last one also for that before the first.
double mean_of(const std::vector<Reading>& readings, double hours, Sampling sampling) {
  double sum = 0;
  double weights = 0;
  for (std::size_t k = 0, next = 0; k < readings.size(); ++k) {
    while (next < readings.size() && hours_between(readings[k].time, readings[next].time) <= 0)
      ++next;
    if (std::isnan(readings[k].value)) continue;
    const double weight = sampling != Sampling::instants ? 1
                          : next < readings.size()
                              ? hours_between(readings[k].time, readings[next].time) / hours
                              : 1 - hours_between(readings[0].time, readings[k].time) / hours;
    sum += weight * readings[k].value;
    weights += weight;
  }
  return weights > 0 ? sum / weights : NAN;
}

}  // namespace

std::optional<double> read_soil(const std::string& name, ensemble::CatchmentSetup& setup) {
  const io::FilePart file(name);
  const std::string& path = file.path;
  const auto rows = read_soil_rows(file);
  const auto has = [&](const char* key) { return rows.count(upper_case(key)) != 0; };
  const auto read = [&](const auto& table, auto& to, bool needs_all) {
    for (const auto& entry : table) {
      SKERRY_REQUIRE(has(entry.name) || !needs_all,
                     path << ": the parameter " << entry.name << " is missing");
      if (has(entry.name)) to.*entry.member = rows.at(upper_case(entry.name)).value;
    }
  };
  const auto refuse = [&](const std::optional<detail::Fault>& fault) {
    SKERRY_REQUIRE(!fault, path << ", line " << rows.at(upper_case(fault->name)).line
                                << ": the value of " << fault->cause);
  };
  read(detail::soil_parameters, setup.soil, true);
  refuse(detail::fault_of(setup.soil));
  for (const auto& store : detail::soil_stores)
    setup.initial.*store.member = detail::capacities(setup.soil).*store.member / 2;
  read(detail::soil_stores, setup.initial, false);
  setup.has_initial_stores =
      has("uztwc") && has("uzfwc") && has("lztwc") && has("lzfsc") && has("lzfpc");
  if (!has("adimc")) setup.initial.adimc = setup.initial.uztwc + setup.initial.lztwc;
  refuse(detail::fault_of(setup.initial, setup.soil));
  if (has("unit_shape") || has("unit_scale")) {
    read(detail::gamma_parameters, setup.unit.emplace(), true);
    refuse(detail::fault_of(*setup.unit));
  }
  if (!has("hru_area")) return std::nullopt;
  const auto [area, line] = rows.at("HRU_AREA");
  SKERRY_REQUIRE(area > 0,
                 path << ", line " << line << ": hru_area is " << area << ", but must be positive");
  return area;
}

Demand::Demand(const std::string& path, io::UtcOffset clock) : path_(path) {
  constexpr double most_a_day = 25;  // [mm]
  const io::Quantity demand{{"pet"}, {"mm", "mm/day"}};
  io::CsvTable table(
      path,
      [&](const io::CsvTable& t) {
        return demand.is_in(t) && (io::TimeColumns::are_in(t) || t.find_column("month"));
      },
      "time and pet_mm, or month and pet_mm");
  if (io::TimeColumns::are_in(table)) {
    series_ = io::hydro::read_step_totals(path, {"pet"}, clock);
    return;
  }
  const io::Column column = demand.find(table).value();
  by_month_.fill(NAN);
  while (table.next_row()) {
    const double month = table.number(table.column("month"));
    const double rate = column.convert(table.number(column.index));
    SKERRY_REQUIRE(month >= 1 && month <= 12 && month == std::floor(month) &&
                       std::isnan(by_month_[static_cast<int>(month) - 1]),
                   table.place() << ": month is " << month << ", but must be each of 1 to 12 once");
    SKERRY_REQUIRE(rate >= 0 && rate <= most_a_day,
                   table.place() << ": pet_mm is " << rate << ", but must be from 0 to "
                                 << most_a_day << ": it is in mm a day");
    by_month_[static_cast<int>(month) - 1] = rate;
  }
  for (int month = 0; month < 12; ++month)
    SKERRY_REQUIRE(!std::isnan(by_month_[month]), path << ": month " << month + 1 << " is missing");
}

double Demand::over(Time from, double hours) const {
  if (!series_) return by_month_[date_of(from.day).month - 1] * hours / 24;
  const double first = hours_between(series_->start, from) / series_->step_hours;
  const double last = first + hours / series_->step_hours;
  SKERRY_REQUIRE(first > -1e-6 && last < static_cast<double>(series_->steps()) + 1e-6,
                 path_ << ": it runs from " << io::format_time(series_->start) << " to "
                       << io::format_time(series_->time(series_->steps()))
                       << ", but is needed from " << io::format_time(from) << " to "
                       << io::format_time(time_at(from.day, from.hour + hours)));
  double total = 0;
  for (auto k = static_cast<std::int64_t>(first);
       k < series_->steps() && static_cast<double>(k) < last; ++k) {
    const auto start = static_cast<double>(k);
    total += series_->columns[0][k] * (min(last, start + 1) - max(first, start));
  }
  return total;
}

Gauge::Gauge(const std::string& path, const Intervals& intervals, double area_km2,
             Warnings& warnings) {
  constexpr double most = 5e5;  // [m^3/s]; above any river's flood
  std::vector<Reading> readings = io::hydro::read_discharge(path, intervals.clock, area_km2);
  std::stable_sort(readings.begin(), readings.end(), [](const Reading& a, const Reading& b) {
    return hours_between(a.time, b.time) > 0;
  });
  const Sampling sampling = sampling_of(readings);
  const double longest_hours = std::array{0, 24, 31 * 24}[static_cast<int>(sampling)];
  longest_ = max<std::int64_t>(
      1, static_cast<std::int64_t>(std::ceil(longest_hours / intervals.hours - 1e-9)));
  const auto place = [&](Time time) {
    return hours_between(intervals.start, time) / intervals.hours;
  };
  const auto whole = [](double x) { return static_cast<std::int64_t>(std::floor(x + 1e-9)); };

  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Reading>> by_span;
  std::vector<Reading> unusable;
  for (Reading& reading : readings) {
    // The intervals that it covers for the most part, or else the one that holds its middle.
    const auto [from, to] = span_of(reading.time, sampling);
    std::int64_t first = whole(place(from) + 0.5);
    std::int64_t last = whole(place(to) + 0.5) - 1;
    if (last <= first) first = last = whole((place(from) + place(to)) / 2);
    if (last < 0 || first >= intervals.count) continue;
    if (reading.value < 0 || reading.value > most) {
      unusable.push_back(reading);
      reading.value = NAN;
    }
    by_span[{first, last}].push_back(reading);
  }
  for (const auto& [span, own] : by_span) {
    const double mean = mean_of(own, intervals.hours, sampling);
    if (!std::isnan(mean)) by_last_[span.second] = {span.first, mean};
  }
  if (!unusable.empty()) {
    const Reading& first = unusable[0];
    warnings.push_back(fmt::format(
        "{}, {}: a discharge of {:g} m3/s is impossible; {} such value(s) are not used", path,
        first.line > 0 ? fmt::format("line {}", first.line) : io::format_time(first.time),
        first.value, unusable.size()));
  }
  if (by_last_.empty()) warnings.push_back(path + ": it has no discharge within the run");
}

double Gauge::operator[](std::int64_t interval) const {
  const auto found = by_last_.lower_bound(interval);
  return found == by_last_.end() || found->second.first > interval ? NAN : found->second.value;
}

std::optional<Gauge::Mean> Gauge::ending_with(std::int64_t interval) const {
  const auto found = by_last_.find(interval);
  return found == by_last_.end() ? std::nullopt : std::optional(found->second);
}

JobSize size_of(const ensemble::CatchmentSetup& setup, std::int64_t steps) {
  const auto count = static_cast<double>(steps);
  if (steps_on_host(setup)) return {Work::soil, 0, 0};
  if (!setup.network) return {Work::soil, static_cast<double>(setup.particles), count};
  double cells = 0;
  for (const runoff::Drainage& cell : setup.network->grid)
    cells += cell.d8 != runoff::Drainage::masked ? 1 : 0;
  return {Work::routing, cells * setup.particles,
          count * std::ceil(3600 * setup.step_hours / setup.network->substep)};
}

GaugePairing::GaugePairing(const Gauge& gauge, int particles)
    : gauge_(gauge), particles_(particles), recent_(gauge.longest() * particles, -1) {}

std::optional<GaugePairing::Pair> GaugePairing::add(std::int64_t interval,
                                                    const std::vector<double>& discharge) {
  const auto row = [&](std::int64_t k) { return &recent_[k % gauge_.longest() * particles_]; };
  std::copy(discharge.begin(), discharge.end(), row(interval));
  const auto observed = gauge_.ending_with(interval);
  if (!observed || observed->first < 0 || *row(observed->first) == -1) return std::nullopt;
  Pair pair{*observed, std::vector<double>(particles_)};
  const auto count = static_cast<double>(interval + 1 - observed->first);
  for (std::int64_t k = observed->first; k <= interval; ++k) {
    for (int j = 0; j < particles_; ++j) pair.simulated[j] += row(k)[j] / count;
  }
  return pair;
}

ensemble::Table GaugePairing::state() {
  return {"recent_discharge", "m3 s-1", gauge_.longest(), [this] { return recent_; },
          [this](const double* values) { std::copy_n(values, recent_.size(), recent_.begin()); }};
}

}  // namespace skerry::workflows
